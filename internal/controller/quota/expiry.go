package quota

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/work"
)

// expiryPeriod is how often the ledger is read. A reservation that is open in two reads in a row counts as lost.
const expiryPeriod = 3 * time.Second

// maintainLedger creates the ledger before the first charge, and expires reservations until ctx ends.
func (c *Controller) maintainLedger(ctx context.Context) {
	if err := c.reserver.ledger.ensure(ctx); err != nil && ctx.Err() == nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot make the ledger of quota reservations; the first charge will try again")
	}
	var earlier []quota.Reservation
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if len(c.cache.quotaNamespaces()) == 0 {
			return
		}
		var err error
		if earlier, err = c.expire(ctx, earlier); err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "Cannot expire quota reservations")
		}
	}, expiryPeriod)
}

// expire voids the reservations that were open earlier and still are, and returns all that are open.
func (c *Controller) expire(ctx context.Context, earlier []quota.Reservation) (open []quota.Reservation, err error) {
	stored, err := c.reserver.ledger.read(ctx)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	c.reserver.decide(func(watched uint64) { open = stored.Settled(c.cache.usage, watched).Reservations })
	var lostAllowances []quota.Reservation
	for _, r := range open {
		switch {
		case !slices.ContainsFunc(earlier, r.SameEntry):
		case r.IsAllowance():
			lostAllowances = append(lostAllowances, r)
		default:
			err = errors.Join(err, c.fence(ctx, r))
		}
	}
	if len(lostAllowances) > 0 {
		// A retry keeps its mark, so that it writes only the backing quotas that failed.
		if slices.ContainsFunc(lostAllowances, func(r quota.Reservation) bool { return !slices.ContainsFunc(c.reclaiming, r.SameEntry) }) {
			c.reclaiming, c.reclaimMark = lostAllowances, stored.ResourceVersion
		}
		err = errors.Join(err, c.reclaim(ctx, lostAllowances, c.reclaimMark))
	}
	return open, err
}

// fence gives the backing quota a new version, so that the reserved write can no longer succeed. If we only dropped the
// reservation, a slow write could still be stored after others had taken its room.
func (c *Controller) fence(ctx context.Context, r quota.Reservation) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":"%d","annotations":{%q:"%[1]d"}}}`, r.Base, api.AnnotationQuotaFenced)
	rq := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}}
	if err := c.Write.Client.Patch(ctx, rq, client.RawPatch(types.MergePatchType, patch)); !work.Stale(err) {
		return err
	}
	return nil
}

// reclaim takes back the allowances of a replica that has died or hangs. Nobody knows where they were spent, so it first fences every
// backing quota that they cover. That voids the writes in flight, and a replica that sees a fence spends no more.
// The mark must be one that no backing quota had when the allowances were taken.
func (c *Controller) reclaim(ctx context.Context, lost []quota.Reservation, mark string) error {
	const writers = 16
	// Read live, because the replica may have seen a backing quota that our watch has not delivered yet.
	backings, _, err := c.cache.backings.List(ctx, client.HasLabels{api.LabelQuota})
	if err != nil {
		return err
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, api.AnnotationQuotaFenced, mark))
	revisions, failures := make([]uint64, len(backings)), make([]error, len(backings))
	var fences errgroup.Group
	fences.SetLimit(writers)
	for i, b := range backings {
		if revisions[i] = b.Revision; b.Fence != mark && slices.ContainsFunc(lost, func(r quota.Reservation) bool { return r.Covers(b) }) {
			fences.Go(func() error {
				rq := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name}}
				failures[i] = client.IgnoreNotFound(c.Write.Client.Patch(ctx, rq, patch))
				revisions[i] = quota.Revision(rq)
				return failures[i]
			})
		}
	}
	// A backing quota that cannot be fenced keeps only the allowances that cover it.
	failure := fences.Wait()
	for i, b := range backings {
		lost = slices.DeleteFunc(slices.Clone(lost), func(r quota.Reservation) bool { return failures[i] != nil && r.Covers(b) })
	}
	if len(lost) == 0 {
		return failure
	}
	return errors.Join(failure, retry.RetryOnConflict(wait.Backoff{Steps: 50, Duration: 10 * time.Millisecond}, func() error {
		stored, err := c.reserver.ledger.read(ctx)
		if err != nil {
			return client.IgnoreNotFound(err)
		}
		// Whatever the allowances paid for is now stored at one of these versions, or never will be.
		next := stored.Without(func(r quota.Reservation) bool { return slices.ContainsFunc(lost, r.SameEntry) })
		next.Floor = slices.Max(append(revisions, next.Floor))
		return c.reserver.ledger.replace(ctx, stored, next)
	}))
}
