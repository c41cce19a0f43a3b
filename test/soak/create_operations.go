package soak

import (
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/soak/model"
)

const (
	// maxNamespaces bounds the cluster, roots apart. Names are used again as soon as they are free.
	maxNamespaces = 30
	// maxLevels bounds a tree, because Kubernetes takes seconds over each level of a cascade.
	maxLevels = 5
)

func (r *run) freeName() (string, bool) {
	taken := map[string]bool{}
	for ref := range r.cluster {
		if ref.Resource == model.Namespaces || ref.Resource == model.Anchors {
			taken[ref.Name] = true
		} else if hierarchy, is := r.cluster[ref].(*api.HierarchyConfiguration); is {
			taken[hierarchy.Spec.Parent] = true
		}
	}
	for i := range maxNamespaces {
		if name := fmt.Sprintf("n%02d", i); !taken[name] {
			return name, true
		}
	}
	return "", false
}

func (r *run) newSubnamespace() []request {
	name, free := r.freeName()
	parent, found := r.namespace(func(parent string) bool { return len(r.world.Path(parent)) < maxLevels })
	if !free || !found {
		return nil
	}
	var declared model.Labels
	if r.chance(4) {
		declared = r.labels(managedKeys()...)
	}
	return []request{createSubnamespace(r.actor(parent), parent, name, declared)}
}

func createSubnamespace(user, parent, name string, declared model.Labels) request {
	return request{
		user: user, ref: model.AnchorRef(parent, name), detail: fmt.Sprint(declared), create: true,
		write: edit(func(anchor *api.SubnamespaceAnchor) { anchor.Spec.Labels = entries(declared) }),
		effect: func(w *model.World) {
			w.Namespaces[name] = model.Namespace{Parent: parent, Sub: true, Declared: declared}
		},
	}
}

// newFullNamespace makes a root that no tenant holds, which a later move brings into a tree.
func (r *run) newFullNamespace() []request {
	if name, free := r.freeName(); free {
		return []request{createNamespace(name)}
	}
	return nil
}

func createNamespace(name string) request {
	return request{
		user: operator, ref: model.NamespaceRef(name), create: true, write: func(client.Object) {},
		effect: func(w *model.World) { w.Namespaces[name] = model.Namespace{} },
	}
}
