package subnamespace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/events"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
	"github.com/espalier-k8s/espalier/internal/write"
)

// longestSleep bounds a timer, so that a deleted anchor's timer ends, and a jump of the clock is noticed. Waking sends no request.
const longestSleep = 10 * time.Minute

// expiry is what the leader knows about lifetimes, beyond the anchors' statuses.
type expiry struct {
	elected time.Time
	expired prometheus.Counter

	mu sync.Mutex
	// noticeEnds holds when each notice that this leader gave has run in full. The times are from the monotonic clock.
	noticeEnds map[types.UID]time.Time
}

func newExpiry(env *controller.Env) *expiry {
	e := &expiry{noticeEnds: map[types.UID]time.Time{}, expired: prometheus.NewCounter(prometheus.CounterOpts{
		Name: "hnc_anchors_expired_total", Help: "Anchors that this replica has deleted because their ttl ended.",
	})}
	env.Metrics.MustRegister(e.expired, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "hnc_anchors_overdue", Help: "Anchors that are past their expiresAt, and have not been deleted.",
	}, func() (overdue float64) {
		for _, anchor := range env.View.Anchors.All() {
			if end := anchor.Status.ExpiresAt; end != nil && anchor.DeletionTimestamp == nil && env.Clock.Now().After(end.Time) {
				overdue++
			}
		}
		return overdue
	}))
	return e
}

// setNoticeEnd forgets the notice if end is zero.
func (e *expiry) setNoticeEnd(uid types.UID, end time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.noticeEnds[uid] = end; end.IsZero() {
		delete(e.noticeEnds, uid)
	}
}

func (c *Controller) noticeEnd(anchor *api.SubnamespaceAnchor) time.Time {
	c.expiry.mu.Lock()
	defer c.expiry.mu.Unlock()
	end, given := c.expiry.noticeEnds[anchor.UID]
	if !given {
		end, _ = policy.InheritedNoticeEnd(anchor, c.PreviousLeaderSeen(), c.expiry.elected)
	}
	return end
}

// stopped reports whether the anchor's time is up, and something in its tree keeps it from being deleted.
func stopped(anchor *api.SubnamespaceAnchor) bool {
	condition := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionExpiring)
	return condition != nil && condition.Reason != api.ReasonExpiresSoon && condition.Reason != api.ReasonWriteRefused
}

// expiryChanged gives a turn to each stopped or waiting deletion that the change may have freed.
func (c *Controller) expiryChanged(change view.TreeChange) {
	before, after := change.Before, change.After
	if change.Anchor != nil && change.Anchor.Before != nil && (change.Anchor.After == nil || change.Anchor.After.UID != change.Anchor.Before.UID) {
		c.expiry.setNoticeEnd(change.Anchor.Before.UID, time.Time{})
	}
	var concerned []string
	if before.Spec().AllowCascadingDeletion != after.Spec().AllowCascadingDeletion {
		concerned = c.View.Subtree(after.Name)
	}
	if change.AncestryChanged() || before.Protected() != after.Protected() || policy.Retains(before.Anchor) != policy.Retains(after.Anchor) ||
		before.SubnamespaceOf() != after.SubnamespaceOf() {
		for _, ancestor := range c.View.Trace(before.Parent()).Nodes {
			concerned = append(concerned, ancestor.Name)
		}
	}
	for _, name := range concerned {
		if node := c.View.Node(name); node.Active() && node.Anchor != nil && (stopped(node.Anchor) || node.Anchor.DeletionTimestamp != nil) {
			c.queue.Add(work.Bulk, name)
		}
	}
}

// updateLifetime brings the lifetime in a status up to date. A move does not start the time again.
func (c *Controller) updateLifetime(next *api.SubnamespaceAnchor) {
	node, status := c.View.Node(next.Name), &next.Status
	if next.DeletionTimestamp != nil {
		return
	}
	if policy.ClaimUsed(next, node) && status.ExpiresAt == nil {
		if previous := c.View.Anchors.Get(next.Spec.Claim.FromParent, next.Name); previous != nil && policy.LifetimeCurrent(previous, node.Under(previous)) {
			status.TTL, status.ExpiresAt = previous.Status.TTL, previous.Status.ExpiresAt
		}
	}
	policy.UpdateLifetime(next, node, c.Clock.Now())
}

