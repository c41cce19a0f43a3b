// Package takeover tests replacing HNC in place, and the commands that look after an install.
package takeover

import (
	"os"
	"testing"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// Tests take turns on this cluster, since each installs HNC in its own way.
var suite = e2e.Suite{
	Options: cluster.Options{NoInstall: true, Args: []string{"--enable-leader-election=false"}},
	Prepare: func(t testing.TB, c *cluster.Cluster) {
		e2e.Must(t, c.Apply(t.Context(), "test/e2e/takeover/testdata/cert-manager-crds.yaml"))
	},
}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }
