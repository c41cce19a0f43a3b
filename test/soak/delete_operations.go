package soak

import (
	"fmt"
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

func (r *run) setCascade() []request {
	name, found := r.namespace(func(name string) bool { return !r.held(name) })
	if !found {
		return nil
	}
	old := r.world.Namespaces[name]
	return []request{{
		user: r.actor(name), ref: model.HierarchyRef(name), detail: fmt.Sprint("allowCascadingDeletion=", !old.Cascade),
		write: edit(func(hierarchy *api.HierarchyConfiguration) {
			hierarchy.Spec.Parent, hierarchy.Spec.AllowCascadingDeletion = old.Parent, !old.Cascade
		}),
		effect: func(w *model.World) { w.Edit(name, func(n *model.Namespace) { n.Cascade = !old.Cascade }) },
	}}
}

func (r *run) retain() []request {
	name, found := r.namespace(func(name string) bool { return r.world.Namespaces[name].Sub && !r.held(name) })
	if !found {
		return nil
	}
	return []request{{
		user: operator, ref: model.AnchorRef(r.world.Namespaces[name].Parent, name), detail: "deletionPolicy=Retain",
		write:  edit(func(anchor *api.SubnamespaceAnchor) { anchor.Spec.DeletionPolicy = api.DeletionPolicyRetain }),
		effect: func(w *model.World) { w.Edit(name, func(n *model.Namespace) { n.Retained = true }) },
	}}
}

// deleteNamespace asks for a deletion, whether or not it should be admitted.
func (r *run) deleteNamespace() []request {
	name, found := pick(r, r.world.Where(func(name string) bool { return r.movable(name) && r.fateIsKnown(name) }))
	if !found {
		return nil
	}
	namespace := r.world.Namespaces[name]
	q := request{user: operator, ref: model.NamespaceRef(name)}
	if namespace.Sub {
		q.user, q.ref = r.actor(namespace.Parent), model.AnchorRef(namespace.Parent, name)
	}
	if namespace.Retained {
		q.effect = func(w *model.World) { w.Edit(name, func(n *model.Namespace) { n.Sub, n.Retained = false, false }) }
		q.hold = &hold{namespaces: []string{name}, transit: name, done: gone(q.ref)}
		return []request{q}
	}
	deleted, orphaned := r.world.Fallout(name)
	blocked := slices.ContainsFunc(r.world.Children(name), func(child string) bool { return namespace.Sub || r.world.Namespaces[child].Sub })
	if blocked && !r.world.Cascades(name) || len(orphaned) > 0 && q.user != operator {
		q.detail = "(to be refused)"
		return []request{q}
	}
	for _, doomed := range deleted {
		q.releases = append(q.releases, model.NamespaceRef(doomed))
	}
	q.detail, q.effect = fmt.Sprintf("deleting %v, orphaning %v", deleted, orphaned), func(w *model.World) { w.Delete(name) }
	q.hold = &hold{namespaces: append(orphaned, namespace.Parent), done: gone(append(q.releases, q.ref)...)}
	return []request{q}
}

// fateIsKnown is false while admission could take a namespace for a leaf, because its child is not born yet.
func (r *run) fateIsKnown(name string) bool {
	return r.world.Cascades(name) || !slices.ContainsFunc(r.world.Children(name), r.unborn)
}
