package subnamespace

import (
	"cmp"
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/work"
)

// claim moves an existing namespace under the anchor, or marks the claim as lapsed for good. The move is a single write to the
// namespace, so a crash leaves it either done or not begun.
func (c *Controller) claim(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	cause, lapsed := anchor.Annotations[api.AnnotationClaimLapsed]
	if !lapsed {
		var err error
		if cause, err = c.move(ctx, anchor); cause == "" {
			return c.reportError(ctx, anchor, err, readiness{cmp.Or(anchor.Status.State, api.AnchorMissing), api.ReasonWriteRefused, "Could not move the namespace"})
		}
		anchor, err = c.patch(ctx, anchor, "mark the claim as lapsed", func(next *api.SubnamespaceAnchor) {
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, api.AnnotationClaimLapsed, cause)
		})
		if err != nil {
			return err
		}
	}
	state := api.AnchorMissing
	if c.View.Node(anchor.Name).Exists() {
		state = api.AnchorConflict
	}
	return c.report(ctx, anchor, readiness{state, api.ReasonClaimLapsed, "The claim has lapsed, and this anchor can be deleted: " + cause})
}

// move moves the namespace. If the claim is no longer valid, it changes nothing and returns why.
func (c *Controller) move(ctx context.Context, anchor *api.SubnamespaceAnchor) (rejection string, err error) {
	c.moveMu.Lock()
	defer c.moveMu.Unlock()
	began := time.Now()
	since := func() time.Time { return began }
	_, err = c.View.RefreshWithCRD(ctx, since, anchor.Name, anchor.Namespace)
	// Read the anchor last, because the claim may have been withdrawn.
	if err = cmp.Or(err, c.View.Anchors.Refresh(ctx, anchor.Namespace, anchor.Name)); err != nil {
		return "", err
	}
	node, current := c.View.Node(anchor.Name), c.View.Anchors.Get(anchor.Namespace, anchor.Name)
	// Start again if the namespace has already moved here, or if the anchor has been deleted or edited.
	if node.SubnamespaceOf() == anchor.Namespace || current == nil || current.ResourceVersion != anchor.ResourceVersion {
		return "", work.ErrStale
	}
	recheck := func(graph tree.Graph) error {
		return policy.RecheckClaim(c.View.Settings(), graph, anchor, c.View.SubnamespaceRules())
	}
	if cause := recheck(c.View); cause != nil {
		return cause.Error(), nil
	}
	// A change of spec.parent may be in flight too. If the two could clash, the next turn sees how that one ended.
	related, err := c.Moves.Reserve(ctx, policy.NewPendingMove(node, node.Under(anchor), c.Clock.Now()), since)
	if err != nil && !errors.Is(err, policy.ErrRacingMove) {
		return "", err
	}
	if err != nil || cmp.Or(recheck(c.View), recheck(related.Stored(c.View))) != nil {
		return "", work.ErrStale
	}
	return "", c.Write.Annotate(ctx, c.View.Namespaces, node.Namespace, func(annotations map[string]string) {
		annotations[api.AnnotationClaims] = policy.UseClaim(anchor, node)
		annotations[api.AnnotationSubnamespaceOf] = anchor.Namespace
	})
}

// deletePreviousAnchor deletes the anchor that the namespace had before this one claimed it.
func (c *Controller) deletePreviousAnchor(ctx context.Context, anchor *api.SubnamespaceAnchor, node tree.Node) error {
	if !policy.ClaimUsed(anchor, node) || anchor.Spec.Claim.FromParent == anchor.Namespace {
		return nil
	}
	previous := c.View.Anchors.Get(anchor.Spec.Claim.FromParent, anchor.Name)
	if previous == nil || previous.DeletionTimestamp != nil {
		return nil
	}
	if claim := previous.Spec.Claim; claim != nil {
		// An unused claim at the old parent is a new request to move the namespace back.
		asksToMoveBack := claim.UID == node.Namespace.UID && !policy.ClaimUsed(previous, node)
		// An anchor that was applied again after the move never had the namespace. It stays, and its status says why.
		recreatedAfterMove := previous.Status.State != api.AnchorOk && !previous.CreationTimestamp.Before(&anchor.CreationTimestamp)
		if asksToMoveBack || recreatedAfterMove {
			return nil
		}
	}
	if err := c.View.Namespaces.Refresh(ctx, "", anchor.Name); err != nil {
		return err
	}
	if c.View.Node(anchor.Name).SubnamespaceOf() != anchor.Namespace {
		return work.ErrStale
	}
	if err := c.Write.Delete(ctx, previous); err != nil {
		return err
	}
	return c.View.Anchors.Refresh(ctx, previous.Namespace, previous.Name)
}
