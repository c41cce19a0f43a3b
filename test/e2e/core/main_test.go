// Package core tests trees, propagation and admission on one cluster with two replicas. Every test keeps to
// namespaces and kinds of its own, so all run in parallel.
package core

import (
	"os"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

var suite = e2e.Suite{
	Options: cluster.Options{Args: []string{
		// Names that start with z are unmanaged.
		"--included-namespace-regex=[^z].*|zebra",
		`--managed-namespace-label=example\.com/.*`,
		"--managed-namespace-label=team|tier",
		"--managed-namespace-label=.*/(depth|metadata.name|included-namespace)",
		`--managed-namespace-annotation=example\.com/.*`,
		"--unpropagated-label=local-label",
		"--unpropagated-annotation=local-note",
		"--restore-grace=2s",
	}},
	Prepare: func(t testing.TB, c *cluster.Cluster) {
		e2e.Configure(t, c,
			api.ResourceSpec{Resource: "configmaps", Mode: api.Propagate},
			api.ResourceSpec{Resource: "secrets", Mode: api.Propagate},
			api.ResourceSpec{Resource: "serviceaccounts"},
			api.ResourceSpec{Resource: "limitranges", Mode: api.Propagate},
			api.ResourceSpec{Resource: "resourcequotas", Mode: api.Propagate},
			api.ResourceSpec{Group: "networking.k8s.io", Resource: "networkpolicies", Mode: api.Propagate})
		e2e.RequireUIDPreconditions(t, c)

		tenant := e2e.NewTenant(t, c)
		e2e.EventuallyRefused(t, func() error {
			return tenant.Create(t.Context(), posingAsCopy(e2e.ConfigMap(tenant.Root, "probe", ""), "x"), client.DryRunAll)
		}, 403)
	},
}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// parallel starts a test on the shared cluster.
func parallel(t *testing.T) *cluster.Cluster {
	t.Helper()
	t.Parallel()
	return suite.Cluster(t)
}
