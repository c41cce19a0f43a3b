// Package create implements kubectl hns create.
package create

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

type createCommand struct {
	*cmdutil.Session

	ifNotExists bool
	ttl         api.Duration
	metadata    cmdutil.MetadataFlags
	wait        cmdutil.WaitFlags
	dry         preview.Flags
}

// NewCommand returns the create command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	c := &createCommand{Session: s}
	cmd := &cobra.Command{
		Use:   "create CHILD [-n PARENT]",
		Short: "Create a subnamespace",
		Long: `Create the subnamespace CHILD below PARENT. The command creates a SubnamespaceAnchor in PARENT, and the manager
then creates the namespace. Use --wait if your next command needs the namespace.`,
		Example:           "  kubectl hns create cart -n shop --wait --label example.com/tier=gold",
		Args:              cmdutil.OneNamespace,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              s.Connected(func(ctx context.Context, args []string) error { return c.run(ctx, args[0]) }),
	}
	cmd.Flags().BoolVar(&c.ifNotExists, "if-not-exists", false, "Succeed if the parent has this subnamespace already, and leave it as it is")
	cmd.Flags().Var(cmdutil.TTLFlag(&c.ttl, false), "ttl", "Delete the subnamespace after this time, such as 72h or 7d, unless it is renewed")
	c.metadata.AddFlags(cmd)
	c.wait.AddFlags(cmd, "the namespace has everything that it inherits, including your access")
	c.dry.AddFlags(cmd)
	return cmd
}

func (c *createCommand) run(ctx context.Context, name string) error {
	parent, err := c.Parent()
	if err != nil {
		return err
	}
	anchor := &api.SubnamespaceAnchor{ObjectMeta: metav1.ObjectMeta{Namespace: parent, Name: name}, Spec: api.SubnamespaceAnchorSpec{TTL: c.ttl}}
	c.metadata.Apply(&anchor.Spec.Labels, &anchor.Spec.Annotations, name, &cmdutil.EditLog{})
	existing, err := c.create(ctx, anchor)
	if existing != nil {
		if err = cmdutil.CheckAnchorOwnsName(existing); err == nil {
			c.warnIfDifferent(existing)
		}
	}
	switch err = cmdutil.AnchorFailure("create", err); {
	case c.dry.Enabled:
		return c.preview(ctx, anchor, existing == nil && err == nil, err)
	case err != nil:
		return err
	case existing != nil:
		c.Out.Linef("Subnamespace anchor %q already exists in %q namespace; unchanged", name, parent)
	default:
		c.Out.Linef("Successfully created %q subnamespace anchor in %q namespace", name, parent)
	}
	return c.wait.AwaitReady(ctx, c.Session, parent, name)
}

// create creates the anchor. With --if-not-exists, it returns the anchor that was there already, if any.
func (c *createCommand) create(ctx context.Context, anchor *api.SubnamespaceAnchor) (existing *api.SubnamespaceAnchor, err error) {
	// Create before reading, so that two runs at once both succeed.
	err = c.Writer(c.dry.Enabled).Create(ctx, anchor.DeepCopy())
	if err == nil || !c.ifNotExists || apierrors.HasStatusCause(err, api.RefusalNameTaken) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil, err
	}
	// Look after any other refusal. A full quota, for example, refuses the request before the server sees that the anchor exists.
	existing, readErr := c.ReadAnchor(ctx, anchor.Namespace, anchor.Name)
	switch {
	case readErr == nil:
		return existing, nil
	case !apierrors.IsAlreadyExists(err):
		return nil, err
	case apierrors.IsNotFound(readErr): // It was deleted in between.
		return nil, c.Writer(c.dry.Enabled).Create(ctx, anchor.DeepCopy())
	}
	return nil, readErr
}

func (c *createCommand) warnIfDifferent(existing *api.SubnamespaceAnchor) {
	var log cmdutil.EditLog
	c.metadata.Apply(new(slices.Clone(existing.Spec.Labels)), new(slices.Clone(existing.Spec.Annotations)), existing.Name, &log)
	if log.Changes > 0 {
		c.Warnf("%s has other labels or annotations than these, and keeps them; to change them, use kubectl hns set", existing.Name)
	}
	if c.ttl != "" && policy.Length(c.ttl) != policy.Length(existing.Spec.TTL) {
		c.Warnf("%s has another ttl, and keeps it; to change it, run: kubectl hns set %[1]s --ttl %s", existing.Name, c.ttl)
	}
}

func (c *createCommand) preview(ctx context.Context, anchor *api.SubnamespaceAnchor, creates bool, answer error) error {
	return c.dry.Run(ctx, c.Session, answer, func(snap *snapshot.Snapshot) (preview.Change, error) {
		if !creates {
			return preview.Change{Graph: snap}, nil
		}
		if err := snap.IncludeLineage(ctx, anchor.Namespace); err != nil {
			return preview.Change{}, err
		}
		err := snap.ReadAddons(ctx)
		graph := tree.With(snap, tree.Node{Name: anchor.Name}.Under(anchor))
		return preview.Change{Graph: graph, Created: []string{anchor.Name}, Rules: snap.ActiveRules()}, err
	})
}
