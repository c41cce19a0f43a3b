package v1alpha2

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Names on the objects that back hierarchical quotas.
const (
	// BackingQuotaName is the ResourceQuota that backs all unscoped quotas. The names of the others start with it.
	BackingQuotaName = "hrq.hnc.x-k8s.io"
	// AnnotationQuotaHolders lists the namespaces whose quotas a backing quota counts towards, joined by commas.
	AnnotationQuotaHolders = "hnc.x-k8s.io/quota-holders"
	// AnnotationQuotaFenced is changed on a backing quota to void a reservation that was never used.
	AnnotationQuotaFenced = "hnc.x-k8s.io/quota-fenced"
	// QuotaLedgerName is the ConfigMap, in the manager's namespace, that holds reservations.
	QuotaLedgerName = "hnc-quota-reservations"
)

// Reasons for Ready on a HierarchicalResourceQuota, besides Ready, Progressing, Unmanaged and WriteRefused.
const (
	ReasonInvalidLimit  = "InvalidLimit"
	ReasonNotCounted    = "NotCounted"
	ReasonTooManyQuotas = "TooManyQuotas"
)

// MaxQuotaResources is the most entries in one spec.hard.
const MaxQuotaResources = 256

// Limits on the quotas that apply to one namespace: its own, and those of all its ancestors.
const (
	// MaxQuotas is the most quotas.
	MaxQuotas = 128
	// MaxQuotaScopes is the most scoped quotas. Those that have the same name and scope count as one.
	MaxQuotaScopes = 16
	// MaxQuotaBytes is the most that the scopes and the names of the limited resources may add up to.
	MaxQuotaBytes = 32 << 10
)

// HierarchicalResourceQuota limits the resources that its namespace and all its descendants use together.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=hierarchicalresourcequotas,shortName=hrq
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Request",type=string,JSONPath=`.status.requestsSummary`
// +kubebuilder:printcolumn:name="Limit",type=string,JSONPath=`.status.limitsSummary`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type HierarchicalResourceQuota struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec HierarchicalResourceQuotaSpec `json:"spec,omitempty"`
	// The default keeps GitOps tools from taking a quota that nothing has seen yet for a finished one.
	// +kubebuilder:default={"observedGeneration":-1}
	Status HierarchicalResourceQuotaStatus `json:"status,omitempty"`
}

// Quantity is an amount as it was typed: 2.5, "2.5", 2500m or 1Gi.
//
// +kubebuilder:validation:Type=""
// +kubebuilder:pruning:PreserveUnknownFields
type Quantity string

// UnmarshalJSON takes any value, so that one bad quota cannot make a whole list unreadable.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	text := string(data)
	if len(data) > 0 && data[0] == '"' {
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
	}
	*q = Quantity(text)
	return nil
}

// Quantities are amounts by resource name.
type Quantities map[corev1.ResourceName]Quantity

// HierarchicalResourceQuotaSpec has the fields of a ResourceQuota's spec.
type HierarchicalResourceQuotaSpec struct {
	// Hard is the limit for each resource. It takes the same resource names as a ResourceQuota.
	Hard Quantities `json:"hard,omitempty"`
	// Scopes narrow the quota to the objects that match all of them.
	// +listType=atomic
	Scopes []corev1.ResourceQuotaScope `json:"scopes,omitempty"`
	// ScopeSelector narrows the quota to the objects that match all its expressions.
	ScopeSelector *corev1.ScopeSelector `json:"scopeSelector,omitempty"`
}

// HierarchicalResourceQuotaStatus reports on the subtree. Admission never reads it.
type HierarchicalResourceQuotaStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Hard is the limits in force.
	Hard Quantities `json:"hard,omitempty"`
	// Used is the subtree's total for each limited resource.
	Used Quantities `json:"used,omitempty"`
	// RequestsSummary shows "name: used/hard" for the resources whose names do not start with "limits.".
	RequestsSummary string `json:"requestsSummary,omitempty"`
	// LimitsSummary shows "name: used/hard" for the resources whose names start with "limits.".
	LimitsSummary string `json:"limitsSummary,omitempty"`
	// Conditions has the condition Ready, which is true once every namespace in the subtree enforces this spec.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// HierarchicalResourceQuotaList is a list of HierarchicalResourceQuotas.
//
// +kubebuilder:object:root=true
type HierarchicalResourceQuotaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HierarchicalResourceQuota `json:"items"`
}
