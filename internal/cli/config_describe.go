package cli

import (
	"context"

	"github.com/spf13/cobra"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

type configReport struct {
	Resources     []api.ResourceStatus   `json:"resources"`
	Subnamespaces *api.SubnamespaceRules `json:"subnamespaces,omitempty"`
	Settings      *api.ManagerSettings   `json:"settings,omitempty"`
	Conditions    []problem              `json:"conditions,omitempty"`
}

func newConfigDescribeCommand(s *session) *cobra.Command {
	var as format
	cmd := &cobra.Command{
		Use:   "describe",
		Short: "Show the kinds in effect, and the cluster's problems",
		Args:  argCount(0, 0),
		RunE: s.connected(func(ctx context.Context, _ []string) error {
			config, err := s.readConfiguration(ctx)
			if err != nil {
				return err
			}
			if config.Status.Resources == nil {
				s.Warnf("the manager has not reported yet; check that it is running")
			}
			return s.print(as, configReport{
				Resources:     config.Status.Resources,
				Subnamespaces: config.Spec.Subnamespaces,
				Settings:      config.Status.Settings,
				Conditions:    problemsOf(config.Status.Conditions),
			})
		}),
	}
	as.addFlag(cmd)
	return cmd
}

func (r configReport) writeText(out *terminal.Stream) error {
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
