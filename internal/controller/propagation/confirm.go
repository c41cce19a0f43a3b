package propagation

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// liveChecks records what a turn has read from the API server.
type liveChecks struct {
	// lineage is set once the namespace, its ancestors and the configuration have been read.
	lineage *view.Live
	steps   map[checkedStep]bool
}

// checkedStep leaves out the object's version, so that editing a copy cannot make its check start again.
type checkedStep struct {
	objectKey

	action propagate.Action
	origin propagate.Origin
}

// destructive reports whether the step loses something that we could not put back if the cache was wrong.
func (t *turn) destructive(step propagate.Step) bool {
	switch step.Action {
	case propagate.Delete, propagate.Overwrite:
		return true
	case propagate.Update, rollout.Shrink:
		return step.Have.Origin != step.Want.Origin
	case rollout.Relabel:
		current, wanted := t.plan.to.Self().Namespace, t.plan.to.Metadata()
		return losesKeys(current.Labels, wanted.Labels) || losesKeys(current.Annotations, wanted.Annotations) ||
			current.Annotations[api.AnnotationHalted] != wanted.Annotations[api.AnnotationHalted]
	default:
		return false
	}
}

func losesKeys(current, wanted map[string]string) bool {
	return !sets.KeySet(wanted).IsSuperset(sets.KeySet(current))
}

// confirm reads from the API server whatever the destructive steps depend on, and reports whether there was any to confirm.
// The caller then plans again, so a destructive step is taken only if live data calls for it too.
func (t *turn) confirm(ctx context.Context, steps []propagate.Step) (readAny bool) {
	for _, step := range steps {
		checked := checkedStep{objectKey: keyOf(step), action: step.Action}
		if step.Have != nil {
			checked.origin = step.Have.Origin
		}
		if !t.destructive(step) || t.checks.steps[checked] {
			continue
		}
		readAny = true
		if err := t.confirmStep(ctx, step); err != nil {
			t.record(step, err)
		} else {
			put(&t.checks.steps, checked, true)
		}
	}
	return readAny
}

func (t *turn) confirmStep(ctx context.Context, step propagate.Step) error {
	if step.Action == rollout.Relabel {
		return t.confirmLineage(ctx)
	}
	objects, origin := t.objectsOf(step), step.Have.Origin
	if step.Action == propagate.Overwrite {
		origin = step.Want.Origin
	}
	if origin.Mark == propagate.MarkCopy {
		if err := t.sources.refresh(ctx, objects.Objects, origin.Name, step.Name); err != nil {
			return err
		}
		// An ancestor has deleted the source. This is the common and urgent case, and needs no more reads.
		if step.Action == propagate.Delete && t.plan.to.Distance(origin.Name) > 0 && objects.Get(origin.Name, step.Name) == nil {
			return nil
		}
	}
	for _, supplier := range t.suppliers {
		if supplier.Mark() == step.Have.Origin.Mark {
			return t.confirmSupplied(ctx, supplier, step)
		}
	}
	return t.confirmLineage(ctx)
}

func (t *turn) confirmSupplied(ctx context.Context, supplier Supplier, step propagate.Step) error {
	if step.Action == propagate.Delete {
		if withdrawn, err := supplier.Withdrawn(ctx, step.Have); withdrawn || err != nil {
			return err
		}
	}
	if err := t.confirmLineage(ctx); err != nil {
		return err
	}
	return supplier.Confirm(ctx, *t.checks.lineage, step.Have)
}

func (t *turn) confirmLineage(ctx context.Context) error {
	if t.checks.lineage != nil {
		return nil
	}
	live, err := t.View.RefreshForRemoval(ctx, t.Key)
	if err != nil {
		return err
	}
	if err := t.View.Configurations.Refresh(ctx, "", api.ConfigurationName); err != nil {
		return err
	}
	if !t.kinds.MadeFrom(t.View.Configuration()) {
		return work.ErrStale
	}
	t.checks.lineage = &live
	return nil
}
