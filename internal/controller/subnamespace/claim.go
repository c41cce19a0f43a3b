package subnamespace

import (
	"context"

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
		mismatch, err := c.move(ctx, anchor)
		if mismatch == "" || err != nil {
			return err
		}
		cause = mismatch
		anchor, err = c.patch(ctx, anchor, func(next *api.SubnamespaceAnchor) bool {
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, api.AnnotationClaimLapsed, mismatch)
			return true
		})
		if err != nil {
			return err
		}
	}
	state := api.AnchorMissing
	if c.View.Node(anchor.Name).Exists() {
		state = api.AnchorConflict
	}
	return c.report(ctx, anchor, notReady(state, api.ReasonClaimLapsed, "The claim has lapsed, and this anchor can be deleted: "+cause))
}

// move returns why the claim no longer matches the namespace, or "" if it has moved it.
func (c *Controller) move(ctx context.Context, anchor *api.SubnamespaceAnchor) (mismatch string, err error) {
	c.moving.Lock()
	defer c.moving.Unlock()
	if _, err := c.View.RefreshWithCRD(ctx, anchor.Name, anchor.Namespace); err != nil {
		return "", err
	}
	// The claim may have been withdrawn.
	if err := c.View.Anchors.Refresh(ctx, anchor.Namespace, anchor.Name); err != nil {
		return "", err
	}
	node, current := c.View.Node(anchor.Name), c.View.Anchors.Get(anchor.Namespace, anchor.Name)
	if node.SubnamespaceOf() == anchor.Namespace || current == nil || current.ResourceVersion != anchor.ResourceVersion {
		return "", work.ErrStale
	}
	if cause := policy.RecheckClaim(c.View.Settings(), c.View, anchor, c.View.SubnamespaceRules()); cause != nil {
		return cause.Error(), nil
	}
	return "", c.Write.Annotate(ctx, c.View.Namespaces, node.Namespace, func(annotations map[string]string) {
		annotations[api.AnnotationClaims] = policy.SpendClaim(anchor, node)
		annotations[api.AnnotationSubnamespaceOf] = anchor.Namespace
	})
}

// deletePreviousAnchor deletes the anchor that the namespace had before this one claimed it.
func (c *Controller) deletePreviousAnchor(ctx context.Context, anchor *api.SubnamespaceAnchor, node tree.Node) error {
	if !policy.ClaimSpent(anchor, node) || anchor.Spec.Claim.FromParent == anchor.Namespace {
		return nil
	}
	old := c.View.Anchors.Get(anchor.Spec.Claim.FromParent, anchor.Name)
	if old == nil || old.DeletionTimestamp != nil {
		return nil
	}
	// If the old anchor has an unused claim, it is a new request to move the namespace back. Keep it.
	if old.Spec.Claim != nil && old.Spec.Claim.UID == node.Namespace.UID && !policy.ClaimSpent(old, node) {
		return nil
	}
	// Also keep an anchor that was created again with a used claim. It never had the namespace, and its status will say why.
	if old.Spec.Claim != nil && old.Status.State != api.AnchorOk && !old.CreationTimestamp.Before(&anchor.CreationTimestamp) {
		return nil
	}
	if err := c.View.Namespaces.Refresh(ctx, "", anchor.Name); err != nil {
		return err
	}
	if c.View.Node(anchor.Name).SubnamespaceOf() != anchor.Namespace {
		return work.ErrStale
	}
	if err := c.Write.Delete(ctx, old); err != nil {
		return err
	}
	return c.View.Anchors.Refresh(ctx, old.Namespace, old.Name)
}
