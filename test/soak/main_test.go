package soak

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/espalier-k8s/espalier/test/e2e"
)

// The defaults are the short run of `make test`.
var (
	seed     = flag.Uint64("seed", 1, "Chooses the operations and the faults.")
	duration = flag.Duration("duration", time.Minute, "No round begins after this long.")
	bound    = flag.Int("operations", roundLength, "No round begins after this many operations.")
	silence  = flag.Duration("silence", 0, "If set, the manager must write nothing for this long at the end, and again after a restart.")
)

func TestPromisesHoldUnderRandomRequestsAndFaults(t *testing.T) {
	t.Parallel()
	t.Logf("seed %d", *seed)
	local := e2e.Start(t, clusterOptions())
	changes, err := os.Create(filepath.Join(local.LogDir(), "changes.log"))
	e2e.Must(t, err)
	r := newRun(local, *seed, changes)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		r.witness.watch(t.Context())
	}()
	t.Cleanup(func() {
		<-watched
		e2e.Must(t, changes.Close())
	})

	err = r.soak(t.Context(), plan{duration: *duration, operations: *bound, silence: *silence}, func(line string) { t.Log(line) })
	e2e.Must(t, os.WriteFile(filepath.Join(local.LogDir(), "operations.log"), []byte(r.journal.String()), 0o600))
	if err != nil {
		t.Fatalf("the operations were:\n%s\nseed %d failed: %v\nTo try it again: make soak SEED=%[2]d", r.journal, *seed, err)
	}
	t.Logf("seed %d, with %d replicas started:\n%s", *seed, len(local.History()), r.journal.summary())
}

func TestAHostileTenantStaysInHerTree(t *testing.T) {
	t.Parallel()
	t.Logf("seed %d", *seed)
	local := e2e.Start(t, clusterOptions())
	h, err := newHostileRun(local, *seed)
	e2e.Must(t, err)
	err = h.soak(t.Context(), plan{duration: *duration, operations: *bound}, func(line string) { t.Log(line) })
	e2e.Must(t, os.WriteFile(filepath.Join(local.LogDir(), "operations.log"), []byte(h.journal.String()), 0o600))
	if err != nil {
		t.Fatalf("seed %d failed: %v\nTo try it again: make soak-hostile SEED=%[1]d", *seed, err)
	}
	t.Logf("seed %d, with %d replicas started:\n%s", *seed, len(local.History()), h.journal.summary())
}
