package v1alpha2

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AnnotationAddonKinds on the HNCConfiguration lists the kinds of which add-ons have objects in the cluster,
// joined by commas. It outlives an Addon, so that the manager finds all there is to take back.
const AnnotationAddonKinds = "hnc.x-k8s.io/addon-kinds"

// AnnotationCopiedFromHome is "true" on an object that an add-on has copied from its home.
const AnnotationCopiedFromHome = "hnc.x-k8s.io/copied-from-home"

// Reasons for Ready on an Addon. It also takes Ready, Progressing and PropagationFailed.
const (
	ReasonDisabled        = "Disabled"
	ReasonInvalidSpec     = "InvalidSpec"
	ReasonKindUnavailable = "KindUnavailable"
	ReasonHomeMissing     = "HomeMissing"
	ReasonHomeHasParent   = "HomeHasParent"
	ReasonHomeExcluded    = "HomeExcluded"
	ReasonSourceMissing   = "SourceMissing"
	ReasonSourceRefused   = "SourceRefused"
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
// $(ROOT+1) stands for the target's ancestor one level below the root, such as a team in a department, $(ROOT+2) for
// the next, and so on. If it has no ancestor at that level, the variable stands for the target.
type AddonSpec struct {
	// Enabled says whether the add-on is in effect. With false, the manager removes everything that the add-on placed. Leave this
	// field out of manifests, so that applying one again does not enable an add-on that somebody has disabled.
	// +kubebuilder:default=true
	Enabled *bool `json:"enabled,omitempty"`
	// Targets are the namespaces that get the rules, labels and objects.
	Targets AddonTargets `json:"targets,omitzero"`
	// Home is the namespace that the add-on's tool runs in, and the ServiceAccount that it runs as.
	Home *AddonHome `json:"home,omitempty"`
	// Rules are granted to the home's ServiceAccount in each target, and nowhere else.
	Rules []rbacv1.PolicyRule `json:"rules,omitempty"`
	// NamespaceLabels are set on each target from its creation. They win over managed labels.
	// +kubebuilder:validation:MaxProperties=256
	NamespaceLabels map[string]string `json:"namespaceLabels,omitempty"`
	// SubtreeLabels overrides values of namespaceLabels in parts of a tree. It maps a namespace's name to the values for
	// that namespace and its descendants. A target uses the nearest entry at or above it. Only an operator may create a
	// namespace that is named here, unless its entry sets nothing but the restricted Pod Security level.
	// +kubebuilder:validation:MaxProperties=1000
	SubtreeLabels map[string]map[string]string `json:"subtreeLabels,omitempty"`
	// Objects are manifests of namespaced kinds, placed in each target. They win over inherited objects.
	// +kubebuilder:validation:MaxItems=100
	Objects []runtime.RawExtension `json:"objects,omitempty"`
	// CopyFromHome names Secrets and ConfigMaps in the home. Each is copied to the targets as it is, and kept in sync.
	// Whoever writes the Addon must be allowed to get them.
	// +kubebuilder:validation:MaxItems=16
	CopyFromHome []AddonSource `json:"copyFromHome,omitempty"`
}

// AddonSource names an object in an add-on's home.
type AddonSource struct {
	// Kind is Secret or ConfigMap.
	// +kubebuilder:validation:Enum=Secret;ConfigMap
	Kind string `json:"kind"`
	// Name is the name of the Secret or ConfigMap in the home. Its copies have the same name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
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
	// Exclude leaves out these namespaces and their descendants, even if subtrees or namespaceSelector chooses them.
	Exclude []string `json:"exclude,omitempty"`
}

// AddonHome is the namespace and the account of an add-on's workload. The account has rights only while
// the namespace exists and has no parent.
type AddonHome struct {
	// Namespace is the name of the home. Espalier never deletes it.
	Namespace string `json:"namespace"`
	// Create lets the manager create the home if it does not exist. With false, the add-on waits until somebody else does.
	// +kubebuilder:default=true
	Create *bool `json:"create,omitempty"`
	// Rules are granted to the ServiceAccount in the home itself, for example for leader election.
	Rules []rbacv1.PolicyRule `json:"rules,omitempty"`
	// ServiceAccount is the account that gets the add-on's rights. The manager creates it in the home, or uses an
	// existing one without changing it.
	ServiceAccount AddonAccount `json:"serviceAccount,omitzero"`
}

// IsCreated reads an omitted Create as true.
func (h AddonHome) IsCreated() bool { return h.Create == nil || *h.Create }

// AddonAccount describes the ServiceAccount of an add-on.
type AddonAccount struct {
	// Name is the name of the ServiceAccount. It defaults to the name of the Addon.
	Name string `json:"name,omitempty"`
	// Annotations are set on the ServiceAccount, for example for a cloud's workload identity.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// AddonStatus reports on an add-on.
type AddonStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Targets is the number of namespaces that the add-on targets, not counting halted ones.
	// +optional
	Targets int32 `json:"targets"`
	// Failed is the number of namespaces in which the manager keeps failing to place or remove a part of the add-on.
	// +optional
	Failed int32 `json:"failed"`
	// Failures lists the first few of those failures, each with its namespace and cause.
	Failures []AddonFailure `json:"failures,omitempty"`
	// FirstResourceVersion is the resourceVersion at which the manager first saw the Addon. If two Addons
	// were created in the same second, the manager uses it to tell which is older.
	FirstResourceVersion string `json:"firstResourceVersion,omitempty"`
	// Conditions has the condition Ready. It is true once every target has what the spec asks for, or, for a disabled
	// add-on, once everything has been removed.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// AddonFailure is one thing that an add-on cannot do in one namespace.
type AddonFailure struct {
	// Namespace is the namespace in which the failure happens.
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
