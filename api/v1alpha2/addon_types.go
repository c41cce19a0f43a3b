package v1alpha2

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AnnotationAddonKinds on the HNCConfiguration lists the kinds of which add-ons have objects in the cluster,
// joined by commas. It outlives an Addon, so that the manager finds all there is to take back.
const AnnotationAddonKinds = "hnc.x-k8s.io/addon-kinds"

// Reasons for Ready on an Addon. It also takes Ready, Progressing and PropagationFailed.
const (
	ReasonDisabled        = "Disabled"
	ReasonInvalidSpec     = "InvalidSpec"
	ReasonKindUnavailable = "KindUnavailable"
	ReasonHomeMissing     = "HomeMissing"
	ReasonHomeHasParent   = "HomeHasParent"
	ReasonHomeExcluded    = "HomeExcluded"
	ReasonConflict        = "Conflict"
)

// Addon gives a tool its rights, objects and namespace labels in the namespaces that it targets, and nowhere else.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name must be at most 63 characters, since it is the value of a label"
// +kubebuilder:printcolumn:name="Enabled",type=boolean,JSONPath=`.spec.enabled`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Targets",type=integer,JSONPath=`.status.targets`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.failed`
// +kubebuilder:printcolumn:name="Home",type=string,JSONPath=`.spec.home.namespace`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Addon struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	Spec AddonSpec `json:"spec,omitempty"`
	// The default keeps GitOps tools from taking an Addon that nothing has seen yet for a finished one.
	// +kubebuilder:default={"observedGeneration":-1}
	Status AddonStatus `json:"status,omitempty"`
}

// AddonSpec says what an add-on places, and where. In the keys and strings of Objects and NamespaceLabels,
// $(NAMESPACE), $(ROOT) and $(HOME) stand for the target, its root and the home, and $$( for a literal $(.
type AddonSpec struct {
	// Enabled is false to take back all that the add-on placed. Leave it out of a manifest, so that
	// applying the manifest again does not switch a disabled add-on on.
	// +kubebuilder:default=true
	Enabled *bool `json:"enabled,omitempty"`
	// Targets are the namespaces that get the rules, labels and objects.
	Targets AddonTargets `json:"targets,omitzero"`
	// Home is where the add-on's own workload runs.
	Home *AddonHome `json:"home,omitempty"`
	// Rules are granted to the home's ServiceAccount in each target, and nowhere else.
	Rules []rbacv1.PolicyRule `json:"rules,omitempty"`
	// NamespaceLabels are set on each target from its creation. They win over managed labels.
	// +kubebuilder:validation:MaxProperties=256
	NamespaceLabels map[string]string `json:"namespaceLabels,omitempty"`
	// Objects are manifests of namespaced kinds, placed in each target. They win over inherited objects.
	// +kubebuilder:validation:MaxItems=100
	Objects []runtime.RawExtension `json:"objects,omitempty"`
}

// IsEnabled reads an omitted Enabled as true.
func (s AddonSpec) IsEnabled() bool { return s.Enabled == nil || *s.Enabled }

// AddonTargets chooses among the managed namespaces. With neither Subtrees nor NamespaceSelector it chooses none.
type AddonTargets struct {
	// Subtrees chooses these namespaces and all below them.
	Subtrees []string `json:"subtrees,omitempty"`
	// NamespaceSelector also chooses each namespace that it matches; {} matches all. It does not see the
	// labels that add-ons set.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Exclude leaves out these namespaces and all below them, whatever chose them.
	Exclude []string `json:"exclude,omitempty"`
}

// AddonHome is the namespace and the account of an add-on's workload. The account has rights only while
// the namespace exists and has no parent.
type AddonHome struct {
	// Namespace is never deleted by Espalier.
	Namespace string `json:"namespace"`
	// Create makes the namespace if it is absent. With false, the add-on waits for it.
	// +kubebuilder:default=true
	Create *bool `json:"create,omitempty"`
	// Rules are granted to the account in the home itself, as for leader election.
	Rules []rbacv1.PolicyRule `json:"rules,omitempty"`
	// ServiceAccount is made in the home. One that is there already is used as it is.
	ServiceAccount AddonAccount `json:"serviceAccount,omitzero"`
}

// IsCreated reads an omitted Create as true.
func (h AddonHome) IsCreated() bool { return h.Create == nil || *h.Create }

// AddonAccount describes the ServiceAccount of an add-on.
type AddonAccount struct {
	// Name is the Addon's own when omitted.
	Name string `json:"name,omitempty"`
	// Annotations are set on the account, as for a cloud's workload identity.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// AddonStatus reports on an add-on.
type AddonStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Targets counts the namespaces that the add-on chooses, halted ones apart.
	// +optional
	Targets int32 `json:"targets"`
	// Failed counts the namespaces where something of the add-on lastingly cannot be placed or taken back.
	// +optional
	Failed int32 `json:"failed"`
	// Failures are the first few causes, by namespace.
	Failures []AddonFailure `json:"failures,omitempty"`
	// FirstResourceVersion is the version at which the manager first saw the Addon. Of two that were
	// created in the same second, it tells which is the older.
	FirstResourceVersion string `json:"firstResourceVersion,omitempty"`
	// Conditions hold Ready, which is true once the cluster is as the spec says, also for a disabled add-on.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// AddonFailure is one thing that an add-on cannot do in one namespace.
type AddonFailure struct {
	// Namespace is where it fails.
	Namespace string `json:"namespace"`
	// Reason is Conflict, Collision, WriteRefused or KindUnavailable.
	Reason string `json:"reason"`
	// Message gives the cause.
	Message string `json:"message"`
}

// AddonList is a list of Addons.
//
// +kubebuilder:object:root=true
type AddonList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Addon `json:"items"`
}
