// Package move implements the commands that change where a namespace belongs: kubectl hns move, adopt and release.
package move

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// mover gives a namespace another parent, for move and for adopt.
type mover struct {
	*cmdutil.Session

	to   string
	ttl  api.Duration
	dry  preview.Flags
	wait cmdutil.WaitFlags
}

// NewCommand returns the move command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	m := &mover{Session: s}
	cmd := &cobra.Command{
		Use:   "move NAMESPACE --to PARENT",
		Short: "Move a namespace, with its descendants, to another parent",
		Long: `Move a subnamespace or a full namespace, with its descendants, to another parent. It keeps its UID and its own objects.

Between trees you must be an admin of the old root and of the new parent. Within a tree you must be
an admin of the nearest namespace above both parents.`,
		Example: "  kubectl hns move cart --to checkout --dry-run",
		Args: cobra.MatchAll(cmdutil.OneNamespace, func(*cobra.Command, []string) error {
			if m.to == "" {
				return cmdutil.Usagef("name the new parent with --to")
			}
			return cmdutil.CheckNamespaceNames(m.to)
		}),
		ValidArgsFunction: cmdutil.FirstArgument(s.CompleteNamespaces()),
		RunE:              s.Connected(func(ctx context.Context, args []string) error { return m.run(ctx, args[0], false) }),
	}
	cmd.Flags().StringVar(&m.to, "to", "", "The new parent")
	cmdutil.CompleteFlag(cmd, "to", s.CompleteNamespaces())
	m.addFlags(cmd)
	return cmd
}

// NewAdoptCommand returns the adopt command.
func NewAdoptCommand(s *cmdutil.Session) *cobra.Command {
	m := &mover{Session: s}
	cmd := &cobra.Command{
		Use:   "adopt NAMESPACE [-n PARENT]",
		Short: "Make an existing namespace a subnamespace",
		Long: `Make an existing namespace a subnamespace of PARENT. You must be an admin of both namespaces.
If the namespace leaves another tree, you must be an admin of that tree's root too.

From then on, deleting its anchor deletes the namespace. If it is a subnamespace already, use "kubectl hns move".`,
		Example:           "  kubectl hns adopt legacy -n shop --wait",
		Args:              cmdutil.OneNamespace,
		ValidArgsFunction: cmdutil.FirstArgument(s.CompleteNamespaces()),
		RunE: s.Connected(func(ctx context.Context, args []string) (err error) {
			if m.to, err = s.Parent(); err != nil {
				return err
			}
			return m.run(ctx, args[0], true)
		}),
	}
	m.addFlags(cmd)
	return cmd
}

func (m *mover) addFlags(cmd *cobra.Command) {
	cmd.Flags().Var(cmdutil.TTLFlag(&m.ttl, false), "ttl", "Give the subnamespace this lifetime, such as 72h or 7d. A maxTTL above the new parent can require one")
	m.dry.AddFlags(cmd)
	m.wait.AddFlags(cmd, "the namespace is under its new parent")
}

// run moves a namespace. The result is a subnamespace if it already was one, or if adopt is true.
func (m *mover) run(ctx context.Context, name string, adopt bool) error {
	node, err := m.ReadNode(ctx, name)
	if apierrors.IsForbidden(err) {
		return cmdutil.Failf("Error: either %q does not exist, or you are not an admin of %s; someone who administers both sides must do this: %w",
			name, policy.SideLeft, err)
	} else if err != nil {
		return err
	}
	if node.SubnamespaceOf() == m.to && m.ttl != "" {
		m.Warnf("%s is there already, so --ttl is not applied; to set it, run: kubectl hns set %[1]s --ttl %s", name, m.ttl)
	}
	if node.SubnamespaceOf() == m.to || !adopt && node.Parent() == m.to {
		if m.dry.Enabled {
			return m.preview(ctx, name, nil, func(node tree.Node) tree.Node { return node })
		}
		m.Out.Linef("Parent of %s is already %s; unchanged", name, m.to)
		// The manager may still be working on an earlier move.
		if node.SubnamespaceOf() == m.to {
			return m.wait.AwaitReady(ctx, m.Session, m.to, name)
		}
		return m.awaitChild(ctx, name)
	}
	if adopt && node.SubnamespaceOf() != "" {
		return fmt.Errorf("%s is already a subnamespace of %s; to take it from there, run: kubectl hns move %[1]s --to %[3]s", name, node.SubnamespaceOf(), m.to)
	}
	if adopt || node.SubnamespaceOf() != "" {
		return m.claim(ctx, node)
	}
	if m.ttl != "" {
		return fmt.Errorf("only a subnamespace can expire, and %s is a full namespace; leave out --ttl, or use kubectl hns adopt", name)
	}
	return m.reparent(ctx, node)
}

