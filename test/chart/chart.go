// Package chart renders the Helm chart for tests.
package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/espalier-k8s/espalier/test/cluster"
)

// Dir is the chart, relative to the checkout.
const Dir = "config/chart"

// Helm is the program that make pins, or else the one on PATH.
func Helm() string { return cmp.Or(os.Getenv("HELM"), "helm") }

// Template runs helm template with values in YAML and any further flags. An error quotes Helm.
func Template(t testing.TB, values string, flags ...string) ([]byte, error) {
	t.Helper()
	checkout, err := cluster.Checkout()
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), Helm(), append([]string{"template", "hnc", Dir, "--values=-"}, flags...)...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = checkout, strings.NewReader(values), &stderr
	// Helm would take its default namespace from the developer's own context.
	cmd.Env = append(os.Environ(), "HELM_NAMESPACE=default")
	manifest, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("helm template: %w\n%s", err, &stderr)
	}
	return manifest, nil
}

// Manifest is Template for values that must render. It returns the path of a file that lasts as long as the test.
func Manifest(t testing.TB, values string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "install.yaml")
	manifest, err := Template(t, values, flags...)
	if err == nil {
		err = os.WriteFile(path, manifest, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}
