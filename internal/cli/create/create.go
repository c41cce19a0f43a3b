// Package create implements kubectl hns create.
package create

import (
	"context"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
)

// NewCommand returns the create command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	var (
		metadata cmdutil.MetadataFlags
		wait     cmdutil.WaitFlags
	)
	cmd := &cobra.Command{
		Use:               "create CHILD [-n PARENT]",
		Short:             "Create a subnamespace",
		Example:           "  kubectl hns create cart -n shop --wait --label example.com/tier=gold",
		Args:              cmdutil.OneNamespace,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.Connected(func(ctx context.Context, args []string) error {
			parent, err := s.Parent()
			if err != nil {
				return err
			}
			name := args[0]
			anchor := &api.SubnamespaceAnchor{ObjectMeta: metav1.ObjectMeta{Namespace: parent, Name: name}}
			metadata.Apply(&anchor.Spec.Labels, &anchor.Spec.Annotations, name, &cmdutil.EditLog{})
			if err := s.Client.Create(ctx, anchor); err != nil {
				return cmdutil.AnchorFailure("create", err)
			}
			s.Out.Linef("Successfully created %q subnamespace anchor in %q namespace", name, parent)
			return wait.AwaitReady(ctx, s, parent, name)
		}),
	}
	metadata.AddFlags(cmd)
	wait.AddFlags(cmd, "the namespace has all that it inherits")
	return cmd
}
