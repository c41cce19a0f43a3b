package addon

import (
	"fmt"
	"maps"
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Set is all the add-ons of a cluster. It never changes, and its zero value is empty.
type Set struct {
	// addons start with the oldest, which keeps whatever two of them claim.
	addons []*Addon
}

// NewSet takes add-ons in any order.
func NewSet(addons ...*Addon) Set {
	return Set{slices.SortedFunc(slices.Values(addons), func(a, b *Addon) int { return Seniority(a.Addon, b.Addon) })}
}

// CompileAll makes a set of listed Addons.
func CompileAll(objects []api.Addon) Set {
	addons := make([]*Addon, len(objects))
	for i := range objects {
		addons[i] = Compile(&objects[i])
	}
	return NewSet(addons...)
}

// All lists the add-ons from the oldest. The caller must not change the list.
func (s Set) All() []*Addon { return s.addons }

// Find returns the add-on of that name, or nil.
func (s Set) Find(name string) *Addon {
	if i := slices.IndexFunc(s.addons, func(a *Addon) bool { return a.Name == name }); i >= 0 {
		return s.addons[i]
	}
	return nil
}

// Without is the set less one add-on.
func (s Set) Without(name string) Set {
	return Set{slices.DeleteFunc(slices.Clone(s.addons), func(a *Addon) bool { return a.Name == name })}
}

// With is the set with this add-on, in place of any of its name.
func (s Set) With(a *Addon) Set { return NewSet(append(s.Without(a.Name).addons, a)...) }

// LabelsFor implements tree.LabelSource.
func (s Set) LabelsFor(lineage tree.Lineage, labels map[string]string) map[string]string {
	var p Placement
	candidate := &Candidate{Lineage: lineage, labels: labels}
	for _, a := range s.addons {
		if len(a.Spec.NamespaceLabels) > 0 && a.On() && a.Targets(candidate) {
			p.claimLabels(a, a.VariablesIn(lineage))
		}
	}
	imposed := make(map[string]string, len(p.Labels))
	for key, label := range p.Labels {
		imposed[key] = label.Value
	}
	return imposed
}

func (p *Placement) claimLabels(a *Addon, variables Variables) {
	for _, written := range slices.Sorted(maps.Keys(a.Spec.NamespaceLabels)) {
		key, text, problem := expandLabel(variables, written, a.Spec.NamespaceLabels[written])
		switch holder, taken := p.Labels[key]; {
		case problem != nil:
			p.refuse(a, fmt.Sprintf("Could not set a label for add-on %q: %v", a.Name, problem))
		case taken:
			p.lose(a, holder.Addon, fmt.Sprintf("label %q", key))
		case p.Labels == nil:
			p.Labels = map[string]Label{key: {Value: text, Addon: a.Name}}
		default:
			p.Labels[key] = Label{Value: text, Addon: a.Name}
		}
	}
}
