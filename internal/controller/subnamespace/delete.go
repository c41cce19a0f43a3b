package subnamespace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// finalize deletes or releases the namespace of an anchor that is being deleted. It decides from live reads only.
func (c *Controller) finalize(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	if !policy.HasFinalizer(anchor) {
		return nil
	}
	if node := c.View.Node(anchor.Name); node.Terminating() && node.SubnamespaceOf() == anchor.Namespace {
		return c.report(ctx, anchor, readiness{api.AnchorOk, api.ReasonDeleting, waitingFor(node.Namespace)})
	}
	// Deleting the CRD deletes every anchor, and must not delete their namespaces. Check that first, because the other CRDs may
	// already be gone.
	crd, err := c.View.RefreshCRD(ctx, api.ResourceAnchors)
	if err != nil {
		return err
	}
	if crd == nil || !crd.CreationTimestamp.Before(anchor.DeletionTimestamp) {
		return c.release(ctx, anchor)
	}

	live, err := c.View.Refresh(ctx, anchor.Name)
	if err != nil {
		return err
	}
	node := live.Self()
	switch {
	case node.SubnamespaceOf() != anchor.Namespace:
		return c.release(ctx, anchor)
	case !node.Active() || node.Anchor != anchor:
		return work.ErrStale
	case policy.Retains(anchor):
		return c.retain(ctx, anchor, node)
	}
	return c.deleteNamespace(ctx, anchor, live)
}

// waitingFor passes on what Kubernetes says is left in a terminating namespace, which a tenant can no longer read.
func waitingFor(namespace *corev1.Namespace) string {
	sentences := []string{"Waiting for the namespace to be gone"}
	for _, condition := range namespace.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && (condition.Type == corev1.NamespaceContentRemaining || condition.Type == corev1.NamespaceFinalizersRemaining) {
			sentences = append(sentences, condition.Message)
		}
	}
	return strings.Join(sentences, ". ")
}

// retain turns the subnamespace into a full namespace that keeps its parent, labels and annotations.
func (c *Controller) retain(ctx context.Context, anchor *api.SubnamespaceAnchor, node tree.Node) error {
	failed := readiness{api.AnchorOk, api.ReasonDeleting, "Could not turn the subnamespace into a full namespace"}
	if spec := node.Spec(); spec.Parent != anchor.Namespace ||
		!slices.Equal(spec.Labels, anchor.Spec.Labels) || !slices.Equal(spec.Annotations, anchor.Spec.Annotations) {
		// The hierarchy controller must first copy these from the anchor to the HierarchyConfiguration.
		return c.reportError(ctx, anchor, cmp.Or(c.Reports.HierarchyError(node.Name), work.ErrStale), failed)
	}
	err := c.Write.Annotate(ctx, c.View.Namespaces, node.Namespace, func(annotations map[string]string) {
		delete(annotations, api.AnnotationSubnamespaceOf)
		delete(annotations, api.AnnotationMaxTTL)
	})
	if err != nil {
		return c.reportError(ctx, anchor, err, failed)
	}
	return c.release(ctx, anchor)
}

func (c *Controller) deleteNamespace(ctx context.Context, anchor *api.SubnamespaceAnchor, live view.Live) error {
	node := live.Self()
	log := logr.FromContextOrDiscard(ctx).WithValues("namespace", node.Name, "parent", anchor.Namespace)
	// Admission refuses such a deletion, unless it raced with the protection. Each step of a cascade reads its own namespace live.
	if protected := policy.Protected(c.View, node.Name); len(protected) > 0 {
		if _, err := c.View.Refresh(ctx, protected[0]); err != nil || !slices.Contains(policy.Protected(c.View, node.Name), protected[0]) {
			return cmp.Or(err, work.ErrStale)
		}
		log.Info("Keeping a subnamespace whose anchor was deleted, because of deletionProtection", "protected", protected[0])
		return c.release(ctx, anchor)
	}
	if !tree.CascadeAllowed(c.View, node.Name) {
		subtree, err := c.Moves.RefreshBelow(ctx, live.Since(), view.Everything, node.Name)
		if err != nil {
			return err
		}
		children := policy.AnchorDeletionBlockers(subtree, node.Name)
		// With no anchor the namespace would never expire, and a tenant can bring this about by racing a child with the deletion.
		if len(children) > 0 && policy.RecordedMaxTTL(node).Set() {
			return c.report(ctx, anchor, readiness{api.AnchorOk, api.ReasonDeleting,
				"The namespace will be deleted once its children are gone, or cascading deletion is allowed: " + tree.Abridge(children, 10, ", ")})
		}
		if len(children) > 0 {
			log.Info("Keeping a subnamespace whose anchor was deleted: it has children, and cascading deletion is not allowed", "children", children)
			return c.release(ctx, anchor)
		}
	}
	if err := c.yieldToClaim(node); err != nil {
		return err
	}
	failed := readiness{api.AnchorOk, api.ReasonDeleting, "Could not delete the namespace"}
	// Record the decision first. A tenant can remove allowCascadingDeletion once the namespace is terminating.
	if node.InUse && !node.Cascading() && tree.CascadeAllowed(c.View, node.Name) {
		err := c.Write.Annotate(ctx, c.View.Namespaces, node.Namespace, func(annotations map[string]string) { annotations[api.AnnotationCascade] = string(anchor.UID) })
		return c.reportError(ctx, anchor, cmp.Or(err, work.ErrStale), failed)
	}
	log.V(1).Info("Deleting a subnamespace, because its anchor was deleted")
	asRead := client.Preconditions{UID: &node.Namespace.UID, ResourceVersion: &node.Namespace.ResourceVersion}
	err := c.Write.Client.Delete(ctx, node.Namespace.DeepCopy(), asRead)
	return c.reportError(ctx, anchor, err, failed)
}

// yieldToClaim returns an error if the namespace is about to move, which may save it from a deletion.
func (c *Controller) yieldToClaim(node tree.Node) error {
	if slices.ContainsFunc(c.anchorsNamed(node.Name), func(rival *api.SubnamespaceAnchor) bool { return policy.ClaimPending(rival, node) }) {
		return fmt.Errorf("%w: a claim on %q goes first", work.ErrStale, node.Name)
	}
	return nil
}

// followParent deletes an anchor whose parent namespace is terminating. Kubernetes would delete it only after the last pod there
// has gone, so a pod that never stops would keep the subtree alive outside its tree.
func (c *Controller) followParent(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	if err := c.View.Namespaces.Refresh(ctx, "", anchor.Namespace); err != nil {
		return err
	}
	if !c.View.Node(anchor.Namespace).Terminating() {
		return work.ErrStale
	}
	return c.Write.Delete(ctx, anchor)
}
