package policy

import (
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Cascade is the effect of deleting a namespace.
type Cascade struct {
	// Deleted holds the namespace and the subnamespaces that are deleted with it, parents first.
	Deleted []string
	// Orphaned holds the namespaces that stay but lose their parent, and so halt.
	Orphaned []string
}

// Deletion returns what happens to a namespace's subtree once its deletion has been admitted.
func Deletion(graph tree.Graph, name string) Cascade {
	cascade := Cascade{Deleted: []string{name}}
	for i := 0; i < len(cascade.Deleted); i++ {
		for _, child := range activeChildren(graph, cascade.Deleted[i]) {
			switch {
			case child == name:
			case deletedWithAnchor(graph.Node(child)):
				cascade.Deleted = append(cascade.Deleted, child)
			default:
				cascade.Orphaned = append(cascade.Orphaned, child)
			}
		}
	}
	return cascade
}

// Protected lists the namespaces with deletionProtection that deleting this one would delete or orphan.
func Protected(graph tree.Graph, name string) []string {
	return Deletion(graph, name).protected(graph)
}

func (c Cascade) protected(nodes tree.Nodes) []string {
	return slices.DeleteFunc(slices.Concat(c.Deleted, c.Orphaned), func(name string) bool { return !nodes.Node(name).Protected() })
}

// Orphans lists the namespaces whose parent is name, if no such namespace exists. Whoever creates it gets them as children.
func Orphans(graph tree.Graph, name string) []string {
	if graph.Node(name).Exists() {
		return nil
	}
	return graph.Children(name)
}

// Cascading lists the namespaces in a subtree that are being deleted, and still have a subnamespace to delete.
func Cascading(graph tree.Graph, top string) []string {
	return slices.DeleteFunc(tree.Subtree(graph, top), func(name string) bool {
		return !Deleting(graph.Node(name)) || !slices.ContainsFunc(activeChildren(graph, name), func(child string) bool { return deletedWithAnchor(graph.Node(child)) })
	})
}

// Deleting reports whether a namespace is terminating, or is about to be because its anchor was deleted.
func Deleting(node tree.Node) bool {
	return node.Terminating() || deletedWithAnchor(node) && node.Anchor.DeletionTimestamp != nil
}

func deletedWithAnchor(node tree.Node) bool { return node.Anchor != nil && !Retains(node.Anchor) }

// Retains reports whether the anchor's namespace outlives it. The anchor may be nil.
func Retains(anchor *api.SubnamespaceAnchor) bool {
	return anchor != nil && anchor.Spec.DeletionPolicy == api.DeletionPolicyRetain
}

// AnchorDeletionBlockers lists the children, full namespaces included, that keep a subnamespace's anchor from being deleted.
func AnchorDeletionBlockers(graph tree.Graph, name string) []string {
	if tree.CascadeAllowed(graph, name) {
		return nil
	}
	return activeChildren(graph, name)
}

// NamespaceDeletionBlockers lists the subnamespaces that keep the namespace from being deleted.
func NamespaceDeletionBlockers(graph tree.Graph, name string) []string {
	return slices.DeleteFunc(AnchorDeletionBlockers(graph, name), func(child string) bool { return graph.Node(child).SubnamespaceOf() == "" })
}

func activeChildren(graph tree.Graph, name string) []string {
	return slices.DeleteFunc(slices.Clone(graph.Children(name)), func(child string) bool { return !graph.Node(child).Active() })
}

// IsAnchorFinalizer reports whether a finalizer is one of the two that hold an anchor until its namespace is dealt with.
func IsAnchorFinalizer(finalizer string) bool {
	return finalizer == api.FinalizerAnchor || finalizer == api.FinalizerSubnamespace
}

// HasFinalizer reports whether the anchor has either of them.
func HasFinalizer(anchor *api.SubnamespaceAnchor) bool {
	return slices.ContainsFunc(anchor.Finalizers, IsAnchorFinalizer)
}
