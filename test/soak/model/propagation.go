package model

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Mode says what is done with a kind.
type Mode string

// Modes.
const (
	Propagate      Mode = "Propagate"
	AllowPropagate Mode = "AllowPropagate"
	Remove         Mode = "Remove"
	Ignore         Mode = "Ignore"
)

// Rule is a kind's entry in the HNCConfiguration.
type Rule struct {
	Mode Mode
	// Subtrees, if any, are the only places from which sources propagate.
	Subtrees []string
	// ExcludedSuffix, if set, ends the names of sources that stay where they are.
	ExcludedSuffix string
}

// Source is a user's own object of a kind that can propagate.
type Source struct {
	Value    string
	Labels   Labels
	Selector Selector
	// Pull says that it is annotated as a pull secret.
	Pull bool
}

// LoginPrefix begins the name of each Secret that holds a registry login.
const LoginPrefix = "login-"

// Annotations are those that the user writes.
func (s Source) Annotations() Labels {
	annotations := s.Selector.Annotations()
	maps.Copy(annotations, s.copiedAnnotations())
	return annotations
}

func (s Source) copiedAnnotations() Labels {
	if s.Pull {
		return Labels{PullAnnotation: "true"}
	}
	return nil
}

// Selector says where a source goes. At most one of its ways is set.
type Selector struct {
	All, None bool
	// Key must have Value on the destination; with no Value, the destination must lack Key.
	Key, Value string
	// Under and NotUnder are namespaces, which need not exist.
	Under, NotUnder string
}

// Annotations is the selector as a user writes it.
func (s Selector) Annotations() Labels {
	const prefix = "propagate.hnc.x-k8s.io/"
	switch {
	case s.All:
		return Labels{prefix + "all": "true"}
	case s.None:
		return Labels{prefix + "none": "true"}
	case s.Value != "":
		return Labels{prefix + "select": s.Key + "=" + s.Value}
	case s.Key != "":
		return Labels{prefix + "select": "!" + s.Key}
	case s.Under != "" && s.NotUnder != "":
		return Labels{prefix + "treeSelect": s.Under + ", !" + s.NotUnder}
	case s.Under != "":
		return Labels{prefix + "treeSelect": s.Under}
	case s.NotUnder != "":
		return Labels{prefix + "treeSelect": "!" + s.NotUnder}
	}
	return Labels{}
}

// TreeLabel is the key that a namespace has for each of its ancestors, and for itself.
func TreeLabel(ancestor string) string { return ancestor + ".tree.hnc.x-k8s.io/depth" }

// Labels are all that a namespace should have, but for its name.
func (w *World) Labels(name string) Labels {
	labels := w.labelsBeforeAddons(name)
	for _, addon := range w.addonsIn(name) {
		labels[w.Addons[addon].LabelKey] = w.Root(name)
	}
	return labels
}

func (w *World) labelsBeforeAddons(name string) Labels {
	labels := Labels{"hnc.x-k8s.io/included-namespace": "true"}
	maps.Copy(labels, w.Namespaces[name].Own)
	maps.Copy(labels, w.managedLabels(name))
	for distance, step := range w.Path(name) {
		labels[TreeLabel(step)] = strconv.Itoa(distance)
	}
	return labels
}

// Inherited maps each copy that a namespace should get to the namespace of its source.
func (w *World) Inherited(name string) map[Ref]string {
	origins, labels := map[Ref]string{}, w.Labels(name)
	// The root comes last, and so wins.
	for _, ancestor := range w.Path(name)[1:] {
		for ref, source := range w.Sources {
			if ref.Namespace == ancestor && w.offers(ref, source.Selector) && w.selects(source.Selector, name, labels) {
				origins[Ref{ref.Resource, name, ref.Name}] = ancestor
			}
		}
	}
	return origins
}

func (w *World) offers(source Ref, selector Selector) bool {
	rule := w.Rules[source.Resource]
	switch {
	case selector.None, !slices.Contains([]Mode{Propagate, AllowPropagate}, rule.Mode):
		return false
	case len(rule.Subtrees) > 0 && !w.Within(source.Namespace, rule.Subtrees...):
		return false
	case rule.ExcludedSuffix != "" && strings.HasSuffix(source.Name, rule.ExcludedSuffix):
		return selector.All
	}
	return rule.Mode == Propagate || selector != Selector{}
}

func (w *World) selects(s Selector, destination string, labels Labels) bool {
	return labels[s.Key] == s.Value && (s.Under == "" || w.Within(destination, s.Under)) && !w.Within(destination, s.NotUnder)
}
