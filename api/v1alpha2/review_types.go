package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaxReviewNamespaces is the most namespaces in one answer, and the most names in one question.
const MaxReviewNamespaces = 250

// SelfNamespaceReview tells a user which namespaces she may get. Every signed-in user may create one, but only as a dry run:
// the answer is in the status of the object that comes back, and nothing is stored.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
type SelfNamespaceReview struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SelfNamespaceReviewSpec `json:"spec,omitzero"`
	// There is no status subresource, because the API server would then drop the answer.
	Status *SelfNamespaceReviewStatus `json:"status,omitempty"`
}

// SelfNamespaceReviewSpec is the question. An empty one asks for all the user's namespaces.
type SelfNamespaceReviewSpec struct {
	// Names limits the answer to these namespaces. You can name at most 250.
	Names []string `json:"names,omitempty"`
	// Subtree limits the answer to this namespace and those below it. You must be allowed to get it. It cannot be combined with names.
	Subtree string `json:"subtree,omitempty"`
	// LabelSelector limits the answer to the namespaces whose labels match, as in env=prod.
	LabelSelector string `json:"labelSelector,omitempty"`
	// Budgets also asks for the hierarchical quotas that apply to the namespaces in the answer.
	Budgets bool `json:"budgets,omitempty"`
	// Hierarchy also asks for each namespace's children and conditions.
	Hierarchy bool `json:"hierarchy,omitempty"`
	// Continue is the status.continue of the previous answer, and asks for the next page.
	Continue string `json:"continue,omitempty"`
}

// SelfNamespaceReviewStatus is one page of the answer.
type SelfNamespaceReviewStatus struct {
	// Namespaces are sorted by name within a page, but not across pages.
	Namespaces []ReviewedNamespace `json:"namespaces"`
	// Budgets are the hierarchical quotas that apply to the namespaces on this page, with an ancestor's first.
	// A namespace counts only if the user may list hierarchical quotas in it.
	Budgets []Budget `json:"budgets,omitempty"`
	// Continue is set if there is another page. There can be one even if this page is empty.
	Continue string `json:"continue,omitempty"`
}

// ReviewedNamespace is a namespace that the user may get.
type ReviewedNamespace struct {
	// Name is the namespace's name.
	Name string `json:"name"`
	// Parent is the name of the namespace's parent. It is empty for a root.
	Parent string `json:"parent,omitempty"`
	// Subnamespace is true if the namespace belongs to an anchor in its parent.
	Subnamespace bool `json:"subnamespace"`
	// Ready is true if the namespace has everything that it inherits.
	Ready bool `json:"ready"`
	// Reason says why the namespace is ready or not, in the words of an anchor's Ready condition.
	Reason string `json:"reason"`
	// CreationTimestamp is when the namespace was created.
	CreationTimestamp metav1.Time `json:"creationTimestamp"`
	// ExpiresAt is when the manager will delete the namespace's anchor, if that has a lifetime.
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
	// DeletionProtection is true if the namespace's HierarchyConfiguration protects it from deletion.
	DeletionProtection bool `json:"deletionProtection,omitempty"`
	// Labels are the labels of the Namespace object.
	Labels map[string]string `json:"labels,omitempty"`
	// Hierarchy is set for a managed namespace, if it was asked for. It is left out if it has content and the user may not get
	// the HierarchyConfiguration.
	Hierarchy *ReviewedHierarchy `json:"hierarchy,omitempty"`
}

// ReviewedHierarchy is what a namespace's HierarchyConfiguration reports.
type ReviewedHierarchy struct {
	// Children are the names of the namespace's children, sorted.
	Children []string `json:"children,omitempty"`
	// Conditions are the HierarchyConfiguration's.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Budget is a hierarchical quota, with the total of its subtree. It does not say which namespace uses how much.
type Budget struct {
	// Namespace is the namespace that the quota is in.
	Namespace string `json:"namespace"`
	// Name is the quota's name.
	Name string `json:"name"`

	HierarchicalResourceQuotaSpec `json:",inline"`

	// Used is the subtree's total for each limited resource.
	Used Quantities `json:"used,omitempty"`
}

// SelfNamespaceReviewList is always empty, because no review is stored.
//
// +kubebuilder:object:root=true
type SelfNamespaceReviewList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SelfNamespaceReview `json:"items"`
}
