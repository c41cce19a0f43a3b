package quota

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/tree"
)

func (c *Controller) report(ctx context.Context, hrq *api.HierarchicalResourceQuota) error {
	if !c.View.Node(hrq.Namespace).Active() {
		return nil
	}
	q, next := quota.Parse(hrq), hrq.DeepCopy()
	status := &next.Status
	status.ObservedGeneration = hrq.Generation
	reason, message := c.readiness(q)
	// Read the total after the readiness, so that a Ready quota never shows a total from before it was ready.
	status.Hard, status.Used = q.Figures(c.cache.Total(q))
	status.RequestsSummary, status.LimitsSummary = quota.Summaries(*status)

	if reason == api.ReasonWriteRefused {
		c.Events.Warn(corev1.ObjectReference{
			APIVersion: api.GroupVersion().String(), Kind: "HierarchicalResourceQuota", Namespace: hrq.Namespace, Name: hrq.Name, UID: hrq.UID,
		}, api.EventCannotWriteQuota, message)
	}
	// Report Progressing only for a new spec, so that Ready does not flap when a namespace joins or the manager restarts.
	if last := meta.FindStatusCondition(status.Conditions, api.ConditionReady); reason != api.ReasonProgressing ||
		last == nil || last.ObservedGeneration != hrq.Generation {
		controller.SetReady(&status.Conditions, hrq.Generation, reason, message)
	}
	if tree.MetadataBytes(hrq) > api.MaxMetadataBytes {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: api.ConditionBadConfiguration, Status: metav1.ConditionTrue, Reason: api.ReasonTooLarge, Message: "It works, but " + tree.MetadataLimit("the quota"),
		})
	} else {
		meta.RemoveStatusCondition(&status.Conditions, api.ConditionBadConfiguration)
	}
	return c.Write.Status(ctx, c.cache.hrqs, hrq, next)
}

// readiness returns the reason and the message of Ready.
func (c *Controller) readiness(q *quota.Quota) (reason, message string) {
	lineage := c.View.Trace(q.Namespace)
	switch full := quota.CheckRoom(c.cache, quota.Path(lineage), q); {
	case !lineage.Managed:
		return api.ReasonUnmanaged, fmt.Sprintf("Namespace %q is not managed by HNC, so the quota does nothing", q.Namespace)
	case full != nil:
		return api.ReasonTooManyQuotas, "The quota is not enforced, because " + full.Error()
	case len(q.Problems) > 0:
		return api.ReasonInvalidLimit, fmt.Sprintf("The other limits hold, but this one is skipped until it is corrected: %v", q.Problems[0])
	}
	reason, message = api.ReasonReady, "Every namespace in the subtree enforces the limits"
	if len(q.Hard) == 0 {
		return reason, message
	}
	for _, namespace := range c.View.Subtree(q.Namespace) {
		node := c.View.Node(namespace)
		if !node.Active() {
			continue
		}
		backing := q.QuotaGroup.Of(c.cache.Backings(namespace))
		if !backing.Enforces(q) {
			report, _ := c.Reports.Get(node)
			if i := slices.IndexFunc(report.Failures, func(f rollout.Failure) bool { return f.Origin.Mark == propagate.MarkQuota }); i >= 0 {
				return api.ReasonWriteRefused, fmt.Sprintf("In namespace %q: %s", namespace, report.Failures[i].Message)
			}
			// Do not wait for namespaces below a terminating one, because they get no backing quotas.
			if c.View.Trace(namespace).Distance(q.Namespace) >= 0 {
				reason, message = api.ReasonProgressing, "Waiting for Kubernetes to count the usage in each namespace"
			}
		} else if backing.RemainingWait(c.Clock.Now()) > 0 {
			reason, message = api.ReasonProgressing, "Waiting for Kubernetes to count the usage in each namespace"
			c.reportOn([]string{q.Namespace})
		} else if name, found := uncounted(q, backing); found && reason == api.ReasonReady {
			reason, message = api.ReasonNotCounted, fmt.Sprintf(
				"Kubernetes has not counted %s in namespace %q. Check the name; a new CRD can take five minutes to be counted", name, namespace)
			if name == anchorCount {
				reason, message = api.ReasonProgressing, "Waiting for the anchors to be counted"
			}
		}
	}
	return reason, message
}

func uncounted(q *quota.Quota, backing *quota.Backing) (corev1.ResourceName, bool) {
	for _, line := range backing.Lines {
		if _, limited := q.Hard[line.Resource]; limited && !line.Counted {
			return line.Resource, true
		}
	}
	return "", false
}
