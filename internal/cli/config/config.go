// Package config implements kubectl hns config and its subcommands.
package config

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// NewCommand returns the config command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	return cmdutil.NewGroupCommand("config", "Show and choose which kinds propagate",
		newDescribeCommand(s), newSetResourceCommand(s), newDeleteTypeCommand(s))
}

// entryIndex finds an entry by its exact spelling, or returns -1.
func entryIndex(config *api.HNCConfiguration, group, resource string) int {
	return slices.IndexFunc(config.Spec.Resources, func(entry api.ResourceSpec) bool {
		return entry.Group == group && entry.Resource == resource
	})
}

// findEntry returns the index of a resource's entry, whichever way each is spelled. If there is none, it returns -1 and
// a new entry that the manager can resolve. It leaves an unknown resource as given, so that admission refuses it.
func findEntry(s *cmdutil.Session, config *api.HNCConfiguration, catalog propagate.Catalog, group, resource string) (int, api.ResourceSpec, error) {
	fresh := api.ResourceSpec{Group: group, Resource: resource}
	if i := entryIndex(config, group, resource); i >= 0 {
		return i, fresh, nil
	}
	if _, unknown := catalog.Find(group, resource); unknown != nil {
		mapping, err := s.FindResource(schema.GroupResource{Group: group, Resource: resource}.String())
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
	// The manager keeps writing counts into the status. Only a change to the spec needs the command to start again.
	current := &api.HNCConfiguration{}
	if writer.Get(ctx, client.ObjectKeyFromObject(before), current) == nil && current.UID == before.UID && current.Generation == before.Generation {
		before.ResourceVersion, after.ResourceVersion = current.ResourceVersion, current.ResourceVersion
	}
	if err := cmdutil.Save(ctx, writer, before, after); err != nil {
		return cmdutil.Failf("\nCould not update the HNC Configuration: %w", err)
	}
	return nil
}

type configReport struct {
	Resources     []api.ResourceStatus   `json:"resources"`
	Subnamespaces *api.SubnamespaceRules `json:"subnamespaces,omitempty"`
	Settings      *api.ManagerSettings   `json:"settings,omitempty"`
	Conditions    []cmdutil.Condition    `json:"conditions,omitempty"`
}

func newDescribeCommand(s *cmdutil.Session) *cobra.Command {
	return s.WithReport(&cobra.Command{
		Use:   "describe",
		Short: "Show which kinds propagate, and any problems in the cluster's trees",
		Args:  cmdutil.ArgCount(0, 0),
	}, func(ctx context.Context, _ []string) (cmdutil.Report, error) {
		config, err := s.ReadConfiguration(ctx)
		if err != nil {
			return nil, err
		}
		if config.Status.Resources == nil {
			s.Warnf("the manager has not reported yet; check that it is running")
		}
		return configReport{config.Status.Resources, config.Spec.Subnamespaces, config.Status.Settings, cmdutil.ConditionsOf(config.Status.Conditions)}, nil
	})
}

func (r configReport) WriteText(out *terminal.Stream) error {
	doing := map[api.SynchronizationMode]string{
		api.Propagate: "Propagating", api.AllowPropagate: "AllowPropagate", api.Remove: "Removing", api.Ignore: "Ignoring",
	}
	out.Linef("Synchronized resources:")
	for _, kind := range r.Resources {
		out.Linef("* %s: %s (%s/%s)", doing[kind.Mode], kind.Resource, kind.Group, kind.Version)
	}
	out.Linef("\nConditions:")
	for _, condition := range r.Conditions {
		out.Linef("%s", condition.String())
	}
	return nil
}
