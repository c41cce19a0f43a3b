// Package interop tests Espalier beside the real code of cert-manager and Flux. Run it with make test-interop.
package interop

import (
	"fmt"
	"os"
	"testing"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The tests of Flux share this cluster. Each test of cert-manager starts its own.
var suite = e2e.Suite{Options: cluster.Options{Replicas: 1}}

func TestMain(m *testing.M) {
	// The cluster takes the nearest go.mod for the top of the checkout, and this folder has its own.
	if err := os.Chdir("../.."); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(suite.Run(m))
}
