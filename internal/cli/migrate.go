package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/cli/upkeep"
)

func newMigrateCommand(s *session) *cobra.Command {
	var (
		as           format
		cleanup, dry bool
	)
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Plan the takeover from HNC, and clean up after it",
		Long: `Reads the running HNC, and prints a values file for Espalier's chart that keeps HNC's flags. Its comments give
the grants that the configured kinds need, and what will behave differently on this cluster. It changes nothing.

Once Espalier is installed, --cleanup deletes what HNC installed and Espalier does not use.`,
		Example: "  kubectl hns migrate > values.yaml\n  kubectl hns migrate --cleanup",
		Args:    argCount(0, 0),
		PreRunE: func(*cobra.Command, []string) error {
			if cleanup && as != "" {
				return usagef("-o formats the plan, so it does not go with --cleanup")
			}
			return nil
		},
		RunE: s.withUpkeep(func(ctx context.Context, cluster *upkeep.Cluster) error {
			if cleanup {
				return s.cleanUp(ctx, cluster, dry)
			}
			done := s.Progress("Reading HNC and its objects")
			plan, err := cluster.PlanMigration(ctx)
			done()
			if err != nil {
				return err
			}
			return s.print(as, migration{plan})
		}),
	}
	cmd.Flags().BoolVar(&cleanup, "cleanup", false, "Delete HNC's leftovers, its APIService first")
	addDryRunFlag(cmd, &dry, "With --cleanup, only list what would be deleted")
	as.addFlag(cmd)
	s.markClusterWide(cmd, "it finds the manager's namespace by itself")
	return cmd
}

func (s *session) cleanUp(ctx context.Context, cluster *upkeep.Cluster, dry bool) error {
	leftovers, err := cluster.Leftovers(ctx)
	if err != nil {
		return err
	}
	if len(leftovers) == 0 {
		s.Out.Linef("Nothing of HNC is left.")
	}
	return s.deleteAll(ctx, cluster, leftovers, dry)
}

func (s *session) deleteAll(ctx context.Context, cluster *upkeep.Cluster, objects []upkeep.Object, dry bool) error {
	verb := "Deleted"
	if dry {
		verb = "Would delete"
	}
	return cluster.Delete(ctx, objects, dry, func(object upkeep.Object) { s.Out.Linef("%s %s", verb, object.String()) })
}

type migration struct{ *upkeep.Migration }

// writeText gives a values file, so all else is in comments. Linef keeps each on its line.
func (m migration) writeText(out *terminal.Stream) error {
	values, err := terminal.YAML(m.Values)
	if err != nil {
		return err
	}
	out.Linef("# Values for Espalier's chart that keep this HNC's settings. Save them as values.yaml.")
	if _, err := out.Write(values); err != nil {
		return err
	}
	out.Linef("\n# What will be different on this cluster:")
	for _, difference := range m.Differences {
		out.Linef("# - %s", difference)
	}
	if len(m.Grants) == 0 {
		out.Linef("\n# The chart's own grants cover every configured kind.")
	} else {
		out.Linef("\n# First grant the manager the configured kinds that the chart does not cover:")
	}
	for _, grant := range m.Grants {
		out.Linef("#   %s", grant.Command)
	}
	out.Linef("\n# To take over, set IMAGE to the repository that you gave to make push, and run:\n#   %s\n#   kubectl hns migrate --cleanup\n#   kubectl hns doctor", m.Command)
	return nil
}
