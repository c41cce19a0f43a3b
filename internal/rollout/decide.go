package rollout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Plan is the difference between what a namespace has and what it should have.
type Plan struct {
	Steps []propagate.Step
	// Waits describe what must happen before access is granted, such as a quota being counted.
	Waits []string
	// Failures are known before any write, such as a kind that cannot be listed.
	Failures []Failure
}

// Decision is what to do next in a namespace.
type Decision struct {
	// Steps are the writes to make now, in any order. They all belong to Phase.
	Steps []propagate.Step
	Phase Phase
	// Report is set when there is nothing to write, and every write has either succeeded or failed lastingly.
	Report *Report
	// RetryAt is when the earliest unsuccessful write is due again, or zero. RetryIsUrgent says that
	// a write has only just lost a race, so its retry should keep its priority.
	RetryAt       time.Time
	RetryIsUrgent bool
}

// Decide returns a namespace's next steps, or its report. The caller makes the writes, adds their results
// to the history, and calls Decide again with the same time, until it returns no steps.
//
// A write that may still succeed holds back all later phases. A write that has failed lastingly is reported,
// and holds back the grants only if access would be unsafe without it.
func Decide(plan Plan, history History, now time.Time) Decision {
	var decision Decision
	report := Report{Waiting: strings.Join(plan.Waits, ", and "), Failures: slices.Clone(plan.Failures)}
	// One write can both revoke and grant when there is nothing to place in between, unless it has already failed.
	mayMerge := len(plan.Steps) == 1 && !report.holdsGrants() && !history.unsuccessful(plan.Steps[0])

	for i, steps := range byPhase(plan.Steps, mayMerge) {
		phase, retrying := Phase(i), false
		if phase > Policy && report.holdsGrants() {
			break
		}
		for _, step := range steps {
			switch record, tried := history.find(step); {
			case step.Action == propagate.Collide:
				report.Failures = append(report.Failures, failureOf(step, api.ReasonCollision, CollisionCause(step)))
			case tried && record.Outcome == Done:
			case !tried || !now.Before(record.retryAt):
				decision.add(phase, step)
			case record.lasting(step):
				decision.retry(record)
				failure := failureOf(step, api.ReasonWriteRefused, record.Err)
				failure.HoldsGrants = unsafeWithout(step, record.Result)
				report.Failures = append(report.Failures, failure)
			default:
				decision.retry(record)
				retrying = true
			}
		}
		if len(decision.Steps) > 0 || retrying {
			return decision
		}
	}
	slices.SortFunc(report.Failures, func(a, b Failure) int { return strings.Compare(a.Message, b.Message) })
	decision.Report = &report
	return decision
}

// unsafeWithout reports whether access must wait for a write, however long it keeps failing. That is so for
// an object that restricts tenants, and for failures that a tenant can cause: a full quota, or a lost race.
func unsafeWithout(step propagate.Step, result Result) bool {
	return step.Want != nil && step.Kind.Restricts() || result.ByQuota || result.Outcome == Stale
}

// add keeps only the steps of the lowest rank.
func (d *Decision) add(phase Phase, step propagate.Step) {
	switch {
	case len(d.Steps) == 0 || rank(step) < rank(d.Steps[0]):
		d.Phase, d.Steps = phase, []propagate.Step{step}
	case rank(step) == rank(d.Steps[0]):
		d.Steps = append(d.Steps, step)
	}
}

func (d *Decision) retry(r record) {
	if d.RetryAt.IsZero() || r.retryAt.Before(d.RetryAt) {
		d.RetryAt = r.retryAt
	}
	d.RetryIsUrgent = d.RetryIsUrgent || r.urgent()
}

// CollisionCause says why a step with the action Collide cannot be taken.
func CollisionCause(step propagate.Step) error {
	return fmt.Errorf("the namespace has its own %s %q, which is kept; rename or delete it to get the other", step.Kind.Name, step.Name)
}

func failureOf(step propagate.Step, reason string, cause error) Failure {
	what := "set the namespace's labels and annotations"
	if step.Action != Relabel {
		what = fmt.Sprintf("%s %s %q %s", step.Verb(), step.Kind.Name, step.Name, step.Origin().Phrase())
	}
	return Failure{Reason: reason, Origin: step.Origin(), Message: fmt.Sprintf("Could not %s: %v", what, cause)}
}
