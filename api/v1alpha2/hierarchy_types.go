package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HierarchyConfiguration places its namespace in a tree. A namespace has at most one, named "hierarchy".
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'hierarchy'",message="metadata.name must be \"hierarchy\": a namespace has only one HierarchyConfiguration"
// +kubebuilder:printcolumn:name="Parent",type=string,JSONPath=`.spec.parent`
// +kubebuilder:printcolumn:name="Cascading",type=boolean,JSONPath=`.spec.allowCascadingDeletion`
// +kubebuilder:printcolumn:name="Problem",type=string,JSONPath=`.status.conditions[0].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HierarchyConfiguration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   HierarchyConfigurationSpec   `json:"spec,omitempty"`
	Status HierarchyConfigurationStatus `json:"status,omitempty"`
}

// HierarchyConfigurationSpec says where a namespace belongs and what it hands down.
type HierarchyConfigurationSpec struct {
	// Parent is the namespace above this one; empty for a root. In a subnamespace it follows the anchor.
	Parent string `json:"parent,omitempty"`
	// AllowCascadingDeletion lets this namespace, and any below it, be deleted along with its subnamespaces.
	AllowCascadingDeletion bool `json:"allowCascadingDeletion,omitempty"`
	// Labels are set on this namespace and all below it. Each key must match a --managed-namespace-label pattern.
	// In a subnamespace they follow the anchor.
	Labels []MetaKVP `json:"labels,omitempty"`
	// Annotations are set on this namespace and all below it. Each key must match a --managed-namespace-annotation
	// pattern. In a subnamespace they follow the anchor.
	Annotations []MetaKVP `json:"annotations,omitempty"`
	// Subnamespaces restricts the subnamespaces below this namespace. Every ancestor's rules hold too.
	Subnamespaces *SubnamespaceRules `json:"subnamespaces,omitempty"`
}

// MetaKVP is one label or annotation.
type MetaKVP struct {
	// Key is the label's or annotation's name.
	Key string `json:"key"`
	// Value is what it is set to.
	Value string `json:"value"`
}

// SubnamespaceRules are checked when a subnamespace is created, adopted or moved. They never delete one.
type SubnamespaceRules struct {
	// NamePattern is an RE2 expression that the whole name must match.
	// $(ROOT) and $(PARENT) stand for the names of the tree's root and of the subnamespace's parent.
	// +kubebuilder:validation:MaxLength=1024
	NamePattern string `json:"namePattern,omitempty"`
	// MaxDepth is how many levels down a subnamespace may be: from this namespace in a HierarchyConfiguration,
	// from the root in the HNCConfiguration. 0 allows none.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	MaxDepth *int32 `json:"maxDepth,omitempty"`
}

// HierarchyConfigurationStatus reports a namespace's children and problems.
type HierarchyConfigurationStatus struct {
	// ObservedGeneration is the generation that this status describes. It is absent from a subnamespace's
	// HierarchyConfiguration for as long as that is unedited and has nothing to report.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Children are the direct children, full and sub, sorted.
	Children []string `json:"children,omitempty"`
	// Conditions list problems only. A type can appear once for each of its reasons.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// HierarchyConfigurationList is a list of HierarchyConfigurations.
//
// +kubebuilder:object:root=true
type HierarchyConfigurationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HierarchyConfiguration `json:"items"`
}
