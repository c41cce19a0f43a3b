package propagation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/work"
	"github.com/espalier-k8s/espalier/internal/write"
)

var errPinned = errors.New("it has to be replaced, and a finalizer holds the old one; remove that finalizer")

// take carries out one step, and returns the digest of what it asked for. Several run at once,
// so it changes nothing in the pass.
func (p *pass) take(ctx context.Context, step propagate.Step) (propagate.Digest, error) {
	objects := p.objectsOf(step)
	var (
		wrote propagate.Digest
		err   error
	)
	switch step.Action {
	case propagate.Delete:
		err = objects.Delete(ctx, step.Have)
	case propagate.Shrink:
		err = p.shrink(ctx, objects, step)
	default:
		var body *unstructured.Unstructured
		if body, wrote, err = p.sources.body(ctx, objects.Objects, step.Want); err == nil {
			err = p.place(ctx, objects, step, propagate.InNamespace(body, p.turn.Key))
		}
	}
	if work.Stale(err) {
		err = errors.Join(err, objects.Refresh(ctx, p.turn.Key, step.Name))
	}
	return wrote, err
}

func (p *pass) place(ctx context.Context, objects write.Objects, step propagate.Step, wanted *unstructured.Unstructured) error {
	if step.Action == propagate.Create {
		return objects.Create(ctx, wanted)
	}
	have, want := step.Have, step.Want
	// A copy that is exactly an earlier version of its source holds nothing to keep, and need not be read.
	pristine := want.Source != nil && have.Origin == want.Origin && slices.Contains(want.Source.Source.Earlier, have.Digest)
	if pristine && !have.HasForeignFields && step.Kind != propagate.ServiceAccounts() {
		update := propagate.InNamespace(wanted, p.turn.Key)
		update.SetUID(have.UID)
		update.SetResourceVersion(have.ResourceVersion)
		if err := objects.Update(ctx, update); !apierrors.IsInvalid(err) {
			return err
		}
	}

	actual, err := p.readAsPlanned(ctx, objects, have)
	if err != nil {
		return err
	}
	if step.Action == propagate.Overwrite {
		return p.overwrite(ctx, objects, step, wanted, actual)
	}
	update := propagate.Merge(step.Kind, wanted, actual)
	switch {
	case propagate.Same(step.Kind, update, actual):
		return nil
	case propagate.MustReplace(step.Kind, update, actual):
		return p.replace(ctx, objects, wanted, actual)
	case !pristine && have.Origin == want.Origin:
		// Defaults and mutating webhooks may account for all of the difference.
		if result, err := objects.DryRunUpdate(ctx, update); err != nil || propagate.Same(step.Kind, result, actual) {
			return err
		}
	}
	return objects.Update(ctx, update)
}

// readAsPlanned reads an object, and fails as stale unless it is still the one that the plan saw, in the same hands.
func (p *pass) readAsPlanned(ctx context.Context, objects write.Objects, have *propagate.Object) (*unstructured.Unstructured, error) {
	actual, found, err := objects.Read(ctx, have.Namespace, have.Name)
	if err != nil {
		return nil, err
	}
	if !found || actual.GetUID() != have.UID || p.Kinds.Copier.Summarize(objects.Kind, actual).Origin != have.Origin {
		return nil, work.ErrStale
	}
	return actual, nil
}

func (p *pass) shrink(ctx context.Context, objects write.Objects, step propagate.Step) error {
	actual, err := p.readAsPlanned(ctx, objects, step.Have)
	if err != nil {
		return err
	}
	return objects.Update(ctx, propagate.Narrow(actual, step.Want.Grants))
}

func (p *pass) overwrite(ctx context.Context, objects write.Objects, step propagate.Step, wanted, actual *unstructured.Unstructured) (err error) {
	untouched := step.Kind == propagate.ServiceAccounts() && p.Kinds.Copier.Summarize(step.Kind, actual).Empty
	if !untouched {
		// Before the write, so that no crash can lose it. These kinds hold no secrets.
		displaced := actual.DeepCopy()
		displaced.SetManagedFields(nil)
		logr.FromContextOrDiscard(ctx).Info("Overwriting a namespace's own object", "kind", step.Kind.Name,
			"namespace", p.turn.Key, "name", step.Name, "object", displaced.Object)
	}
	if update := propagate.Displace(wanted, actual); propagate.MustReplace(step.Kind, update, actual) {
		err = p.replace(ctx, objects, wanted, actual)
	} else {
		err = objects.Update(ctx, update)
	}
	if err == nil && !untouched {
		p.Events.Warn(reference(step.Kind, p.turn.Key, step.Name, step.Have), api.EventOverwritten,
			fmt.Sprintf("This namespace's own %s was overwritten by the one %s; the manager's log holds it whole",
				step.Kind.Name, provenance(step.Want.Origin)))
	}
	return err
}

// replace deletes an object that cannot be updated, and makes it again.
func (p *pass) replace(ctx context.Context, objects write.Objects, wanted, actual *unstructured.Unstructured) error {
	old := p.Kinds.Copier.Summarize(objects.Kind, actual)
	// A binding's old grant must go whatever comes next. Data is better stale than gone.
	if !objects.Kind.GivesAccess() {
		if err := objects.DryRunCreate(ctx, wanted); err != nil && !apierrors.IsAlreadyExists(err) && !refusedByQuota(err) {
			return err
		}
	}
	if err := objects.Delete(ctx, old); err != nil {
		return err
	}
	if old.HasFinalizers {
		return errPinned
	}
	return objects.Create(ctx, wanted)
}
