package cmdutil

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// AnchorReadiness says what an anchor still waits for, or returns the failure that it reports. Both are empty if it is Ready.
func AnchorReadiness(anchor *api.SubnamespaceAnchor) (pending string, err error) {
	switch ready := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionReady); {
	case ready == nil || anchor.Status.ObservedGeneration < anchor.Generation:
		return "the manager has not seen the anchor; check that it is running", nil
	case ready.Status == metav1.ConditionTrue:
		return "", nil
	case ready.Reason == api.ReasonProgressing:
		return ready.Reason + ": " + ready.Message, nil
	default:
		return "", notReady(anchor, ready)
	}
}

// CheckAnchorOwnsName returns an error if a stored anchor does not stand for a namespace that exists or is on its way:
// it is being deleted, or the name is not its own.
func CheckAnchorOwnsName(anchor *api.SubnamespaceAnchor) error {
	if anchor.DeletionTimestamp != nil {
		return fmt.Errorf("the anchor for %q is being deleted; wait for that with kubectl hns delete %[1]s -n %s --wait", anchor.Name, anchor.Namespace)
	}
	if ready := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionReady); ready != nil {
		switch ready.Reason {
		case api.ReasonDeleting, api.ReasonNameTaken, api.ReasonUnmanaged, api.ReasonClaimLapsed, api.ReasonDetached:
			return notReady(anchor, ready)
		}
	}
	return nil
}

func notReady(anchor *api.SubnamespaceAnchor, ready *metav1.Condition) error {
	return fmt.Errorf("namespace %q is not ready (%s): %s", anchor.Name, ready.Reason, terminal.Inline(ready.Message))
}
