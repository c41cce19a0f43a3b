package subnamespace

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/work"
)

const obstacleRecheck = 5 * time.Second

// create creates the anchor's namespace, or reports why it cannot.
func (c *Controller) create(ctx context.Context, anchor *api.SubnamespaceAnchor) error {
	// The namespace records its maxTTL for good, and the anchor can reach the cache before a rule that was stored earlier.
	var reads errgroup.Group
	reads.Go(func() error { return c.View.RefreshNear(ctx, time.Now, anchor.Namespace) })
	reads.Go(func() error { return c.View.Configurations.Refresh(ctx, "", api.ConfigurationName) })
	if err := reads.Wait(); err != nil {
		return err
	}
	// Skip the other live reads in the usual case, a new anchor in a healthy parent, because somebody is waiting for it.
	if _, obstacle := c.futureLineage(anchor); obstacle != nil || anchor.Status.State != "" || anchor.Spec.Claim != nil {
		_, err := c.View.Refresh(ctx, anchor.Namespace, anchor.Name)
		if err := errors.Join(err, c.View.Anchors.Refresh(ctx, anchor.Namespace, anchor.Name)); err != nil {
			return err
		}
		if c.View.Anchors.Get(anchor.Namespace, anchor.Name) != anchor || c.View.Node(anchor.Name).Exists() {
			return work.ErrStale
		}
	}
	lineage, obstacle := c.futureLineage(anchor)
	if obstacle != nil {
		// Poll, because a namespace that does not exist yet gets no event when its parent changes.
		c.queue.AddAfter(work.Retry, anchor.Name, obstacleRecheck)
		return c.report(ctx, anchor, *obstacle)
	}
	return c.reportError(ctx, anchor, c.Write.CreateNamespace(ctx, lineage), readiness{api.AnchorMissing, api.ReasonNamespaceRefused, "Could not create the namespace"})
}

// futureLineage returns the lineage that the namespace would have, and why it must not be created now, if so.
func (c *Controller) futureLineage(anchor *api.SubnamespaceAnchor) (tree.Lineage, *readiness) {
	node := tree.Node{Name: anchor.Name}.Under(anchor)
	lineage := c.View.Settings().Trace(tree.With(c.View, node), anchor.Name)
	// A namespace that had no end, and is only being created again, gets none.
	if limit := policy.MaxTTLBelow(lineage.Ancestors(), c.View.SubnamespaceRules()); limit.Set() && (!hadNamespace(anchor) || anchor.Status.TTL != "") {
		node.Namespace.Annotations[api.AnnotationMaxTTL] = string(limit.TTL)
	}
	var obstacle readiness
	_, mayAdopt := anchor.Annotations[api.AnnotationAdoptOrphans]
	switch orphans := policy.Orphans(c.View, anchor.Name); {
	case lineage.Halted():
		obstacle = readiness{api.AnchorMissing, api.ConditionActivitiesHalted,
			fmt.Sprintf("Namespace %q takes no new subnamespace while it is halted or being deleted: %s", anchor.Namespace, lineage.Break.Message)}
	case len(orphans) > 0 && !mayAdopt && !hadNamespace(anchor):
		obstacle = readiness{api.AnchorMissing, api.ReasonOrphansWaiting,
			fmt.Sprintf("Orphans name %q as their parent; an operator can give them to this anchor by annotating it %s=true",
				anchor.Name, api.AnnotationAdoptOrphans)}
	default:
		return lineage, nil
	}
	return lineage, &obstacle
}
