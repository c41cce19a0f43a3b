// Package subnamespace makes, moves and deletes the namespaces that anchors ask for.
package subnamespace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// Controller is the subnamespace controller. Its key is the name that anchors ask for, so that two anchors that want the same
// namespace are never handled at the same time.
type Controller struct {
	*controller.Env

	queue *work.Queue
	// moveMu allows one move at a time, because two moves together could create a cycle.
	moveMu sync.Mutex
	expiry *expiry
}

// New returns a controller for the leader to start.
func New(env *controller.Env) *Controller {
	return &Controller{Env: env, queue: env.Scheduler.NewQueue("subnamespace"), expiry: newExpiry(env)}
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	c.expiry.elected = c.Clock.Now()
	return c.Run(ctx, c.queue, c.reconcile, controller.Handlers{
		Reset:    func() { c.queue.AddEach(work.Bulk, view.Read(c.View, (*tree.Forest).AnchorNames)...) },
		TreeOnly: true,
		Tree:     c.treeChanged,
		Report:   c.reportChanged,
	})
}

// reportChanged gives priority only to an anchor that somebody is waiting for, because a fan-out changes every report.
func (c *Controller) reportChanged(name string) {
	lane := work.Bulk
	if anchor := c.View.Node(name).Anchor; anchor != nil && !meta.IsStatusConditionTrue(anchor.Status.Conditions, api.ConditionReady) {
		lane = work.Onboard
	}
	c.queue.Add(lane, name)
}

func (c *Controller) treeChanged(change view.TreeChange) {
	name := change.After.Name
	c.expiryChanged(change)
	switch anchor := change.Anchor; {
	case anchor != nil && anchor.After == nil:
		c.queue.Add(work.Bulk, name)
	case anchor != nil && (anchor.Before == nil || policy.Renewed(anchor.After, anchor.Before.Annotations[api.AnnotationRenew])),
		change.Before.Hierarchy == nil && change.After.Hierarchy != nil:
		c.queue.Add(work.Onboard, name)
	case anchor != nil && anchor.Before.Generation == anchor.After.Generation && slices.Equal(anchor.Before.Finalizers, anchor.After.Finalizers):
		// This is probably our own status write. Wait, or an error that quotes a request ID would cause a tight loop.
		c.queue.AddAfter(work.Bulk, name, time.Second)
	case change.AncestryChanged():
		c.queue.Add(work.Bulk, c.View.Subtree(name)...)
	default:
		c.queue.Add(work.Bulk, name)
	}
}

func (c *Controller) reconcile(ctx context.Context, turn work.Turn) error {
	anchors := c.anchorsNamed(turn.Key)
	// The namespace's own anchor goes first, to finish its move. Deletions go last, so that a claim can still save the namespace.
	own := c.View.Node(turn.Key).Anchor
	order := func(anchor *api.SubnamespaceAnchor) int {
		switch {
		case anchor.DeletionTimestamp != nil:
			return 2
		case anchor == own:
			return 0
		}
		return 1
	}
	slices.SortStableFunc(anchors, func(a, b *api.SubnamespaceAnchor) int { return order(a) - order(b) })
	var errs []error
	for _, anchor := range anchors {
		if current := c.View.Anchors.Get(anchor.Namespace, anchor.Name); current != nil {
			errs = append(errs, c.reconcileAnchor(ctx, current))
		}
		if current := c.View.Anchors.Get(anchor.Namespace, anchor.Name); current != nil {
			errs = append(errs, c.expire(ctx, current))
		}
	}
	return errors.Join(errs...)
}

func (c *Controller) anchorsNamed(name string) []*api.SubnamespaceAnchor {
	return view.Read(c.View, func(f *tree.Forest) []*api.SubnamespaceAnchor { return f.AnchorsNamed(name) })
}

func (c *Controller) reconcileAnchor(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	scope := c.View.Settings().Scope
	if !scope.AdmitsName(anchor.Namespace) {
		return c.release(ctx, anchor)
	}
	if !scope.AdmitsName(anchor.Name) {
		if policy.HasFinalizer(anchor) {
			return c.release(ctx, anchor)
		}
		return c.report(ctx, anchor, readiness{api.AnchorForbidden, api.ReasonUnmanaged,
			fmt.Sprintf("%q is the name of an unmanaged namespace; delete this anchor and choose another", anchor.Name)})
	}
	if anchor.DeletionTimestamp != nil {
		return c.finalize(ctx, anchor)
	}
	anchor, err := c.patch(ctx, anchor, "add the finalizer to this anchor", func(next *api.SubnamespaceAnchor) {
		if !policy.HasFinalizer(next) {
			next.Finalizers = append(next.Finalizers, api.FinalizerAnchor)
		}
	})
	if err != nil {
		return err
	}

	node := c.View.Node(anchor.Name)
	if node.SubnamespaceOf() == anchor.Namespace {
		if c.View.Node(anchor.Namespace).Terminating() {
			return c.followParent(ctx, anchor)
		}
		// Report first, because a moved anchor takes its lifetime from the previous one.
		return errors.Join(c.reportReadiness(ctx, anchor), c.deletePreviousAnchor(ctx, anchor, node))
	}
	switch {
	case anchor.Spec.Claim != nil && (node.Exists() || claimHasEnded(anchor)):
		return c.claim(ctx, anchor)
	case node.Exists():
		return c.report(ctx, anchor, readiness{api.AnchorConflict, api.ReasonNameTaken,
			fmt.Sprintf("Namespace %q exists and is not a subnamespace of %q; deleting this anchor leaves it alone", anchor.Name, anchor.Namespace)})
	case anchor.Status.NamespaceDetached:
		return c.report(ctx, anchor, readiness{api.AnchorMissing, api.ReasonDetached,
			fmt.Sprintf("Namespace %q was detached from this anchor and then deleted, so it is not made again; delete this anchor, and create it again if you want a new one", anchor.Name)})
	}
	return c.create(ctx, anchor)
}

// claimHasEnded reports whether a claim has lapsed, or has lost its namespace to another anchor. Any other claim
// gets its namespace created if there is none.
func claimHasEnded(anchor *api.SubnamespaceAnchor) bool {
	_, lapsed := anchor.Annotations[api.AnnotationClaimLapsed]
	return !hadNamespace(anchor) && (lapsed || anchor.Status.NamespaceDetached)
}

// hadNamespace reports whether the namespace was this anchor's when it last existed. The answer comes from the status,
// so that it survives a failover. Tenants cannot write the status.
func hadNamespace(anchor *api.SubnamespaceAnchor) bool {
	return anchor.Status.State == api.AnchorOk || anchor.Status.NamespaceLost
}

// patch writes what edit changes in an anchor's metadata, and returns the anchor as it then is. It shows a refusal on the anchor.
func (c *Controller) patch(ctx context.Context, anchor *api.SubnamespaceAnchor, what string, edit func(*api.SubnamespaceAnchor)) (*api.SubnamespaceAnchor, error) {
	next := anchor.DeepCopy()
	if edit(next); equality.Semantic.DeepEqual(next, anchor) {
		return anchor, nil
	}
	err := c.Write.Patch(ctx, c.View.Anchors, anchor, next)
	if err == nil && next.DeletionTimestamp != nil && len(next.Finalizers) == 0 {
		c.View.Anchors.Forget(next)
	}
	return next, c.reportError(ctx, anchor, err, readiness{cmp.Or(anchor.Status.State, api.AnchorMissing), api.ReasonWriteRefused, "Could not " + what})
}

// release removes our finalizer, and leaves the namespace alone.
func (c *Controller) release(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	_, err := c.patch(ctx, anchor, "remove the finalizer from this anchor", func(next *api.SubnamespaceAnchor) {
		next.Finalizers = slices.DeleteFunc(next.Finalizers, policy.IsAnchorFinalizer)
	})
	return err
}
