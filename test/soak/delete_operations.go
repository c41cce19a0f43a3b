package soak

import (
	"fmt"
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// setCascade may let an expiry go ahead, but never stands in the way of one that could have begun.
func (r *run) setCascade() []request {
	name, found := r.namespace(func(name string) bool {
		return !r.held(name) && (!r.nearShortLived(name) || !r.world.Namespaces[name].Cascade)
	})
	if !found {
		return nil
	}
	allow := !r.world.Namespaces[name].Cascade
	return []request{r.configure(name, fmt.Sprint("allowCascadingDeletion=", allow),
		func(spec *api.HierarchyConfigurationSpec) { spec.AllowCascadingDeletion = allow }, func(n *model.Namespace) { n.Cascade = allow })}
}

// configure changes a HierarchyConfiguration. It names the parent, because the manager may not have made the object yet.
func (r *run) configure(name, detail string, write func(*api.HierarchyConfigurationSpec), effect func(*model.Namespace)) request {
	parent := r.world.Namespaces[name].Parent
	return request{
		user: r.actor(name), ref: model.HierarchyRef(name), detail: detail,
		write: edit(func(hierarchy *api.HierarchyConfiguration) {
			hierarchy.Spec.Parent = parent
			write(&hierarchy.Spec)
		}),
		effect: func(w *model.World) { w.Edit(name, effect) },
	}
}

func (r *run) retain() []request {
	name, found := r.namespace(func(name string) bool {
		return r.world.Namespaces[name].Sub && !r.held(name) && !r.belowShortLived(name)
	})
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
	q, namespace := r.deletion(name), r.world.Namespaces[name]
	if namespace.Sub {
		q.user = r.actor(namespace.Parent)
	}
	_, orphaned := r.world.Fallout(name)
	blocked := slices.ContainsFunc(r.world.Children(name), func(child string) bool { return namespace.Sub || r.world.Namespaces[child].Sub })
	refused := blocked && !r.world.Cascades(name) || len(orphaned) > 0 && q.user != operator
	return []request{q.refusedIf(r.world.Protects(name) || refused && !namespace.Retained)}
}

// deletion is the operator's deletion of a namespace, or of its anchor if it has one.
func (r *run) deletion(name string) request {
	namespace := r.world.Namespaces[name]
	q := request{user: operator, ref: model.NamespaceRef(name)}
	if namespace.Sub {
		q.ref = model.AnchorRef(namespace.Parent, name)
	}
	if namespace.Retained {
		q.detail, q.effect = "retaining "+name, func(w *model.World) { w.Release(name) }
		q.hold = &hold{namespaces: []string{name}, transit: name, done: gone(q.ref)}
		if namespace.BornUnder != 0 {
			q.hold.changesMaxTTL = []string{name}
		}
		return q
	}
	deleted, orphaned := r.world.Fallout(name)
	for _, doomed := range deleted {
		q.releases = append(q.releases, model.NamespaceRef(doomed))
	}
	q.detail, q.effect = fmt.Sprintf("deleting %v, orphaning %v", deleted, orphaned), func(w *model.World) { w.Delete(name) }
	q.hold = &hold{namespaces: append(orphaned, namespace.Parent), done: gone(append(q.releases, q.ref)...)}
	q.hold.changesMaxTTL = slices.DeleteFunc(slices.Clone(orphaned), func(orphan string) bool { return r.world.MaxTTLBelow(orphan) == 0 })
	return q
}

// fateIsKnown is false while admission could take a namespace for a leaf, because its child is not born yet.
func (r *run) fateIsKnown(name string) bool {
	return r.world.Cascades(name) || !slices.ContainsFunc(r.world.Children(name), r.unborn)
}
