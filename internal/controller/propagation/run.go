package propagation

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/work"
	"github.com/espalier-k8s/espalier/internal/write"
)

const (
	// writesPerTurn keeps a namespace with thousands of objects from holding a worker.
	writesPerTurn = 64
	// onboardingBatch is how many writes go side by side when somebody is waiting for the namespace.
	onboardingBatch = 8
)

// run takes the steps of one phase.
func (p *pass) run(ctx context.Context, phase propagate.Phase) {
	var due []propagate.Step
	for _, step := range p.steps {
		switch {
		case step.Phase != phase:
		case step.Action == propagate.Collide:
			p.collide(step)
		case p.backingOff(step):
			p.noteFailure(targetOf(step), describe(step), originOf(step))
		case destructive(step) && !p.confirmed[step.Have]:
			p.unfinished, p.stale = true, true
		default:
			due = append(due, step)
		}
	}
	for len(due) > 0 {
		if p.written >= writesPerTurn || p.written > 0 && p.turn.Crowded() {
			p.unfinished = true
			p.queue.Add(p.turn.Lane, p.turn.Key)
			return
		}
		size := 1
		for p.turn.Lane == work.Onboard && size < min(len(due), onboardingBatch) && rank(due[size]) == rank(due[0]) {
			size++
		}
		p.runBatch(ctx, due[:size])
		due = due[size:]
	}
}

func (p *pass) runBatch(ctx context.Context, steps []propagate.Step) {
	type outcome struct {
		wrote propagate.Digest
		err   error
	}
	outcomes := make([]outcome, len(steps))
	take := func(i int) { outcomes[i].wrote, outcomes[i].err = p.take(ctx, steps[i]) }
	var others sync.WaitGroup
	for i := 1; i < len(steps); i++ {
		others.Go(func() { take(i) })
	}
	take(0)
	others.Wait()

	p.written += len(steps)
	for i, step := range steps {
		result := "success"
		if err := outcomes[i].err; err != nil {
			result = "error"
			p.fail(step, err)
			if p.backingOff(step) {
				p.noteFailure(targetOf(step), describe(step), originOf(step))
			}
		} else {
			p.succeed(step, outcomes[i].wrote)
		}
		p.writes.WithLabelValues(step.Kind.String(), string(step.Action), result).Inc()
	}
}

func (p *pass) succeed(step propagate.Step, wrote propagate.Digest) {
	delete(p.memory.failures, targetOf(step))
	if step.Action == propagate.Delete || step.Action == propagate.Shrink {
		return
	}
	if stored := p.objectsOf(step).Get(p.turn.Key, step.Name); stored != nil && stored.Digest != wrote {
		put(&p.memory.agreed, targetOf(step), agreement{have: stored.Digest, want: wrote})
	}
}

func (p *pass) fail(step propagate.Step, err error) {
	if work.Stale(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		p.unfinished, p.stale = true, true
		return
	}
	if p.memory.fail(targetOf(step), digestOf(step), step.Phase, err) {
		p.warnOfFailure(step, err)
	}
}

// noteFailure accounts for a write that is waiting for its next attempt.
func (p *pass) noteFailure(t target, what string, origin propagate.Origin) {
	f := p.memory.failures[t]
	p.queue.AddAfter(work.Retry, p.turn.Key, time.Until(f.retryAt))
	if !f.lasting() {
		p.unfinished = true
		return
	}
	p.quotaRefused = p.quotaRefused || refusedByQuota(f.err)
	p.failures = append(p.failures, controller.Failure{Reason: api.ReasonWriteRefused, Origin: origin, Message: fmt.Sprintf("Could not %s: %v", what, f.err)})
}

func (p *pass) collide(step propagate.Step) {
	err := fmt.Errorf("the namespace has its own %s %q, which is kept; rename or delete it to get the other", step.Kind.Name, step.Name)
	if f := p.memory.failures[targetOf(step)]; f == nil || f.err != nil {
		put(&p.memory.failures, targetOf(step), &failure{})
		p.warnOfFailure(step, err)
	}
	p.failures = append(p.failures, controller.Failure{Reason: api.ReasonCollision, Origin: originOf(step), Message: fmt.Sprintf("Could not %s: %v", describe(step), err)})
}

func (p *pass) objectsOf(step propagate.Step) write.Objects {
	watched, _ := p.kinds.Find(step.Kind.GroupResource())
	return write.Objects{Objects: watched.Objects}
}

func digestOf(step propagate.Step) propagate.Digest {
	if step.Want == nil {
		return propagate.Digest{}
	}
	return step.Want.Digest
}

func originOf(step propagate.Step) propagate.Origin {
	if step.Want == nil {
		return step.Have.Origin
	}
	return step.Want.Origin
}

func verbOf(step propagate.Step) string {
	if step.Action == propagate.Delete {
		return "remove"
	}
	return "write"
}

func describe(step propagate.Step) string {
	return fmt.Sprintf("%s %s %q %s", verbOf(step), step.Kind.Name, step.Name, provenance(originOf(step)))
}

func provenance(origin propagate.Origin) string {
	switch origin.Mark {
	case propagate.MarkAddon:
		return fmt.Sprintf("for add-on %q", origin.Name)
	case propagate.MarkQuota:
		return "for a hierarchical quota"
	case propagate.MarkCopy:
	}
	return fmt.Sprintf("from source namespace %q", origin.Name)
}
