package admission

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// addonChange is a write to an Addon. On a create, old is empty.
type addonChange struct{ old, proposed *addon.Addon }

// Addon validates a write to an Addon.
func Addon(f Facts, before, after *api.Addon) Verdict {
	if after == nil || before != nil && changesNothingOrDisables(before.Spec, after.Spec) {
		return nil
	}
	if before == nil {
		// A new Addon is the youngest, even if it comes from a backup with an old timestamp and status.
		after = after.DeepCopy()
		after.CreationTimestamp, after.Status = f.Now, api.AddonStatus{}
	}
	c := addonChange{old: addon.Compile(cmp.Or(before, &api.Addon{})), proposed: addon.Compile(after)}
	named := slices.Concat([]string{c.proposed.HomeName()}, firstFew(after.Spec.Targets.Subtrees), firstFew(after.Spec.Targets.Exclude))
	return Verdict{
		afterReading(Reads{Catalog: len(c.proposed.Objects()) > 0 || after.Spec.Home != nil}, c.spec),
		// Check the writer before the dry runs, whose answers can reveal objects that the writer may not read.
		afterReading(Reads{Ancestry: named}, c.writer),
		c.sources(),
		then(c.placement),
	}
}

// changesNothingOrDisables reports whether an update needs no checks. Switching an add-on off must always work.
func changesNothingOrDisables(before, after api.AddonSpec) bool {
	if !after.IsEnabled() {
		before.Enabled = after.Enabled
	}
	return equality.Semantic.DeepEqual(before, after)
}

// spec refuses new problems only. One that was there already, say because a CRD was deleted, blocks no other edit.
func (c addonChange) spec(f Facts) Verdict {
	old := specProblems(f, c.old)
	return Verdict{invalid("Addon", c.proposed.Name, slices.DeleteFunc(specProblems(f, c.proposed), func(problem *field.Error) bool {
		return slices.ContainsFunc(old, func(other *field.Error) bool { return other.Error() == problem.Error() })
	}))}
}

func specProblems(f Facts, a *addon.Addon) field.ErrorList {
	problems := slices.Clone(a.Problems)
	for _, object := range a.Objects() {
		if _, err := f.Kind(object.Kind.GroupKind()); err != nil {
			problems = append(problems, field.Invalid(object.Path.Child("kind"), object.Kind.Kind, err.Error()))
		} else if _, err := addon.Resolve(f, object.Kind); err != nil {
			problems = append(problems, field.Invalid(object.Path.Child("apiVersion"), object.Kind.GroupVersion().String(), err.Error()))
		}
	}
	return problems
}

// placement validates what the add-on would place in its targets.
func (c addonChange) placement(f Facts) Verdict {
	var targets []tree.Lineage
	for _, name := range f.Names() {
		if lineage := f.trace(name); lineage.Self().Active() && c.proposed.Targets(addon.Consider(lineage)) {
			targets = append(targets, lineage)
		}
	}
	effects := afterReading(c.objectReads(f, targets), func(f Facts) Verdict { return c.effects(f, targets) })
	return append(c.dryRun(f, targets), Step{Warnings: c.proposed.Warnings(f, f.Catalog)}, c.subtreeSlips(f), when(c.proposed.On(), effects))
}

// dryRun has the API server validate each new object, in one namespace.
func (c addonChange) dryRun(f Facts, targets []tree.Lineage) Verdict {
	old := c.old.Objects()
	objects := slices.DeleteFunc(c.proposed.Objects(), func(object *addon.Template) bool { return slices.ContainsFunc(old, object.Equal) })
	if len(objects) == 0 {
		return nil
	}
	lineage, found := dryRunNamespace(f, targets)
	if !found {
		return Verdict{warning("there is no namespace yet in which to try spec.objects, so they were not checked")}
	}
	var reads Reads
	for _, object := range objects {
		reads.DryRuns = append(reads.DryRuns, propagate.InNamespace(object.Render(c.proposed.VariablesIn(lineage)), lineage.Self().Name))
	}
	return Verdict{afterReading(reads, func(f Facts) (v Verdict) {
		var problems field.ErrorList
		for i, object := range objects {
			switch answer := f.DryRuns[i]; {
			case answer == nil || apierrors.IsAlreadyExists(answer):
			case malformed(answer):
				problems = append(problems, problemsOf(object.Path, answer)...)
			case apierrors.IsForbidden(answer) && strings.Contains(answer.Error(), "cannot create resource"):
				kind, _ := f.Kind(object.Kind.GroupKind())
				v = append(v, warning("%s was not checked, and is not placed until the manager may write %s. To grant it, run: %s", object.Path, kind, kind.GrantCommand()))
			default:
				v = append(v, warning("%s could not be created in %q in a dry run: %v", object.Path, lineage.Self().Name, answer))
			}
		}
		return append(v, invalid("Addon", c.proposed.Name, problems))
	})}
}

// dryRunNamespace prefers the target with the shortest name, because $(NAMESPACE) makes the fewest values too long there.
func dryRunNamespace(f Facts, targets []tree.Lineage) (tree.Lineage, bool) {
	if len(targets) > 0 {
		return slices.MinFunc(targets, func(x, y tree.Lineage) int { return len(x.Self().Name) - len(y.Self().Name) }), true
	}
	for _, name := range slices.Concat([]string{metav1.NamespaceDefault}, f.Names()) {
		if f.Writable(name) && f.Node(name).Active() {
			return f.trace(name), true
		}
	}
	return tree.Lineage{}, false
}

// malformed reports whether the API server itself found the object invalid. A policy's refusal may hold in one namespace only.
func malformed(answer error) bool {
	byPolicy := strings.Contains(answer.Error(), "ValidatingAdmissionPolicy") || strings.Contains(answer.Error(), "admission webhook")
	return !byPolicy && (apierrors.IsInvalid(answer) || apierrors.IsBadRequest(answer))
}

// problemsOf restates the API server's answer about an object as problems of the Addon.
func problemsOf(path *field.Path, answer error) (problems field.ErrorList) {
	for _, cause := range cmp.Or(DetailsOf(answer), &metav1.StatusDetails{}).Causes {
		detail := strings.TrimPrefix(cause.Message, field.ErrorTypeInvalid.String()+": ")
		problems = append(problems, field.Invalid(field.NewPath(path.String()+"."+cause.Field), field.OmitValueType{}, detail))
	}
	if len(problems) == 0 {
		problems = append(problems, field.Invalid(path, field.OmitValueType{}, answer.Error()))
	}
	return problems
}
