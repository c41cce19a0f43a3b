// Package rollout holds the rule that matters most: in each namespace, Espalier first revokes access,
// then places policy, and only then grants access. Decide is that rule.
package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/espalier-k8s/espalier/internal/propagate"
)

// These actions join those that propagate.Plan returns.
const (
	// Relabel sets the namespace's own labels and annotations. They count as policy, because other tools act on them.
	Relabel propagate.Action = "relabel"
	// Shrink is the first half of an update to a Role or RoleBinding: it removes what will be lost, and adds nothing.
	Shrink propagate.Action = "shrink"
	// SetPullSecrets gives a ServiceAccount an entry for each pull secret of its namespace, and takes out those that have gone.
	SetPullSecrets propagate.Action = "pull-secrets"
)

// Phase is a stage of a namespace's rollout. A phase starts only when the ones before it have ended.
type Phase int

// The phases, in order.
const (
	// Revoke removes rights from Roles and RoleBindings.
	Revoke Phase = iota
	// Policy writes everything that is not a Role or a RoleBinding.
	Policy
	// ChangeRoles rewrites existing Roles, so that no new binding refers to a Role's old rules.
	ChangeRoles
	// Grant creates Roles, and adds subjects to RoleBindings.
	Grant
	// Accounts gives ServiceAccounts their pull secrets in a namespace that is in use. A tenant can have any number of accounts,
	// so they must not hold up a grant. Where nobody has access yet, they are part of Policy.
	Accounts

	phaseCount
)

// PhaseOf returns the phase in which a step ends.
func PhaseOf(step propagate.Step) Phase {
	switch {
	case !step.Kind.GivesAccess():
		return Policy
	case step.Action == propagate.Delete, step.Action == Shrink, step.RemovesRights() && !step.AddsRights():
		return Revoke
	case step.Kind == propagate.Roles() && step.Action != propagate.Create:
		return ChangeRoles
	}
	return Grant
}

// rank orders the steps of one phase. Steps of one rank may run in parallel.
func rank(step propagate.Step) int {
	switch {
	case step.Action == Relabel:
		return 0
	case step.Action == propagate.Delete:
		// Deletions are the quickest revocations, and they free quota for the objects that follow.
		return 1
	case step.Kind == propagate.ResourceQuotas():
		// A quota must exist before the objects that it counts.
		return 2
	case step.Action == SetPullSecrets:
		// The other steps may write the account, or bring another Secret.
		return 4
	}
	return 3
}

// byPhase sorts the plan's steps into their phases.
//
// An update that both removes and adds rights becomes two steps: a Shrink, which waits for nothing, and then the
// update. If that update is all there is to do, one write in the Revoke phase does both. An update that removes
// rights and has already failed always gets a Shrink, because a Shrink cannot lose a race with a tenant's edit.
func byPhase(plan Plan, history History, grantsBlocked bool) (phases [phaseCount][]propagate.Step) {
	for _, step := range plan.Steps {
		phase, alone := PhaseOf(step), len(plan.Steps) == 1 && !grantsBlocked
		switch {
		case step.Action == SetPullSecrets && plan.InUse:
			phase = Accounts
		case !step.RemovesRights():
		case history.unsuccessful(step), step.AddsRights() && !alone:
			phases[Revoke] = append(phases[Revoke], shrinkOf(step))
		default:
			phase = Revoke
		}
		phases[phase] = append(phases[phase], step)
	}
	return phases
}

// Remaining returns the plan without the steps that have succeeded. It shares no steps with the original.
func (p Plan) Remaining(history History) Plan {
	p.Steps = slices.DeleteFunc(slices.Clone(p.Steps), func(step propagate.Step) bool {
		record, tried := history.find(step)
		return tried && record.Outcome == Done
	})
	return p
}

// HeldUpBy reports whether the running writes of an earlier plan stand in this plan's way. They do if anything
// has changed since, or if a revocation is waiting for them.
func (p Plan) HeldUpBy(earlier Plan, running []propagate.Step) bool {
	if !keysOf(p.Steps).Equal(keysOf(earlier.Steps)) || !slices.Equal(p.Waits, earlier.Waits) || !slices.Equal(p.Failures, earlier.Failures) {
		return true
	}
	started := keysOf(running)
	return slices.ContainsFunc(p.Steps, func(step propagate.Step) bool {
		return !started.Has(keyOf(step)) && (PhaseOf(step) == Revoke || step.RemovesRights())
	})
}

func keysOf(steps []propagate.Step) sets.Set[stepKey] {
	keys := sets.New[stepKey]()
	for _, step := range steps {
		keys.Insert(keyOf(step))
	}
	return keys
}

func shrinkOf(step propagate.Step) propagate.Step {
	step.Action = Shrink
	return step
}
