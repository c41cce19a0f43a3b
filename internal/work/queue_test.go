package work_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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
		// Turns that begin at the same moment are recorded in any order.
		var revocations, bulk int
		for _, turn := range turns {
			if strings.HasSuffix(turn, "revoke") {
				revocations++
			} else if revocations < 300 {
				bulk++
			}
		}
		if revocations != 300 || bulk < 10 || bulk > 75 {
			t.Errorf("%d bulk turns ran among %d revocations", bulk, revocations)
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

func TestAFanOutStopsYieldingToASteadyStreamOfOnboardingUnlessItFails(t *testing.T) {
	// In ten seconds, 16 turns at a time make 32,000, and one at a time makes 2,000.
	for _, c := range []struct {
		name        string
		write       error
		least, most int
	}{
		{"its writes succeed", nil, 28_000, 31_500},
		{"its writes fail", errors.New("refused"), 1900, 2100},
	} {
		t.Run(c.name, func(t *testing.T) {
			run(t, func(ctx context.Context, turn work.Turn) error {
				if turn.Lane == work.Bulk {
					turn.NoteWrite(c.write)
				}
				return taking(5*time.Millisecond)(ctx, turn)
			}, func(t *testing.T, r *rig) {
				r.Add(work.Bulk, keys("big", 100_000)...)
				for i := range 1000 {
					r.Add(work.Onboard, fmt.Sprint("new-", i))
					<-time.After(10 * time.Millisecond)
				}
				if bulk := len(r.after(0)) - 1000; bulk < c.least || bulk > c.most {
					t.Errorf("%d bulk turns ran", bulk)
				}
			})
		})
	}
}

// slowUnlessRevoking takes a minute, and is always in a revocation's way.
func slowUnlessRevoking(ctx context.Context, turn work.Turn) error {
	if turn.Lane == work.Revoke {
		return taking(time.Second)(ctx, turn)
	}
	ctx, release := turn.Interruptible(ctx, func() bool { return true })
	defer release()
	return taking(time.Minute)(ctx, turn)
}

func TestARevocationInterruptsASlowTurnButNotTwiceInARow(t *testing.T) {
	run(t, slowUnlessRevoking, func(t *testing.T, r *rig) {
		r.Add(work.Bulk, "a")
		r.after(0)
		r.Add(work.Revoke, "a")
		if turns := r.after(time.Second / 2); !slices.Equal(turns, []string{"a bulk", "a revoke"}) {
			t.Errorf("turns: %v", turns)
		}
		r.Resume(work.Bulk, "a")
		r.after(time.Second)
		r.Add(work.Revoke, "a")
		if turns := r.after(50 * time.Second); len(turns) != 3 {
			t.Errorf("the second turn was interrupted too: %v", turns)
		}
	})
}

func TestARevocationInterruptsWhileTheKeyWaitsInAMoreUrgentLane(t *testing.T) {
	run(t, slowUnlessRevoking, func(t *testing.T, r *rig) {
		r.Add(work.Bulk, "a")
		r.after(0)
		r.Add(work.Onboard, "a")
		r.Add(work.Revoke, "a")
		if turns := r.after(time.Second / 2); !slices.Equal(turns, []string{"a bulk", "a onboard"}) {
			t.Errorf("turns: %v", turns)
		}
	})
}

func TestATurnIsInterruptedOnlyOnceItIsInTheWay(t *testing.T) {
	for name, answer := range map[string]func() bool{"yes": func() bool { return true }, "panic": func() bool { panic("an unusual object") }} {
		t.Run(name, func(t *testing.T) {
			var inTheWay atomic.Bool
			run(t, func(ctx context.Context, turn work.Turn) error {
				ctx, release := turn.Interruptible(ctx, func() bool { return inTheWay.Load() && answer() })
				defer release()
				return taking(time.Minute)(ctx, turn)
			}, func(t *testing.T, r *rig) {
				r.Add(work.Bulk, "a")
				r.after(0)
				r.Add(work.Revoke, "a")
				if turns := r.after(10 * time.Second); !slices.Equal(turns, []string{"a bulk"}) {
					t.Errorf("turns while nothing is to be revoked: %v", turns)
				}
				inTheWay.Store(true)
				if turns := r.after(time.Second / 2); !slices.Equal(turns, []string{"a bulk", "a revoke"}) {
					t.Errorf("turns: %v", turns)
				}
			})
		})
	}
}

func TestOnlyANewChangeOutdatesLiveReads(t *testing.T) {
	var ages []time.Duration
	run(t, func(ctx context.Context, turn work.Turn) error {
		if ages = append(ages, time.Since(turn.LastAsked())); turn.Subtree() != "a" {
			t.Errorf("the subtree is %q", turn.Subtree())
		}
		return taking(time.Second)(ctx, turn)
	}, func(t *testing.T, r *rig) {
		r.AddSubtree(work.Revoke, []string{"a"})
		r.after(time.Second / 2)
		r.Resume(work.Bulk, "a")
		r.after(time.Second)
		r.Add(work.Bulk, "a")
		if r.after(time.Minute); !slices.Equal(ages, []time.Duration{0, time.Second, time.Second / 2}) {
			t.Errorf("the turns acted on changes of these ages: %v", ages)
		}
	})
}
