package policy

import (
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Cascade is what the deletion of a namespace takes with it.
type Cascade struct {
	// Deleted holds the namespace and the subnamespaces that go with it, parents first.
	Deleted []string
	// Orphaned are the children of those that stay, and halt.
	Orphaned []string
}

// Deletion follows the deletion of name through its subtree, as it goes once it is admitted.
func Deletion(graph tree.Graph, name string) Cascade {
	cascade := Cascade{Deleted: []string{name}}
	for i := 0; i < len(cascade.Deleted); i++ {
		for _, child := range activeChildren(graph, cascade.Deleted[i]) {
			switch {
			case child.Name == name:
			case goesWithAnchor(child):
				cascade.Deleted = append(cascade.Deleted, child.Name)
			default:
				cascade.Orphaned = append(cascade.Orphaned, child.Name)
			}
		}
	}
	return cascade
}

// Cascading lists those of the namespaces that are on their way out, and have yet to take a subnamespace with them.
func Cascading(graph tree.Graph, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		node := graph.Node(name)
		going := node.Terminating() || goesWithAnchor(node) && node.Anchor.DeletionTimestamp != nil
		return !going || !slices.ContainsFunc(activeChildren(graph, name), goesWithAnchor)
	})
}

func goesWithAnchor(node tree.Node) bool {
	return node.Anchor != nil && node.Anchor.Spec.DeletionPolicy != api.DeletionPolicyRetain
}

// AnchorDeletionBlockers are the children, full or sub, that keep the anchor of name from being deleted.
func AnchorDeletionBlockers(graph tree.Graph, name string) []string {
	return blockers(graph, name, func(tree.Node) bool { return true })
}

// NamespaceDeletionBlockers are the subnamespaces that keep the namespace from being deleted.
func NamespaceDeletionBlockers(graph tree.Graph, name string) []string {
	return blockers(graph, name, func(child tree.Node) bool { return child.SubnamespaceOf() != "" })
}

func blockers(graph tree.Graph, name string, blocks func(tree.Node) bool) []string {
	if tree.CascadeAllowed(graph, name) {
		return nil
	}
	var names []string
	for _, child := range activeChildren(graph, name) {
		if blocks(child) {
			names = append(names, child.Name)
		}
	}
	return names
}

func activeChildren(graph tree.Graph, name string) []tree.Node {
	var children []tree.Node
	for _, child := range graph.Children(name) {
		children = append(children, graph.Node(child))
	}
	return slices.DeleteFunc(children, func(child tree.Node) bool { return !child.Active() })
}
