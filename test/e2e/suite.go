// Package e2e holds what the end-to-end test packages share: clusters, tenants, trees, polling and refusals.
// A function that takes a testing.TB and returns no error fails the test itself.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/espalier-k8s/espalier/test/cluster"
)

// Suite is one cluster for all tests of a package. It starts when the first test asks for it.
//
//	var suite = e2e.Suite{Options: cluster.Options{...}}
//
//	func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }
type Suite struct {
	Options cluster.Options
	// Prepare, if set, runs once before any test gets the cluster.
	Prepare func(testing.TB, *cluster.Cluster)

	once     sync.Once
	cluster  *cluster.Cluster
	prepared bool
}

// Run runs the tests, closes the cluster, and returns the exit code.
func (s *Suite) Run(m *testing.M) int {
	log.SetLogger(logr.Discard())
	// These tests mostly wait, so the number of cores is too low a default. The command line still overrides it.
	if err := flag.Set("test.parallel", "10"); err != nil {
		panic(err)
	}
	code := m.Run()
	if s.cluster != nil {
		if err := finish(s.cluster, code != 0); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	return code
}

// Cluster returns the shared cluster.
func (s *Suite) Cluster(t testing.TB) *cluster.Cluster {
	t.Helper()
	s.once.Do(func() {
		var err error
		s.cluster, err = cluster.Start(context.WithoutCancel(t.Context()), s.Options)
		Must(t, err)
		if s.Prepare != nil {
			s.Prepare(t, s.cluster)
		}
		s.prepared = true
	})
	if !s.prepared {
		t.Fatal("the shared cluster did not start: the first test that asked for it says why")
	}
	return s.cluster
}

// Start gives a test a cluster of its own. Each costs seconds of CPU: prefer a Suite.
func Start(t testing.TB, options cluster.Options) *cluster.Cluster {
	t.Helper()
	log.SetLogger(logr.Discard())
	c, err := cluster.Start(t.Context(), options)
	Must(t, err)
	t.Cleanup(func() { Must(t, finish(c, t.Failed())) })
	return c
}

// finish closes a cluster and keeps its logs after a failure. A panic that the manager recovered from is a
// failure too, though no test may have noticed.
func finish(c *cluster.Cluster, failed bool) error {
	crash := regexp.MustCompile(`(?m)^.*(Observed a panic|panic: |fatal error: |WARNING: DATA RACE).*$`)
	var err error
	for _, r := range c.History() {
		if line := crash.FindString(r.Log()); line != "" {
			err = errors.Join(err, fmt.Errorf("%s logged: %s", r.Name(), line))
		}
	}
	if failed || err != nil {
		dir, keepErr := c.KeepLogs()
		fmt.Fprintln(os.Stderr, "The cluster's logs are in", dir)
		err = errors.Join(err, keepErr)
	}
	return errors.Join(err, c.Close())
}
