package quota

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// statusDelay batches a burst of charges into one write of a quota's status.
const statusDelay = 500 * time.Millisecond

// Controller runs on the leader. It reports status and metrics, and expires lost reservations.
type Controller struct {
	*controller.Env

	cache    *Cache
	reserver *Reserver
	// statuses is keyed by the namespace that holds quotas, and seeds by one whose anchors are uncounted.
	statuses, seeds *work.Queue
	// reclaiming are the lost allowances for which backing quotas are being fenced with reclaimMark. Only maintainLedger uses the two.
	reclaiming  []quota.Reservation
	reclaimMark string
}

// New returns a controller for the leader to start.
func New(reserver *Reserver) *Controller {
	env := reserver.Env
	env.Metrics.MustRegister(newCollector(reserver.Cache))
	return &Controller{
		Env: env, cache: reserver.Cache, reserver: reserver,
		statuses: env.Scheduler.NewQueue("quota"), seeds: env.Scheduler.NewQueue("quota-anchors"),
	}
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	if err := c.cache.waitFor(ctx, 0); err != nil {
		return nil //nolint:nilerr // It fails only when ctx ends.
	}
	if !c.Watch(ctx, controller.Handlers{Reset: c.reportAll, Tree: c.treeChanged, Report: c.reportAbove}) {
		return nil
	}
	c.cache.leader.Store(c)
	// The propagation controller may have visited these namespaces before the backing quotas were listed.
	for _, quotaNamespace := range c.cache.quotaNamespaces() {
		c.quotaChanged(quotaNamespace, true)
	}
	for _, backing := range c.cache.backings.All() {
		c.Replan(work.Bulk, backing.Namespace)
		c.seedIfUncounted(backing)
	}

	var running sync.WaitGroup
	running.Go(func() { c.maintainLedger(ctx) })
	running.Go(func() { c.seeds.Run(ctx, c.seedAnchorCount) })
	c.statuses.Run(ctx, c.reconcile)
	running.Wait()
	return nil
}

func (c *Controller) reportAll() { c.reportOn(c.cache.quotaNamespaces()) }

func (c *Controller) reportAbove(namespace string) { c.reportOn(quota.Path(c.View.Trace(namespace))) }

func (c *Controller) reportOn(namespaces []string) {
	for _, namespace := range namespaces {
		if len(c.cache.QuotasIn(namespace)) > 0 {
			c.statuses.AddAfter(work.Bulk, namespace, statusDelay)
		}
	}
}

func (c *Controller) treeChanged(change view.TreeChange) {
	if change.AncestryChanged() || change.Before.InUse != change.After.InUse {
		c.reportOn([]string{change.After.Name})
		c.reportAbove(change.Before.Parent())
	}
}

func (c *Controller) quotaChanged(quotaNamespace string, limitsChanged bool) {
	if limitsChanged {
		subtree := c.View.Subtree(quotaNamespace)
		c.Replan(work.Bulk, subtree...)
		// The change may have made room for a quota further down, or crowded one out.
		c.reportOn(subtree)
	}
	c.reportOn([]string{quotaNamespace})
}

func (c *Controller) backingChanged(before, after *quota.Backing) {
	c.reportOn(slices.Concat(cmp.Or(before, after).QuotaNamespaces, cmp.Or(after, before).QuotaNamespaces))
	c.seedIfUncounted(after)
	if before != nil && after != nil && before.SameLimits(after) {
		return
	}
	namespace, lane := cmp.Or(after, before).Namespace, work.Bulk
	// Only a new namespace is urgent. A changed limit affects a whole subtree, which is bulk work.
	if node := c.View.Node(namespace); node.Anchor != nil && node.Anchor.Status.ObservedGeneration < 1 {
		lane = work.Onboard
	}
	c.Replan(lane, namespace)
}

func (c *Controller) reconcile(ctx context.Context, turn work.Turn) (err error) {
	for _, hrq := range slices.Collect(c.cache.hrqs.In(turn.Key)) {
		err = errors.Join(err, c.report(ctx, hrq))
	}
	return err
}
