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

	// Problems are what is wrong with the spec, whatever the cluster. The parts at fault are left out.
	Problems field.ErrorList

	selector labels.Selector
	// inTargets and inHome hold the objects to place, those made from the rules included.
	inTargets, inHome []*Template
}

// Compile reads an Addon, valid or not.
func Compile(object *api.Addon) *Addon {
	a := &Addon{Addon: object, selector: labels.Nothing()}
	a.Problems = slices.Concat(a.checkTargets(), a.checkHome(), a.checkRules(), a.checkLabels())
	if selector, err := metav1.LabelSelectorAsSelector(object.Spec.Targets.NamespaceSelector); err == nil {
		a.selector = selector
	}
	a.compileAccess()
	a.compileObjects()
	return a
}

// On reports whether the add-on is enabled, and not being deleted.
func (a *Addon) On() bool { return a.Spec.IsEnabled() && a.DeletionTimestamp == nil }

// Objects are the well-formed entries of spec.objects.
func (a *Addon) Objects() []*Template {
	return slices.DeleteFunc(slices.Clone(a.inTargets), func(t *Template) bool { return t.generated })
}

// Kinds are those that the add-on places, each once.
func (a *Addon) Kinds() []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, template := range slices.Concat(a.inHome, a.inTargets) {
		if !slices.Contains(kinds, template.Kind) {
			kinds = append(kinds, template.Kind)
		}
	}
	return kinds
}

// Candidate is a namespace that add-ons may target. It is not safe for concurrent use.
type Candidate struct {
	tree.Lineage

	// labels are those that it would have without add-ons, so that none can choose a namespace by its own effect.
	labels labels.Set
}

// Consider makes a candidate of an existing namespace.
func Consider(lineage tree.Lineage) *Candidate { return &Candidate{Lineage: lineage} }

// Targets reports whether the add-on chooses the namespace, whether or not it is on.
// A halted namespace is never chosen, since its ancestors are out of sight.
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

// Seniority orders Addons from the oldest.
func Seniority(a, b *api.Addon) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(firstVersion(a), firstVersion(b)), cmp.Compare(a.Name, b.Name))
}

// FirstResourceVersion is the Addon's status.firstResourceVersion, or what that is about to be.
func FirstResourceVersion(a *api.Addon) string {
	return cmp.Or(a.Status.FirstResourceVersion, a.ResourceVersion)
}

func firstVersion(a *api.Addon) uint64 {
	// One that is no number reads as 0, and leaves the order to the names.
	version, _ := strconv.ParseUint(FirstResourceVersion(a), 10, 64)
	return version
}
