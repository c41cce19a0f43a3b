// Package delete implements kubectl hns delete.
package delete

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

type deleteCommand struct {
	*cmdutil.Session

	cascade bool
	dry     preview.Flags
}

// NewCommand returns the delete command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	c := &deleteCommand{Session: s}
	cmd := &cobra.Command{
		Use:               "delete CHILD [-n PARENT]",
		Short:             "Delete a subnamespace, and everything in it",
		Example:           "  kubectl hns delete cart -n shop --allowCascadingDeletion --dry-run",
		Args:              cmdutil.OneNamespace,
		ValidArgsFunction: cmdutil.FirstArgument(s.Completing(c.anchorNames)),
		RunE:              s.Connected(func(ctx context.Context, args []string) error { return c.run(ctx, args[0]) }),
	}
	cmd.Flags().BoolVarP(&c.cascade, cmdutil.FlagAllowCascade, "a", false, "Also delete the subnamespaces below it")
	c.dry.AddFlags(cmd)
	return cmd
}

func (c *deleteCommand) anchorNames(ctx context.Context) ([]string, error) {
	parent, err := c.Parent()
	if err != nil {
		return nil, err
	}
	var anchors api.SubnamespaceAnchorList
	err = c.Client.List(ctx, &anchors, client.InNamespace(parent))
	return cmdutil.Map(anchors.Items, func(anchor api.SubnamespaceAnchor) string { return anchor.Name }), err
}

func (c *deleteCommand) run(ctx context.Context, name string) error {
	parent, err := c.Parent()
	if err != nil {
		return err
	}
	// Read the anchor before any write, so that a mistyped parent does not leave cascading deletion allowed.
	anchor, err := c.ReadAnchor(ctx, parent, name)
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("%w in namespace %q; name the subnamespace's parent with -n", err, parent)
	}
	if err != nil {
		return cmdutil.AnchorFailure("delete", err)
	}
	// Allow cascading deletion only if the namespace will go. It stays if it is retained, or is not this anchor's.
	retained := policy.Retains(anchor)
	cascade := c.cascade && anchor.Status.State == api.AnchorOk && !retained
	enabledCascade := false
	if cascade {
		if enabledCascade, err = c.setCascade(ctx, c.Writer(c.dry.Enabled), anchor, true); err != nil {
			// The write may have succeeded even though its response was lost.
			return errors.Join(err, c.undoCascade(ctx, anchor, enabledCascade))
		}
	}
	err = cmdutil.AnchorFailure("delete", c.Writer(c.dry.Enabled).Delete(ctx, anchor, client.Preconditions{UID: &anchor.UID}))
	if c.dry.Enabled {
		return c.preview(ctx, anchor, enabledCascade, err)
	}
	if err != nil {
		return errors.Join(err, c.undoCascade(ctx, anchor, enabledCascade))
	}
	if enabledCascade {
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

func (c *deleteCommand) preview(ctx context.Context, anchor *api.SubnamespaceAnchor, enabledCascade bool, answer error) error {
	var blockers, orphans []string
	// A dry run does not store allowCascadingDeletion, so the server refuses a deletion that depends on it.
	// A manager that sends no reason codes is taken to mean that refusal if the subnamespace has children.
	refusal, coded := answer, apierrors.HasStatusCause(answer, api.RefusalCascadeNotAllowed)
	if enabledCascade && (coded || cmdutil.IsUncodedDenial(refusal)) {
		answer = preview.UndecidedError{
			Reason: fmt.Sprintf("it admits allowing cascading deletion on %s, and can judge the deletion only after that", anchor.Name),
			Predict: func() error {
				if !coded && len(blockers) == 0 {
					return refusal
				}
				_, err := admission.Verdict{admission.Orphaning(anchor.Name, orphans)}.Resolve(func(reads admission.Reads) (admission.Facts, error) {
					held, err := c.CanI(ctx, reads.Rights[0])
					return admission.Facts{Rights: []bool{held}}, err
				})
				return cmdutil.AnchorFailure("delete", err)
			},
		}
	}
	return c.dry.RunSubtree(ctx, c.Session, answer, anchor.Name, "", func(snap *snapshot.Snapshot) preview.Change {
		if node := snap.Node(anchor.Name); node.SubnamespaceOf() != anchor.Namespace || policy.Retains(anchor) {
			return preview.Change{Graph: snap}
		}
		blockers = policy.AnchorDeletionBlockers(snap, anchor.Name)
		cascade := policy.Deletion(snap, anchor.Name)
		// A subnamespace whose anchor the user may not read only looks like an orphan.
		orphans = slices.DeleteFunc(slices.Clone(cascade.Orphaned), func(name string) bool {
			return snap.Forbidden.Has(api.ResourceAnchors, snap.Node(name).SubnamespaceOf())
		})
		gone := cmdutil.Map(cascade.Deleted, func(name string) tree.Node { return tree.Node{Name: name} })
		return preview.Change{Graph: tree.With(snap, gone...), Deleted: cascade.Deleted, Orphaned: cascade.Orphaned}
	})
}
