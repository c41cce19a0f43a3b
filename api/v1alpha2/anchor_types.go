package v1alpha2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// SubnamespaceAnchor creates a subnamespace. The subnamespace has the anchor's name, and its parent is the namespace
// that the anchor is in. By default, deleting the anchor deletes the subnamespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=subns
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.status.expiresAt`
// +kubebuilder:validation:XValidation:rule="!has(self.spec) || !has(self.spec.claim) || has(oldSelf.spec) && has(oldSelf.spec.claim) && self.spec.claim == oldSelf.spec.claim",message="spec.claim is immutable, except that it can be removed: create another anchor to make another claim"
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
	// DeletionPolicy says what happens to the namespace when the anchor is deleted. Delete, the default, deletes it.
	// Retain keeps it as a full namespace with the same parent. To set Retain, you need the right to create namespaces.
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Claim makes the anchor take over an existing namespace, to move or adopt it. If the namespace does not exist, the
	// manager creates it. You cannot add or change a claim later, but you can remove it once the namespace has moved.
	Claim *Claim `json:"claim,omitempty"`

	// TTL is the subnamespace's lifetime, such as 72h or 7d. When it ends, the manager deletes the anchor. The lifetime
	// starts again when this field changes, or when the annotation hnc.x-k8s.io/renew gets a new value. It defaults to
	// the maxTTL that applied when the namespace was created, if there was one.
	TTL Duration `json:"ttl,omitempty"`
}

// Duration is a length of time of at least 10s: a Go duration such as 90m or 72h, or whole days such as 7d.
//
// +kubebuilder:validation:MaxLength=32
type Duration string

// Claim identifies the namespace to take over. It acts only while all of it matches, and only once.
type Claim struct {
	// UID is the namespace's metadata.uid.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	UID types.UID `json:"uid"`
	// FromParent is the namespace's parent before the move. Leave it out if the namespace is a root.
	// +kubebuilder:validation:MaxLength=63
	FromParent string `json:"fromParent,omitempty"`
	// Repeat is the number of times that a claim has already moved the namespace from fromParent to this anchor's namespace.
	// It keeps an old manifest that is applied again from repeating a move. If it is wrong, the refusal gives the right number.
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
	// State is Ok (the subnamespace exists), Missing (it does not exist yet), Conflict (a namespace of this name exists,
	// but does not belong to this anchor) or Forbidden (Espalier does not manage namespaces of this name).
	State AnchorState `json:"status,omitempty"`
	// NamespaceLost is true if the subnamespace existed and was deleted. The manager will create it again.
	NamespaceLost bool `json:"namespaceLost,omitempty"`
	// NamespaceDetached is true once this anchor's namespace has stopped being its subnamespace. If that namespace is
	// deleted, the manager will not create it again.
	NamespaceDetached bool `json:"namespaceDetached,omitempty"`
	// ExpiresAt is when the manager will delete the anchor. The manager warns for the last tenth of the lifetime, and
	// postpones this time if it could not warn for that long.
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// TTL is the lifetime from which the manager computed expiresAt.
	TTL Duration `json:"ttl,omitempty"`

	// Renewal is the last value of the annotation hnc.x-k8s.io/renew that restarted the lifetime.
	Renewal string `json:"renewal,omitempty"`

	// Conditions has the condition Ready, which is true once the namespace has everything that it inherits. In the last
	// tenth of a lifetime it also has Expiring.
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
