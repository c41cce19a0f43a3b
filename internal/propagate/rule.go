package propagate

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Rule says how one kind propagates.
type Rule struct {
	Kind Kind
	// Spec is the HNCConfiguration's entry, with its mode filled in.
	Spec api.ResourceSpec

	excludeSelector labels.Selector
	// propagating lists the kinds whose every source propagates. It is empty for a kind of policy,
	// which must not wait for another controller to make it.
	propagating []schema.GroupKind
}

// DefaultRule is the rule of a kind that is not listed.
func DefaultRule(kind Kind) Rule {
	mode := api.Ignore
	if kind.GivesAccess() {
		mode = api.Propagate
	}
	return Rule{Kind: kind, Spec: api.ResourceSpec{Group: kind.Group, Resource: kind.Resource, Mode: mode}}
}

// NewRule compiles an entry.
func NewRule(kind Kind, spec api.ResourceSpec) (Rule, error) {
	spec.Mode = cmp.Or(spec.Mode, api.Propagate)
	rule := Rule{Kind: kind, Spec: spec}
	if unfit := kind.Unfit(); unfit != "" && spec.Mode.Propagates() {
		return rule, errors.New("cannot propagate: " + unfit)
	}
	for _, name := range spec.Subtrees {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return rule, fmt.Errorf("has a bad subtrees: %q is not a namespace name", name)
		}
	}
	for _, glob := range spec.ExcludeNames {
		if _, err := path.Match(glob, ""); err != nil {
			return rule, fmt.Errorf("has a bad excludeNames: %q is not a glob such as \"*-tls\": %w", glob, err)
		}
	}
	if spec.ExcludeSelector != nil {
		selector, err := metav1.LabelSelectorAsSelector(spec.ExcludeSelector)
		if err != nil {
			return rule, fmt.Errorf("has a bad excludeSelector: %w", err)
		}
		rule.excludeSelector = selector
	}
	return rule, nil
}

// Rejection is an entry of spec.resources that is skipped.
type Rejection struct {
	Index int
	LookupError
}

// Resolve turns spec.resources into rules, Roles and RoleBindings included, sorted by group and resource.
func Resolve(entries []api.ResourceSpec, catalog Catalog) ([]Rule, []Rejection) {
	var (
		rules      []Rule
		rejections []Rejection
	)
	listed := map[Kind]bool{}
	for i, entry := range entries {
		kind, failure := catalog.Find(entry.Group, entry.Resource)
		if failure != nil {
			rejections = append(rejections, Rejection{i, *failure})
			continue
		}
		if listed[kind] {
			rejections = append(rejections, Rejection{i, LookupError{api.ReasonMultipleConfigurations,
				fmt.Sprintf("%q is a duplicate of an earlier entry; keep one of them", kind.String())}})
			continue
		}
		listed[kind] = true
		rule, err := NewRule(kind, entry)
		if err != nil {
			rejections = append(rejections, Rejection{i, LookupError{api.ReasonIllegalResource, fmt.Sprintf("%q %v", kind.String(), err)}})
			continue
		}
		rules = append(rules, rule)
	}
	for _, kind := range []Kind{Roles(), RoleBindings()} {
		if !listed[kind] {
			rules = append(rules, DefaultRule(kind))
		}
	}
	SortRules(rules)
	var propagating []schema.GroupKind
	for _, rule := range rules {
		if rule.Spec.Mode == api.Propagate {
			propagating = append(propagating, rule.Kind.GroupKind())
		}
	}
	for i, rule := range rules {
		if !rule.Kind.AncestorWins() {
			rules[i].propagating = propagating
		}
	}
	return rules, rejections
}

// SortRules orders rules by group and resource.
func SortRules(rules []Rule) {
	slices.SortFunc(rules, func(a, b Rule) int {
		return cmp.Or(cmp.Compare(a.Kind.Group, b.Kind.Group), cmp.Compare(a.Kind.Resource, b.Kind.Resource))
	})
}

// RuleFor finds a kind's rule, or gives its default.
func RuleFor(rules []Rule, kind Kind) Rule {
	if i := slices.IndexFunc(rules, func(r Rule) bool { return r.Kind == kind }); i >= 0 {
		return rules[i]
	}
	return DefaultRule(kind)
}
