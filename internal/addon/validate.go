package addon

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

func invalid(path *field.Path, text string, causes []string) field.ErrorList {
	if len(causes) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, text, strings.Join(causes, "; "))}
}

func missingHome(path *field.Path) *field.Error {
	return field.Invalid(path, "$(HOME)", "the add-on has no home; set spec.home, or write $$(HOME) for the text itself")
}

// namedSubtrees calls visit for each namespace that the targets name.
func (a *Addon) namedSubtrees(visit func(path *field.Path, name string)) {
	for i, name := range a.Spec.Targets.Subtrees {
		visit(field.NewPath("spec", "targets", "subtrees").Index(i), name)
	}
	for i, name := range a.Spec.Targets.Exclude {
		visit(field.NewPath("spec", "targets", "exclude").Index(i), name)
	}
}

func (a *Addon) checkTargets() (problems field.ErrorList) {
	a.namedSubtrees(func(path *field.Path, name string) {
		problems = append(problems, invalid(path, name, validation.IsDNS1123Label(name))...)
	})
	path, written := field.NewPath("spec", "targets", "namespaceSelector"), a.Spec.Targets.NamespaceSelector
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return append(problems, field.Invalid(path, field.OmitValueType{}, err.Error()))
	}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		// Selectors ignore labels that add-ons set, so the namespace would stop matching once the add-on had set this one.
		if _, set := a.Spec.NamespaceLabels[requirement.Key()]; set && !requirement.Matches(labels.Set{}) {
			problems = append(problems, field.Invalid(path, requirement.Key(),
				"the add-on sets this label itself, and selectors do not see the labels of add-ons; select by another key"))
		}
	}
	return problems
}

func (a *Addon) checkHome() field.ErrorList {
	path, home := field.NewPath("spec", "home"), a.Spec.Home
	if home == nil {
		if len(a.Spec.Rules) > 0 {
			return field.ErrorList{field.Required(path, "spec.rules are granted to the ServiceAccount of a home; name its namespace")}
		}
		return nil
	}
	account := path.Child("serviceAccount")
	return slices.Concat(
		invalid(path.Child("namespace"), home.Namespace, validation.IsDNS1123Label(home.Namespace)),
		invalid(account.Child("name"), a.AccountName(), validation.IsDNS1123Subdomain(a.AccountName())),
		apivalidation.ValidateAnnotations(home.ServiceAccount.Annotations, account.Child("annotations")),
	)
}

// eachRule calls visit for each rule of the add-on, with the one namespace where it holds, or "" for the targets.
func (a *Addon) eachRule(visit func(path *field.Path, namespace string, rule rbacv1.PolicyRule)) {
	for i, rule := range a.Spec.Rules {
		visit(field.NewPath("spec", "rules").Index(i), "", rule)
	}
	if home := a.Spec.Home; home != nil {
		for i, rule := range home.Rules {
			visit(field.NewPath("spec", "home", "rules").Index(i), home.Namespace, rule)
		}
	}
}

func (a *Addon) checkRules() (problems field.ErrorList) {
	a.eachRule(func(path *field.Path, _ string, rule rbacv1.PolicyRule) {
		if len(rule.NonResourceURLs) > 0 {
			problems = append(problems, field.Forbidden(path.Child("nonResourceURLs"), "an add-on grants nothing cluster-wide; use a ClusterRole for these"))
			return
		}
		require := func(name string, list []string, hint string) {
			if len(list) == 0 {
				problems = append(problems, field.Required(path.Child(name), "list at least one"+hint))
			}
		}
		require("apiGroups", rule.APIGroups, `; the core group is ""`)
		require("resources", rule.Resources, "")
		require("verbs", rule.Verbs, "")
	})
	return problems
}

func (a *Addon) checkLabels() (problems field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(a.Spec.NamespaceLabels)) {
		text := a.Spec.NamespaceLabels[key]
		if a.Spec.Home == nil && (usesHome(key) || usesHome(text)) {
			problems = append(problems, missingHome(labelPath(key)))
		} else if _, _, problem := expandLabel(a.sampleVariables(), key, text); problem != nil {
			problems = append(problems, problem)
		}
	}
	return problems
}

func labelPath(key string) *field.Path { return field.NewPath("spec", "namespaceLabels").Key(key) }

func expandLabel(variables Variables, writtenKey, writtenText string) (key, text string, problem *field.Error) {
	key, text = variables.Expand(writtenKey), variables.Expand(writtenText)
	if tree.ReservedKey(key) {
		return key, text, field.Forbidden(labelPath(writtenKey), "the key belongs to Espalier or to Kubernetes; choose another")
	}
	problems := slices.Concat(invalid(labelPath(writtenKey), key, validation.IsQualifiedName(key)),
		invalid(labelPath(writtenKey), text, tree.CheckLabelValue(api.MetaKVP{Key: key, Value: text})))
	if len(problems) == 0 {
		return key, text, nil
	}
	if slip := policy.MisspeltVariable(writtenKey+" "+writtenText, "NAMESPACE", "ROOT", "HOME"); slip != nil {
		problems[0].Detail = slip.Error()
	}
	return key, text, problems[0]
}
