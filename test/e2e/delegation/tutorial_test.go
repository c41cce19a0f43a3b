package delegation

import (
	"strings"
	"testing"

	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The tutorial sets rules for every tree, so it gets a cluster of its own, with the flags of make cluster.
func TestTheTutorialWorks(t *testing.T) {
	t.Parallel()
	c := e2e.Start(t, cluster.Options{Replicas: 1, Args: cluster.ExampleArgs()})
	follow(t, page(t, "docs/tutorial.md"), map[string]*cluster.User{"": c.Admin})
}

func TestTheTutorialsChartValuesGiveTheSameSetUp(t *testing.T) {
	t.Parallel()
	_, rest, _ := strings.Cut(page(t, "docs/tutorial.md"), "```yaml\n")
	values, _, _ := strings.Cut(rest, "```")
	manifest, err := chart.Template(t, values)
	e2e.Must(t, err)
	e2e.Must(t, e2e.Contains(string(manifest), "--managed-namespace-label=example", "$(ROOT+1).tree", "pod-security.kubernetes.io/enforce-version"))
}
