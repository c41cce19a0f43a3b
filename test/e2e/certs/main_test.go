package certs

import (
	"os"
	"testing"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The tests take turns, since each decides what the one set of webhooks trusts.
var suite = e2e.Suite{Options: cluster.Options{NoManager: true, Args: []string{"--shutdown-delay=1s"}}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }
