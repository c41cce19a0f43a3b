// Package tree works out ancestry, halting and inherited metadata from namespaces and their
// configuration. It tolerates cycles and missing parents, and never changes the objects it is given.
package tree

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Node is what is known about one namespace name. Any of its objects can be nil.
type Node struct {
	Name      string
	Namespace *corev1.Namespace
	Hierarchy *api.HierarchyConfiguration
	// Anchor is set for a subnamespace. It is the anchor in the parent that the namespace's annotation names.
	Anchor *api.SubnamespaceAnchor
	// InUse says that a child, an anchor, a quota or an add-on's object keeps the namespace managed.
	InUse bool
}

// Nodes looks namespaces up, in a cache or on the server.
type Nodes interface {
	Node(name string) Node
}

// Graph looks up namespaces and their children.
type Graph interface {
	Nodes
	// Children are the existing namespaces that name this parent, sorted. The parent need not exist.
	Children(parent string) []string
}

// Exists reports whether there is such a namespace.
func (n Node) Exists() bool { return n.Namespace != nil }

// Terminating reports whether the namespace is being deleted.
func (n Node) Terminating() bool { return n.Exists() && n.Namespace.DeletionTimestamp != nil }

// Active reports whether the namespace exists and is not being deleted.
func (n Node) Active() bool { return n.Exists() && !n.Terminating() }

// External reports whether another system decides where the namespace belongs.
func (n Node) External() bool {
	if !n.Exists() {
		return false
	}
	manager := n.Namespace.Annotations[api.AnnotationManagedBy]
	return manager != "" && manager != api.Group
}

// SubnamespaceOf returns the parent of a subnamespace, and "" for any other namespace.
func (n Node) SubnamespaceOf() string {
	if !n.Exists() || n.External() {
		return ""
	}
	return n.Namespace.Annotations[api.AnnotationSubnamespaceOf]
}

// Parent returns the name of the parent, which need not exist, or "" for a root.
func (n Node) Parent() string {
	if parent := n.SubnamespaceOf(); parent != "" {
		return parent
	}
	if !n.Exists() || n.External() {
		return ""
	}
	return n.Spec().Parent
}

// Spec returns the HierarchyConfiguration's spec, or an empty one if the namespace has none of its own.
func (n Node) Spec() api.HierarchyConfigurationSpec {
	if n.Hierarchy == nil || n.HasLeftoverHierarchy() {
		return api.HierarchyConfigurationSpec{}
	}
	return n.Hierarchy.Spec
}

// HasLeftoverHierarchy reports whether the HierarchyConfiguration belonged to an earlier namespace of this name,
// which was removed by force. The manager deletes such an object when that namespace goes. In case it was not running then,
// one that is older than the namespace counts too, with a minute to spare for the API servers' clocks.
func (n Node) HasLeftoverHierarchy() bool {
	if n.Hierarchy == nil || n.Hierarchy.CreationTimestamp.IsZero() {
		return false
	}
	return !n.Exists() || n.Hierarchy.CreationTimestamp.Add(time.Minute).Before(n.Namespace.CreationTimestamp.Time) ||
		n.Hierarchy.DeletionTimestamp != nil && n.Hierarchy.CreationTimestamp.Before(&n.Namespace.CreationTimestamp)
}

// Protected reports whether the namespace has deletionProtection.
func (n Node) Protected() bool { return n.Active() && n.Spec().DeletionProtection }

// ExpiresAt returns when the subnamespace's anchor expires, or nil.
func (n Node) ExpiresAt() *metav1.Time {
	if n.Anchor == nil {
		return nil
	}
	return n.Anchor.Status.ExpiresAt
}

// Declared returns the managed labels and annotations that start at this namespace, valid or not.
func (n Node) Declared() (labels, annotations []api.MetaKVP) {
	if n.Anchor != nil {
		return n.Anchor.Spec.Labels, n.Anchor.Spec.Annotations
	}
	return n.Spec().Labels, n.Spec().Annotations
}

// RecordedLabels are the label keys that Espalier set on the namespace.
func (n Node) RecordedLabels() []string {
	if !n.Exists() {
		return nil
	}
	return strings.FieldsFunc(n.Namespace.Annotations[api.AnnotationManagedLabels], func(r rune) bool { return r == ',' })
}

// Subtree lists name and then its descendants, parents before their children. It is safe on a cycle.
func Subtree(graph Graph, name string) []string {
	found := []string{name}
	for i := 0; i < len(found); i++ {
		for _, child := range graph.Children(found[i]) {
			// A namespace has only one parent, so a cycle can lead back only to the start.
			if child != name {
				found = append(found, child)
			}
		}
	}
	return found
}

// Cascading reports whether the manager has begun to delete this subnamespace with all below it. The record is on the
// namespace, which tenants cannot write. Until the namespace terminates, it holds only for the anchor that was deleted.
func (n Node) Cascading() bool {
	if !n.Exists() || n.Namespace.Annotations[api.AnnotationCascade] == "" {
		return false
	}
	return n.Terminating() || n.Anchor != nil && n.Anchor.DeletionTimestamp != nil && n.Namespace.Annotations[api.AnnotationCascade] == string(n.Anchor.UID)
}

// CascadeAllowed reports whether the namespace or any ancestor allows cascading deletion. Unlike Trace, it follows terminating
// ancestors, because it is asked while they are being deleted.
func CascadeAllowed(nodes Nodes, name string) bool {
	for seen := map[string]bool{"": true}; !seen[name]; {
		seen[name] = true
		node := nodes.Node(name)
		// A HierarchyConfiguration that was deleted by itself can go at any moment, so no new cascade may rest on it.
		if node.Cascading() || node.Spec().AllowCascadingDeletion && (node.Hierarchy.DeletionTimestamp == nil || node.Terminating()) {
			return true
		}
		name = node.Parent()
	}
	return false
}
