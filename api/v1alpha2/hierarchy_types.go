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
	// Parent is the namespace above this one. It is empty for a root. In a subnamespace it must be the namespace that
	// the anchor is in.
	Parent string `json:"parent,omitempty"`
	// AllowCascadingDeletion lets this namespace, and any below it, be deleted along with its subnamespaces.
	AllowCascadingDeletion bool `json:"allowCascadingDeletion,omitempty"`

	// DeletionProtection lets nobody delete this namespace, its anchor or this object, either directly or by deleting
	// an ancestor. Descendants do not inherit it.
	DeletionProtection bool `json:"deletionProtection,omitempty"`
	// Labels are set on this namespace and all below it. Each key must match a --managed-namespace-label pattern.
	// For a subnamespace, set them on its anchor; this field only mirrors that.
	Labels []MetaKVP `json:"labels,omitempty"`
	// Annotations are set on this namespace and all below it. Each key must match a --managed-namespace-annotation
	// pattern. For a subnamespace, set them on its anchor; this field only mirrors that.
	Annotations []MetaKVP `json:"annotations,omitempty"`
	// Subnamespaces limits the names, depth and lifetime of the subnamespaces below this namespace. The rules of every
	// ancestor apply too.
	Subnamespaces *SubnamespaceRules `json:"subnamespaces,omitempty"`
}

// SubnamespaceRules are checked when a subnamespace is created, adopted or moved. A new rule leaves the existing ones as they are.
type SubnamespaceRules struct {
	// NamePattern is an RE2 expression that the whole name must match.
	// $(ROOT) and $(PARENT) stand for the names of the tree's root and of the subnamespace's parent.
	// $(ROOT+1) stands for its ancestor one level below the root, such as a team in a department, $(ROOT+2) for the next,
	// and so on. If it has no ancestor at that level, the variable stands for its parent.
	// +kubebuilder:validation:MaxLength=1024
	NamePattern string `json:"namePattern,omitempty"`
	// MaxDepth is how many levels down a subnamespace may be. A HierarchyConfiguration counts from its own namespace,
	// and the HNCConfiguration counts from the root. 0 allows no subnamespaces.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	MaxDepth *int32 `json:"maxDepth,omitempty"`

	// MaxTTL is the longest ttl that a new subnamespace may have, such as 72h or 7d. One that is created without a ttl gets this one.
	MaxTTL Duration `json:"maxTTL,omitempty"`
}

// HierarchyConfigurationStatus reports a namespace's children and problems.
type HierarchyConfigurationStatus struct {
	// ObservedGeneration is the generation that this status describes. It is absent from a subnamespace's
	// HierarchyConfiguration for as long as that is unedited and has nothing to report.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Children are the sorted names of the direct children, both full namespaces and subnamespaces.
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
