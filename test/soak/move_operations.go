package soak

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// movable reports whether a namespace can be moved or deleted now.
func (r *run) movable(name string) bool {
	return admins()[name] == nil && !r.held(name) && !r.nearShortLived(name) && !r.limitsBirth(name)
}

// destination finds a new parent for a namespace.
func (r *run) destination(name string) (string, bool) {
	levels := 0
	for _, below := range r.world.Subtree(name) {
		levels = max(levels, slices.Index(r.world.Path(below), name)+1)
	}
	return r.namespace(func(parent string) bool {
		return parent != r.world.Namespaces[name].Parent && !r.world.Within(parent, name) && !r.halted(parent) && !r.inTransit(parent) &&
			len(r.world.Path(parent))+levels <= maxLevels && !r.belowShortLived(parent) && (r.world.MaxTTLBelow(parent) == 0 || !r.awaitsBirth(name))
	})
}

func (r *run) moveFull() []request {
	name, found := r.namespace(func(name string) bool { return r.movable(name) && !r.world.Namespaces[name].Sub })
	if !found {
		return nil
	}
	if parent, found := r.destination(name); found {
		return []request{r.underMaxTTL(name, setParent(r.actor(name, parent), name, parent))}
	}
	return nil
}

// underMaxTTL marks a tenant's move as one to be refused, if it would let a subnamespace outlive a maxTTL.
func (r *run) underMaxTTL(name string, move request) request {
	return move.refusedIf(move.user != operator && r.world.After(move.effect).Outlives(r.world, name))
}

func setParent(user, name, parent string) request {
	return request{
		user: user, ref: model.HierarchyRef(name), detail: "parent=" + parent,
		write: edit(func(hierarchy *api.HierarchyConfiguration) { hierarchy.Spec.Parent = parent }),
		effect: func(w *model.World) {
			w.Edit(name, func(n *model.Namespace) { n.Parent, n.Orphan = parent, false })
		},
	}
}

// rescue gives an orphan a new parent.
func (r *run) rescue() []request {
	orphan, found := r.namespace(func(name string) bool {
		return r.world.Namespaces[name].Orphan && !r.crossed(name) && factOf(r.cluster[model.NamespaceRef(name)]).Parent == ""
	})
	if !found {
		return nil
	}
	parent, _ := r.destination(orphan)
	return []request{setParent(operator, orphan, parent)}
}

// route is a namespace's way from one parent to another.
type route struct {
	namespace types.UID
	from, to  string
}

// moveByClaim moves a subnamespace, or adopts a full namespace.
func (r *run) moveByClaim() []request {
	name, found := r.namespace(r.movable)
	if !found {
		return nil
	}
	parent, found := r.destination(name)
	if !found {
		return nil
	}
	return []request{r.underMaxTTL(name, r.claim(r.actor(name, parent), name, parent))}
}

func (r *run) claim(user, name, parent string) request {
	old := r.world.Namespaces[name]
	way := route{r.cluster[model.NamespaceRef(name)].GetUID(), old.Parent, parent}
	oldAnchor := model.AnchorRef(old.Parent, name)
	q := request{
		user: user, ref: model.AnchorRef(parent, name), detail: "claiming it from " + old.Parent, create: true,
		write: edit(func(anchor *api.SubnamespaceAnchor) {
			anchor.Spec = anchorSpec(old)
			anchor.Spec.Claim = &api.Claim{UID: way.namespace, FromParent: way.from, Repeat: r.claims[way]}
		}),
		effect: func(w *model.World) {
			w.Edit(name, func(n *model.Namespace) { n.Parent, n.Sub, n.Retained = parent, true, false })
		},
		releases: []model.Ref{oldAnchor},
		hold: &hold{namespaces: []string{name, old.Parent}, transit: name, route: way, done: func(cluster snapshot) bool {
			namespace := cluster[model.NamespaceRef(name)]
			return namespace != nil && factOf(namespace).Parent == parent && cluster[oldAnchor] == nil
		}},
	}
	if r.world.MaxTTLBelow(old.Parent) != r.world.MaxTTLBelow(parent) {
		q.hold.changesMaxTTL = []string{name}
	}
	return q
}

// dropOldAnchor deletes the anchor of a namespace that another has claimed, as a GitOps tool would. It must survive.
func (r *run) dropOldAnchor() []request {
	for _, h := range r.holds {
		if anchor := model.AnchorRef(h.route.from, h.transit); live(r.cluster[anchor]) {
			return []request{{user: r.actor(anchor.Namespace), ref: anchor, effect: func(*model.World) {}, redundant: true}}
		}
	}
	return nil
}

// trespass is a tenant's try at another's tree, or at what her own tree imposes on her.
func (r *run) trespass() []request {
	name, found := r.namespace(func(name string) bool { return r.movable(name) && len(r.adminsOf(name)) > 0 })
	if !found {
		return nil
	}
	foreign, _ := pick(r, r.world.Where(func(root string) bool { return admins()[root] != nil && !r.world.Within(name, root) }))
	onlyIn := func(home, other string) string {
		tenant, _ := pick(r, slices.DeleteFunc(r.adminsOf(home), func(tenant string) bool { return slices.Contains(r.adminsOf(other), tenant) }))
		return tenant
	}
	choices := []request{setParent(onlyIn(name, foreign), name, foreign), r.claim(onlyIn(foreign, name), name, foreign)}
	for _, ref := range []model.Ref{ownersRef(name), model.BackingRef(name)} {
		if r.cluster[ref] != nil {
			choices = append(choices, request{user: r.actor(name), ref: ref, redundant: true})
		}
	}
	q, _ := pick(r, choices)
	return []request{q.refusedIf(true)}
}
