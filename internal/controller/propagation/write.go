package propagation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/work"
	"github.com/espalier-k8s/espalier/internal/write"
)

// write takes one step, and returns the digest of what it sent. Several run in parallel, so it must not change the turn.
func (t *turn) write(ctx context.Context, step propagate.Step) (sent propagate.Digest, err error) {
	if step.Action == rollout.Relabel {
		return sent, t.relabel(ctx)
	}
	objects := t.objectsOf(step)
	if confidential(step) {
		// The client logs the API server's warnings, which can quote the content just as its refusals can.
		ctx = logr.NewContext(ctx, logr.Discard())
		defer func() { err = withhold(err) }()
	}
	switch step.Action {
	case propagate.Delete:
		err = objects.Delete(ctx, step.Have)
	case rollout.SetPullSecrets:
		err = objects.SetPullSecrets(ctx, step.Have, t.plan.pullSecrets)
	default:
		var body *unstructured.Unstructured
		if body, sent, err = t.sources.body(ctx, objects.Objects, step.Want); err == nil {
			if step.Want.FromHome() {
				body = propagate.ForAddon(body, step.Want.Origin.Name)
			}
			err = t.place(ctx, objects, step, propagate.InNamespace(body, t.Key))
		}
	}
	if work.Stale(err) {
		err = errors.Join(err, objects.Refresh(ctx, t.Key, step.Name))
	}
	return sent, err
}

// uninterrupted returns a context that a revocation does not end. It is for requests that other turns share, or that must not be left half done.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	const timeout = time.Minute
	return context.WithTimeout(context.WithoutCancel(ctx), timeout)
}

func (t *turn) relabel(ctx context.Context) error {
	if err := t.Write.Metadata(ctx, t.View.Namespaces, t.plan.namespace.Self().Namespace, t.plan.namespace.Metadata()); err != nil {
		return err
	}
	if stored := t.View.Trace(t.Key); stored.Self().Active() && !stored.Metadata().CurrentOn(stored.Self().Namespace) {
		return errors.New("they were changed again at once, probably by a mutating webhook; exempt the manager from it")
	}
	return nil
}

func (t *turn) place(ctx context.Context, objects write.Objects, step propagate.Step, wanted *unstructured.Unstructured) error {
	if step.Action == propagate.Create {
		if step.Kind == propagate.ServiceAccounts() {
			// A pod may be waiting for this account.
			propagate.SetPullSecrets(wanted, wanted, "", t.plan.pullSecrets)
		}
		return objects.Create(ctx, wanted)
	}
	have, want := step.Have, step.Want
	// An object to which nobody has added anything has nothing that must be kept, so we can skip reading it.
	if t.settled && step.Action == propagate.Update && !have.HasForeignFields && !step.Kind.MustReadFirst() {
		update := propagate.InNamespace(wanted, t.Key)
		update.SetUID(have.UID)
		update.SetResourceVersion(have.ResourceVersion)
		if err := objects.Update(ctx, update); !apierrors.IsInvalid(err) && !apierrors.IsConflict(err) {
			return err
		}
	}

	actual, err := t.readAsPlanned(ctx, objects, have)
	if err != nil {
		return err
	}
	usersOwn := have.Source != nil && !t.Kinds.Copier.Summarize(step.Kind, actual).Untouched(step.Kind)
	if usersOwn && have.Untouched(step.Kind) {
		// It has been edited since the plan was made, so overwriting it now needs live reads.
		return work.ErrStale
	}
	if usersOwn {
		// Log the object before the write, so that a crash cannot lose it. Policy kinds hold no secrets.
		logged := actual.DeepCopy()
		logged.SetManagedFields(nil)
		logr.FromContextOrDiscard(ctx).Info("Overwriting a namespace's own object", "kind", step.Kind.Name, "namespace", t.Key, "name", step.Name, "object", logged.Object)
	}
	if step.Action == propagate.Overwrite {
		return t.overwrite(ctx, objects, step, wanted, actual, usersOwn)
	}
	// An update that only adds rights, such as the second half of a split one, is not worth a dry run.
	onlyAdds := step.AddsRights() && !step.RemovesRights()
	return t.update(ctx, objects, step, wanted, actual, !t.settled && !onlyAdds && have.Origin == want.Origin)
}

