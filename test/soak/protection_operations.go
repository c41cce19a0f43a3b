package soak

import (
	"fmt"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

const maxProtected = 2

func (r *run) protected(name string) bool { return r.world.Namespaces[name].Protected }

// protect sets or lifts deletionProtection. Lifting it can let an expiry go ahead.
func (r *run) protect() []request {
	if len(r.world.Where(r.protected)) >= maxProtected {
		name, _ := r.namespace(r.protected)
		return []request{{
			user: r.actor(name), ref: model.HierarchyRef(name), detail: "deletionProtection=false",
			write:  edit(func(hierarchy *api.HierarchyConfiguration) { hierarchy.Spec.DeletionProtection = false }),
			effect: func(w *model.World) { w.Edit(name, func(n *model.Namespace) { n.Protected = false }) },
		}}
	}
	name, found := r.namespace(func(name string) bool { return r.movable(name) && !r.protected(name) })
	if !found {
		return nil
	}
	q := r.configure(name, "deletionProtection=true",
		func(spec *api.HierarchyConfigurationSpec) { spec.DeletionProtection = true }, func(n *model.Namespace) { n.Protected = true })
	if r.chance(3) {
		q.user = operator
	}
	return []request{q.refusedIf(q.user != operator && r.world.MustExpire(name))}
}

// prune is the operator's try at deleting a protected namespace, its anchor or its HierarchyConfiguration, or what lies above it.
func (r *run) prune() []request {
	name, found := r.namespace(func(name string) bool { return r.world.Protects(name) && !r.held(name) })
	if !found {
		return nil
	}
	refs := []model.Ref{model.NamespaceRef(name)}
	if namespace := r.world.Namespaces[name]; namespace.Sub {
		refs = append(refs, model.AnchorRef(namespace.Parent, name))
	}
	if r.protected(name) {
		refs = append(refs, model.HierarchyRef(name))
	}
	q := request{user: operator, ref: oneOf(r, refs...), detail: fmt.Sprint("with protection on ", r.world.Where(r.protected))}
	return []request{q.refusedIf(true)}
}
