package subnamespace

import (
	"context"
	"errors"
	"fmt"
	"strings"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/work"
)

// create makes the namespace with its labels already on it, so that no policy that goes by them misses a moment.
func (c *Controller) create(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	// Nobody waits for the reads when all is plain: a new anchor, in a healthy parent.
	if _, obstacle := c.prospect(anchor); obstacle != nil || anchor.Status.State != "" {
		_, err := c.View.Refresh(ctx, anchor.Namespace, anchor.Name)
		if err := errors.Join(err, c.View.Anchors.Refresh(ctx, anchor.Namespace, anchor.Name)); err != nil {
			return err
		}
		if c.View.Anchors.Get(anchor.Namespace, anchor.Name) != anchor || c.View.Node(anchor.Name).Exists() {
			return work.ErrStale
		}
	}
	lineage, obstacle := c.prospect(anchor)
	if obstacle != nil {
		if err := c.report(ctx, anchor, *obstacle); err != nil {
			return err
		}
		// The namespace is in no subtree yet, so no event would say that the obstacle has gone.
		c.queue.AddAfter(work.Retry, anchor.Name, obstacleRecheck)
		return nil
	}
	err := c.Write.CreateNamespace(ctx, lineage)
	if err == nil || work.Stale(err) {
		return err
	}
	return errors.Join(fmt.Errorf("creating namespace %q: %w", anchor.Name, err),
		c.report(ctx, anchor, notReady(api.AnchorMissing, api.ReasonNamespaceRefused, "Could not create the namespace: "+err.Error())))
}

// prospect is the lineage that the namespace would have, or why it must not be made now.
func (c *Controller) prospect(anchor *api.SubnamespaceAnchor) (tree.Lineage, *outcome) {
	lineage := c.View.Settings().Trace(tree.With(c.View, tree.Node{Name: anchor.Name}.Under(anchor)), anchor.Name)
	var obstacle outcome
	_, mayAdopt := anchor.Annotations[api.AnnotationAdoptOrphans]
	switch orphans := c.View.Children(anchor.Name); {
	case lineage.Halted():
		obstacle = notReady(api.AnchorMissing, api.ConditionActivitiesHalted,
			fmt.Sprintf("Namespace %q takes no new subnamespace while it is halted or being deleted: %s", anchor.Namespace, lineage.Break.Message))
	case len(orphans) > 0 && !mayAdopt && !hadNamespace(anchor):
		obstacle = notReady(api.AnchorMissing, api.ReasonOrphansWaiting,
			fmt.Sprintf("Orphans (%s) name %q as their parent; an operator can give them to this anchor by annotating it %s=true",
				strings.Join(orphans, ", "), anchor.Name, api.AnnotationAdoptOrphans))
	default:
		return lineage, nil
	}
	return lineage, &obstacle
}
