// Package gitops tests Espalier under the tools that keep a cluster: GitOps, backups, and its own removal.
package gitops

import (
	"os"
	"testing"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

var suite = e2e.Suite{Options: options(), Prepare: propagateData}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// options give one replica, which need not wait for the lease of one that was killed.
func options() cluster.Options {
	return cluster.Options{Replicas: 1, Args: []string{
		"--enable-leader-election=false", `--managed-namespace-label=example\.com/.*`,
	}}
}
