// Package monitoring_test checks the alerts and the dashboard, by themselves and against a running manager.
package monitoring_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	alertsPath    = "config/chart/files/monitoring/alerts.yaml"
	usagePath     = "config/chart/files/monitoring/usage.yaml"
	dashboardPath = "config/chart/files/monitoring/dashboard.json"
)

// read returns a file of the checkout.
func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", path))
	e2e.Must(t, err)
	return string(text)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	e2e.Must(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

// promtool runs the one that make pins, or else the one on PATH.
func promtool(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("PROMTOOL"), "promtool"), args...).CombinedOutput(); err != nil {
		t.Fatalf("promtool %v: %v\n%s", args, err, output)
	}
}

type ruleFile struct {
	Groups []struct {
		Rules []struct{ Alert, Record, Expr string }
	}
}

// alerts maps the name of each alert to its query.
func alerts(t *testing.T) map[string]string {
	t.Helper()
	queries := map[string]string{}
	for _, group := range decode[ruleFile](t, read(t, alertsPath)).Groups {
		for _, rule := range group.Rules {
			queries[rule.Alert] = rule.Expr
		}
	}
	if len(queries) == 0 {
		t.Fatal("no alerts in", alertsPath)
	}
	return queries
}

type target struct{ Expr, LegendFormat string }

// targets lists the queries of every panel.
func targets(t *testing.T) (all []target) {
	t.Helper()
	type dashboard struct {
		Panels []struct {
			Title, Type string
			Targets     []target
		}
	}
	for _, panel := range decode[dashboard](t, read(t, dashboardPath)).Panels {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			t.Errorf("panel %q has no query", panel.Title)
		}
		all = append(all, panel.Targets...)
	}
	if len(all) == 0 {
		t.Fatal("no queries in", dashboardPath)
	}
	return all
}
