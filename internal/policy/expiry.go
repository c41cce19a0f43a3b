package policy

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

const (
	// noticeSlack is how late a notice may begin without a change to expiresAt. The deletion waits for all of it anyway.
	noticeSlack = 2 * time.Second
	// longestFailover tells a change of leader from an outage.
	longestFailover = time.Minute
)

// Renewed reports whether an anchor's annotation asks to start its time again. Removing the annotation does not.
func Renewed(anchor *api.SubnamespaceAnchor, lastRenewal string) bool {
	renewal := anchor.Annotations[api.AnnotationRenew]
	return renewal != "" && renewal != lastRenewal
}

// LifetimeCurrent reports whether an anchor's expiresAt follows from its present ttl and its last renewal.
func LifetimeCurrent(anchor *api.SubnamespaceAnchor, node tree.Node) bool {
	length, status := Length(TTL(anchor, node)), anchor.Status
	return length == Length(status.TTL) && (length == 0) == (status.ExpiresAt == nil) && (length == 0 || !Renewed(anchor, status.Renewal))
}

// UpdateLifetime starts an anchor's time again, or ends it, if its status is not current.
func UpdateLifetime(anchor *api.SubnamespaceAnchor, node tree.Node, now time.Time) {
	if LifetimeCurrent(anchor, node) {
		return
	}
	status, ttl := &anchor.Status, TTL(anchor, node)
	status.TTL, status.Renewal, status.ExpiresAt = "", "", nil
	meta.RemoveStatusCondition(&status.Conditions, api.ConditionExpiring)
	if Length(ttl) > 0 {
		status.TTL, status.Renewal, status.ExpiresAt = ttl, anchor.Annotations[api.AnnotationRenew], wholeSeconds(now.Add(Length(ttl)))
	}
}

func wholeSeconds(t time.Time) *metav1.Time { return new(metav1.NewTime(t).Rfc3339Copy()) }

// Notice is how long before its deletion an anchor's owners are warned.
func Notice(anchor *api.SubnamespaceAnchor) time.Duration { return Length(anchor.Status.TTL) / 10 }

// ExpiryAfterNotice returns the expiresAt of an anchor whose notice begins now.
func ExpiryAfterNotice(anchor *api.SubnamespaceAnchor, now time.Time) *metav1.Time {
	if end := now.Add(Notice(anchor)); end.Sub(anchor.Status.ExpiresAt.Time) > noticeSlack {
		return wholeSeconds(end)
	}
	return anchor.Status.ExpiresAt
}

// InheritedNoticeEnd returns when a notice that an earlier leader gave has run in full. It returns false if the notice must be
// given again: nobody led for a long time, the clock has jumped, or the anchor or its status comes from a backup.
func InheritedNoticeEnd(anchor *api.SubnamespaceAnchor, previousLeaderSeen, elected time.Time) (time.Time, bool) {
	given := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionExpiring)
	gap, left := elected.Sub(previousLeaderSeen), anchor.Status.ExpiresAt.Sub(elected)
	if given == nil || given.LastTransitionTime.Before(&anchor.CreationTimestamp) || given.LastTransitionTime.After(elected) ||
		gap < -noticeSlack || gap > longestFailover || left <= 0 {
		return time.Time{}, false
	}
	// The time with no leader does not count, because it may have been an outage.
	return elected.Add(left + max(gap, 0) + noticeSlack), true
}

// ExpiryAction is what to do next about an anchor that has a lifetime.
type ExpiryAction int

// The actions, in the order in which they usually come.
const (
	ExpiryWait ExpiryAction = iota
	ExpiryWarn
	ExpiryDelete
)

// NextExpiryAction decides from an anchor's status and from noticeEnd, which is when this leader knows the notice to have run in full,
// and is zero if it knows of none. noticeEnd and now must come from a clock that never jumps. The delay goes with ExpiryWait.
func NextExpiryAction(anchor *api.SubnamespaceAnchor, noticeEnd, now time.Time) (_ ExpiryAction, delay time.Duration) {
	given, left := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionExpiring), anchor.Status.ExpiresAt.Sub(now)
	switch {
	case given == nil && left > Notice(anchor):
		return ExpiryWait, left - Notice(anchor)
	case given == nil || noticeEnd.IsZero():
		return ExpiryWarn, 0
	case left > 0 || now.Before(noticeEnd):
		return ExpiryWait, max(left, noticeEnd.Sub(now))
	case given.Reason == api.ReasonExpiresSoon && now.Sub(noticeEnd) > max(Notice(anchor), longestFailover):
		// This leader was frozen, or cut off from the API server.
		return ExpiryWarn, 0
	}
	return ExpiryDelete, 0
}

// ExpiryObstacle returns what would make admission refuse a tenant the deletion of an anchor, or nil.
func ExpiryObstacle(graph tree.Graph, anchor *api.SubnamespaceAnchor) *tree.Problem {
	stopped := func(reason, format string, names []string) *tree.Problem {
		return &tree.Problem{Type: api.ConditionExpiring, Reason: reason, Message: fmt.Sprintf(format, tree.Abridge(names, 10, ", "))}
	}
	const protection = "deletionProtection is set on %s"
	switch node := graph.Node(anchor.Name); {
	case node.SubnamespaceOf() != anchor.Namespace || !node.Active():
		return nil
	case node.Protected():
		return stopped(api.ReasonDeletionProtected, protection, []string{node.Name})
	case Retains(anchor):
		return nil
	}
	cascade := Deletion(graph, anchor.Name)
	if protected := cascade.protected(graph); len(protected) > 0 {
		return stopped(api.ReasonDeletionProtected, protection, protected)
	}
	if children := AnchorDeletionBlockers(graph, anchor.Name); len(children) > 0 {
		return stopped(api.ReasonCascadeNotAllowed, "it has children (%s), and allowCascadingDeletion is set neither on it nor above", children)
	}
	if len(cascade.Orphaned) > 0 {
		return stopped(api.ReasonWouldOrphan, "deleting it would orphan %s", cascade.Orphaned)
	}
	return nil
}
