package availability

import (
	"os"
	"testing"
	"time"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	// lease is shorter than the default, so that waiting it out takes less long.
	lease        = 9 * time.Second
	managedLabel = "example.com/team"
)

// The tests take turns, since each stops something that all depend on.
var suite = e2e.Suite{
	Options: cluster.Options{Args: []string{
		"--leader-election-lease-duration=" + lease.String(), "--shutdown-delay=2s",
		"--managed-namespace-label=" + managedLabel, "--excluded-namespace-regex=out-.*",
	}},
	Prepare: func(t testing.TB, c *cluster.Cluster) {
		t.Helper()
		e2e.Configure(t, c, api.ResourceSpec{Resource: "configmaps"})
	},
}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }
