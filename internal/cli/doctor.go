package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/cli/upkeep"
)

// withUpkeep makes a RunE that has found the install.
func (s *session) withUpkeep(run func(context.Context, *upkeep.Cluster) error) func(*cobra.Command, []string) error {
	connected := s.connected(func(ctx context.Context, _ []string) error {
		cluster, err := upkeep.Open(ctx, s.config)
		if err != nil {
			return err
		}
		return run(ctx, cluster)
	})
	return func(cmd *cobra.Command, args []string) error {
		s.timeout = clusterTimeout
		return connected(cmd, args)
	}
}

func newDoctorCommand(s *session) *cobra.Command {
	var (
		as         format
		stuckAfter time.Duration
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the install and the trees, and say how to put each fault right",
		Long: `Checks the CRDs, replicas, certificates, admission, grants, halted namespaces, failed copies, anchors,
quotas, add-ons and what HNC left behind. It changes nothing, and works while the manager is down.

It exits with 1 on a fault, and with 0 if there are only warnings. It needs an admin of the cluster.`,
		Example: "  kubectl hns doctor\n  kubectl hns doctor -o json",
		Args:    argCount(0, 0),
		RunE: s.withUpkeep(func(ctx context.Context, cluster *upkeep.Cluster) error {
			done := s.Progress("Checking")
			result := cluster.Diagnose(ctx, stuckAfter)
			done()
			if err := s.print(as, diagnosis{result}); err != nil {
				return err
			}
			if faults := result.Count(upkeep.Fault); faults > 0 {
				return failf("Faults found: %d", faults)
			}
			return nil
		}),
	}
	cmd.Flags().DurationVar(&stuckAfter, "stuck-after", 2*time.Minute, "How long an anchor, quota or add-on may wait before it counts as stuck")
	as.addFlag(cmd)
	return cmd
}

type diagnosis struct{ upkeep.Diagnosis }

func (d diagnosis) writeText(out *terminal.Stream) error {
	// One broken source can fail in thousands of namespaces.
	const shown = 10
	seen := map[upkeep.Finding]int{}
	for _, finding := range d.Findings {
		sort := upkeep.Finding{Check: finding.Check, Severity: finding.Severity}
		switch seen[sort]++; {
		case seen[sort] <= shown:
			out.Linef("%-8s %-13s %s", finding.Severity, finding.Check, finding.Message)
			if finding.Remedy != "" {
				out.Linef("%22s Remedy: %s", "", finding.Remedy)
			}
		case seen[sort] == shown+1:
			out.Linef("%-8s %-13s there are more; -o yaml lists them all", finding.Severity, finding.Check)
		}
	}
	return nil
}
