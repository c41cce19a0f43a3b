package webhook

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func (a *Admission) validateConfiguration(ctx context.Context, r *request, before, after *api.HNCConfiguration) error {
	if after == nil {
		return forbidden("the HNCConfiguration %q cannot be deleted; to go back to the defaults, empty its spec", before.Name)
	}
	var old api.HNCConfigurationSpec
	if before != nil {
		old = before.Spec
	}
	problems := checkRules(old.Subnamespaces, after.Spec.Subnamespaces)
	if equality.Semantic.DeepEqual(old.Resources, after.Spec.Resources) {
		return invalid("HNCConfiguration", after.Name, problems)
	}

	catalog := a.kinds.Catalog()
	oldRules, oldRejections := propagate.Resolve(old.Resources, catalog)
	rules, rejections := propagate.Resolve(after.Spec.Resources, catalog)
	for _, rejection := range rejections {
		entry := after.Spec.Resources[rejection.Index]
		// An entry that was already bad, say because its CRD went, blocks no other edit.
		if i := slices.IndexFunc(oldRejections, func(o propagate.Rejection) bool {
			return equality.Semantic.DeepEqual(old.Resources[o.Index], entry)
		}); i >= 0 {
			oldRejections = slices.Delete(oldRejections, i, i+1)
			continue
		}
		problems = append(problems, field.Invalid(field.NewPath("spec", "resources").Index(rejection.Index), entry.Resource, rejection.Message))
	}
	if err := invalid("HNCConfiguration", after.Name, problems); err != nil {
		return err
	}

	var found []propagate.Collision
	for _, rule := range rules {
		was := propagate.RuleFor(oldRules, rule.Kind)
		if !rule.Spec.Mode.Propagates() || equality.Semantic.DeepEqual(was.Spec, rule.Spec) {
			continue
		}
		collisions, err := a.collisionsUnder(ctx, was, rule)
		if apierrors.IsForbidden(err) {
			r.warn("the manager may not read %s yet, so collisions were not checked. To grant it, run: %s", rule.Kind, rule.Kind.GrantCommand())
		} else if err != nil {
			return err
		}
		found = append(found, collisions...)
	}
	return collisionRefusal(found)
}

// collisionsUnder lists a kind live, since it may not have been watched before.
func (a *Admission) collisionsUnder(ctx context.Context, was, will propagate.Rule) ([]propagate.Collision, error) {
	access, err := a.kinds.Open(will.Kind)
	if err != nil {
		return nil, err
	}
	listed, _, err := access.List(ctx, kinds.OwnObjects())
	if err != nil {
		return nil, err
	}
	objects := propagate.Objects{}
	for _, object := range listed {
		objects.Add(object)
	}
	var found []propagate.Collision
	for _, namespace := range slices.Sorted(maps.Keys(objects)) {
		if to := propagate.To(a.view.Trace(namespace)); to.Self().Active() {
			found = append(found, propagate.NewCollisions(propagate.Collisions(to, was, objects), propagate.Collisions(to, will, objects))...)
		}
	}
	return found, nil
}
