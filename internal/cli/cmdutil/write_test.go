package cmdutil

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

func TestOnlyALostRaceIsRetried(t *testing.T) {
	anchors, code := schema.GroupResource{Resource: api.ResourceAnchors}, []metav1.StatusCause{{Type: "hnc.x-k8s.io/Collision"}}
	for name, test := range map[string]struct {
		err            error
		stale, uncoded bool
	}{
		"an outdated resourceVersion": {apierrors.NewConflict(anchors, "cart", errors.New("in any wording")), true, false},
		"a create that lost":          {apierrors.NewAlreadyExists(anchors, "cart"), true, false},
		"a wrapped conflict":          {AnchorFailure("update", apierrors.NewConflict(anchors, "cart", errors.New(""))), true, false},
		"a webhook's conflict":        {refusal(metav1.StatusReasonConflict, &metav1.StatusDetails{Name: "cart", Causes: code}), false, false},
		"an older manager's conflict": {refusal(metav1.StatusReasonConflict, nil), false, false},
		"a webhook's denial":          {refusal(metav1.StatusReasonForbidden, &metav1.StatusDetails{Causes: code}), false, false},
		"an older manager's denial":   {refusal(metav1.StatusReasonForbidden, nil), false, true},
		"RBAC or a policy":            {apierrors.NewForbidden(anchors, "cart", errors.New("")), false, false},
		"no answer":                   {errors.New("the object has been modified"), false, false},
		"success":                     {nil, false, false},
	} {
		if stale, uncoded := IsStale(test.err), IsUncodedDenial(test.err); stale != test.stale || uncoded != test.uncoded {
			t.Errorf("%s: stale is %t and uncoded is %t, want %t and %t", name, stale, uncoded, test.stale, test.uncoded)
		}
	}
}

// refusal has the wording of a lost race, which a tenant can put into a webhook's message.
func refusal(reason metav1.StatusReason, details *metav1.StatusDetails) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Reason: reason, Details: details, Message: "the object has been modified"}}
}