// update takes an Update or a Shrink. mayBeMutated says that defaults and mutating webhooks may account for the whole difference.
func (t *turn) update(ctx context.Context, objects write.Objects, step propagate.Step, wanted, actual *unstructured.Unstructured, mayBeMutated bool) error {
	update := t.Kinds.Copier.Merge(step.Kind, wanted, actual)
	if propagate.Same(step.Kind, update, actual) {
		t.learnDefaults(step, actual)
		return nil
	}
	mustReplace := propagate.MustReplace(step.Kind, update, actual)
	if mayBeMutated && !mustReplace {
		result, err := objects.DryRunUpdate(ctx, update)
		if err == nil && propagate.Same(step.Kind, result, actual) {
			t.learnDefaults(step, actual)
			return nil
		}
		if err != nil && step.Action != rollout.Shrink {
			return err
		}
	}
	if step.Action == rollout.Shrink {
		if narrowed := propagate.Narrow(step.Kind, wanted, actual); !propagate.Same(step.Kind, narrowed, actual) {
			return objects.SetGrants(ctx, step.Have, narrowed)
		}
		return nil
	}
	if mustReplace {
		return t.replace(ctx, objects, wanted, actual)
	}
	return objects.Update(ctx, update)
}

// readAsPlanned reads an object. It returns ErrStale if the object has another UID or origin than the plan saw.
func (t *turn) readAsPlanned(ctx context.Context, objects write.Objects, have *propagate.Object) (*unstructured.Unstructured, error) {
	actual, found, err := objects.Read(ctx, have.Namespace, have.Name)
	if !found || actual.GetUID() != have.UID || t.Kinds.Copier.Summarize(objects.Kind, actual).Origin != have.Origin {
		return nil, cmp.Or(err, work.ErrStale)
	}
	return actual, nil
}

// overwrite replaces a user's own object with an ancestor's policy.
func (t *turn) overwrite(ctx context.Context, objects write.Objects, step propagate.Step, wanted, actual *unstructured.Unstructured, warn bool) (err error) {
	if update := propagate.Displace(step.Kind, wanted, actual); propagate.MustReplace(step.Kind, update, actual) {
		err = t.replace(ctx, objects, wanted, actual)
	} else {
		err = objects.Update(ctx, update)
	}
	if err == nil && warn {
		t.Events.Warn(reference(step.Kind, t.Key, step.Name, step.Have), api.EventOverwritten,
			fmt.Sprintf("This namespace's own %s was overwritten by the one %s; the manager's log holds it whole",
				step.Kind.Name, step.Origin().Phrase()))
	}
	return err
}

// replace deletes an object that cannot be updated, and makes it again.
func (t *turn) replace(ctx context.Context, objects write.Objects, wanted, actual *unstructured.Unstructured) error {
	old := t.Kinds.Copier.Summarize(objects.Kind, actual)
	// Check first that the new object would be admitted, because outdated data is better than none.
	// A RoleBinding is deleted either way, because its old access must end.
	if !objects.Kind.GivesAccess() {
		if err := objects.DryRunCreate(ctx, wanted); err != nil && !work.Stale(err) && !write.ResultOf(err).ByQuota {
			return err
		}
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if err := objects.Delete(ctx, old); err != nil {
		return err
	}
	if old.HasFinalizers {
		// A tenant's finalizer must not keep policy out, so a controller gets only this long to remove its own.
		const finalizerGrace = 10 * time.Second
		if !objects.Kind.AncestorWins() || !old.Terminating || t.now.Sub(actual.GetDeletionTimestamp().Time) < finalizerGrace {
			return write.ErrHeldByFinalizer
		}
		if err := objects.RemoveFinalizers(ctx, old); err != nil {
			return err
		}
	}
	return objects.Create(ctx, wanted)
}
