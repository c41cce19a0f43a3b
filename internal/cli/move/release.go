package move

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/policy"
)

// NewReleaseCommand returns the release command.
func NewReleaseCommand(s *cmdutil.Session) *cobra.Command {
	var wait cmdutil.WaitFlags
	cmd := &cobra.Command{
		Use:   "release NAMESPACE",
		Short: "Turn a subnamespace into a full namespace with the same parent",
		Long: `Turn a subnamespace into a full namespace with the same parent. The command sets the anchor's deletionPolicy to Retain,
and then deletes the anchor. You must be an admin of the parent, and have the right to create namespaces.`,
		Example:           "  kubectl hns release cart --wait",
		Args:              cmdutil.OneNamespace,
		ValidArgsFunction: cmdutil.FirstArgument(s.CompleteNamespaces()),
		RunE:              s.Connected(func(ctx context.Context, args []string) error { return release(ctx, s, args[0], wait) }),
	}
	wait.AddFlags(cmd, "the anchor is gone")
	return cmd
}

func release(ctx context.Context, s *cmdutil.Session, name string, wait cmdutil.WaitFlags) error {
	node, err := s.ReadNode(ctx, name)
	if err != nil {
		return err
	}
	parent := node.SubnamespaceOf()
	if parent == "" {
		s.Out.Linef("%s is already a full namespace; unchanged", name)
		return nil
	}
	var first *api.SubnamespaceAnchor
	err = cmdutil.RetryIfStale(func() error {
		anchor, err := s.ReadAnchor(ctx, parent, name)
		if err != nil {
			return err
		}
		first = cmp.Or(first, anchor)
		if err := checkReleasable(anchor, first.UID); err != nil {
			return err
		}
		return retainAndDelete(ctx, s, anchor)
	})
	if first != nil && apierrors.IsForbidden(err) {
		if undoErr := undoRetain(ctx, s, first); undoErr != nil {
			s.Warnf("the anchor is left with deletionPolicy: Retain: %v", undoErr)
		}
	}
	if err != nil {
		return cmdutil.Failf("\nCould not release %s.\nReason: %w%s", name, err, releaseHint(ctx, s, err, parent, name))
	}
	s.Out.Linef("Successfully released %q; it stays a child of %q", name, parent)
	return wait.Await(ctx, s, "the anchor to go", func(ctx context.Context) (string, error) {
		if _, err := s.ReadAnchor(ctx, parent, name); err != nil {
			return "", client.IgnoreNotFound(err)
		}
		return "the manager has not let it go", nil
	})
}

// checkReleasable returns an error if the anchor is not the one that was first read, or is already deleting its namespace.
func checkReleasable(anchor *api.SubnamespaceAnchor, firstRead types.UID) error {
	switch {
	case anchor.UID != firstRead:
		return fmt.Errorf("somebody has just replaced its anchor in %s; run this again if it should still be released", anchor.Namespace)
	case anchor.DeletionTimestamp != nil && !policy.Retains(anchor):
		return fmt.Errorf("its anchor in %s has been deleted already, and takes the namespace with it", anchor.Namespace)
	}
	return nil
}

func retainAndDelete(ctx context.Context, s *cmdutil.Session, anchor *api.SubnamespaceAnchor) error {
	retained := anchor.DeepCopy()
	retained.Spec.DeletionPolicy = api.DeletionPolicyRetain
	if err := s.Client.Patch(ctx, retained, client.MergeFromWithOptions(anchor, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	// Require this resourceVersion. If somebody removed Retain in between, deleting the anchor would delete the namespace.
	return s.Client.Delete(ctx, retained, client.Preconditions{UID: &retained.UID, ResourceVersion: &retained.ResourceVersion})
}

// undoRetain puts back the deletionPolicy of an anchor whose deletion was refused.
func undoRetain(ctx context.Context, s *cmdutil.Session, original *api.SubnamespaceAnchor) error {
	return cmdutil.RetryIfStale(func() error {
		anchor, err := s.ReadAnchor(ctx, original.Namespace, original.Name)
		if err != nil || anchor.UID != original.UID || anchor.DeletionTimestamp != nil || anchor.Spec.DeletionPolicy == original.Spec.DeletionPolicy {
			return client.IgnoreNotFound(err)
		}
		restored := anchor.DeepCopy()
		restored.Spec.DeletionPolicy = original.Spec.DeletionPolicy
		return cmdutil.Save(ctx, s.Client, anchor, restored)
	})
}

func releaseHint(ctx context.Context, s *cmdutil.Session, err error, parent, name string) string {
	if apierrors.IsNotFound(err) {
		return fmt.Sprintf("\nRestore its anchor first: kubectl hns create %s -n %s", name, parent)
	}
	if !apierrors.IsForbidden(err) {
		return ""
	}
	if allowed, err := s.CanI(ctx, authorizationv1.ResourceAttributes{Verb: "create", Resource: "namespaces"}); allowed || err != nil {
		return ""
	}
	return "\nA released namespace is a full one, so this needs the right to create namespaces, which you lack; ask someone who has it."
}
