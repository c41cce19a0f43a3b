package upkeep

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Severity says how bad a finding is.
type Severity string

// Severities.
const (
	OK      Severity = "ok"
	Warning Severity = "warning"
	Fault   Severity = "fault"
)

// Finding is one result of a check. All but those that are OK have a remedy.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Remedy   string   `json:"remedy,omitempty"`
}

// Diagnosis has at least one finding for each check that was made.
type Diagnosis struct {
	Findings []Finding `json:"findings"`
}

// Count is the number of findings of one severity.
func (d Diagnosis) Count(severity Severity) int {
	return len(slices.DeleteFunc(slices.Clone(d.Findings), func(f Finding) bool { return f.Severity != severity }))
}

const reapply = "apply Espalier's manifest again, or run helm upgrade"

// doctor runs the checks, one after the other.
type doctor struct {
	*Cluster
	Diagnosis

	now        time.Time
	stuckAfter time.Duration
	check      string
	// probe and hierarchy serve several checks, and ask the cluster once.
	probe     func() error
	hierarchy func() (*hierarchy, error)
}

func (d *doctor) report(severity Severity, remedy, format string, args ...any) {
	d.Findings = append(d.Findings, Finding{Check: d.check, Severity: severity, Message: fmt.Sprintf(format, args...), Remedy: remedy})
}

// Diagnose checks the install and the trees. It writes nothing. What has waited for stuckAfter counts as stuck.
func (c *Cluster) Diagnose(ctx context.Context, stuckAfter time.Duration) Diagnosis {
	d := &doctor{
		Cluster: c, now: time.Now(), stuckAfter: stuckAfter, check: "install",
		probe:     sync.OnceValue(func() error { return c.probeAdmission(ctx) }),
		hierarchy: sync.OnceValues(func() (*hierarchy, error) { return c.hierarchy(ctx) }),
	}
	switch {
	case c.runsHNC():
		d.report(Fault, "to replace it, start with: kubectl hns migrate", "HNC runs here, not Espalier")
		return d.Diagnosis
	case c.manager == nil:
		d.report(Fault, "install Espalier; or, to free what an earlier install left stuck, run: kubectl hns uninstall",
			"Espalier is not installed: there is no Deployment %s/%s", c.namespace, managerName)
		return d.Diagnosis
	}
	for _, check := range []struct {
		name string
		// run reports what is wrong, and returns what to say if nothing is.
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
		case apierrors.IsForbidden(err):
			d.report(Fault, "run this as an admin of the cluster", "could not be checked: %v", err)
		case err != nil:
			d.report(Fault, "check that the API server is healthy, and run this again", "could not be checked: %v", err)
		case len(d.Findings) == before:
			d.report(OK, "", "%s", allClear)
		}
	}
	return d.Diagnosis
}

func (d *doctor) readLogs() string {
	return fmt.Sprintf("see why with: kubectl describe pods -n %[1]s -l %[2]s=%[3]s; kubectl logs -n %[1]s -l %[2]s=%[3]s", d.namespace, chartLabel, chartName)
}
