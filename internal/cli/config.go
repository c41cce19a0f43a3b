package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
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

// findEntry finds the entry for a resource, however either is spelled. If there is none, it returns -1 and a new
// entry in a spelling that the manager takes. A resource that is unknown stays as given, for admission to refuse.
func (s *session) findEntry(config *api.HNCConfiguration, catalog propagate.Catalog, group, resource string) (int, api.ResourceSpec, error) {
	fresh := api.ResourceSpec{Group: group, Resource: resource}
	if i := entryIndex(config, group, resource); i >= 0 {
		return i, fresh, nil
	}
	if _, unknown := catalog.Find(group, resource); unknown != nil {
		mapping, err := s.findResource(schema.GroupResource{Group: group, Resource: resource}.String())
		if mapping == nil {
			return -1, fresh, err
		}
		fresh.Group, fresh.Resource = mapping.Resource.Group, mapping.Resource.Resource
	}
	wanted, _ := catalog.Find(fresh.Group, fresh.Resource)
	return slices.IndexFunc(config.Spec.Resources, func(entry api.ResourceSpec) bool {
		kind, unknown := catalog.Find(entry.Group, entry.Resource)
		return unknown == nil && kind == wanted
	}), fresh, nil
}

func saveConfiguration(ctx context.Context, writer client.Client, before, after *api.HNCConfiguration) error {
	if err := save(ctx, writer, before, after); err != nil {
		return failf("\nCould not update the HNC Configuration: %w", err)
	}
	return nil
}
