// Package doctor implements kubectl hns doctor.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/installation"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// NewCommand returns the doctor command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	var (
		as         cmdutil.Format
		stuckAfter time.Duration
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the install and the trees, and say how to fix each fault",
		Long: `Check the CRDs, replicas, certificates, admission, grants, halted namespaces, failed copies, anchors,
quotas, add-ons and what HNC left behind. The command changes nothing, and works while the manager is down.

It exits with 1 if it finds a fault, and with 0 if there are only warnings. You must be a cluster admin to run it.`,
		Example: "  kubectl hns doctor\n  kubectl hns doctor -o json",
		Args:    cmdutil.ArgCount(0, 0),
		PreRun:  func(*cobra.Command, []string) { s.Timeout = cmdutil.ClusterTimeout },
		RunE: installation.RunE(s, func(ctx context.Context, in *installation.Installation) error {
			done := s.Progress("Checking")
			result := diagnose(ctx, s, in, stuckAfter)
			done()
			if err := s.Print(as, result); err != nil {
				return err
			}
			if faults := slices.DeleteFunc(result.Findings, func(f finding) bool { return f.Severity != severityFault }); len(faults) > 0 {
				return cmdutil.Failf("Faults found: %d", len(faults))
			}
			return nil
		}),
	}
	cmd.Flags().DurationVar(&stuckAfter, "stuck-after", 2*time.Minute, "How long an anchor, quota or add-on may wait before it counts as stuck")
	as.AddFlag(cmd)
	return cmd
}

type severity string

const (
	severityOK      severity = "ok"
	severityWarning severity = "warning"
	severityFault   severity = "fault"
)

// finding is one result of a check. Every warning and fault has a remedy.
type finding struct {
	Check    string   `json:"check"`
	Severity severity `json:"severity"`
	Message  string   `json:"message"`
	Remedy   string   `json:"remedy,omitempty"`
}

// diagnosis has at least one finding for each check that ran.
type diagnosis struct {
	Findings []finding `json:"findings"`
}

func (d diagnosis) WriteText(out *terminal.Stream) error {
	// Limit the output, since one broken source can fail in thousands of namespaces.
	const shown = 10
	seen := map[finding]int{}
	for _, f := range d.Findings {
		group := finding{Check: f.Check, Severity: f.Severity}
		switch seen[group]++; {
		case seen[group] <= shown:
			out.Linef("%-8s %-13s %s", f.Severity, f.Check, f.Message)
			if f.Remedy != "" {
				out.Linef("%22s Remedy: %s", "", f.Remedy)
			}
		case seen[group] == shown+1:
			out.Linef("%-8s %-13s there are more; -o yaml lists them all", f.Severity, f.Check)
		}
	}
	return nil
}

const reapply = "apply Espalier's manifest again, or run helm upgrade"

// doctor runs the checks, one after the other.
type doctor struct {
	*installation.Installation
	diagnosis

	session    *cmdutil.Session
	now        time.Time
	stuckAfter time.Duration
	check      string
	// Several checks need these, so each asks the cluster only once.
	probe    func() error
	snapshot func() (*snapshot.Snapshot, error)
}

func (d *doctor) report(level severity, remedy, format string, args ...any) {
	d.Findings = append(d.Findings, finding{Check: d.check, Severity: level, Message: fmt.Sprintf(format, args...), Remedy: remedy})
}

// diagnose checks the installation and the trees, and writes nothing. An object that has waited for stuckAfter counts as stuck.
func diagnose(ctx context.Context, s *cmdutil.Session, in *installation.Installation, stuckAfter time.Duration) diagnosis {
	d := &doctor{Installation: in, session: s, now: time.Now(), stuckAfter: stuckAfter, check: "install"}
	d.probe = sync.OnceValue(func() error { return d.probeAdmission(ctx) })
	d.snapshot = sync.OnceValues(func() (*snapshot.Snapshot, error) { return d.readSnapshot(ctx) })
	switch {
	case d.RunsHNC():
		d.report(severityFault, "to replace it, start with: kubectl hns migrate", "HNC runs here, not Espalier: the Deployment %s/%s", d.Namespace, d.Manager.Name)
		return d.diagnosis
	case d.Manager == nil:
		d.report(severityFault, "install Espalier; or, to free what an earlier install left stuck, run: kubectl hns uninstall",
			"Espalier is not installed: there is no Deployment %s/%s", d.Namespace, installation.ManagerName)
		return d.diagnosis
	}
	for _, check := range []struct {
		name string
		// run reports each problem, and returns the message to show if there is none.
		run func(context.Context) (string, error)
	}{
		{"install", d.checkDefinitions}, {"replicas", d.checkReplicas}, {"certificates", d.checkCertificates},
		{"admission", d.checkAdmission}, {"grants", d.checkGrants}, {"namespaces", d.checkNamespaces},
		{"copies", d.checkCopies}, {"anchors", d.checkAnchors}, {"quotas", d.checkQuotas}, {"addons", d.checkAddons},
		{"leftovers", d.checkLeftovers},
	} {
		d.check = check.name
		before := len(d.Findings)
		switch allClear, err := check.run(ctx); {
		case errors.Is(err, errBadSettings):
			d.report(severityFault, "correct the chart's values", "%v", err)
		case apierrors.IsForbidden(err):
			d.report(severityFault, "run this as an admin of the cluster", "could not be checked: %v", err)
		case err != nil:
			d.report(severityFault, "check that the API server is healthy, and run this again", "could not be checked: %v", err)
		case len(d.Findings) == before:
			d.report(severityOK, "", "%s", allClear)
		}
	}
	return d.diagnosis
}

func (d *doctor) logsRemedy() string {
	return fmt.Sprintf("see why with: kubectl describe pods -n %[1]s -l %[2]s=%[3]s; kubectl logs -n %[1]s -l %[2]s=%[3]s", d.Namespace, installation.ChartLabel, installation.ChartName)
}
