package model

import (
	"cmp"
	"slices"
	"time"
)

// ShortTTL is the only lifetime that ends during a soak. All others last for hours.
const ShortTTL = 10 * time.Second

// Obstacle says why an anchor whose time is up is not deleted.
type Obstacle string

// Obstacles.
const (
	DeletionProtected Obstacle = "DeletionProtected"
	CascadeNotAllowed Obstacle = "CascadeNotAllowed"
	WouldOrphan       Obstacle = "WouldOrphan"
)

// Lifetime is zero for a namespace that has no end.
func (n Namespace) Lifetime() time.Duration { return cmp.Or(n.TTL, n.BornUnder) }

// ShortLived reports whether a namespace's time will be up during the soak.
func (w *World) ShortLived(name string) bool { return w.Namespaces[name].Lifetime() == ShortTTL }

// shortest returns the least limit. Zero stands for none.
func shortest(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// MaxTTLBelow is the default and the limit for a new subnamespace of this parent.
func (w *World) MaxTTLBelow(parent string) (limit time.Duration) {
	for _, step := range w.Path(parent) {
		limit = shortest(limit, shortest(w.Namespaces[step].MaxTTL, w.Namespaces[step].BornUnder))
	}
	return limit
}

// TTLLimit is the longest ttl that a subnamespace can be given now.
func (w *World) TTLLimit(name string) time.Duration {
	namespace := w.Namespaces[name]
	return shortest(namespace.BornUnder, w.MaxTTLBelow(namespace.Parent))
}

// MustExpire reports whether a maxTTL gives an end to a namespace, or to one above it.
func (w *World) MustExpire(name string) bool {
	return slices.ContainsFunc(w.Path(name), func(step string) bool { return w.Namespaces[step].Lifetime() != 0 && w.TTLLimit(step) != 0 })
}

// Outlives reports whether a namespace at or below this one would live too long for a maxTTL that it has come under since before,
// or would keep a new ancestor from expiring.
func (w *World) Outlives(before *World, name string) bool {
	var limit time.Duration
	ancestorMustExpire := false
	for _, step := range w.Path(name)[1:] {
		if ancestor := w.Namespaces[step]; !before.Within(name, step) {
			limit = shortest(limit, shortest(ancestor.MaxTTL, ancestor.BornUnder))
			ancestorMustExpire = ancestorMustExpire || ancestor.Lifetime() != 0 && w.TTLLimit(step) != 0
		}
	}
	return slices.ContainsFunc(w.Subtree(name), func(member string) bool {
		namespace := w.Namespaces[member]
		tooLong := shortest(limit, namespace.Lifetime()) != namespace.Lifetime()
		return ancestorMustExpire && (tooLong || !namespace.Sub || namespace.Retained || namespace.Protected) || before.Namespaces[member].Sub && tooLong
	})
}

// Protects reports whether deleting a namespace, or its anchor if it has one, would reach a protected namespace.
func (w *World) Protects(name string) bool {
	deleted, orphaned := w.Fallout(name)
	if w.Namespaces[name].Retained {
		deleted, orphaned = []string{name}, nil
	}
	return slices.ContainsFunc(append(deleted, orphaned...), func(reached string) bool { return w.Namespaces[reached].Protected })
}

// Obstacle returns what keeps a subnamespace's anchor from expiring, or "".
func (w *World) Obstacle(name string) Obstacle {
	switch _, orphaned := w.Fallout(name); {
	case w.Protects(name):
		return DeletionProtected
	case w.Namespaces[name].Retained:
		return ""
	case len(w.Children(name)) > 0 && !w.Cascades(name):
		return CascadeNotAllowed
	case len(orphaned) > 0:
		return WouldOrphan
	}
	return ""
}

// Expiring lists the subnamespaces whose anchors will be deleted soon, unless they are renewed.
func (w *World) Expiring() []string {
	return w.Where(func(name string) bool { return w.ShortLived(name) && w.Obstacle(name) == "" })
}
