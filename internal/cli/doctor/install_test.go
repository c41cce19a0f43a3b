package doctor

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

func TestTheProbePassesOnlyOnTheManagersRefusal(t *testing.T) {
	denied := func(details *metav1.StatusDetails) error {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Reason: metav1.StatusReasonForbidden, Details: details}}
	}
	coded, uncoded := denied(&metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: api.RefusalGuardedKey}}}), denied(nil)
	policy := apierrors.NewForbidden(corev1.Resource("namespaces"), "probe", errors.New("a policy denied it"))
	unreachable := apierrors.NewInternalError(errors.New("connection refused"))
	for name, test := range map[string]struct{ withLabel, withoutLabel, want error }{
		"the manager":                   {coded, uncoded, nil},
		"an older manager":              {uncoded, nil, nil},
		"a webhook that refuses all":    {uncoded, uncoded, uncoded},
		"RBAC or a policy":              {policy, nil, policy},
		"a webhook that does not reply": {unreachable, nil, unreachable},
		"nobody":                        {nil, nil, errProbeAdmitted},
	} {
		got := judgeProbe(func(labels map[string]string) error {
			if len(labels) == 0 {
				return test.withoutLabel
			}
			return test.withLabel
		})
		if !errors.Is(got, test.want) {
			t.Errorf("%s: got %#v, want %#v", name, got, test.want)
		}
	}
}
