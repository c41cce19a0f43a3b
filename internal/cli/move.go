package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// mover gives a namespace another parent, for move and for adopt.
type mover struct {
	*session

	to   string
	dry  dryRun
	wait waiting
}

func newMoveCommand(s *session) *cobra.Command {
	m := &mover{session: s}
	cmd := &cobra.Command{
		Use:   "move NAMESPACE --to PARENT",
		Short: "Move a namespace, with all below it, to another parent",
		Long: `Move a subnamespace or a full namespace, with all below it, to another parent. Its UID and contents stay.

Between trees you must be an admin of the old root and of the new parent. Within a tree you must be
an admin of the nearest namespace above both parents.`,
		Example: "  kubectl hns move cart --to checkout --dry-run",
		Args: cobra.MatchAll(oneNamespace, func(*cobra.Command, []string) error {
			if m.to == "" {
				return usagef("name the new parent with --to")
			}
			return checkNamespaceNames(m.to)
		}),
		ValidArgsFunction: firstArgument(s.completeNamespaces()),
		RunE:              s.connected(func(ctx context.Context, args []string) error { return m.run(ctx, args[0], false) }),
	}
	cmd.Flags().StringVar(&m.to, "to", "", "The new parent")
	s.completeNamespaceFlag(cmd, "to")
	m.addFlags(cmd)
	return cmd
}

func (m *mover) addFlags(cmd *cobra.Command) {
	m.dry.addFlags(cmd)
	m.wait.addFlags(cmd, "the namespace is under its new parent")
}

// run moves name. It ends as a subnamespace if it is one, or is being adopted.
func (m *mover) run(ctx context.Context, name string, adopt bool) error {
	node, err := m.readNode(ctx, name)
	if apierrors.IsForbidden(err) {
		return failf("Error: either %q does not exist, or you are not an admin of %s; someone who administers both sides must do this: %w",
			name, policy.SideLeft, err)
	} else if err != nil {
		return err
	}
	if node.SubnamespaceOf() == m.to || !adopt && node.Parent() == m.to {
		if m.dry.enabled {
			return m.preview(ctx, name, nil, func(node tree.Node) tree.Node { return node })
		}
		m.Out.Linef("Parent of %s is already %s; unchanged", name, m.to)
		// An earlier move may still be settling.
		if node.SubnamespaceOf() == m.to {
			return m.awaitSubnamespace(ctx, name)
		}
		return m.awaitChild(ctx, name)
	}
	if adopt && node.SubnamespaceOf() != "" {
		return fmt.Errorf("%s is already a subnamespace of %s; to take it from there, run: kubectl hns move %[1]s --to %[3]s", name, node.SubnamespaceOf(), m.to)
	}
	if adopt || node.SubnamespaceOf() != "" {
		return m.claim(ctx, node)
	}
	return m.reparent(ctx, node)
}

// claim is the whole of a subnamespace's move: one anchor, in the new parent. The manager does the rest.
func (m *mover) claim(ctx context.Context, node tree.Node) error {
	anchor := newAnchor(m.to, node.Name)
	anchor.Spec.Labels, anchor.Spec.Annotations = node.Declared()
	if parent := node.SubnamespaceOf(); parent != "" {
		// Where the old anchor cannot be read, the server will refuse the move and say why.
		if old, err := m.readAnchor(ctx, parent, node.Name); err == nil {
			anchor.Spec = old.Spec
		} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return err
		}
	}
	anchor.Spec.Claim = new(policy.NewClaim(node, m.to))

	answer := m.writer(m.dry.enabled).Create(ctx, anchor.DeepCopy())
	// A conflict too, since the earlier claim may have acted after the namespace was read.
	repeated := (apierrors.IsAlreadyExists(answer) || apierrors.IsConflict(answer)) && m.claimed(ctx, node)
	if repeated {
		answer = nil
	}
	answer = m.explainRefusal(ctx, answer, node.Name)
	if m.dry.enabled {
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
	return m.awaitSubnamespace(ctx, node.Name)
}

// claimed reports whether the new parent holds a live claim for this very move.
func (m *mover) claimed(ctx context.Context, node tree.Node) bool {
	anchor, err := m.readAnchor(ctx, m.to, node.Name)
	return err == nil && anchor.DeletionTimestamp == nil && anchor.Spec.Claim != nil && policy.CheckClaim(anchor, node) == nil
}

func (m *mover) reparent(ctx context.Context, node tree.Node) error {
	var after *api.HierarchyConfiguration
	answer := retryIfStale(func() error {
		before, err := m.readHierarchy(ctx, node.Name)
		if err != nil {
			return err
		}
		if before.Spec.Parent != node.Spec().Parent {
			return fmt.Errorf("somebody else has just changed its parent to %q; run this again if it should still move", before.Spec.Parent)
		}
		after = before.DeepCopy()
		after.Spec.Parent = m.to
		return save(ctx, m.writer(m.dry.enabled), before, after)
	})
	answer = m.explainRefusal(ctx, answer, node.Name)
	if m.dry.enabled && after != nil {
		return m.preview(ctx, node.Name, answer, func(node tree.Node) tree.Node { return node.WithSpec(after.Spec) })
	}
	if answer != nil {
		return answer
	}
	m.Out.Linef("Successfully moved %q to %q", node.Name, m.to)
	return m.awaitChild(ctx, node.Name)
}

func (m *mover) awaitSubnamespace(ctx context.Context, name string) error {
	if !m.wait.enabled {
		return nil
	}
	return m.awaitReady(ctx, m.wait.timeout, m.to, name)
}

func (m *mover) awaitChild(ctx context.Context, name string) error {
	if !m.wait.enabled {
		return nil
	}
	return m.await(ctx, m.wait.timeout, "namespace "+name, func(ctx context.Context) (string, error) {
		// The new parent, because the mover's access to the namespace itself may lapse for a moment.
		parent, err := m.readHierarchy(ctx, m.to)
		if err != nil || slices.Contains(parent.Status.Children, name) {
			return "", err
		}
		return "its new parent does not list it yet", nil
	})
}

func (m *mover) preview(ctx context.Context, name string, answer error, moved func(tree.Node) tree.Node) error {
	return m.previewSubtree(ctx, m.dry, answer, name, m.to, func(now *survey.Snapshot) preview.Change {
		return preview.Change{Graph: tree.With(now, moved(now.Node(name)))}
	})
}

// explainRefusal adds the remedy to the refusals that come from Kubernetes, which knows nothing of moves.
func (m *mover) explainRefusal(ctx context.Context, err error, name string) error {
	hint := ""
	switch {
	case err == nil:
		return nil
	case apierrors.IsAlreadyExists(err):
		hint = fmt.Sprintf("\nAn earlier anchor is in the way; see why with: kubectl describe subns %s -n %s", name, m.to)
	case apierrors.IsForbidden(err):
		right := authorizationv1.ResourceAttributes{Namespace: m.to, Verb: "update", Group: api.Group, Resource: api.ResourceHierarchies}
		if allowed, reviewErr := may(ctx, m.client, right); reviewErr == nil && !allowed {
			hint = fmt.Sprintf("\nYou are not an admin of %s, %q; someone who administers both sides must do this.", policy.SideJoined, m.to)
		}
	}
	return failf("\nCould not move %s to %s.\nReason: %w%s", name, m.to, err, hint)
}

// may asks whether the caller has a right.
func may(ctx context.Context, caller client.Client, right authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
	err := caller.Create(ctx, review)
	return review.Status.Allowed, err
}
