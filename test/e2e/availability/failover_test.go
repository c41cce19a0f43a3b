package availability

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/e2e/traffic"
)

// handover is the time promised for a free lease to be taken up, and work to resume.
const handover = 5 * time.Second

func TestRollingRestartFailsNoRequest(t *testing.T) {
	f := newFixture(t)
	old := f.Replicas()
	traffic.During(t, traffic.Admission(f.tenant), func() { e2e.Must(t, f.Roll(t.Context())) })
	for _, r := range old {
		if strings.Contains(r.Log(), "leader election lost") {
			t.Errorf("%s reports a clean stop as a failure:\n%s", r.Name(), r.Log())
		}
	}
	e2e.Eventually(t, "propagation", f.editSource(t))
}

func TestDeletingEitherReplicaFailsNoRequest(t *testing.T) {
	f := newFixture(t)
	for _, choose := range []func(*testing.T) *cluster.Replica{f.follower, f.leader} {
		e2e.Must(t, f.Scale(t.Context(), 2))
		doomed := choose(t)
		// The API server's open connections must lead to the replica that goes.
		f.RouteTo(doomed)
		traffic.During(t, traffic.Admission(f.tenant), func() {
			f.RouteTo()
			stopped := make(chan error, 1)
			go func() { stopped <- doomed.Stop(t.Context()) }()
			e2e.Eventually(t, "the drain", func() error { return e2e.Contains(doomed.Log(), "Draining") })
			if doomed.Probe(t.Context(), "/readyz") == nil {
				t.Error("a draining replica is ready")
			}
			e2e.Within(t, handover, "propagation", f.editSource(t))
			e2e.Must(t, <-stopped)
		})
	}
}

func TestPropagationResumesAfterTheLeaderCrashes(t *testing.T) {
	f := newFixture(t)
	full := e2e.Child(t, f.Cluster, f.tenant.Root)
	f.leader(t).Kill()
	// The other replica admits this while nobody leads, and records it once it does.
	e2e.Eventually(t, "a move", func() error { return e2e.SetParent(t, f.tenant, full, f.child) })
	e2e.Within(t, lease+handover, "propagation", f.editSource(t))
	e2e.Eventually(t, "its event", func() error {
		return e2e.Contains(f.tenant.Kubectl(t.Context(), "get", "events", "-n", f.child).Stdout, "was moved by "+f.tenant.Name)
	})
}

func TestLeaderThatLostItsLeaseWritesNothing(t *testing.T) {
	f := newFixture(t)
	frozen := f.leader(t)
	f.RouteTo(f.follower(t))
	defer f.RouteTo()
	e2e.Must(t, frozen.Signal(syscall.SIGSTOP))
	defer frozen.Kill()

	// It wakes to two edits, of which its successor has already put the second in place.
	f.editSource(t)
	current := f.editSource(t)
	e2e.Eventually(t, "the other replica to take over", current)
	before := e2e.Get(t, f.tenant, configMap(f.child, sourceName))
	e2e.Must(t, frozen.Signal(syscall.SIGCONT))

	e2e.AwaitFailure(t, frozen, "leader election lost to", "Draining")
	e2e.Must(t, errors.Join(current(), e2e.Equal(e2e.Get(t, f.tenant, configMap(f.child, sourceName)).ResourceVersion, before.ResourceVersion)))
}

func TestAPIServerRestartIsRiddenOut(t *testing.T) {
	f := newFixture(t)
	leader, follower := f.leader(t), f.follower(t)
	e2e.Eventually(t, "propagation", f.editSource(t))
	writes := f.watchWrites(t)
	onlyCopies := func() error {
		return e2e.Equal(slices.Compact(append(writes(), f.copyWrite())), []string{f.copyWrite()})
	}

	restoreRights := f.withdrawRights(t)
	defer restoreRights()
	// This copy stays due through the outage. It fails for longer than a write may before that is reported.
	f.editSource(t)
	e2e.Consistently(t, 5*time.Second, "no failed write is reported", onlyCopies)
	f.KillAPIServer()
	e2e.Eventually(t, "the outage to outlast the lease", func() error { return e2e.Contains(leader.Log(), "The controllers have stopped") })
	var stayed error
	for _, path := range []string{"/readyz", "/healthz"} {
		stayed = errors.Join(stayed, leader.Probe(t.Context(), path), follower.Probe(t.Context(), path))
	}
	e2e.Must(t, errors.Join(stayed, f.StartAPIServer(t.Context())))
	e2e.Eventually(t, "a new leader", func() error { return e2e.Contains(follower.Log(), "acquired lease") })
	// This is longer than a kind may be unlistable before every namespace reports it.
	e2e.Consistently(t, 8*time.Second, "no unlistable kind is reported", onlyCopies)
	restoreRights()

	traffic.During(t, traffic.Admission(f.tenant), func() { e2e.Eventually(t, "propagation", f.editSource(t)) })
	e2e.Must(t, follower.Probe(t.Context(), "/readyz"))
	e2e.Eventually(t, "the edit to be the only write", func() error { return e2e.Equal(slices.Compact(writes()), []string{f.copyWrite()}) })
	e2e.AwaitFailure(t, leader, "leader election lost", "Draining")
}
