package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A webhook that refuses a request names the rule in status.details.causes. Clients test for one with
// apierrors.HasStatusCause, and need not read the message.
const (
	// RefusalCascadeNotAllowed means that a namespace has children, and allowCascadingDeletion is not set.
	RefusalCascadeNotAllowed metav1.CauseType = "hnc.x-k8s.io/CascadeNotAllowed"
	// RefusalGuardedKey means that the request changes a namespace's label or annotation that only Espalier writes.
	RefusalGuardedKey metav1.CauseType = "hnc.x-k8s.io/GuardedKey"
)
