package monitoring_test

import (
	"testing"

	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestAlertsFireOnFaultsOnly(t *testing.T) {
	t.Parallel()
	promtool(t, "test", "rules", "testdata/alerts.yaml")
}

func TestEveryAlertHasATestAndARunbookLine(t *testing.T) {
	t.Parallel()
	cases, runbook := read(t, "test/monitoring/testdata/alerts.yaml"), read(t, "docs/tasks/operate/monitoring.md")
	for name := range alerts(t) {
		// Only a case that expects the alert is written in this style.
		e2e.Must(t, e2e.Contains(cases, "- alertname: "+name+"\n"))
		e2e.Must(t, e2e.Contains(runbook, "\n| `"+name+"` |"))
	}
}
