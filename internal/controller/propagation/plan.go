package propagation

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
)

// unlistableGrace is how long a kind may be unlistable before that is reported in every namespace.
// Operators often configure a kind a moment before they grant it.
const unlistableGrace = 5 * time.Second

// plan is a namespace's rollout.Plan, with what it was made from.
type plan struct {
	rollout.Plan

	namespace     *propagate.Destination
	addonRevision uint64
	// pullSecrets are those that the namespace's accounts get, and tooManyPullSecrets is a message about any others.
	pullSecrets        []string
	tooManyPullSecrets string
}

// replan compares what the caches say that the namespace has with what it should have. It makes no request.
func (t *turn) replan() {
	to := propagate.To(t.View.Trace(t.Key))
	t.plan = plan{namespace: to}
	self := to.Self()
	if !self.Exists() {
		return
	}
	if self.Active() && !to.Metadata().CurrentOn(self.Namespace) {
		digest := sha256.Sum256(fmt.Appendf(nil, "%q", to.Metadata()))
		t.plan.Steps = append(t.plan.Steps, propagate.Step{Action: rollout.Relabel, Want: &propagate.Want{Digest: propagate.Digest(digest[:])}})
	}
	supplies := t.askSuppliers()
	// Without the configuration, we do not even know whether Roles should propagate.
	if t.kinds.Configuration == nil {
		t.plan.Waits = []string{"the HNCConfiguration"}
		return
	}
	t.noteUnknownSources()
	for _, watched := range t.kinds.Watched {
		if watched.Synced() {
			t.plan.InUse = t.plan.InUse || watched.Kind == propagate.RoleBindings() && grantsAccess(watched, t.Key)
			t.plan.Steps = append(t.plan.Steps, t.planSparingRestored(watched, suppliesFor(watched, supplies))...)
		}
	}
	t.plan.Steps = t.withoutEquivalent(t.plan.Steps)
	t.planPullSecrets()
	if self.Terminating() {
		// Kubernetes is emptying the namespace, but a finalizer can delay that for ever. Access must still follow its source.
		t.plan.Steps = slices.DeleteFunc(t.plan.Steps, func(step propagate.Step) bool {
			return !step.Kind.GivesAccess() || step.Action != propagate.Delete && step.Action != propagate.Update
		})
	}
}

func grantsAccess(bindings kinds.Watched, namespace string) bool {
	for binding := range bindings.In(namespace) {
		if !binding.Empty {
			return true
		}
	}
	return false
}

func (t *turn) askSuppliers() (supplies []propagate.Supply) {
	for _, supplier := range t.suppliers {
		supply := supplier.Supply(t.plan.namespace)
		supplies = append(supplies, supply)
		if supply.Wait != "" {
			t.waitFor(supply.Wait, supply.RecheckAfter)
		}
		for _, refusal := range supply.Refused {
			t.plan.Failures = append(t.plan.Failures, rollout.Failure{Reason: api.ReasonWriteRefused, Origin: refusal.Origin, Message: refusal.Message, BlocksGrants: refusal.Restricts})
		}
		if supply.Mark == propagate.MarkAddon {
			t.plan.addonRevision = supply.Revision
		}
	}
	return supplies
}

// waitFor holds the grants back. recheckAfter is 0 if an event will announce the end of the wait.
func (t *turn) waitFor(what string, recheckAfter time.Duration) {
	t.plan.Waits = append(t.plan.Waits, what)
	if recheckAfter > 0 {
		t.queue.AddAfter(t.Lane, t.Key, recheckAfter)
	}
}

// noteUnknownSources keeps the namespace from being Ready while an ancestor may hold sources that we cannot see.
func (t *turn) noteUnknownSources() {
	to := t.plan.namespace
	if to.Depth() == 0 {
		return
	}
	if t.kinds.Incomplete() || !t.kinds.MadeFrom(t.View.Configuration()) {
		t.waitFor("a kind that is still being listed", 0)
	}
	for _, unlistable := range t.kinds.Unlistable {
		rule := unlistable.Rule
		if len(rule.Spec.Subtrees) > 0 && !to.Above(1).Within(rule.Spec.Subtrees) {
			continue
		}
		if remaining := t.kinds.UnlistableSince.Add(unlistableGrace).Sub(t.now); remaining > 0 {
			t.waitFor(rule.Spec.Resource+" to be listed. "+unlistable.Remedy, remaining)
			continue
		}
		t.plan.Failures = append(t.plan.Failures, rollout.Failure{
			Reason: api.ReasonKindUnavailable, Origin: propagate.Origin{Mark: propagate.MarkCopy}, BlocksGrants: rule.Kind.Restricts(),
			Message: fmt.Sprintf("Could not find out which %s the namespace inherits. %s", rule.Spec.Resource, unlistable.Remedy),
		})
	}
}

// suppliesFor leaves out the suppliers that never place this kind. Other controllers copy labels, for example
// from a Service to its EndpointSlices, and we must not delete their objects for carrying our label.
func suppliesFor(watched kinds.Watched, supplies []propagate.Supply) []propagate.Supply {
	if len(watched.RequiredFor) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(supplies), func(s propagate.Supply) bool { return !slices.Contains(watched.RequiredFor, s.Mark) })
}
