package tree

import (
	"fmt"
	"maps"
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Inherited is a managed value, and the namespace that declares it. Mode is never empty.
type Inherited struct {
	Value string
	Mode  api.MetaMode
	From  string
}

// Values are managed labels or annotations, by key.
type Values map[string]Inherited

// resolve returns the values that hold in the first of the nodes, and those that its parent hands down to it.
// own returns the values that start at one node.
func resolve(nodes []Node, own func(Node) Values) (here, fromAbove Values) {
	fromAbove = Values{}
	for _, ancestor := range slices.Backward(nodes[1:]) {
		for key, value := range own(ancestor) {
			if value.Mode != api.MetaLocal {
				fromAbove.offer(key, value)
			}
		}
	}
	here = maps.Clone(fromAbove)
	for key, value := range own(nodes[0]) {
		here.offer(key, value)
	}
	return here, fromAbove
}

// offer sets a value, unless an enforced one is there already.
func (v Values) offer(key string, value Inherited) {
	if v[key].Mode != api.MetaEnforced {
		v[key] = value
	}
}

func (s Settings) ownLabels(n Node) Values {
	declared, _ := n.Declared()
	if n.External() {
		declared = withDirect(declared, n.Namespace.Labels)
	}
	return valuesOf(n.Name, declared, s.usableLabel)
}

func (s Settings) ownAnnotations(n Node) Values {
	_, declared := n.Declared()
	if n.External() {
		declared = withDirect(declared, n.Namespace.Annotations)
	}
	return valuesOf(n.Name, declared, s.usableAnnotation)
}

// withDirect appends the values on an external namespace itself, so that they win over its entries. An entry still gives the mode.
func withDirect(declared []api.MetaKVP, direct map[string]string) []api.MetaKVP {
	modes := map[string]api.MetaMode{}
	for _, entry := range declared {
		modes[entry.Key] = entry.Mode
	}
	all := slices.Clone(declared)
	for key, value := range direct {
		all = append(all, api.MetaKVP{Key: key, Value: value, Mode: modes[key]})
	}
	return all
}

// valuesOf keeps the last usable entry for each key.
func valuesOf(namespace string, entries []api.MetaKVP, usable func(api.MetaKVP) bool) Values {
	if len(entries) == 0 {
		return nil
	}
	values := Values{}
	for _, entry := range entries {
		if usable(entry) {
			values[entry.Key] = Inherited{Value: entry.Value, Mode: entry.EffectiveMode(), From: namespace}
		}
	}
	return values
}

// Overrides describes each of the namespace's own declarations that an ancestor overrules.
func (l Lineage) Overrides() (found []string) {
	self := l.Self()
	if labels, annotations := self.Declared(); len(labels)+len(annotations) == 0 {
		return nil
	}
	describe := func(noun string, own, winners Values) {
		for _, key := range winners.overruling(own) {
			found = append(found, fmt.Sprintf("%s %q is overridden by ancestor %q; remove it here or change it there", noun, key, winners[key].From))
		}
	}
	describe("label", l.settings.ownLabels(self), l.ManagedLabels())
	describe("annotation", l.settings.ownAnnotations(self), l.ManagedAnnotations())
	return found
}

// OverridesBelow describes the descendants' declarations that lose to a value which l enforces, and which before did not.
// Both are lineages of the same namespace. It walks the subtree only if there is such a value.
func (l Lineage) OverridesBelow(before Lineage, graph Graph) (found []string) {
	describe := func(noun string, own func(Node) Values, was, enforced Values) {
		maps.DeleteFunc(enforced, func(key string, value Inherited) bool { return value.Mode != api.MetaEnforced || value == was[key] })
		if len(enforced) == 0 {
			return
		}
		losers := map[string][]string{}
		for _, name := range Subtree(graph, l.Self().Name)[1:] {
			for _, key := range enforced.overruling(own(graph.Node(name))) {
				losers[key] = append(losers[key], name)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(losers)) {
			found = append(found, fmt.Sprintf("%s %q is enforced by %q, and overrides the value declared in %s; to let that stand, give it the mode Default in %[3]q",
				noun, key, enforced[key].From, Abridge(losers[key], 5, ", ")))
		}
	}
	describe("label", l.settings.ownLabels, before.ManagedLabels(), l.ManagedLabels())
	describe("annotation", l.settings.ownAnnotations, before.ManagedAnnotations(), l.ManagedAnnotations())
	return found
}

// overruling returns the keys for which v enforces another value than a namespace's own, sorted.
func (v Values) overruling(own Values) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(own)), func(key string) bool {
		return v[key].Mode != api.MetaEnforced || v[key].Value == own[key].Value
	})
}
