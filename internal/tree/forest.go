package tree

import (
	"maps"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Forest is a Graph built from objects, given in any order. It is not safe for concurrent writes.
type Forest struct {
	scope       Scope
	namespaces  map[string]*corev1.Namespace
	hierarchies map[string]*api.HierarchyConfiguration
	anchors     shortLists[*api.SubnamespaceAnchor] // by name
	anchorsIn   index
	children    index
	uses        shortLists[unique.Handle[string]]
	externals   map[string]struct{}
}

// index is a map of sets that drops a set when it empties.
type index map[string]map[string]struct{}

func (x index) set(outer, inner string, present bool) {
	if x[outer] == nil {
		x[outer] = map[string]struct{}{}
	}
	put(x[outer], inner, struct{}{}, present)
	put(x, outer, x[outer], len(x[outer]) > 0)
}

// shortLists is for what nearly every namespace has one or two of. A set would take several times the memory.
type shortLists[V comparable] map[string][]V

// replace swaps one entry of a list for another. The zero value stands for none.
func (x shortLists[V]) replace(key string, old, next V) {
	var none V
	list := slices.DeleteFunc(x[key], func(entry V) bool { return entry == old })
	if next != none {
		list = append(list, next)
	}
	put(x, key, list, len(list) > 0)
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
		anchors:     shortLists[*api.SubnamespaceAnchor]{},
		anchorsIn:   index{},
		children:    index{},
		uses:        shortLists[unique.Handle[string]]{},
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
	f.anchors.replace(name, f.anchor(namespace, name), anchor)
	f.anchorsIn.set(namespace, name, anchor != nil)
}

func (f *Forest) anchor(namespace, name string) *api.SubnamespaceAnchor {
	for _, anchor := range f.anchors[name] {
		if anchor.Namespace == namespace {
			return anchor
		}
	}
	return nil
}

// SetInUse records whether the object named by key keeps the namespace managed. The caller chooses the keys.
func (f *Forest) SetInUse(namespace, key string, inUse bool) {
	var next unique.Handle[string]
	if inUse {
		next = unique.Make(key)
	}
	f.uses.replace(namespace, unique.Make(key), next)
}

func (f *Forest) link(name string, linked bool) {
	if parent := f.Node(name).Parent(); parent != "" && f.scope.AdmitsName(name) {
		f.children.set(parent, name, linked)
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
	node.Anchor = f.anchor(node.SubnamespaceOf(), name)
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
	return slices.SortedFunc(slices.Values(f.anchors[name]), func(a, b *api.SubnamespaceAnchor) int { return strings.Compare(a.Namespace, b.Namespace) })
}

// Names lists every existing namespace, sorted.
func (f *Forest) Names() []string { return slices.Sorted(maps.Keys(f.namespaces)) }

// Len is len(Names()), in constant time.
func (f *Forest) Len() int { return len(f.namespaces) }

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
