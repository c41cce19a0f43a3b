package model

import "strings"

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
	// Copies says that it copies its HomeSources to each target.
	Copies bool
}

const homeSuffix = "-from-home"

// HomeSources names the registry login and the ConfigMap that an add-on can copy, as they are called in a namespace.
func HomeSources(addon, namespace string) []Ref {
	return []Ref{{Secrets, namespace, LoginPrefix + addon + homeSuffix}, {ConfigMaps, namespace, addon + homeSuffix}}
}

// IsHomeSource reports whether a name is that of an add-on's source, and so of its copies.
func IsHomeSource(name string) bool { return strings.HasSuffix(name, homeSuffix) }

// SubtreeCopies are the copies from a home that do not depend on any label, in the namespaces that are not about to expire.
func (w *World) SubtreeCopies() map[Ref]bool {
	copies, expiring := map[Ref]bool{}, w.Expiring()
	for addonName, addon := range w.Addons {
		for name := range w.Namespaces {
			if addon.Copies && !addon.Disabled && w.Within(name, addon.Subtrees...) && !w.Within(name, addon.Exclude...) && !w.Within(name, expiring...) {
				for _, ref := range HomeSources(addonName, name) {
					copies[ref] = true
				}
			}
		}
	}
	return copies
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
