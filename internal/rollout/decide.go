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
	// Waits describe what must happen before access is granted, such as Kubernetes filling in a new quota's status.
	Waits []string
	// Pending describes what else must happen before the namespace is ready. It holds up no grant.
	Pending []string
	// Failures are known before any write, such as a kind that cannot be listed.
	Failures []Failure
	// InUse says that a RoleBinding already gives somebody access to the namespace.
	InUse bool
}

// Decision is what to do next in a namespace.
type Decision struct {
	// Steps are the writes to make now, in any order.
	Steps []propagate.Step
	// Phase is the phase that the namespace has reached.
	Phase Phase
	// Report is set when there is nothing to write, and every write has either succeeded or failed persistently.
	Report *Report
	// RetryAt is when the earliest unsuccessful write is due again, or zero. RetryIsUrgent says that
	// a write has only just lost a race, so its retry should keep its priority.
	RetryAt       time.Time
	RetryIsUrgent bool
}

// Decide returns a namespace's next steps, or its report. The caller makes the writes, adds their results
// to the history, and calls Decide again with the same time, until it returns no steps.
//
// A write that may still succeed blocks all later phases. A persistent failure is reported and still retried,
// and blocks only the grants, and only if access would be unsafe without that write.
func Decide(plan Plan, history History, now time.Time) Decision {
	var decision Decision
	report := Report{Waiting: strings.Join(plan.Waits, ", and "), Failures: slices.Clone(plan.Failures)}
	for i, steps := range byPhase(plan, history, report.blocksGrants()) {
		phase, retrying := Phase(i), false
		if (phase == ChangeRoles || phase == Grant) && report.blocksGrants() {
			continue
		}
		decision.Phase = phase
		for _, step := range steps {
			switch record, tried := history.find(step); {
			case step.Action == propagate.Collide:
				report.Failures = append(report.Failures, failureOf(step, api.ReasonCollision, CollisionCause(step)))
			case tried && record.Outcome == Done:
				// It is written already.
			case !tried || !now.Before(record.retryAt):
				decision.addIfFirst(step)
			case record.persistent(step):
				decision.retry(record)
				failure := failureOf(step, api.ReasonWriteRefused, record.Err)
				failure.BlocksGrants = unsafeWithout(step, record.Result, plan.InUse)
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
	report.Waiting = strings.Join(slices.Concat(plan.Waits, plan.Pending), ", and ")
	decision.Report = &report
	return decision
}

// unsafeWithout reports whether access must wait for a write, however long it keeps failing. That is so for an object
// that restricts tenants. It is also so for a full quota and a write conflict, or a tenant could get a namespace without
// the object by causing one. Once she is inside, waiting would only let her keep the platform's Roles and RoleBindings out.
func unsafeWithout(step propagate.Step, result Result, inUse bool) bool {
	if step.Action == SetPullSecrets {
		return false
	}
	return (step.Want != nil && step.Kind.Restricts()) || !inUse && (result.ByQuota || result.Outcome == Stale)
}

// addIfFirst collects the due steps that come first within their phase. The others wait for the next call of Decide.
func (d *Decision) addIfFirst(step propagate.Step) {
	switch {
	case len(d.Steps) == 0 || rank(step) < rank(d.Steps[0]):
		d.Steps = []propagate.Step{step}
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
	if step.Action == Shrink {
		what = fmt.Sprintf("take the revoked rights out of %s %q, so they still hold", step.Kind.Name, step.Name)
	} else if step.Action != Relabel {
		what = fmt.Sprintf("%s %s %q %s", step.Verb(), step.Kind.Name, step.Name, step.Origin().Phrase())
	}
	return Failure{Reason: reason, Origin: step.Origin(), Message: fmt.Sprintf("Could not %s: %v", what, cause)}
}