// expire takes the next step towards the end of an anchor's lifetime, or sets a timer for it.
func (c *Controller) expire(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	settings := c.View.Settings()
	if anchor.Status.ExpiresAt == nil || anchor.DeletionTimestamp != nil || settings.HierarchyCRDGone || !settings.Scope.AdmitsName(anchor.Namespace) ||
		!policy.LifetimeCurrent(anchor, c.View.Node(anchor.Name)) {
		return nil
	}
	if stopped(anchor) {
		if obstacle := policy.ExpiryObstacle(c.View, anchor); obstacle != nil {
			return c.reportStopped(ctx, anchor, *obstacle)
		}
		// The first notice may be long ago.
		return c.giveNotice(ctx, anchor)
	}
	switch action, delay := policy.NextExpiryAction(anchor, c.noticeEnd(anchor), c.Clock.Now()); action {
	case policy.ExpiryWarn:
		return c.giveNotice(ctx, anchor)
	case policy.ExpiryDelete:
		return c.deleteExpired(ctx, anchor)
	default:
		c.queue.AddAfter(work.Bulk, anchor.Name, min(delay, longestSleep))
		return nil
	}
}

// giveNotice writes the event and the condition. The notice runs from the moment that both are there.
func (c *Controller) giveNotice(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	next := anchor.DeepCopy()
	next.Status.ExpiresAt = policy.ExpiryAfterNotice(anchor, c.Clock.Now())
	message := fmt.Sprintf("The anchor %q expires at %s, and %s. To keep it, run: kubectl hns renew %[1]s -n %[4]s",
		anchor.Name, next.Status.ExpiresAt.UTC().Format(time.RFC3339), c.fate(anchor), anchor.Namespace)
	meta.RemoveStatusCondition(&next.Status.Conditions, api.ConditionExpiring)
	if err := c.warn(ctx, anchor, next, api.EventExpiresSoon, tree.Problem{Reason: api.ReasonExpiresSoon, Message: message}); err != nil {
		return err
	}
	c.expiry.setNoticeEnd(anchor.UID, c.Clock.Now().Add(policy.Notice(anchor)))
	c.queue.Add(work.Bulk, anchor.Name)
	return nil
}

// fate says what the expiry of an anchor would do now.
func (c *Controller) fate(anchor *api.SubnamespaceAnchor) string {
	switch obstacle := policy.ExpiryObstacle(c.View, anchor); {
	case c.View.Node(anchor.Name).SubnamespaceOf() != anchor.Namespace:
		return "has no namespace that would go with it"
	case obstacle != nil:
		return "will be deleted once nothing stops that; now " + obstacle.Message
	case policy.Retains(anchor):
		return "its namespace will stay as a full one, because deletionPolicy is Retain"
	}
	return "these namespaces will be deleted, with everything in them: " + tree.Abridge(policy.Deletion(c.View, anchor.Name).Deleted, 10, ", ")
}

func (c *Controller) reportStopped(ctx context.Context, anchor *api.SubnamespaceAnchor, obstacle tree.Problem) error {
	obstacle.Message = fmt.Sprintf("The time of %q is up, but it is not deleted, because %s", anchor.Name, obstacle.Message)
	if shown := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionExpiring); shown != nil && shown.Reason == obstacle.Reason &&
		// A refusal can be worded differently each time, and must not cause a write each time.
		(shown.Message == tree.Clip(obstacle.Message) || shown.Reason == api.ReasonWriteRefused) {
		return nil
	}
	return c.warn(ctx, anchor, anchor.DeepCopy(), api.EventExpiryStopped, obstacle)
}

