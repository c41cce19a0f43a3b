package install

import (
	"os"
	"testing"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// Tests that use the cluster take turns, and each applies the install that it is about.
var suite = e2e.Suite{Options: cluster.Options{NoManager: true, Args: []string{"--shutdown-delay=0s"}}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// install replaces whatever runs with one replica of that manifest.
func install(t *testing.T, manifest string) *cluster.Cluster {
	t.Helper()
	c := suite.Cluster(t)
	e2e.Must(t, c.Scale(t.Context(), 0))
	e2e.Must(t, c.Apply(t.Context(), manifest))
	e2e.Must(t, c.Scale(t.Context(), 1))
	return c
}
