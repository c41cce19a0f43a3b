package admission

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Configuration validates a write to the HNCConfiguration.
func Configuration(_ Facts, before, after *api.HNCConfiguration) Verdict {
	if after == nil {
		return Verdict{forbidden(api.RefusalUndeletable, "the HNCConfiguration %q cannot be deleted; to go back to the defaults, empty its spec", before.Name)}
	}
	old := cmp.Or(before, &api.HNCConfiguration{}).Spec
	problems := checkRules(old.Subnamespaces, after.Spec.Subnamespaces)
	globbed := patternSlips(old.Subnamespaces, after.Spec.Subnamespaces)
	if equality.Semantic.DeepEqual(old.Resources, after.Spec.Resources) {
		return Verdict{invalid("HNCConfiguration", after.Name, problems), globbed}
	}
	return Verdict{afterReading(Reads{Catalog: true}, func(f Facts) Verdict {
		oldRules, oldRejections := propagate.Resolve(old.Resources, f.Catalog)
		rules, rejections := propagate.Resolve(after.Spec.Resources, f.Catalog)
		for _, rejection := range rejections {
			entry := after.Spec.Resources[rejection.Index]
			// An entry that was bad already, say because its CRD was deleted, blocks no other edit.
			if i := slices.IndexFunc(oldRejections, func(o propagate.Rejection) bool { return equality.Semantic.DeepEqual(old.Resources[o.Index], entry) }); i >= 0 {
				oldRejections = slices.Delete(oldRejections, i, i+1)
			} else {
				problems = append(problems, field.Invalid(field.NewPath("spec", "resources").Index(rejection.Index), entry.Resource, rejection.Message))
			}
		}
		return Verdict{invalid("HNCConfiguration", after.Name, problems), globbed, ruleSlips(f, old.Resources, after.Spec.Resources), ruleCollisions(oldRules, rules)}
	})}
}

// ruleCollisions refuses changed rules that would overwrite users' own objects. It lists each kind, which may not be watched yet.
func ruleCollisions(oldRules, rules []propagate.Rule) Step {
	var reads Reads
	for _, rule := range rules {
		if rule.Spec.Mode.Propagates() && !equality.Semantic.DeepEqual(propagate.RuleFor(oldRules, rule.Kind).Spec, rule.Spec) {
			reads.list(rule.Kind, "")
		}
	}
	return afterReading(reads, func(f Facts) (v Verdict) {
		var found []propagate.Collision
		for _, list := range f.Lists {
			if apierrors.IsForbidden(list.Err) {
				v = append(v, warning("the manager may not read %s yet, so collisions were not checked. To grant it, run: %s", list.Kind, list.Kind.GrantCommand()))
			} else if list.Err != nil {
				return Verdict{{Err: list.Err}}
			}
			oldRule, rule := propagate.RuleFor(oldRules, list.Kind), propagate.RuleFor(rules, list.Kind)
			found = append(found, newCollisions(f, slices.Sorted(maps.Keys(list.Objects)), oldRule, rule, list.Objects, list.Objects)...)
		}
		return append(v, refuseCollisions(found)...)
	})
}
