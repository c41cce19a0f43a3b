package soak

import (
	"fmt"
	"time"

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

func (r *run) newSubnamespace() []request { return r.subnamespaceWith(0, anywhere) }

// subnamespaceWith asks for a subnamespace with a ttl, or with none, under a parent that passes a test.
func (r *run) subnamespaceWith(ttl time.Duration, test func(parent string) bool) []request {
	name, free := r.freeName()
	parent, found := r.namespace(func(parent string) bool {
		return test(parent) && len(r.world.Path(parent)) < maxLevels && !r.belowShortLived(parent) && !r.maxTTLInDoubt(parent)
	})
	if !free || !found {
		return nil
	}
	namespace := model.Namespace{Parent: parent, Sub: true, TTL: ttl, BornUnder: r.world.MaxTTLBelow(parent)}
	if r.chance(4) {
		namespace.Declared = r.declarations()
	}
	return []request{createSubnamespace(r.actor(parent), name, namespace).refusedIf(namespace.BornUnder != 0 && ttl > namespace.BornUnder)}
}

func createSubnamespace(user, name string, namespace model.Namespace) request {
	return request{
		user: user, ref: model.AnchorRef(namespace.Parent, name), create: true,
		detail: fmt.Sprintf("%v ttl=%s maxTTL=%s", namespace.Declared, namespace.TTL, namespace.BornUnder),
		write:  edit(func(anchor *api.SubnamespaceAnchor) { anchor.Spec = anchorSpec(namespace) }),
		effect: func(w *model.World) { w.Namespaces[name] = namespace },
	}
}

func anchorSpec(namespace model.Namespace) api.SubnamespaceAnchorSpec {
	return api.SubnamespaceAnchorSpec{Labels: entries(namespace.Declared), TTL: formatTTL(namespace.TTL)}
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
