package addon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/work"
)

// quotedFailures is how many causes a status holds.
const quotedFailures = 5

func (c *Controller) writeStatuses(ctx context.Context) (err error) {
	current := c.updateProgress()
	if current.idle() {
		return nil
	}
	if c.progress.behind.Len() == 0 {
		c.settled.Store(current.revision)
		if !current.placedKinds().HasAll(current.recorded...) {
			c.queue.Add(work.Bulk, keyKinds)
		}
	}
	for _, a := range current.set.All() {
		stored := c.registry.addons.Get("", a.Name)
		if stored == nil || stored.UID != a.UID || stored.Generation != a.Generation {
			continue
		}
		next := stored.DeepCopy()
		c.describe(&next.Status, a, current)
		next.Status.FirstResourceVersion = addon.FirstResourceVersion(stored)
		err = errors.Join(err, c.Write.Status(ctx, c.registry.addons, stored, next))
	}
	return err
}

// describe updates a stored status.
func (c *Controller) describe(status *api.AddonStatus, a *addon.Addon, current snapshot) {
	t, obstacle := c.progress.tallies[a.Name], c.obstacle(a, current)
	var was string
	if ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady); ready != nil && status.ObservedGeneration == a.Generation {
		was = ready.Reason
	}
	wasReady, catchingUp := was == api.ReasonReady || was == api.ReasonDisabled, c.progress.behind.Len() > 0
	status.ObservedGeneration, status.Targets = a.Generation, int32(t.targets.Len())
	// After a restart or a change to another add-on, reports arrive one by one. Keep the old failures until all are in.
	if catchingUp && status.Failed > 0 && was != "" && was != api.ReasonProgressing && (obstacle == nil || obstacle.Reason == was) {
		return
	}
	status.Failed, status.Failures = int32(len(t.failures)), firstFailures(t)

	reason, message := api.ReasonProgressing, "Bringing the namespaces in line"
	switch {
	case obstacle != nil:
		reason, message = obstacle.Reason, obstacle.Message
	case status.Failed > 0:
		first := status.Failures[0]
		reason, message = api.ConditionPropagationFailed, fmt.Sprintf("In %q: %s", first.Namespace, first.Message)
		if first.Reason == api.ReasonConflict {
			reason = api.ReasonConflict
		}
	case catchingUp && !wasReady:
	case len(t.waiting) > 0 && !wasReady:
		first := slices.Min(slices.Collect(maps.Keys(t.waiting)))
		message = fmt.Sprintf("Namespace %q is waiting for %s", first, t.waiting[first])
	case !a.On():
		reason, message = api.ReasonDisabled, "The add-on is off, and what it placed has been taken back"
	default:
		reason, message = api.ReasonReady, cmp.Or(a.AccountNote(current), "Every target has all that the add-on places")
	}
	controller.SetReady(&status.Conditions, a.Generation, reason, message)
}

func (c *Controller) obstacle(a *addon.Addon, current snapshot) *tree.Problem {
	if a.On() {
		obstacle := a.ReadyProblem(current)
		if obstacle == nil || obstacle.Reason != api.ReasonHomeMissing || !a.Spec.Home.IsCreated() || current.Node(a.HomeName()).Exists() {
			return obstacle
		}
		if refusal := (*c.homeErrors.Load())[a.HomeName()]; refusal != "" {
			obstacle.Message += ", and could not be created: " + refusal
		} else {
			obstacle.Reason, obstacle.Message = api.ReasonProgressing, fmt.Sprintf("Creating the home %q", a.HomeName())
		}
		return obstacle
	}
	for _, kind := range a.Kinds() {
		if why, unavailable := current.kinds.Unavailable[kind.GroupKind()]; unavailable && slices.Contains(current.recorded, kind.GroupKind()) {
			return &tree.Problem{Type: api.ConditionReady, Reason: api.ReasonKindUnavailable, Message: fmt.Sprintf("Cannot take back a %s: %s", kind.Kind, why)}
		}
	}
	return nil
}

func firstFailures(t *tally) (first []api.AddonFailure) {
	for _, namespace := range slices.Sorted(maps.Keys(t.failures)) {
		if first = append(first, t.failures[namespace]...); len(first) >= quotedFailures {
			return first[:quotedFailures]
		}
	}
	return first
}
