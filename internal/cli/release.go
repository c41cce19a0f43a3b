package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

func newReleaseCommand(s *session) *cobra.Command {
	var wait waiting
	cmd := &cobra.Command{
		Use:   "release NAMESPACE",
		Short: "Turn a subnamespace into a full child of the same parent",
		Long: `Turn a subnamespace into a full child of the same parent, by setting its anchor's deletionPolicy
to Retain and deleting the anchor. That needs admin of the parent, and the right to create namespaces.`,
		Example:           "  kubectl hns release cart --wait",
		Args:              oneNamespace,
		ValidArgsFunction: firstArgument(s.completeNamespaces()),
		RunE:              s.connected(func(ctx context.Context, args []string) error { return s.release(ctx, args[0], wait) }),
	}
	wait.addFlags(cmd, "the anchor is gone")
	return cmd
}

func (s *session) release(ctx context.Context, name string, wait waiting) error {
	node, err := s.readNode(ctx, name)
	if err != nil {
		return err
	}
	parent := node.SubnamespaceOf()
	if parent == "" {
		s.Out.Linef("%s is already a full namespace; unchanged", name)
		return nil
	}
	if err := retryIfStale(func() error { return s.retainAndDelete(ctx, parent, name) }); err != nil {
		return failf("\nCould not release %s.\nReason: %w%s", name, err, s.releaseHint(ctx, err, parent, name))
	}
	s.Out.Linef("Successfully released %q; it stays a child of %q", name, parent)
	if !wait.enabled {
		return nil
	}
	return s.await(ctx, wait.timeout, "the anchor to go", func(ctx context.Context) (string, error) {
		if _, err := s.readAnchor(ctx, parent, name); err != nil {
			return "", client.IgnoreNotFound(err)
		}
		return "the manager has not let it go", nil
	})
}

func (s *session) retainAndDelete(ctx context.Context, parent, name string) error {
	anchor, err := s.readAnchor(ctx, parent, name)
	if err != nil {
		return err
	}
	if anchor.DeletionTimestamp != nil && anchor.Spec.DeletionPolicy != api.DeletionPolicyRetain {
		return fmt.Errorf("its anchor in %s has been deleted already, and takes the namespace with it", parent)
	}
	retained := anchor.DeepCopy()
	retained.Spec.DeletionPolicy = api.DeletionPolicyRetain
	if err := s.client.Patch(ctx, retained, client.MergeFromWithOptions(anchor, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	// Only this very version: had somebody taken Retain away since, the namespace would be deleted.
	return s.client.Delete(ctx, retained, client.Preconditions{UID: &retained.UID, ResourceVersion: &retained.ResourceVersion})
}

func (s *session) releaseHint(ctx context.Context, err error, parent, name string) string {
	if apierrors.IsNotFound(err) {
		return fmt.Sprintf("\nRestore its anchor first: kubectl hns create %s -n %s", name, parent)
	}
	if !apierrors.IsForbidden(err) {
		return ""
	}
	if allowed, err := may(ctx, s.client, authorizationv1.ResourceAttributes{Verb: "create", Resource: "namespaces"}); allowed || err != nil {
		return ""
	}
	return "\nA released namespace is a full one, so this needs the right to create namespaces, which you lack; ask someone who has it."
}
