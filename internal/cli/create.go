package cli

import (
	"context"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

func newCreateCommand(s *session) *cobra.Command {
	var (
		metadata metadataFlags
		wait     waiting
	)
	cmd := &cobra.Command{
		Use:               "create CHILD [-n PARENT]",
		Short:             "Create a subnamespace",
		Example:           "  kubectl hns create cart -n shop --wait --label example.com/tier=gold",
		Args:              oneNamespace,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.connected(func(ctx context.Context, args []string) error {
			parent, err := s.parent()
			if err != nil {
				return err
			}
			name := args[0]
			anchor := newAnchor(parent, name)
			metadata.apply(&anchor.Spec.Labels, &anchor.Spec.Annotations, name, &editLog{})
			if err := s.client.Create(ctx, anchor); err != nil {
				return anchorFailure("create", err)
			}
			s.Out.Linef("Successfully created %q subnamespace anchor in %q namespace", name, parent)
			if !wait.enabled {
				return nil
			}
			return s.awaitReady(ctx, wait.timeout, parent, name)
		}),
	}
	metadata.addFlags(cmd)
	wait.addFlags(cmd, "the namespace has all that it inherits")
	return cmd
}

func newAnchor(parent, name string) *api.SubnamespaceAnchor {
	return &api.SubnamespaceAnchor{ObjectMeta: metav1.ObjectMeta{Namespace: parent, Name: name}}
}
