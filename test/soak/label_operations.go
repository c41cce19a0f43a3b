package soak

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

// plainKey is a label that the operator sets on one namespace.
const plainKey = "zone"

// managedKeys are the labels that flow down a tree.
func managedKeys() []string { return []string{"env", "tier"} }

// labels gives some of these keys a value.
func (r *run) labels(keys ...string) model.Labels {
	labels := model.Labels{}
	for _, key := range keys {
		if value := r.labelValue(); value != "" {
			labels[key] = value
		}
	}
	return labels
}

// declarations gives some of the managed keys a value and a mode.
func (r *run) declarations() model.Declarations {
	declared := model.Declarations{}
	for _, key := range managedKeys() {
		if value := r.labelValue(); value != "" {
			declared[key] = model.Declaration{Value: value, Mode: oneOf(r, "", model.Enforced, model.Default, model.Default, model.Local, model.Local)}
		}
	}
	return declared
}

func (r *run) labelValue() string { return oneOf(r, "", "a", "b") }

func (r *run) relabel() []request {
	name, _ := r.namespace(anywhere)
	own := r.labels(plainKey)
	return []request{{
		user: operator, ref: model.NamespaceRef(name), detail: fmt.Sprint(own),
		write: edit(func(namespace *corev1.Namespace) {
			delete(namespace.Labels, plainKey)
			if value, set := own[plainKey]; set {
				namespace.Labels[plainKey] = value
			}
		}),
		effect: func(w *model.World) { w.Edit(name, func(n *model.Namespace) { n.Own = own }) },
	}}
}

// declare changes the labels that a namespace hands down.
func (r *run) declare() []request {
	name, found := r.namespace(func(name string) bool {
		// The anchor of a retained namespace could expire before its labels have been handed on.
		return !r.inTransit(name) && !r.halted(name) && (!r.world.Namespaces[name].Retained || !r.world.ShortLived(name))
	})
	if !found {
		return nil
	}
	declared := r.declarations()
	q := request{
		user: r.actor(name), ref: model.HierarchyRef(name), detail: fmt.Sprint(declared),
		write:  edit(func(hierarchy *api.HierarchyConfiguration) { hierarchy.Spec.Labels = entries(declared) }),
		effect: func(w *model.World) { w.Edit(name, func(n *model.Namespace) { n.Declared = declared }) },
	}
	if namespace := r.world.Namespaces[name]; namespace.Sub {
		q.ref = model.AnchorRef(namespace.Parent, name)
		q.write = edit(func(anchor *api.SubnamespaceAnchor) { anchor.Spec.Labels = entries(declared) })
	}
	return []request{q}
}
