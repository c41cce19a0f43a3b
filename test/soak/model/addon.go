package model

// Addon places a ConfigMap of its own name in each target, sets a label there to the tree's root, and may grant rights.
type Addon struct {
	Disabled bool
	Subtrees []string
	// Match, if set, also makes a target of each namespace with these labels.
	Match   Labels
	Exclude []string

	LabelKey string
	// Value is followed, in the ConfigMap, by "@" and the target's name.
	Value string
	// Home, if set, holds a ServiceAccount of the add-on's name, which may read the ConfigMap named Value in each target.
	Home string
}

func (w *World) addonsIn(name string) []string {
	var names []string
	labels := w.labelsBeforeAddons(name)
	for addonName, addon := range w.Addons {
		matches := len(addon.Match) > 0
		for key, value := range addon.Match {
			matches = matches && labels[key] == value
		}
		if !addon.Disabled && (matches || w.Within(name, addon.Subtrees...)) && !w.Within(name, addon.Exclude...) {
			names = append(names, addonName)
		}
	}
	return names
}

// PlacedRef names an add-on's object by the add-on, since the manager chooses the names of its Roles and bindings.
func PlacedRef(resource Resource, namespace, addon string) Ref {
	return Ref{resource, namespace, "(placed by " + addon + ")"}
}
