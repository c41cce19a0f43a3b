package work_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/espalier-k8s/espalier/internal/work"
)

// rig runs a queue on a fake clock. A key's tree is the part before its dash.
type rig struct {
	*work.Queue

	mu    sync.Mutex
	turns []string
}

func run(t *testing.T, handle work.Handler, test func(t *testing.T, r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		treeOf := func(key string) string { tree, _, _ := strings.Cut(key, "-"); return tree }
		r := &rig{Queue: work.NewScheduler(treeOf, prometheus.NewRegistry()).NewQueue("test")}
		go r.Run(t.Context(), func(ctx context.Context, turn work.Turn) error {
			r.mu.Lock()
			r.turns = append(r.turns, turn.Key+" "+turn.Lane.String())
			r.mu.Unlock()
			return handle(ctx, turn)
		})
		test(t, r)
	})
}

// after lets the fake clock run, and returns the turns begun so far.
func (r *rig) after(d time.Duration) []string {
	<-time.After(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.turns)
}

func taking(d time.Duration) work.Handler {
	return func(ctx context.Context, _ work.Turn) error {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
		return nil
	}
}

func keys(tree string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(tree, "-", i))
	}
	return names
}

func TestStuckTreesLeaveRoomForAnother(t *testing.T) {
	run(t, taking(time.Hour), func(t *testing.T, r *rig) {
		for _, tree := range []string{"a", "b", "c", "d"} {
			r.Add(work.Bulk, keys(tree, 1000)...)
		}
		r.after(time.Second)
		r.Add(work.Bulk, "quiet")
		if turns := r.after(0); !slices.Contains(turns, "quiet bulk") || len(turns) > 64 {
			t.Errorf("turns: %v", turns)
		}
	})
}

func TestAKeyRunsOnceAtATimeInItsMostUrgentLane(t *testing.T) {
	run(t, taking(time.Second), func(t *testing.T, r *rig) {
		r.Add(work.Bulk, "a")
		r.after(0)
		for _, lane := range []work.Lane{work.Bulk, work.Revoke, work.Retry} {
			r.Add(lane, "a")
		}
		if turns := r.after(time.Millisecond); len(turns) != 1 {
			t.Errorf("turns overlap: %v", turns)
		}
		if turns := r.after(time.Minute); !slices.Equal(turns, []string{"a bulk", "a revoke"}) {
			t.Errorf("turns: %v", turns)
		}
	})
}

func TestRevocationsOvertakeBulkWithoutStarvingIt(t *testing.T) {
	run(t, taking(10*time.Millisecond), func(t *testing.T, r *rig) {
		r.Add(work.Bulk, keys("big", 5000)...)
		began := len(r.after(0))
		r.Add(work.Revoke, keys("other", 300)...)
		turns := r.after(time.Second)[began:]
		last := slices.Index(turns, "other-299 revoke")
		if bulk := last + 1 - 300; last < 0 || bulk < 10 || bulk > 75 {
			t.Errorf("%d bulk turns ran among 300 revocations", bulk)
		}
		if all := len(r.after(time.Minute)); all != 5300 {
			t.Errorf("%d turns ran, want 5300", all)
		}
	})
}

func TestBulkStaysAsideBetweenTheTurnsOfAnOnboarding(t *testing.T) {
	run(t, taking(5*time.Millisecond), func(t *testing.T, r *rig) {
		r.Add(work.Onboard, "new")
		began := len(r.after(6 * time.Millisecond))
		r.Add(work.Bulk, keys("big", 1000)...)
		if bulk := len(r.after(19*time.Millisecond)) - began; bulk != 4 {
			t.Errorf("%d bulk turns began, want 4, one after another", bulk)
		}
		if all := len(r.after(time.Second)); all != 1001 {
			t.Errorf("%d turns ran, want 1001", all)
		}
	})
}

func TestAFailureOrAPanicIsRetriedWithABoundedPause(t *testing.T) {
	run(t, func(_ context.Context, turn work.Turn) error {
		if turn.Key == "panics" {
			panic("odd object")
		}
		return errors.New("refused")
	}, func(t *testing.T, r *rig) {
		r.AddEach(work.Onboard, "fails", "panics")
		early := len(r.after(time.Minute))
		if turns := r.after(time.Minute)[early:]; len(turns) != 12 || !slices.Contains(turns, "panics retry") {
			t.Errorf("turns in the second minute: %v", turns)
		}
	})
}
