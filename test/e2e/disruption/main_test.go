// Package disruption tests what stops the manager or changes the whole cluster. The tests take turns on one
// cluster, and each leaves it with its CRDs installed and two replicas ready.
package disruption

import (
	"context"
	"os"
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const replicas = 2

var suite = e2e.Suite{
	Options: cluster.Options{Replicas: replicas, Args: []string{
		`--managed-namespace-label=example\.com/.*`,
		"--shutdown-delay=0s",
		"--leader-election-lease-duration=10s",
		// Longer than any test: a copy that goes does so because its source did.
		"--restore-grace=1h",
	}},
	Prepare: func(t testing.TB, c *cluster.Cluster) {
		propagateData(t, c)
		e2e.RequireUIDPreconditions(t, c)
	},
}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

func propagateData(t testing.TB, c *cluster.Cluster) {
	t.Helper()
	e2e.Configure(t, c, api.ResourceSpec{Resource: "configmaps"}, api.ResourceSpec{Resource: "secrets"})
}

// exclusive gives a test the cluster, and restarts the manager afterwards if the test failed with it down.
func exclusive(t *testing.T) *cluster.Cluster {
	t.Helper()
	c := suite.Cluster(t)
	t.Cleanup(func() { e2e.Must(t, c.Scale(context.WithoutCancel(t.Context()), replicas)) })
	return c
}

// whileDown makes changes that the manager does not see happen.
func whileDown(t *testing.T, c *cluster.Cluster, change func()) {
	t.Helper()
	e2e.Must(t, c.Scale(t.Context(), 0))
	change()
	e2e.Must(t, c.Scale(t.Context(), replicas))
}

// subnamespaces makes that many under parent, and waits until all are ready.
func subnamespaces(t *testing.T, c *cluster.Cluster, parent string, count int) []string {
	t.Helper()
	names := make([]string, count)
	for i := range names {
		names[i] = e2e.Name("sub")
		e2e.Create(t, c.Admin, e2e.Anchor(parent, names[i]))
	}
	for _, name := range names {
		e2e.Await(t, c.Admin, e2e.Anchor(parent, name), e2e.AnchorReady)
	}
	return names
}
