// Package renew implements kubectl hns renew.
package renew

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/policy"
)

// NewCommand returns the renew command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	return &cobra.Command{
		Use:   "renew CHILD [-n PARENT]",
		Short: "Restart a subnamespace's lifetime, so that it expires later",
		Long: `Restart a subnamespace's lifetime, so that it expires later. You need the rights to get and patch its anchor.
To change the length of the lifetime, use "kubectl hns set --ttl".`,
		Example:           "  kubectl hns renew pr-42 -n previews",
		Args:              cmdutil.OneNamespace,
		ValidArgsFunction: cmdutil.FirstArgument(s.CompleteNamespaces()),
		RunE:              s.Connected(func(ctx context.Context, args []string) error { return renew(ctx, s, args[0]) }),
	}
}

func renew(ctx context.Context, s *cmdutil.Session, name string) error {
	parent, err := s.Parent()
	if err != nil {
		return err
	}
	anchor, err := s.ReadAnchor(ctx, parent, name)
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("%w in namespace %q; it may have expired, or have another parent, which -n names", err, parent)
	}
	if err != nil {
		return cmdutil.AnchorFailure("renew", s.HintParent(err))
	}
	if anchor.Spec.TTL == "" && anchor.Status.ExpiresAt == nil && anchor.Status.ObservedGeneration == anchor.Generation && anchor.DeletionTimestamp == nil {
		s.Out.Linef("%q does not expire; unchanged", name)
		return nil
	}
	patch := client.MergeFrom(anchor.DeepCopy())
	metav1.SetMetaDataAnnotation(&anchor.ObjectMeta, api.AnnotationRenew, time.Now().UTC().Format(time.RFC3339Nano))
	if err := s.Client.Patch(ctx, anchor, patch); err != nil {
		return cmdutil.AnchorFailure("renew", err)
	}

	// The renewal holds from now on. Wait only to print the new time.
	const patience = 5 * time.Second
	err = s.Await(ctx, patience, "the new time", func(ctx context.Context) (pending string, err error) {
		if anchor, err = s.ReadAnchor(ctx, parent, name); err == nil && policy.Renewed(anchor, anchor.Status.Renewal) {
			pending = "the manager has not seen the renewal"
		}
		return pending, err
	})
	if err != nil || anchor.Status.ExpiresAt == nil {
		s.Out.Linef("Renewed %q; its time starts again when the manager sees that", name)
		return ctx.Err()
	}
	s.Out.Linef("Renewed %q; it expires at %s", name, anchor.Status.ExpiresAt.UTC().Format(time.RFC3339))
	return nil
}