// claim moves or adopts a subnamespace by creating an anchor with a claim in the new parent. The manager does the rest.
func (m *mover) claim(ctx context.Context, node tree.Node) error {
	anchor := &api.SubnamespaceAnchor{ObjectMeta: metav1.ObjectMeta{Namespace: m.to, Name: node.Name}}
	anchor.Spec.Labels, anchor.Spec.Annotations = node.Declared()
	if parent := node.SubnamespaceOf(); parent != "" {
		// If the user may not read the old anchor, the server will refuse the move and say why.
		if old, err := m.ReadAnchor(ctx, parent, node.Name); err == nil {
			anchor.Spec = old.Spec
		} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return err
		}
	}
	anchor.Spec.Claim, anchor.Spec.TTL = new(policy.NewClaim(node, m.to)), cmp.Or(m.ttl, anchor.Spec.TTL)

	answer := m.Writer(m.dry.Enabled).Create(ctx, anchor.DeepCopy())
	// Check on Conflict too, since the manager may have acted on the earlier claim after the namespace was read.
	repeated := (apierrors.IsAlreadyExists(answer) || apierrors.IsConflict(answer)) && m.claimed(ctx, node)
	if repeated {
		answer = nil
	}
	answer = m.explainRefusal(ctx, answer, node.Name)
	if m.dry.Enabled {
		return m.preview(ctx, node.Name, answer, func(node tree.Node) tree.Node { return node.Under(anchor) })
	}
	if answer != nil {
		return answer
	}
	if repeated {
		m.Out.Linef("%q is already claimed as a subnamespace of %q; unchanged", node.Name, m.to)
	} else {
		m.Out.Linef("Successfully claimed %q as a subnamespace of %q", node.Name, m.to)
	}
	return m.wait.AwaitReady(ctx, m.Session, m.to, node.Name)
}

// claimed reports whether the new parent already has a valid claim for this move.
func (m *mover) claimed(ctx context.Context, node tree.Node) bool {
	anchor, err := m.ReadAnchor(ctx, m.to, node.Name)
	return err == nil && anchor.DeletionTimestamp == nil && anchor.Spec.Claim != nil && policy.CheckClaim(anchor, node) == nil
}

func (m *mover) reparent(ctx context.Context, node tree.Node) error {
	var after *api.HierarchyConfiguration
	answer := cmdutil.RetryIfStale(func() error {
		before, err := m.ReadHierarchy(ctx, node.Name)
		if err != nil {
			return err
		}
		if before.Spec.Parent != node.Spec().Parent {
			return fmt.Errorf("somebody else has just changed its parent to %q; run this again if it should still move", before.Spec.Parent)
		}
		after = before.DeepCopy()
		after.Spec.Parent = m.to
		return cmdutil.Save(ctx, m.Writer(m.dry.Enabled), before, after)
	})
	answer = m.explainRefusal(ctx, answer, node.Name)
	if m.dry.Enabled && after != nil {
		return m.preview(ctx, node.Name, answer, func(node tree.Node) tree.Node { return node.WithSpec(after.Spec) })
	}
	if answer != nil {
		return answer
	}
	m.Out.Linef("Successfully moved %q to %q", node.Name, m.to)
	return m.awaitChild(ctx, node.Name)
}

func (m *mover) awaitChild(ctx context.Context, name string) error {
	return m.wait.Await(ctx, m.Session, "namespace "+name, func(ctx context.Context) (string, error) {
		// Poll the new parent, because the user may briefly lose access to the moved namespace.
		parent, err := m.ReadHierarchy(ctx, m.to)
		if err != nil || slices.Contains(parent.Status.Children, name) {
			return "", err
		}
		return "its new parent does not list it yet", nil
	})
}

func (m *mover) preview(ctx context.Context, name string, answer error, moved func(tree.Node) tree.Node) error {
	return m.dry.RunSubtree(ctx, m.Session, answer, name, m.to, func(snap *snapshot.Snapshot) preview.Change {
		return preview.Change{Graph: tree.With(snap, moved(snap.Node(name)))}
	})
}

// explainRefusal adds a remedy to refusals by the API server itself, whose messages do not mention the move.
func (m *mover) explainRefusal(ctx context.Context, err error, name string) error {
	hint := ""
	switch {
	case err == nil:
		return nil
	case apierrors.IsAlreadyExists(err):
		hint = fmt.Sprintf("\nAn earlier anchor is in the way; see why with: kubectl describe subns %s -n %s", name, m.to)
	case apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, api.RefusalPlacement) && !apierrors.HasStatusCause(err, api.RefusalMaxTTL):
		right := authorizationv1.ResourceAttributes{Namespace: m.to, Verb: "update", Group: api.Group, Resource: api.ResourceHierarchies}
		if allowed, reviewErr := m.CanI(ctx, right); reviewErr == nil && !allowed {
			hint = fmt.Sprintf("\nYou are not an admin of %s, %q; someone who administers both sides must do this.", policy.SideJoined, m.to)
		}
	}
	return cmdutil.Failf("\nCould not move %s to %s.\nReason: %w%s", name, m.to, err, hint)
}
