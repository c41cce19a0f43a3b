package model

import (
	"encoding/json"
	"maps"
)

// Fact is what matters about one object. Each kind fills in a few fields.
type Fact struct {
	Labels, Annotations Labels `json:",omitempty"`
	// Value is the content of a source, a copy or an add-on's object.
	Value string `json:",omitempty"`
	// Parent is a HierarchyConfiguration's parent, or the namespace that holds a subnamespace's anchor.
	Parent   string   `json:",omitempty"`
	Children []string `json:",omitempty"`
	Cascade  bool     `json:",omitempty"`
	// Problems are the types of a HierarchyConfiguration's conditions.
	Problems   []string `json:",omitempty"`
	Ready      bool     `json:",omitempty"`
	Hard, Used Usage    `json:",omitzero"`
	Deleting   bool     `json:",omitempty"`
}

// String leaves out what is empty. Facts are the same if their strings are.
func (f Fact) String() string {
	text, err := json.Marshal(f)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// InheritedFrom is the label that makes an object a copy.
const InheritedFrom = "hnc.x-k8s.io/inherited-from"

// Facts is all that the world's namespaces should hold at rest, which comes only once no orphan is left.
// A namespace with no HierarchyConfiguration counts as having an empty one.
func (w *World) Facts() map[Ref]Fact {
	facts := map[Ref]Fact{}
	for ref, source := range w.Sources {
		facts[ref] = Fact{Value: source.Value, Labels: source.Labels, Annotations: source.Selector.Annotations()}
	}
	for pod, usage := range w.Pods {
		facts[pod] = Fact{Used: usage}
	}
	for quota, hard := range w.Quotas {
		facts[quota] = Fact{Hard: hard, Used: w.Used(w.Subtree(quota.Namespace)...), Ready: true}
	}
	for name := range w.Namespaces {
		w.addPlace(facts, name, w.addCopies(facts, name))
		w.addAddons(facts, name)
		if limit, limited := w.Limit(name); limited {
			facts[BackingRef(name)] = Fact{Hard: limit, Used: w.Used(name)}
		}
	}
	return facts
}

func (w *World) addPlace(facts map[Ref]Fact, name string, collides bool) {
	namespace := w.Namespaces[name]
	self := Fact{Labels: w.Labels(name)}
	if namespace.Sub {
		self.Parent = namespace.Parent
		facts[AnchorRef(namespace.Parent, name)] = Fact{Ready: !collides}
	}
	hierarchy := Fact{Parent: namespace.Parent, Children: w.Children(name), Cascade: namespace.Cascade, Labels: namespace.Declared}
	for key, value := range namespace.Declared {
		if self.Labels[key] != value {
			hierarchy.Problems = []string{"BadConfiguration"}
		}
	}
	if collides {
		hierarchy.Problems = append(hierarchy.Problems, "PropagationFailed")
	}
	facts[NamespaceRef(name)], facts[HierarchyRef(name)] = self, hierarchy
}

// addCopies leaves a namespace's own object where a copy would go, and reports that. The soak's Roles and
// RoleBindings, which would be overwritten instead, are named so that they cannot collide.
func (w *World) addCopies(facts map[Ref]Fact, name string) (collides bool) {
	for ref, origin := range w.Inherited(name) {
		if _, taken := w.Sources[ref]; taken {
			collides = true
			continue
		}
		source := w.Sources[Ref{ref.Resource, origin, ref.Name}]
		labels := Labels{InheritedFrom: origin, "app.kubernetes.io/managed-by": "hnc.x-k8s.io"}
		maps.Copy(labels, source.Labels)
		facts[ref] = Fact{Value: source.Value, Labels: labels}
	}
	return collides
}

func (w *World) addAddons(facts map[Ref]Fact, name string) {
	for _, addonName := range w.addonsIn(name) {
		addon := w.Addons[addonName]
		facts[PlacedRef(ConfigMaps, name, addonName)] = Fact{Value: addon.Value + "@" + name}
		if addon.Home != "" {
			facts[PlacedRef(Roles, name, addonName)] = Fact{Value: addon.Value}
			facts[PlacedRef(RoleBindings, name, addonName)] = Fact{Value: addon.Home + "/" + addonName}
		}
	}
}
