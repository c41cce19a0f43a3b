// Package delete implements kubectl hns delete.
package delete

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/policy"
)

type deleteCommand struct {
	*cmdutil.Session

	cascade, ignoreNotFound bool
	// selector is nil without -l.
	selector labels.Selector
	wait     cmdutil.WaitFlags
	dry      preview.Flags
}

// deletion follows one anchor through the command.
type deletion struct {
	// anchor is as it was before the deletion.
	anchor *api.SubnamespaceAnchor
	// enabledCascade says that this run allowed cascading deletion, and answer is the server's answer to the deletion.
	enabledCascade bool
	answer         error

	// These are for --wait. namespaceUID is empty if the namespace could not be read.
	namespaceUID types.UID
	obstacles    []string
	finished     bool
}

// ownsNamespace reports whether the namespace will go. It stays if it is retained, or is not this anchor's.
func (d *deletion) ownsNamespace() bool {
	return d.anchor.Status.State == api.AnchorOk && !policy.Retains(d.anchor)
}

func names(deletions []*deletion) []string {
	return cmdutil.Map(deletions, func(d *deletion) string { return d.anchor.Name })
}

// NewCommand returns the delete command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	c := &deleteCommand{Session: s}
	cmd := &cobra.Command{
		Use:               "delete (CHILD... | -l SELECTOR) [-n PARENT]",
		Short:             "Delete subnamespaces, and everything in them",
		Example:           "  kubectl hns delete cart -n shop --allowCascadingDeletion --dry-run\n  kubectl hns delete -l example.com/preview=true -n shop --wait",
		Args:              c.checkArgs,
		ValidArgsFunction: s.Completing(c.anchorNames),
		RunE:              s.Connected(c.run),
	}
	cmd.Flags().BoolVarP(&c.cascade, cmdutil.FlagAllowCascade, "a", false, "Allow cascading deletion first, so that the subnamespaces below CHILD are deleted too")
	cmd.Flags().BoolVar(&c.ignoreNotFound, "ignore-not-found", false, "Succeed if the parent has no such subnamespace")
	cmd.Flags().VarP(cmdutil.FuncFlag("string", c.setSelector), "selector", "l", "Delete the parent's subnamespaces whose anchors match, by metadata.labels or spec.labels")
	c.wait.AddFlags(cmd, "the namespace is gone")
	c.dry.AddFlags(cmd)
	return cmd
}

func (c *deleteCommand) run(ctx context.Context, args []string) error {
	parent, err := c.Parent()
	if err != nil {
		return err
	}
	anchors, err := c.selectAnchors(ctx, parent, args)
	if err != nil {
		return c.HintParent(err)
	}
	var deletions []*deletion
	var failures []error
	for i := 0; i < len(anchors) && ctx.Err() == nil; i++ {
		d := &deletion{anchor: &anchors[i]}
		if err := c.delete(ctx, d); err == nil {
			deletions = append(deletions, d)
		} else if failures = append(failures, err); len(anchors) > 1 {
			c.Warnf("%s was not deleted", d.anchor.Name)
		}
	}
	switch {
	case ctx.Err() != nil && len(failures) == 0:
		return ctx.Err()
	case !c.dry.Enabled:
		failures = append(failures, c.await(ctx, deletions))
	case len(failures) == 0:
		return c.preview(ctx, deletions)
	}
	return errors.Join(failures...)
}

// delete deletes one anchor. In a dry run, it only records the server's answer.
func (c *deleteCommand) delete(ctx context.Context, d *deletion) (err error) {
	anchor, writer := d.anchor, c.Writer(c.dry.Enabled)
	if c.wait.Enabled() && !c.dry.Enabled && d.ownsNamespace() {
		c.noteObstacles(ctx, d)
	}
	cascade := c.cascade && d.ownsNamespace()
	if cascade {
		d.enabledCascade, err = c.setCascade(ctx, writer, anchor, true)
		if anchor.DeletionTimestamp != nil && apierrors.IsForbidden(err) {
			// An earlier run began the deletion, and the user's access has gone with the RoleBindings.
			cascade, d.enabledCascade = false, false
		} else if err != nil {
			// The write may have succeeded even though its response was lost.
			return errors.Join(err, c.undoCascade(ctx, anchor, d.enabledCascade))
		}
	}
	err = writer.Delete(ctx, anchor.DeepCopy(), client.Preconditions{UID: &anchor.UID})
	if apierrors.IsNotFound(err) && (c.ignoreNotFound || c.selector != nil) {
		return nil // Somebody else was first.
	}
	if d.answer = cmdutil.AnchorFailure("delete", err); c.dry.Enabled {
		return nil
	} else if err != nil {
		return errors.Join(d.answer, c.undoCascade(ctx, anchor, d.enabledCascade))
	}
	if d.enabledCascade {
		c.Out.Linef("Allowing cascading deletion on '%s'", anchor.Name)
	} else if cascade {
		c.Out.Linef("Cascading deletion for '%s' is already set to 'true'; unchanged", anchor.Name)
	}
	c.Out.Linef("Successfully deleted %q subnamespace anchor in %q namespace", anchor.Name, anchor.Namespace)
	if policy.Retains(anchor) {
		c.Warnf("the anchor's deletionPolicy is Retain, so namespace %s stays, as a full child of %s", anchor.Name, anchor.Namespace)
	}
	return nil
}

func (c *deleteCommand) setCascade(ctx context.Context, writer client.Client, anchor *api.SubnamespaceAnchor, allowed bool) (changed bool, err error) {
	err = cmdutil.RetryIfStale(func() error {
		before, err := c.ReadHierarchy(ctx, anchor.Name)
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
		return cmdutil.SaveHierarchy(ctx, writer, before, after)
	})
	return changed, err
}

// undoCascade forbids cascading deletion again. It ignores cancellation, since an interrupt may be why the deletion failed.
func (c *deleteCommand) undoCascade(ctx context.Context, anchor *api.SubnamespaceAnchor, enabledCascade bool) error {
	if !enabledCascade || c.dry.Enabled {
		return nil
	}
	if _, err := c.setCascade(context.WithoutCancel(ctx), c.Client, anchor, false); err != nil {
		return fmt.Errorf("%s may still allow cascading deletion; run kubectl hns set %[1]s --forbidCascadingDeletion: %w", anchor.Name, err)
	}
	return nil
}
