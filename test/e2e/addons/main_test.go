// Package addons tests add-ons on one cluster with two replicas, which Helm installs. A test that keeps to
// trees of its own runs in parallel; one that reaches every namespace, or stops the manager, runs alone.
package addons

import (
	"os"
	"testing"

	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const replicas = 2

var suite = e2e.Suite{
	Options: cluster.Options{NoInstall: true, Args: []string{`--managed-namespace-label=example\.com/.*|ingress`, "--restore-grace=1s"}},
	Prepare: func(t testing.TB, c *cluster.Cluster) {
		helm(t, c, "install", firstValues)
		// The same objects again, with the webhooks' address on this machine.
		e2e.Must(t, c.Apply(t.Context(), chart.Manifest(t, ""), "--server-side"))
		e2e.Must(t, c.Scale(t.Context(), replicas))
		e2e.RequireUIDPreconditions(t, c)
	},
}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// parallel starts a test on the shared cluster.
func parallel(t *testing.T) *cluster.Cluster {
	t.Helper()
	t.Parallel()
	return suite.Cluster(t)
}
