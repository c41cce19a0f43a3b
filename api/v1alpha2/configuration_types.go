package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HNCConfiguration holds the cluster-wide settings. There is one, named "config".
// Whoever may update it is an operator.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'config'",message="metadata.name must be \"config\": a cluster has only one HNCConfiguration"
// +kubebuilder:printcolumn:name="Problem",type=string,JSONPath=`.status.conditions[0].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HNCConfiguration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   HNCConfigurationSpec   `json:"spec,omitempty"`
	Status HNCConfigurationStatus `json:"status,omitempty"`
}

// HNCConfigurationSpec chooses what propagates, and restricts subnamespaces.
type HNCConfigurationSpec struct {
	// Resources are the kinds to propagate. Roles and RoleBindings propagate unless they are listed otherwise.
	Resources []ResourceSpec `json:"resources,omitempty"`
	// Subnamespaces limits the names, depth and lifetime of the subnamespaces in every tree.
	Subnamespaces *SubnamespaceRules `json:"subnamespaces,omitempty"`
}

// SynchronizationMode says what is done with a kind's objects.
//
// +kubebuilder:validation:Enum=Propagate;Ignore;Remove;AllowPropagate
type SynchronizationMode string

// Modes.
const (
	// Propagate copies every source to every descendant, unless an exception applies.
	Propagate SynchronizationMode = "Propagate"
	// AllowPropagate copies only sources that opt in with a selector.
	AllowPropagate SynchronizationMode = "AllowPropagate"
	// Remove deletes all copies.
	Remove SynchronizationMode = "Remove"
	// Ignore touches nothing, and leaves copies editable.
	Ignore SynchronizationMode = "Ignore"
)

// Propagates reports whether the mode makes copies.
func (m SynchronizationMode) Propagates() bool { return m == Propagate || m == AllowPropagate }

// ResourceSpec configures one kind.
type ResourceSpec struct {
	// Group is the API group. You can leave it out if the resource's name is unambiguous.
	Group string `json:"group,omitempty"`
	// Resource is the kind's plural or singular name.
	Resource string `json:"resource"`
	// Mode says what the manager does with the kind. Propagate, the default, copies every source to the descendants.
	// AllowPropagate copies only the sources that opt in with an annotation. Remove deletes all copies. Ignore leaves
	// the kind alone.
	Mode SynchronizationMode `json:"mode,omitempty"`
	// Subtrees limits propagation to sources in these namespaces and below them. Empty means everywhere.
	Subtrees []string `json:"subtrees,omitempty"`
	// ExcludeNames are globs, such as "*-tls". A source whose name matches one is not propagated, unless it is
	// annotated propagate.hnc.x-k8s.io/all.
	ExcludeNames []string `json:"excludeNames,omitempty"`
	// ExcludeSelector is a label selector. A source that matches it is not propagated, unless it is
	// annotated propagate.hnc.x-k8s.io/all.
	ExcludeSelector *metav1.LabelSelector `json:"excludeSelector,omitempty"`
}

// HNCConfigurationStatus reports what is in effect.
type HNCConfigurationStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Resources reports on Roles, RoleBindings and each valid entry of spec.resources, sorted by group and resource.
	Resources []ResourceStatus `json:"resources,omitempty"`
	// Settings are the manager's flags that affect what is managed and propagated. The plugin reads them for --dry-run.
	Settings *ManagerSettings `json:"settings,omitempty"`
	// Conditions list problems only. A type can appear several times.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ResourceStatus reports on one kind.
type ResourceStatus struct {
	// Group is the API group; empty for the core group.
	Group string `json:"group"`
	// Version is the API version in use.
	Version string `json:"version"`
	// Resource is spelled as in the spec.
	Resource string `json:"resource"`
	// Mode is the mode in effect.
	Mode SynchronizationMode `json:"mode,omitempty"`
	// NumPropagatedObjects is the number of copies. It is absent in the mode Ignore.
	// +kubebuilder:validation:Minimum=0
	NumPropagatedObjects *int `json:"numPropagatedObjects,omitempty"`
	// NumSourceObjects is the number of users' own objects in managed namespaces. It is set in the modes Propagate and AllowPropagate.
	// +kubebuilder:validation:Minimum=0
	NumSourceObjects *int `json:"numSourceObjects,omitempty"`
}

// ManagerSettings mirrors the manager's flags of the same names.
type ManagerSettings struct {
	// ExcludedNamespaces are never managed.
	ExcludedNamespaces []string `json:"excludedNamespaces,omitempty"`
	// IncludedNamespaceRegex must match a managed namespace's whole name. Empty matches all.
	IncludedNamespaceRegex string `json:"includedNamespaceRegex,omitempty"`
	// ExcludedNamespaceRegex must not match a managed namespace's whole name. Empty matches none.
	ExcludedNamespaceRegex string `json:"excludedNamespaceRegex,omitempty"`
	// NamespaceSelector is a label selector that a namespace must match to become managed.
	NamespaceSelector string `json:"namespaceSelector,omitempty"`
	// ManagedNamespaceLabels are patterns for the label keys that flow down a tree.
	ManagedNamespaceLabels []string `json:"managedNamespaceLabels,omitempty"`
	// ManagedNamespaceAnnotations are patterns for the annotation keys that flow down a tree.
	ManagedNamespaceAnnotations []string `json:"managedNamespaceAnnotations,omitempty"`
	// UnpropagatedLabels are the keys of labels that are not copied from a source to its copies.
	UnpropagatedLabels []string `json:"unpropagatedLabels,omitempty"`
	// UnpropagatedAnnotations are the keys of annotations that are not copied from a source to its copies.
	UnpropagatedAnnotations []string `json:"unpropagatedAnnotations,omitempty"`
	// NoPropagationLabels are key=value pairs that keep a source from propagating.
	NoPropagationLabels []string `json:"noPropagationLabels,omitempty"`
}

// HNCConfigurationList is a list of HNCConfigurations.
//
// +kubebuilder:object:root=true
type HNCConfigurationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HNCConfiguration `json:"items"`
}
