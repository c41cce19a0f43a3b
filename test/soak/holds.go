package soak

import (
	"slices"

	"github.com/espalier-k8s/espalier/test/soak/model"
)

// hold marks a move or a deletion that is admitted, and that the manager has yet to carry out. Another that
// crossed it could rightly end in two ways, so none is sent. All other requests race with it.
type hold struct {
	// namespaces, and those above them, stay where they are.
	namespaces []string
	// transit is the namespace that is on its way, if any, and route is that way if it follows a claim.
	transit string
	route   route
	// changesMaxTTL are the namespaces that may come under another maxTTL by it.
	changesMaxTTL []string
	done          func(snapshot) bool
}

func (r *run) liftHolds() {
	r.holds = slices.DeleteFunc(r.holds, func(h hold) bool {
		done := h.done(r.cluster)
		if done {
			r.claims[h.route]++
		}
		return done
	})
}

// held reports whether the place of a namespace must be left as it is for now.
func (r *run) held(name string) bool { return r.halted(name) || r.inTransit(name) || r.crossed(name) }

func (r *run) halted(name string) bool { return r.world.Namespaces[r.world.Root(name)].Orphan }

func (r *run) inTransit(name string) bool {
	return slices.ContainsFunc(r.holds, func(h hold) bool { return r.world.Within(name, h.transit) })
}

func (r *run) crossed(name string) bool {
	return slices.ContainsFunc(r.holds, func(h hold) bool {
		return slices.ContainsFunc(h.namespaces, func(held string) bool { return r.world.Within(held, name) })
	})
}

func (r *run) unborn(name string) bool { return r.cluster[model.NamespaceRef(name)] == nil }

func (r *run) awaitsBirth(top string) bool {
	return slices.ContainsFunc(r.world.Subtree(top), r.unborn)
}

// maxTTLInDoubt reports whether a new subnamespace here could rightly be born under either of two rules.
func (r *run) maxTTLInDoubt(parent string) bool {
	return slices.ContainsFunc(r.holds, func(h hold) bool { return r.world.Within(parent, h.changesMaxTTL...) })
}

// limitsBirth reports whether a namespace at or below this one is yet to be born under a maxTTL.
func (r *run) limitsBirth(top string) bool {
	return slices.ContainsFunc(r.world.Subtree(top), func(name string) bool { return r.unborn(name) && r.world.Namespaces[name].BornUnder != 0 })
}

func (r *run) belowShortLived(name string) bool {
	return slices.ContainsFunc(r.world.Path(name), r.world.ShortLived)
}

// nearShortLived reports whether moving or deleting a namespace would cross an expiry, which can begin at any moment.
func (r *run) nearShortLived(name string) bool {
	return r.belowShortLived(name) || slices.ContainsFunc(r.world.Subtree(name), r.world.ShortLived)
}

// gone remembers what it has once seen gone, because the name may be taken again before the rest has followed.
func gone(refs ...model.Ref) func(snapshot) bool {
	refs = slices.Clone(refs)
	return func(cluster snapshot) bool {
		refs = slices.DeleteFunc(refs, func(ref model.Ref) bool { return cluster[ref] == nil })
		return len(refs) == 0
	}
}
