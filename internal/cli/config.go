package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

func newConfigCommand(s *session) *cobra.Command {
	return newGroupCommand("config", "Show and choose which kinds propagate",
		newConfigDescribeCommand(s), newSetResourceCommand(s), newDeleteTypeCommand(s))
}

// entryIndex finds an entry by its exact spelling, or returns -1.
func entryIndex(config *api.HNCConfiguration, group, resource string) int {
	return slices.IndexFunc(config.Spec.Resources, func(entry api.ResourceSpec) bool {
		return entry.Group == group && entry.Resource == resource
	})
}

func saveConfiguration(ctx context.Context, writer client.Client, before, after *api.HNCConfiguration) error {
	if err := save(ctx, writer, before, after); err != nil {
		return failf("\nCould not update the HNC Configuration: %w", err)
	}
	return nil
}
