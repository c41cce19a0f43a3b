package tree

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Forest is a Graph built from objects, given in any order. It is not safe for concurrent writes.
type Forest struct {
	scope       Scope
	namespaces  map[string]*corev1.Namespace
	hierarchies map[string]*api.HierarchyConfiguration
	anchors     index[*api.SubnamespaceAnchor] // by name, then by the namespace that holds it
	anchorsIn   index[struct{}]
	children    index[struct{}]
	uses        index[struct{}]
	externals   map[string]struct{}
}

// index is a map of maps that drops an inner map when it empties.
type index[V struct{} | *api.SubnamespaceAnchor] map[string]map[string]V

func (x index[V]) set(outer, inner string, value V, present bool) {
	if x[outer] == nil {
		x[outer] = map[string]V{}
	}
	put(x[outer], inner, value, present)
	put(x, outer, x[outer], len(x[outer]) > 0)
}

// put sets a key, or removes it if present is false.
func put[V any](set map[string]V, key string, value V, present bool) {
	if present {
		set[key] = value
	} else {
		delete(set, key)
	}
}

// NewForest returns an empty forest. A namespace whose name is out of scope is never listed as a child.
func NewForest(scope Scope) *Forest {
	return &Forest{
		scope:       scope,
		namespaces:  map[string]*corev1.Namespace{},
		hierarchies: map[string]*api.HierarchyConfiguration{},
		anchors:     index[*api.SubnamespaceAnchor]{},
		anchorsIn:   index[struct{}]{},
		children:    index[struct{}]{},
		uses:        index[struct{}]{},
		externals:   map[string]struct{}{},
	}
}

// SetNamespace records a namespace; nil removes it.
func (f *Forest) SetNamespace(name string, namespace *corev1.Namespace) {
	f.link(name, false)
	put(f.namespaces, name, namespace, namespace != nil)
	f.link(name, true)
	put(f.externals, name, struct{}{}, f.Node(name).External())
}

// SetHierarchy records a namespace's HierarchyConfiguration; nil removes it.
func (f *Forest) SetHierarchy(namespace string, hierarchy *api.HierarchyConfiguration) {
	f.link(namespace, false)
	put(f.hierarchies, namespace, hierarchy, hierarchy != nil)
	f.link(namespace, true)
}

// SetAnchor records an anchor; nil removes it.
func (f *Forest) SetAnchor(namespace, name string, anchor *api.SubnamespaceAnchor) {
	f.anchors.set(name, namespace, anchor, anchor != nil)
	f.anchorsIn.set(namespace, name, struct{}{}, anchor != nil)
}

// SetInUse records whether the object named by key keeps the namespace managed. The caller chooses the keys.
func (f *Forest) SetInUse(namespace, key string, inUse bool) {
	f.uses.set(namespace, key, struct{}{}, inUse)
}

func (f *Forest) link(name string, linked bool) {
	if parent := f.Node(name).Parent(); parent != "" && f.scope.AdmitsName(name) {
		f.children.set(parent, name, struct{}{}, linked)
	}
}

// Node implements Nodes.
func (f *Forest) Node(name string) Node {
	node := Node{
		Name:      name,
		Namespace: f.namespaces[name],
		Hierarchy: f.hierarchies[name],
		InUse:     len(f.children[name])+len(f.anchorsIn[name])+len(f.uses[name]) > 0,
	}
	node.Anchor = f.anchors[name][node.SubnamespaceOf()]
	return node
}

// Children implements Graph.
func (f *Forest) Children(parent string) []string {
	return slices.Sorted(maps.Keys(f.children[parent]))
}

// ChildCount is len(Children(parent)), in constant time.
func (f *Forest) ChildCount(parent string) int { return len(f.children[parent]) }

// FewDescendants lists a namespace's descendants. It gives up, and returns false, as soon as it finds more than most.
func (f *Forest) FewDescendants(name string, most int) (descendants []string, few bool) {
	found := []string{name}
	for i := 0; i < len(found); i++ {
		if len(found)-1+f.ChildCount(found[i]) > most {
			return nil, false
		}
		found = append(found, f.Children(found[i])...)
	}
	return found[1:], true
}

// HoldsAnchors reports whether the namespace holds any anchor.
func (f *Forest) HoldsAnchors(namespace string) bool { return len(f.anchorsIn[namespace]) > 0 }

// AnchorsNamed returns the anchors that ask for this name, ordered by the namespace that holds them.
func (f *Forest) AnchorsNamed(name string) []*api.SubnamespaceAnchor {
	var anchors []*api.SubnamespaceAnchor
	for _, namespace := range slices.Sorted(maps.Keys(f.anchors[name])) {
		anchors = append(anchors, f.anchors[name][namespace])
	}
	return anchors
}

// Names lists every existing namespace, sorted.
func (f *Forest) Names() []string { return slices.Sorted(maps.Keys(f.namespaces)) }

// AnchorNames lists every name that an anchor asks for, sorted.
func (f *Forest) AnchorNames() []string { return slices.Sorted(maps.Keys(f.anchors)) }

// ExternalBelow returns an external namespace whose tree labels place it below name, or "".
func (f *Forest) ExternalBelow(name string) string {
	for _, external := range slices.Sorted(maps.Keys(f.externals)) {
		if _, found := f.namespaces[external].Labels[api.TreeLabel(name)]; found && external != name {
			return external
		}
	}
	return ""
}
