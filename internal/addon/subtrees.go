package addon

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/espalier-k8s/espalier/internal/tree"
)

// labelsIn returns the add-on's labels for one target, not yet expanded. For each key, the nearest subtree that has a value wins.
func (a *Addon) labelsIn(lineage tree.Lineage) map[string]string {
	if len(a.Spec.SubtreeLabels) == 0 {
		return a.Spec.NamespaceLabels
	}
	labels := maps.Clone(a.Spec.NamespaceLabels)
	for _, node := range slices.Backward(lineage.Nodes) {
		for key, value := range a.Spec.SubtreeLabels[node.Name] {
			if a.checkSubtreeLabel(node.Name, key, value) == nil {
				labels[key] = value
			}
		}
	}
	return labels
}

// Reserving returns an add-on whose subtreeLabels, or whose exemption from Pod Security, could favour whoever creates a namespace of this name, or nil.
// A disabled add-on counts too, since it can be switched on later.
func (s Set) Reserving(name string) *Addon {
	const enforce = tree.PodSecurityPrefix + "enforce"
	for _, a := range s.addons {
		if a.Spec.NamespaceLabels[enforce] != "" && slices.Contains(a.Spec.Targets.Exclude, name) {
			return a
		}
		for key, value := range a.Spec.SubtreeLabels[name] {
			// Nobody gains by taking the strictest Pod Security level.
			if key != enforce || value != "restricted" {
				return a
			}
		}
	}
	return nil
}

func subtreePath(name string) *field.Path { return field.NewPath("spec", "subtreeLabels").Key(name) }

func (a *Addon) checkSubtreeLabels() (problems field.ErrorList) {
	for _, name := range slices.Sorted(maps.Keys(a.Spec.SubtreeLabels)) {
		problems = append(problems, invalid(subtreePath(name), name, validation.IsDNS1123Label(name))...)
		labels := a.Spec.SubtreeLabels[name]
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			if problem := a.checkSubtreeLabel(name, key, labels[key]); problem != nil {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

func (a *Addon) checkSubtreeLabel(name, key, value string) *field.Error {
	path := subtreePath(name).Key(key)
	if _, found := a.Spec.NamespaceLabels[key]; !found {
		return field.Invalid(path, key, "spec.namespaceLabels does not have this key; give it a value there, for the other targets")
	}
	if a.Spec.Home == nil && usesHome(value) {
		return missingHome(path)
	}
	_, _, problem := expandLabel(a.sampleVariables(), key, value)
	if problem != nil {
		problem.Field = path.String()
	}
	return problem
}
