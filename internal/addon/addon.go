// Package addon decides which namespaces an add-on targets, what it places in each, and which rights its writer needs.
package addon

import (
	"cmp"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Addon is a compiled Addon. It never changes.
type Addon struct {
	*api.Addon

	// Problems are the errors in the spec that do not depend on the cluster. The invalid parts are not placed.
	Problems field.ErrorList
	// Copies are the valid entries of spec.copyFromHome.
	Copies []Copy

	selector labels.Selector
	// inTargets and inHome hold the objects to place, including those generated from the rules.
	inTargets, inHome []*Template
}

// Compile parses an Addon. It accepts an invalid one, and lists the errors in Problems.
func Compile(object *api.Addon) *Addon {
	a := &Addon{Addon: object, selector: labels.Nothing()}
	a.Problems = slices.Concat(a.checkTargets(), a.checkHome(), a.checkRules(), a.checkLabels(), a.checkSubtreeLabels())
	if selector, err := metav1.LabelSelectorAsSelector(object.Spec.Targets.NamespaceSelector); err == nil {
		a.selector = selector
	}
	a.compileAccess()
	a.compileCopies(a.compileObjects())
	return a
}

// On reports whether the add-on is enabled, and not being deleted.
func (a *Addon) On() bool { return a.Spec.IsEnabled() && a.DeletionTimestamp == nil }

// Objects returns the valid entries of spec.objects.
func (a *Addon) Objects() []*Template {
	return slices.DeleteFunc(slices.Clone(a.inTargets), func(t *Template) bool { return t.generated })
}

// Kinds lists the kinds that the add-on places, without duplicates.
func (a *Addon) Kinds() []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	add := func(kind schema.GroupVersionKind) {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	for _, template := range slices.Concat(a.inHome, a.inTargets) {
		add(template.Kind)
	}
	for _, c := range a.Copies {
		add(c.Kind.GroupVersionKind())
	}
	return kinds
}

// Candidate is a namespace that add-ons may target. It is not safe for concurrent use.
type Candidate struct {
	tree.Lineage

	// labels leave out what add-ons set, so that an add-on cannot select a namespace by a label that it put there.
	labels labels.Set
}

// Consider returns the Candidate for an existing namespace.
func Consider(lineage tree.Lineage) *Candidate { return &Candidate{Lineage: lineage} }

// Targets reports whether the add-on selects the namespace, whether or not it is enabled.
// It never selects a halted namespace, because the ancestors of one are not known.
func (a *Addon) Targets(c *Candidate) bool {
	switch targets := a.Spec.Targets; {
	case !c.Managed || c.Halted() || c.Within(targets.Exclude):
		return false
	case c.Within(targets.Subtrees) || a.selector.Empty():
		return true
	case targets.NamespaceSelector == nil:
		return false
	}
	if c.labels == nil {
		c.labels = c.WithoutLabelSource().Metadata().Labels
	}
	return a.selector.Matches(c.labels)
}

// CompareAge compares Addons by age, oldest first.
func CompareAge(a, b *api.Addon) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(firstVersion(a), firstVersion(b)), cmp.Compare(a.Name, b.Name))
}

// FirstResourceVersion returns status.firstResourceVersion, or the value that the controller is about to record there.
func FirstResourceVersion(a *api.Addon) string {
	return cmp.Or(a.Status.FirstResourceVersion, a.ResourceVersion)
}

func firstVersion(a *api.Addon) uint64 {
	// A version that is not a number counts as 0, so that the names decide the order.
	version, _ := strconv.ParseUint(FirstResourceVersion(a), 10, 64)
	return version
}
