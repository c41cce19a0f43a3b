package propagation

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/work"
	"github.com/espalier-k8s/espalier/internal/write"
)

const (
	// writesPerTurn keeps a namespace with thousands of objects from occupying a worker.
	writesPerTurn = 64
	// onboardingBatch is how many writes run in parallel in a new namespace, which somebody is waiting to use.
	onboardingBatch = 8
)

// turn is one reconcile of one namespace. It makes the writes that rollout.Decide asks for.
type turn struct {
	*Controller
	work.Turn

	// now is when the turn began. It does not advance, so each write is tried at most once in a turn.
	now    time.Time
	kinds  *kinds.Set
	memory *memory
	plan   plan
	checks liveChecks
	// settled says that this leader has brought the namespace in line before. It then knows which objects the API server
	// stores differently from how they were sent, so any other difference is a real one.
	settled bool
	// budget is how many more writes the turn may make.
	budget int
}

func (c *Controller) reconcile(ctx context.Context, queued work.Turn) error {
	if queued.Key == keyEverything {
		c.queue.AddEach(work.Bulk, c.View.Names()...)
		return nil
	}
	t := &turn{Controller: c, Turn: queued, now: c.Clock.Now(), kinds: c.Kinds.Current(), memory: c.takeMemory(queued.Key), budget: writesPerTurn}
	t.replan()
	if !t.plan.namespace.Self().Exists() {
		c.Reports.Set(t.Key, controller.Report{})
		return nil
	}
	t.settled = c.Reports.Settled(t.plan.namespace.Self())
	defer func() { c.keepMemory(t.Key, t.memory, t.plan.Steps) }()
	tooLarge := t.warnOfOwnObjects()
	for {
		decision := rollout.Decide(t.plan.Plan, t.memory.history, t.now)
		switch {
		case len(decision.Steps) == 0:
			t.finish(decision, tooLarge)
			return nil
		case t.Lane == work.Revoke && decision.Phase != rollout.Revoke:
			// Leave the rest to the bulk lane, so that other namespaces' revocations do not wait for it.
			c.queue.Resume(work.Bulk, t.Key)
			return nil
		case t.mustYield(), t.Lane == work.Revoke && t.budget < writesPerTurn:
			// A turn makes one round of revocations, so that every namespace's deletions come before the slower edits.
			c.queue.Resume(t.Lane, t.Key)
			return nil
		}
		t.run(ctx, decision.Steps[:min(len(decision.Steps), t.budget)])
	}
}

// mustYield ends a turn that has used its budget, or that has made at least one write while more urgent work is waiting.
func (t *turn) mustYield() bool {
	return t.budget <= 0 || (t.budget < writesPerTurn && t.ShouldYield())
}

// run writes the steps. If some need live reads first, it makes those and plans again instead, because they may change the cache.
func (t *turn) run(ctx context.Context, steps []propagate.Step) {
	if readAny := t.refreshFor(ctx, steps); readAny {
		t.replan()
		return
	}
	size := 1
	if t.Lane == work.Onboard {
		size = onboardingBatch
	}
	for batch := range slices.Chunk(steps, size) {
		t.writeBatch(ctx, batch)
		if t.mustYield() {
			break
		}
	}
	// The writes may have ended a wait, and a revocation may have ended all access. The second half
	// of a split update also needs the object's new version.
	if len(t.plan.Waits) > 0 || slices.ContainsFunc(steps, t.changesAccounts) ||
		slices.ContainsFunc(steps, func(step propagate.Step) bool { return rollout.PhaseOf(step) == rollout.Revoke }) {
		t.replan()
	}
}

func (t *turn) writeBatch(ctx context.Context, steps []propagate.Step) {
	sent, errs := make([]propagate.Digest, len(steps)), make([]error, len(steps))
	ctx, release := t.Interruptible(ctx, t.holdsUp(steps))
	defer release()
	var others sync.WaitGroup
	for i := 1; i < len(steps); i++ {
		others.Go(func() { sent[i], errs[i] = t.write(ctx, steps[i]) })
	}
	sent[0], errs[0] = t.write(ctx, steps[0])
	others.Wait()
	if errors.Is(context.Cause(ctx), work.ErrInterrupted) && errors.Join(errs...) != nil {
		// End the turn, and count no failure. The next one makes the revocation, and a later one repeats these writes.
		t.budget = 0
		return
	}

	for i, step := range steps {
		t.record(ctx, step, errs[i])
		// The budget and the metric count objects, not the namespace itself.
		if step.Action == rollout.Relabel {
			continue
		}
		result := "error"
		if errs[i] == nil {
			result = "success"
			t.rememberMutation(step, sent[i])
		}
		t.budget--
		t.writes.WithLabelValues(step.Kind.String(), string(step.Action), result).Inc()
	}
}

// holdsUp returns a check of whether the running steps are in the way by now. It runs beside them, so it plans in a turn of its own.
func (t *turn) holdsUp(running []propagate.Step) func() bool {
	earlier := t.plan.Remaining(t.memory.history)
	known := &memory{equivalent: maps.Clone(t.memory.equivalent), seenWithSource: maps.Clone(t.memory.seenWithSource)}
	return func() bool {
		next := &turn{Controller: t.Controller, Turn: t.Turn, now: t.Clock.Now(), kinds: t.Kinds.Current(), memory: known}
		next.replan()
		return next.plan.HeldUpBy(earlier, running)
	}
}

func (t *turn) record(ctx context.Context, step propagate.Step, err error) {
	t.NoteWrite(err)
	result := write.ResultOf(err)
	// A turn that has run out of time cannot check, and was probably held up by a slow webhook.
	result.InOutage = result.Outcome == rollout.Failed && ctx.Err() == nil && t.View.CheckAPIServer(ctx) != nil
	newFailure := t.memory.history.Add(step, result, t.Clock.Now())
	if newFailure && step.Action != rollout.Relabel {
		t.warnOfFailure(step, err)
	}
}

// finish asks for the turns that are due later, and publishes the report.
func (t *turn) finish(decision rollout.Decision, tooLarge string) {
	if !decision.RetryAt.IsZero() {
		lane := work.Retry
		if decision.RetryIsUrgent {
			lane = t.Lane
		} else if decision.Phase == rollout.Revoke {
			lane = work.Revoke
		}
		t.queue.AddAfter(lane, t.Key, decision.RetryAt.Sub(t.Clock.Now()))
	}
	// Nothing is planned while our CRD is being deleted, so an empty plan then proves nothing.
	if self := t.plan.namespace.Self(); decision.Report != nil && self.Active() && !t.plan.namespace.HaltedFor(api.ReasonDeletingCRD) {
		t.Reports.Set(t.Key, controller.Report{
			Report: *decision.Report, UID: self.Namespace.UID, Parent: self.Parent(), AddonRevision: t.plan.addonRevision, TooLarge: tooLarge,
		})
	}
}

func (t *turn) objectsOf(step propagate.Step) write.Objects {
	watched, _ := t.kinds.Find(step.Kind.GroupResource())
	return write.Objects{Objects: watched.Objects}
}
