package admission

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Source validates a write to a user's own object. It never sees a copy, because a policy in the API server guards those.
func Source(f Facts, before, after *unstructured.Unstructured) (v Verdict) {
	if after == nil {
		return nil
	}
	kind, found := f.watched(after.GroupVersionKind().GroupKind())
	if !found || !kind.Rule.Spec.Mode.Propagates() || !f.Settings.Scope.AdmitsName(after.GetNamespace()) {
		return nil
	}
	proposed := f.Copier.Summarize(kind.Rule.Kind, after)
	if proposed.Source == nil {
		return nil
	}
	old := cmp.Or(before, &unstructured.Unstructured{})
	// One that is too large already may still be edited in other ways, for example to remove a finalizer.
	if err := proposed.Source.TooLarge; err != nil && (!maps.Equal(old.GetLabels(), after.GetLabels()) || !propagate.SameSelectorText(old.GetAnnotations(), after.GetAnnotations())) {
		return Verdict{forbidden(api.RefusalTooLarge, "%v", err)}
	}
	err := propagate.CheckSelectors(old.GetAnnotations(), after.GetAnnotations())
	if err == nil && differs(old.GetAnnotations(), after.GetAnnotations(), api.AnnotationOverwrite) {
		_, err = propagate.ParseOverwrite(kind.Rule.Kind.GroupKind(), after.GetAnnotations())
	}
	if err != nil {
		return Verdict{withCode(api.RefusalBadSelector, apierrors.NewBadRequest(err.Error()))}
	}
	var previous *propagate.Object
	if before == nil {
		v = ancestorCollision(f, kind, proposed)
	} else {
		previous = f.Copier.Summarize(kind.Rule.Kind, before)
	}
	v = append(v, sourceLimit(previous, proposed), sourceSlips(f, old, after, proposed))
	// Do not hold up whoever removes a finalizer from a terminating object.
	if propagate.ChangesReach(previous, proposed) && !proposed.Terminating {
		v = append(v, descendantCollisions(f, kind, proposed))
	}
	return v
}

// ancestorCollision refuses a new object whose name an ancestor's source is about to take.
func ancestorCollision(f Facts, kind WatchedKind, proposed *propagate.Object) Verdict {
	// If the copy is there already, the API server refuses the request itself.
	if lineage := f.trace(proposed.Namespace); !lineage.Managed || lineage.Halted() || kind.Cache.Get(proposed.Namespace, proposed.Name) != nil {
		return nil
	}
	// An operator may restore such an object, because a backup can hold one that was kept in a collision.
	return Verdict{confirmCollisions(func() []propagate.Collision {
		found := propagate.Collisions(propagate.To(f.trace(proposed.Namespace)), kind.Rule, sameName{kind, proposed.Name, proposed})
		// Refuse it even if the source may overwrite it, because the requester's own object would be lost at once.
		for i := range found {
			found[i].Overwrite = false
		}
		return found
	}, policy.OperatorRight())}
}

// descendantCollisions refuses a source that would overwrite a descendant's own object. It reads a small subtree live.
// In a large one it starts from the cached objects of that name, so that its cost does not grow with the tree.
func descendantCollisions(f Facts, kind WatchedKind, proposed *propagate.Object) Step {
	descendants, few := f.FewDescendants(proposed.Namespace, liveNamespaces)
	var reads Reads
	for _, namespace := range descendants {
		reads.Prefetch = append(reads.Prefetch, ObjectKey{kind.Rule.Kind, namespace, proposed.Name})
	}
	if !few {
		for _, object := range kind.Cache.Named(proposed.Name) {
			if object.Source != nil && f.trace(object.Namespace).Distance(proposed.Namespace) > 0 {
				descendants = append(descendants, object.Namespace)
			}
		}
		slices.Sort(descendants)
	}
	was, will := sameName{kind, proposed.Name, nil}, sameName{kind, proposed.Name, proposed}
	return afterReading(reads, func(f Facts) Verdict {
		return Verdict{confirmCollisions(func() []propagate.Collision { return newCollisions(f, descendants, kind.Rule, kind.Rule, was, will) })}
	})
}

// newCollisions lists the collisions that a change to a kind's rule or to its objects adds in these namespaces.
func newCollisions(f Facts, namespaces []string, oldRule, rule propagate.Rule, oldObjects, objects propagate.Inventory) (found []propagate.Collision) {
	for _, namespace := range namespaces {
		if to := propagate.To(f.trace(namespace)); to.Self().Active() {
			found = append(found, propagate.NewCollisions(propagate.Collisions(to, oldRule, oldObjects), propagate.Collisions(to, rule, objects))...)
		}
	}
	return found
}

// sameName is a propagate.Inventory of the cached objects that have one name. proposed, if set, replaces the one in its namespace.
type sameName struct {
	kind     WatchedKind
	name     string
	proposed *propagate.Object
}

func (s sameName) In(namespace string) iter.Seq[*propagate.Object] {
	return func(yield func(*propagate.Object) bool) {
		if s.proposed != nil && namespace == s.proposed.Namespace {
			yield(s.proposed)
		} else if object := s.kind.Cache.Get(namespace, s.name); object != nil {
			yield(object)
		}
	}
}
