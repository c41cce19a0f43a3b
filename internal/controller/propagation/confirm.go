package propagation

import (
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// liveChecks records what a turn has read from the API server.
type liveChecks struct {
	// lineage is set once the namespace, its ancestors and the configuration have been read in that detail.
	lineage view.Live
	detail  view.Detail
	// pullSecrets is set once the namespace's pull secrets have been listed.
	pullSecrets bool
	steps       map[checkedStep]bool
}

// checkedStep leaves out the object's version, so that editing a copy cannot make its check start again.
type checkedStep struct {
	objectKey

	action propagate.Action
	origin propagate.Origin
	detail view.Detail
}

// destructive reports whether the step loses something that we could not put back if the cache was wrong.
func (t *turn) destructive(step propagate.Step) bool {
	switch step.Action {
	case propagate.Delete:
		return true
	case propagate.Overwrite:
		return !step.Have.Untouched(step.Kind)
	case propagate.Update, rollout.Shrink:
		return step.Have.Origin != step.Want.Origin
	case rollout.SetPullSecrets:
		return !t.checks.pullSecrets && len(step.Have.Entries().Surplus(t.plan.pullSecrets)) > 0
	case rollout.Relabel:
		current, wanted := t.plan.namespace.Self().Namespace, t.plan.namespace.Metadata()
		return losesKeys(current.Labels, wanted.Labels) || losesKeys(current.Annotations, wanted.Annotations) ||
			current.Annotations[api.AnnotationHalted] != wanted.Annotations[api.AnnotationHalted]
	default:
		return false
	}
}

func losesKeys(current, wanted map[string]string) bool {
	return !sets.KeySet(wanted).IsSuperset(sets.KeySet(current))
}

// detailFor says how much of the lineage a destructive step rests on. Most of what a move takes away rests on the parents alone.
func (t *turn) detailFor(step propagate.Step) view.Detail {
	to := t.plan.namespace
	switch {
	case step.Action == rollout.Relabel:
		current, wanted := to.Self().Namespace, to.Metadata()
		if !losesKeys(withoutOwnKeys(current.Labels), wanted.Labels) && !losesKeys(withoutOwnKeys(current.Annotations), wanted.Annotations) {
			return view.Parents
		}
	case step.Have.Origin.Mark == propagate.MarkQuota, step.Have.Origin.Mark == propagate.MarkCopy && to.Distance(step.Have.Origin.Name) < 0:
		return view.Parents
	}
	return view.Metadata
}

func withoutOwnKeys(set map[string]string) map[string]string {
	set = maps.Clone(set)
	maps.DeleteFunc(set, func(key, _ string) bool { return tree.OwnKey(key) })
	return set
}

// refreshFor reads from the API server whatever the destructive steps depend on, and reports whether it read anything.
// The caller then plans again, so a destructive step is taken only if live data calls for it too.
func (t *turn) refreshFor(ctx context.Context, steps []propagate.Step) (readAny bool) {
	for _, step := range steps {
		if !t.destructive(step) {
			continue
		}
		checked := checkedStep{objectKey: keyOf(step), action: step.Action, detail: t.detailFor(step)}
		if step.Have != nil {
			checked.origin = step.Have.Origin
		}
		if t.checks.steps[checked] {
			continue
		}
		readAny = true
		if err := t.refreshForStep(ctx, step, checked.detail); err != nil {
			t.record(ctx, step, err)
		} else {
			put(&t.checks.steps, checked, true)
		}
	}
	return readAny
}

func (t *turn) refreshForStep(ctx context.Context, step propagate.Step, detail view.Detail) error {
	if step.Action == rollout.Relabel {
		_, err := t.refreshLineage(ctx, detail)
		return err
	}
	if step.Action == rollout.SetPullSecrets {
		return t.refreshPullSecrets(ctx)
	}
	objects, origin := t.objectsOf(step), step.Have.Origin
	if step.Have.Source != nil {
		origin = step.Want.Origin
	}
	if origin.Mark == propagate.MarkCopy {
		if err := t.sources.refresh(ctx, objects.Objects, origin.Name, step.Name); err != nil {
			return err
		}
		// An ancestor has deleted the source. This is the common and urgent case, and needs no more reads.
		if step.Action == propagate.Delete && t.plan.namespace.Distance(origin.Name) > 0 && objects.Get(origin.Name, step.Name) == nil {
			return nil
		}
	}
	for _, supplier := range t.suppliers {
		if supplier.Mark() == step.Have.Origin.Mark {
			return supplier.Confirm(ctx, step, func() (view.Live, error) { return t.refreshLineage(ctx, detail) })
		}
	}
	_, err := t.refreshLineage(ctx, detail)
	return err
}

// refreshLineage reads the namespace, its ancestors and the configuration live, once in a turn.
func (t *turn) refreshLineage(ctx context.Context, detail view.Detail) (view.Live, error) {
	if t.checks.detail >= detail {
		return t.checks.lineage, nil
	}
	live, err := t.View.RefreshInheritance(ctx, t.LastAsked, detail, t.Subtree(), t.Key)
	if err != nil {
		return live, err
	}
	if !t.kinds.MadeFrom(t.View.Configuration()) {
		return live, work.ErrStale
	}
	t.checks.lineage, t.checks.detail = live, detail
	return live, nil
}
