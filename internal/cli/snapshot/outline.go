package snapshot

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Outline takes in what a SelfNamespaceReview says of namespaces, so that they need not be read one by one. Their nodes
// then hold only the shape of the tree, its conditions, protection and lifetimes. It leaves alone what has already been read.
func (f *Forest) Outline(namespaces []api.ReviewedNamespace) {
	for _, described := range namespaces {
		name, parent := described.Name, described.Parent
		if described.Hierarchy == nil || f.visited.Has(name) {
			continue
		}
		f.visited.Insert(name)
		f.anchorsRead.Insert(name)
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: described.Labels}}
		if described.Subnamespace {
			namespace.Annotations = map[string]string{api.AnnotationSubnamespaceOf: parent}
			anchor := &api.SubnamespaceAnchor{ObjectMeta: metav1.ObjectMeta{Namespace: parent, Name: name}}
			anchor.Status.ExpiresAt = described.ExpiresAt
			f.SetAnchor(parent, name, anchor)
		}
		if !f.allNamespaces {
			f.SetNamespace(name, namespace)
		}
		if !f.allHierarchies {
			hierarchy := &api.HierarchyConfiguration{Spec: api.HierarchyConfigurationSpec{Parent: parent, DeletionProtection: described.DeletionProtection}}
			hierarchy.Status.Children, hierarchy.Status.Conditions = described.Hierarchy.Children, described.Hierarchy.Conditions
			f.SetHierarchy(name, hierarchy)
		}
	}
}

// ListsHierarchies reports whether the forest has every HierarchyConfiguration in the cluster.
func (f *Forest) ListsHierarchies() bool { return f.allHierarchies }
