package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	if err != nil {
		return anchorFailure("delete", err)
	}
	// Under any other state the namespace of that name is not this anchor's.
	cascade := c.cascade && anchor.Status.State == api.AnchorOk
	opened := false
	if cascade {
		if opened, err = c.setCascade(ctx, c.writer(c.dry.enabled), anchor, true); err != nil {
			return err
		}
	}
	err = deleteAnchor(ctx, c.writer(c.dry.enabled), anchor)
	if c.dry.enabled {
		return c.preview(ctx, anchor, opened, err)
	}
	if err != nil {
		if opened {
			_, undoErr := c.setCascade(ctx, c.client, anchor, false)
			err = errors.Join(err, undoErr)
		}
		return err
	}
	if opened {
		c.Out.Linef("Allowing cascading deletion on '%s'", name)
	} else if cascade {
		c.Out.Linef("Cascading deletion for '%s' is already set to 'true'; unchanged", name)
	}
	c.Out.Linef("Successfully deleted %q subnamespace anchor in %q namespace", name, parent)
	if anchor.Spec.DeletionPolicy == api.DeletionPolicyRetain {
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

func (c *deleteCommand) preview(ctx context.Context, anchor *api.SubnamespaceAnchor, opened bool, answer error) error {
	if opened && apierrors.IsForbidden(answer) && strings.Contains(answer.Error(), flagAllowCascade) {
		answer = undecided{fmt.Errorf("it admits allowing cascading deletion on %s, and can judge the deletion only after that", anchor.Name)}
	}
	return c.previewSubtree(ctx, c.dry, answer, anchor.Name, "", func(now *survey.Snapshot) preview.Change {
		if node := now.Node(anchor.Name); node.SubnamespaceOf() != anchor.Namespace || anchor.Spec.DeletionPolicy == api.DeletionPolicyRetain {
			return preview.Change{Graph: now}
		}
		cascade := policy.Deletion(now, anchor.Name)
		var gone []tree.Node
		for _, name := range cascade.Deleted {
			gone = append(gone, tree.Node{Name: name})
		}
		return preview.Change{Graph: tree.With(now, gone...), Deleted: cascade.Deleted, Orphaned: cascade.Orphaned}
	})
}
