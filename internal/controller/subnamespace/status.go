package subnamespace

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/work"
)

// readiness is what an anchor's status should say.
type readiness struct {
	state           api.AnchorState
	reason, message string
}

// reportReadiness sets the status of an anchor that has its namespace. It writes nothing while the answer is about to come. That
// saves a write for each new namespace, and keeps Ready true during restarts and fan-outs.
func (c *Controller) reportReadiness(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	lineage := c.View.Trace(anchor.Name)
	if lineage.Halted() {
		if _, err := c.View.RefreshWithCRD(ctx, time.Now, anchor.Name); err != nil {
			return err
		}
		lineage = c.View.Trace(anchor.Name)
	}
	self := lineage.Self()
	report, reported := c.Reports.Get(self)
	wasReady := anchor.Status.State == api.AnchorOk && meta.IsStatusConditionTrue(anchor.Status.Conditions, api.ConditionReady)
	switch {
	case !self.Exists() || lineage.HaltedFor(api.ReasonDeletingCRD):
		return nil
	case self.Terminating():
		return c.report(ctx, anchor, readiness{api.AnchorOk, api.ReasonDeleting, "The namespace is being deleted; it will be made again, empty"})
	case lineage.Halted():
		return c.report(ctx, anchor, readiness{api.AnchorOk, api.ConditionActivitiesHalted, lineage.Halt().Message})
	case len(report.Failures) > 0:
		return c.report(ctx, anchor, readiness{api.AnchorOk, api.ConditionPropagationFailed, report.Message()})
	case self.Hierarchy == nil && c.Reports.HierarchyError(self.Name) != nil:
		return c.report(ctx, anchor, readiness{api.AnchorOk, api.ConditionPropagationFailed,
			fmt.Sprintf("Could not create the namespace's HierarchyConfiguration: %v", c.Reports.HierarchyError(self.Name))})
	case anchor.Spec.Claim != nil && anchor.Status.State != api.AnchorOk && (!reported || report.Waiting != ""):
		// Record the move at once: see hadNamespace.
		return c.report(ctx, anchor, readiness{api.AnchorOk, api.ReasonProgressing, "Waiting for what the namespace inherits from its new parent"})
	case !reported || self.Hierarchy == nil || !lineage.Metadata().CurrentOn(self.Namespace):
		return nil
	case report.Waiting != "" && !wasReady:
		// Most waits end within moments, and are not worth a write.
		if remaining := anchor.CreationTimestamp.Add(3 * time.Second).Sub(c.Clock.Now()); remaining > 0 {
			c.queue.AddAfter(work.Bulk, anchor.Name, remaining)
			return nil
		}
		return c.report(ctx, anchor, readiness{api.AnchorOk, api.ReasonProgressing, "Waiting for " + report.Waiting})
	}
	return c.report(ctx, anchor, readiness{api.AnchorOk, api.ReasonReady, "The namespace has all that it inherits"})
}

// reportError shows a write's error on the anchor, after the message, unless the write only lost a race. It returns that error.
func (c *Controller) reportError(ctx context.Context, anchor *api.SubnamespaceAnchor, err error, status readiness) error {
	if err != nil && !work.Stale(err) {
		status.message += ": " + err.Error()
		// If this write fails too, the retry of the first one repeats it.
		_ = c.report(ctx, anchor, status)
	}
	return err
}

// detached reports whether the namespace, which is not this anchor's now, was once. A script can detach it before
// the status has said Ok, and it then still has the anchor's namespace as its parent.
func (c *Controller) detached(anchor *api.SubnamespaceAnchor) bool {
	return anchor.Status.State == api.AnchorOk || anchor.Spec.Claim == nil && c.View.Node(anchor.Name).Parent() == anchor.Namespace
}

func (c *Controller) report(ctx context.Context, anchor *api.SubnamespaceAnchor, status readiness) error {
	next := anchor.DeepCopy()
	next.Status.NamespaceLost = status.state == api.AnchorMissing && hadNamespace(anchor)
	next.Status.NamespaceDetached = status.state != api.AnchorOk && (anchor.Status.NamespaceDetached || status.state == api.AnchorConflict && c.detached(anchor))
	next.Status.State, next.Status.ObservedGeneration = status.state, anchor.Generation
	c.updateLifetime(next)
	controller.SetReady(&next.Status.Conditions, anchor.Generation, status.reason, status.message)
	return c.Write.Status(ctx, c.View.Anchors, anchor, next)
}
