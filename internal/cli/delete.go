package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

const flagAllowCascade = "allowCascadingDeletion"

type deleteCommand struct {
	*session

	cascade bool
	dry     dryRun
}

func newDeleteCommand(s *session) *cobra.Command {
	c := &deleteCommand{session: s}
	cmd := &cobra.Command{
		Use:               "delete CHILD [-n PARENT]",
		Short:             "Delete a subnamespace, and everything in it",
		Example:           "  kubectl hns delete cart -n shop --allowCascadingDeletion --dry-run",
		Args:              oneNamespace,
		ValidArgsFunction: firstArgument(s.completeAnchors()),
		RunE:              s.connected(func(ctx context.Context, args []string) error { return c.run(ctx, args[0]) }),
	}
	cmd.Flags().BoolVarP(&c.cascade, flagAllowCascade, "a", false, "Also delete the subnamespaces below it")
	c.dry.addFlags(cmd)
	return cmd
}

func (c *deleteCommand) run(ctx context.Context, name string) error {
	parent, err := c.parent()
	if err != nil {
		return err
	}
	// Before anything is written, so that a mistyped parent leaves no namespace open to cascading deletion.
	anchor, err := c.readAnchor(ctx, parent, name)
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("%w in namespace %q; name the subnamespace's parent with -n", err, parent)
	}
	if err != nil {
		return anchorFailure("delete", err)
	}
	// A namespace that stays must not be left open: one that is retained, or under any other state is not this anchor's.
	retained := anchor.Spec.DeletionPolicy == api.DeletionPolicyRetain
	cascade := c.cascade && anchor.Status.State == api.AnchorOk && !retained
	opened := false
	if cascade {
		if opened, err = c.setCascade(ctx, c.writer(c.dry.enabled), anchor, true); err != nil {
			// A write whose answer was lost may have been made.
			return errors.Join(err, c.undoCascade(ctx, anchor, opened))
		}
	}
	err = deleteAnchor(ctx, c.writer(c.dry.enabled), anchor)
	if c.dry.enabled {
		return c.preview(ctx, anchor, opened, err)
	}
	if err != nil {
		return errors.Join(err, c.undoCascade(ctx, anchor, opened))
	}
	if opened {
		c.Out.Linef("Allowing cascading deletion on '%s'", name)
	} else if cascade {
		c.Out.Linef("Cascading deletion for '%s' is already set to 'true'; unchanged", name)
	}
	c.Out.Linef("Successfully deleted %q subnamespace anchor in %q namespace", name, parent)
	if retained {
		c.Warnf("the anchor's deletionPolicy is Retain, so namespace %s stays, as a full child of %s", name, parent)
	}
	return nil
}

func (c *deleteCommand) setCascade(ctx context.Context, writer client.Client, anchor *api.SubnamespaceAnchor, allowed bool) (changed bool, err error) {
	err = retryIfStale(func() error {
		before, err := c.readHierarchy(ctx, anchor.Name)
		if err != nil {
			return err
		}
		if changed = before.Spec.AllowCascadingDeletion != allowed; !changed {
			return nil
		}
		after := before.DeepCopy()
		after.Spec.AllowCascadingDeletion = allowed
		if before.ResourceVersion == "" {
			after.Spec.Parent = anchor.Namespace
		}
		return saveHierarchy(ctx, writer, before, after)
	})
	return changed, err
}

// undoCascade outlives an interrupt, which may be the very reason that the deletion failed.
func (c *deleteCommand) undoCascade(ctx context.Context, anchor *api.SubnamespaceAnchor, opened bool) error {
	if !opened || c.dry.enabled {
		return nil
	}
	if _, err := c.setCascade(context.WithoutCancel(ctx), c.client, anchor, false); err != nil {
		return fmt.Errorf("%s may still allow cascading deletion; run kubectl hns set %[1]s --forbidCascadingDeletion: %w", anchor.Name, err)
	}
	return nil
}

func (c *deleteCommand) preview(ctx context.Context, anchor *api.SubnamespaceAnchor, opened bool, answer error) error {
	var orphans []string
	if opened && apierrors.IsForbidden(answer) && strings.Contains(answer.Error(), flagAllowCascade) {
		answer = undecided{
			error:   fmt.Errorf("it admits allowing cascading deletion on %s, and can judge the deletion only after that", anchor.Name),
			foresee: func() error { return c.refusalToOrphan(ctx, anchor.Name, orphans) },
		}
	}
	return c.previewSubtree(ctx, c.dry, answer, anchor.Name, "", func(now *survey.Snapshot) preview.Change {
		if node := now.Node(anchor.Name); node.SubnamespaceOf() != anchor.Namespace || anchor.Spec.DeletionPolicy == api.DeletionPolicyRetain {
			return preview.Change{Graph: now}
		}
		cascade := policy.Deletion(now, anchor.Name)
		// A subnamespace whose anchor is hidden only looks like an orphan.
		orphans = slices.DeleteFunc(slices.Clone(cascade.Orphaned), func(name string) bool {
			return now.Gaps.Has(api.ResourceAnchors, now.Node(name).SubnamespaceOf())
		})
		var gone []tree.Node
		for _, name := range cascade.Deleted {
			gone = append(gone, tree.Node{Name: name})
		}
		return preview.Change{Graph: tree.With(now, gone...), Deleted: cascade.Deleted, Orphaned: cascade.Orphaned}
	})
}

// refusalToOrphan is what admission will say once it gets that far: only an operator may leave orphans.
func (c *deleteCommand) refusalToOrphan(ctx context.Context, name string, orphans []string) error {
	if len(orphans) == 0 {
		return nil
	}
	operator, err := may(ctx, c.client, policy.OperatorRight())
	if operator || err != nil {
		return err
	}
	return anchorFailure("delete", apierrors.NewForbidden(schema.GroupResource{Group: api.Group, Resource: api.ResourceAnchors}, name,
		fmt.Errorf("deleting %q would orphan %s; move or delete those first, or ask an operator", name, strings.Join(orphans, ", "))))
}
