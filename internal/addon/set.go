package addon

import (
	"fmt"
	"maps"
	"slices"

	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Set is all the add-ons of a cluster. It never changes, and its zero value is empty.
type Set struct {
	// addons are sorted oldest first. If two want the same object or label, the older one gets it.
	addons []*Addon
}

// NewSet takes add-ons in any order.
func NewSet(addons ...*Addon) Set {
	return Set{slices.SortedFunc(slices.Values(addons), func(a, b *Addon) int { return CompareAge(a.Addon, b.Addon) })}
}

// All lists the add-ons, oldest first. The caller must not change the list.
func (s Set) All() []*Addon { return s.addons }

// Find returns the add-on of that name, or nil.
func (s Set) Find(name string) *Addon {
	if i := slices.IndexFunc(s.addons, func(a *Addon) bool { return a.Name == name }); i >= 0 {
		return s.addons[i]
	}
	return nil
}

// Without returns the set without the named add-on.
func (s Set) Without(name string) Set {
	return Set{slices.DeleteFunc(slices.Clone(s.addons), func(a *Addon) bool { return a.Name == name })}
}

// With returns the set with this add-on, which replaces any of the same name.
func (s Set) With(a *Addon) Set { return NewSet(append(s.Without(a.Name).addons, a)...) }

// LabelsFor implements tree.LabelSource.
func (s Set) LabelsFor(lineage tree.Lineage, labels map[string]string) map[string]string {
	p := Placement{Outline: Outline{Labels: map[string]Label{}}}
	candidate := &Candidate{Lineage: lineage, labels: labels}
	for _, a := range s.addons {
		if len(a.Spec.NamespaceLabels) > 0 && a.On() && a.Targets(candidate) {
			p.addLabels(a, lineage)
		}
	}
	values := make(map[string]string, len(p.Labels))
	for key, label := range p.Labels {
		values[key] = label.Value
	}
	return values
}

func (p *Placement) addLabels(a *Addon, lineage tree.Lineage) {
	variables, labels := a.VariablesIn(lineage), a.labelsIn(lineage)
	for _, written := range slices.Sorted(maps.Keys(labels)) {
		key, text, problem := expandLabel(variables, written, labels[written])
		switch owner, taken := p.Labels[key]; {
		case problem != nil:
			p.Supply.Refused = append(p.Supply.Refused, propagate.Refusal{Origin: a.origin(), Message: fmt.Sprintf("Could not set a label for add-on %q: %v", a.Name, problem)})
		case taken:
			p.addConflict(a, owner.Addon, fmt.Sprintf("label %q", key))
		default:
			p.Labels[key] = Label{Value: text, Addon: a.Name}
		}
	}
}