// warn writes a Warning event, and then the condition Expiring with the rest of next's status.
func (c *Controller) warn(ctx context.Context, anchor, next *api.SubnamespaceAnchor, reason api.EventReason, problem tree.Problem) error {
	event := events.New(referenceTo(anchor), corev1.EventTypeWarning, reason, problem.Message, string(anchor.UID), problem.Message)
	// A tenant can have events refused, by a quota. That must not keep her namespace alive.
	if result := write.ResultOf(c.Write.Client.Create(ctx, event)); result.Outcome == rollout.Failed {
		return result.Err
	}
	meta.SetStatusCondition(&next.Status.Conditions, metav1.Condition{
		Type: api.ConditionExpiring, Status: metav1.ConditionTrue, Reason: problem.Reason, Message: tree.Clip(problem.Message), ObservedGeneration: anchor.Generation,
	})
	return c.Write.Status(ctx, c.View.Anchors, anchor, next)
}

func referenceTo(anchor *api.SubnamespaceAnchor) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: api.GroupVersion().String(), Kind: "SubnamespaceAnchor", Namespace: anchor.Namespace, Name: anchor.Name, UID: anchor.UID}
}

// deleteExpired deletes an anchor as its owner would. The manager skips admission, so it makes the same reads and checks here.
func (c *Controller) deleteExpired(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	obstacle := policy.ExpiryObstacle(c.View, anchor)
	if obstacle == nil {
		if err := c.prepareDeletion(ctx, anchor); err != nil {
			return err
		}
		obstacle = policy.ExpiryObstacle(c.View, anchor)
	}
	if obstacle != nil {
		return c.reportStopped(ctx, anchor, *obstacle)
	}
	// A namespace may have joined the subtree since the notice, which then did not name it.
	if notice := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionExpiring); !strings.Contains(notice.Message, c.fate(anchor)+". ") {
		return c.giveNotice(ctx, anchor)
	}
	// A renewal changes the resourceVersion, so one that was stored at any time before this request wins.
	err := c.Write.Client.Delete(ctx, anchor.DeepCopy(), client.Preconditions{UID: &anchor.UID, ResourceVersion: &anchor.ResourceVersion})
	if work.Stale(err) {
		return err
	} else if err != nil {
		message := fmt.Sprintf("the request failed. It is tried again, and %s. The failure was: %v", c.fate(anchor), err)
		return errors.Join(err, c.reportStopped(ctx, anchor, tree.Problem{Reason: api.ReasonWriteRefused, Message: message}))
	}
	c.expiry.expired.Inc()
	logr.FromContextOrDiscard(ctx).Info("Anchor expired", "namespace", anchor.Name, "parent", anchor.Namespace, "ttl", anchor.Status.TTL)
	c.Events.Warn(referenceTo(anchor), api.EventExpired, fmt.Sprintf("The anchor %q was deleted, because its ttl of %s had ended", anchor.Name, anchor.Status.TTL))
	return c.View.Anchors.Refresh(ctx, anchor.Namespace, anchor.Name)
}

// prepareDeletion reads live all that the deletion depends on, and records it as in flight, so that no namespace moves below it meanwhile.
func (c *Controller) prepareDeletion(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	began := time.Now()
	since := func() time.Time { return began }
	live, err := c.View.RefreshWithCRD(ctx, since, anchor.Name)
	if err = cmp.Or(err, c.View.Anchors.Refresh(ctx, anchor.Namespace, anchor.Name)); err != nil {
		return err
	}
	node := live.Self()
	if c.View.Anchors.Get(anchor.Namespace, anchor.Name) != anchor || !policy.LifetimeCurrent(anchor, node) || c.View.Settings().HierarchyCRDGone {
		return work.ErrStale
	}
	if err := c.yieldToClaim(node); err != nil || node.Anchor != anchor {
		return err
	}
	deletion := policy.NewPendingDeletion(node, c.Clock.Now())
	deletion.User, deletion.Leaves = c.User, policy.Retains(anchor)
	if _, err := c.Moves.Reserve(ctx, deletion, since); errors.Is(err, policy.ErrRacingMove) {
		return work.ErrStale
	} else if err != nil {
		return err
	}
	_, err = c.Moves.RefreshBelow(ctx, time.Now(), view.Everything, anchor.Name)
	return err
}
