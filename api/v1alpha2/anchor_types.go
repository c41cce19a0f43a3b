package v1alpha2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// SubnamespaceAnchor asks for a namespace of the same name, as a child of the namespace that holds the anchor.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=subns
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="has(self.spec) && has(self.spec.claim) ? has(oldSelf.spec) && has(oldSelf.spec.claim) && self.spec.claim == oldSelf.spec.claim : !(has(oldSelf.spec) && has(oldSelf.spec.claim))",message="spec.claim is immutable: create another anchor to make another claim"
type SubnamespaceAnchor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SubnamespaceAnchorSpec `json:"spec,omitempty"`
	// The default keeps GitOps tools from taking an anchor that nothing has seen yet for a finished one.
	// +kubebuilder:default={"observedGeneration":-1}
	Status SubnamespaceAnchorStatus `json:"status,omitempty"`
}

// DeletionPolicy says what becomes of a subnamespace when its anchor is deleted.
//
// +kubebuilder:validation:Enum=Delete;Retain
type DeletionPolicy string

// Deletion policies.
const (
	DeletionPolicyDelete DeletionPolicy = "Delete"
	DeletionPolicyRetain DeletionPolicy = "Retain"
)

// SubnamespaceAnchorSpec describes the subnamespace.
type SubnamespaceAnchorSpec struct {
	// Labels are set on the subnamespace and all below it. Each key must match a --managed-namespace-label pattern.
	Labels []MetaKVP `json:"labels,omitempty"`
	// Annotations are set on the subnamespace and all below it. Each key must match a
	// --managed-namespace-annotation pattern.
	Annotations []MetaKVP `json:"annotations,omitempty"`
	// DeletionPolicy is Delete when omitted. With Retain, deleting the anchor leaves a full child of the same
	// parent; setting it needs the right to create namespaces.
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Claim takes over an existing namespace: a move, or an adoption. It is immutable.
	Claim *Claim `json:"claim,omitempty"`
}

// Claim identifies the namespace to take over. It acts only while all of it matches, and only once.
type Claim struct {
	// UID is the namespace's metadata.uid.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	UID types.UID `json:"uid"`
	// FromParent is the namespace's present parent; empty for a root.
	// +kubebuilder:validation:MaxLength=63
	FromParent string `json:"fromParent,omitempty"`
	// Repeat is how often the namespace has already been claimed from that parent by this one.
	// It tells a new move from an old manifest that is applied again.
	// +kubebuilder:validation:Minimum=0
	Repeat int32 `json:"repeat,omitempty"`
}

// AnchorState relates an anchor to the namespace of its name.
type AnchorState string

// Anchor states.
const (
	AnchorMissing   AnchorState = "Missing"
	AnchorOk        AnchorState = "Ok"
	AnchorConflict  AnchorState = "Conflict"
	AnchorForbidden AnchorState = "Forbidden"
)

// SubnamespaceAnchorStatus reports on the subnamespace.
type SubnamespaceAnchorStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// State is Ok, Missing (no such namespace), Conflict (it is not this anchor's) or Forbidden (an unmanaged name).
	State AnchorState `json:"status,omitempty"`
	// NamespaceLost is true while the state is Missing because this anchor's namespace was deleted. It will be created again.
	NamespaceLost bool `json:"namespaceLost,omitempty"`
	// NamespaceDetached is true once this anchor's namespace has stopped being its subnamespace. It will not be created again.
	NamespaceDetached bool `json:"namespaceDetached,omitempty"`
	// Conditions hold Ready, which is true once the namespace has all that it inherits.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// SubnamespaceAnchorList is a list of SubnamespaceAnchors.
//
// +kubebuilder:object:root=true
type SubnamespaceAnchorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SubnamespaceAnchor `json:"items"`
}
