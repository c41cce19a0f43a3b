package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
)

func newDeleteTypeCommand(s *session) *cobra.Command {
	var group, resource string
	cmd := &cobra.Command{
		Use:     "delete-type --resource RESOURCE [--group GROUP]",
		Short:   "Stop managing a kind; its copies stay, and become editable",
		Example: "  kubectl hns config delete-type --group apps --resource daemonsets",
		Args:    argCount(0, 0),
		RunE: s.connected(func(ctx context.Context, _ []string) error {
			if resource == "" {
				return usagef("name the kind with --resource")
			}
			return retryIfStale(func() error { return s.deleteType(ctx, group, resource) })
		}),
	}
	cmd.Flags().StringVar(&group, "group", "", "The API group, as the entry spells it")
	cmd.Flags().StringVar(&resource, "resource", "", "The resource, as the entry spells it")
	s.markClusterWide(cmd, "to propagate from some namespaces only, use set-resource --subtrees")
	return cmd
}

func (s *session) deleteType(ctx context.Context, group, resource string) error {
	before, err := s.readConfiguration(ctx)
	if err != nil {
		return err
	}
	i := entryIndex(before, group, resource)
	if i < 0 {
		s.Out.Linef("Nothing to delete; No configuration for type with group: %s, resource: %s", group, resource)
		return nil
	}
	after := before.DeepCopy()
	after.Spec.Resources = slices.Delete(after.Spec.Resources, i, i+1)
	if err := saveConfiguration(ctx, s.client, before, after); err != nil {
		return err
	}
	s.Out.Linef("Configuration for type with group: %s, resource: %s is deleted", group, resource)
	return nil
}
