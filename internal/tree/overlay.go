package tree

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// With returns the graph as it would be after a change to these nodes. If two have the same name, the later one wins.
func With(base Graph, nodes ...Node) Graph {
	o := overlay{base: base, nodes: map[string]Node{}, children: map[string][]string{}}
	for _, node := range nodes {
		o.nodes[node.Name] = node
	}
	for name, node := range o.nodes {
		if parent := node.Parent(); parent != "" {
			o.children[parent] = append(o.children[parent], name)
		}
	}
	return o
}

type overlay struct {
	base     Graph
	nodes    map[string]Node
	children map[string][]string
}

func (o overlay) Node(name string) Node {
	if node, changed := o.nodes[name]; changed {
		return node
	}
	return o.base.Node(name)
}

func (o overlay) Children(parent string) []string {
	children := slices.Clone(o.children[parent])
	for _, child := range o.base.Children(parent) {
		if _, changed := o.nodes[child]; !changed {
			children = append(children, child)
		}
	}
	slices.Sort(children)
	return children
}

// WithSpec returns the node as it would be with this HierarchyConfiguration spec.
func (n Node) WithSpec(spec api.HierarchyConfigurationSpec) Node {
	n.Hierarchy = &api.HierarchyConfiguration{Spec: spec}
	return n
}

// Under returns the node as it would be if it were this anchor's subnamespace. The namespace need not exist yet.
func (n Node) Under(anchor *api.SubnamespaceAnchor) Node {
	n.Namespace = n.Namespace.DeepCopy()
	if n.Namespace == nil {
		n.Namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: map[string]string{corev1.LabelMetadataName: n.Name}}}
	}
	metav1.SetMetaDataAnnotation(&n.Namespace.ObjectMeta, api.AnnotationSubnamespaceOf, anchor.Namespace)
	n.Anchor = anchor
	return n
}
