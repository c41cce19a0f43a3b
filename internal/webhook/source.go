package webhook

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
)

// validateSource judges a user's own object. Copies never come here: a policy in the API server guards them.
func (a *Admission) validateSource(ctx context.Context, r *request, before, after *unstructured.Unstructured) error {
	tracked, found := a.kinds.Current().Find(schema.GroupResource{Group: r.Resource.Group, Resource: r.Resource.Resource})
	if after == nil || !found || !tracked.Rule.Spec.Mode.Propagates() || !a.view.Settings().Scope.AdmitsName(r.Namespace) {
		return nil
	}
	after.SetNamespace(r.Namespace)
	proposed := a.kinds.Copier.Summarize(tracked.Kind, after)
	if proposed.Source == nil {
		return nil
	}
	var (
		previous    *propagate.Object
		annotations map[string]string
	)
	if before != nil {
		previous, annotations = a.kinds.Copier.Summarize(tracked.Kind, before), before.GetAnnotations()
	}
	if err := propagate.CheckSelectors(annotations, after.GetAnnotations()); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if before == nil {
		if err := a.checkShadowed(ctx, r, tracked, proposed); err != nil {
			return err
		}
	}
	// Whoever is removing a finalizer is finishing something, and must not be held up.
	if !propagate.ChangesReach(previous, proposed) || proposed.Terminating {
		return nil
	}
	return a.checkDescendants(ctx, tracked, proposed)
}

// checkShadowed refuses an object whose name an ancestor's source is about to take.
func (a *Admission) checkShadowed(ctx context.Context, r *request, tracked kinds.Watched, proposed *propagate.Object) error {
	lineage := a.view.Trace(proposed.Namespace)
	// If the copy is there, the API server says so itself.
	if !lineage.Managed || lineage.Halted() || tracked.Get(proposed.Namespace, proposed.Name) != nil {
		return nil
	}
	err := a.refuseCollisions(ctx, func() []propagate.Collision {
		return propagate.Collisions(propagate.To(a.view.Trace(proposed.Namespace)), tracked.Rule, namesakes{tracked.Objects, proposed.Name, proposed})
	})
	// A backup can hold an object that was kept in a collision.
	if err != nil && a.requireOperator(ctx, r, "") == nil {
		r.warn("%v", err)
		return nil
	}
	return err
}

func (a *Admission) checkDescendants(ctx context.Context, tracked kinds.Watched, proposed *propagate.Object) error {
	descendants := a.holdersBelow(ctx, tracked, proposed)
	was, will := namesakes{objects: tracked.Objects, name: proposed.Name}, namesakes{tracked.Objects, proposed.Name, proposed}
	return a.refuseCollisions(ctx, func() (found []propagate.Collision) {
		for _, namespace := range descendants {
			if to := propagate.To(a.view.Trace(namespace)); to.Self().Active() {
				found = append(found, propagate.NewCollisions(propagate.Collisions(to, tracked.Rule, was), propagate.Collisions(to, tracked.Rule, will))...)
			}
		}
		return found
	})
}

// holdersBelow names the descendants that may own an object of the same name. A small subtree is read live.
// In a large one the search starts from the namesakes, so that it does not grow with the tree.
func (a *Admission) holdersBelow(ctx context.Context, tracked kinds.Watched, proposed *propagate.Object) []string {
	var descendants []string
	few := view.Read(a.view, func(f *tree.Forest) (few bool) {
		descendants, few = f.FewDescendants(proposed.Namespace, liveNamespaces)
		return few
	})
	if few {
		var reads []func(context.Context) error
		for _, namespace := range descendants {
			reads = append(reads, func(ctx context.Context) error { return tracked.Refresh(ctx, namespace, proposed.Name) })
		}
		freshen(ctx, reads)
		return descendants
	}
	var holders []string
	for _, holder := range tracked.Named(proposed.Name) {
		if holder.Source != nil && a.view.Trace(holder.Namespace).Distance(proposed.Namespace) > 0 {
			holders = append(holders, holder.Namespace)
		}
	}
	slices.Sort(holders)
	return holders
}
