package model

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// Fact is what matters about one object. Each kind fills in a few fields.
type Fact struct {
	Labels, Annotations Labels `json:",omitempty"`
	// Value is the content of a source, a copy or an add-on's object.
	Value string `json:",omitempty"`
	// Parent is a HierarchyConfiguration's parent, or the namespace that holds a subnamespace's anchor.
	Parent    string       `json:",omitempty"`
	Children  []string     `json:",omitempty"`
	Cascade   bool         `json:",omitempty"`
	Protected bool         `json:",omitempty"`
	Declared  Declarations `json:",omitempty"`
	// Lifetime is the ttl that an anchor's expiresAt follows from, and BornUnder the maxTTL that a namespace records.
	Lifetime, BornUnder time.Duration `json:",omitempty"`
	Obstacle            Obstacle      `json:",omitempty"`
	// PullSecrets are an account's entries, and Added those that are marked as the manager's. Both are sorted.
	PullSecrets, Added []string `json:",omitempty"`
	// Problems are the types of a HierarchyConfiguration's conditions, or SourceMissing on an add-on.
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

// Facts is all that the world's namespaces should hold at rest, which comes only once no orphan is left and nothing is Expiring.
// A namespace with no HierarchyConfiguration counts as having an empty one.
//
// leftovers are the copies that the cluster has of an ignored kind, or from a home. Once the manager stops following their source,
// it depends on timing which of them exist, and what they hold.
func (w *World) Facts(leftovers map[Ref]Source) map[Ref]Fact {
	facts := map[Ref]Fact{}
	for ref, source := range w.Sources {
		facts[ref] = Fact{Value: source.Value, Labels: source.Labels, Annotations: source.Annotations()}
	}
	for pod, usage := range w.Pods {
		facts[pod] = Fact{Used: usage}
	}
	for quota, hard := range w.Quotas {
		facts[quota] = Fact{Hard: hard, Used: w.Used(w.Subtree(quota.Namespace)...), Ready: true}
	}
	for name, addon := range w.Addons {
		var fact Fact
		missing := func(ref Ref) bool { return w.HomeSources[ref].Value == "" }
		if addon.Copies && !addon.Disabled && slices.ContainsFunc(HomeSources(name, addon.Home), missing) {
			fact.Problems = []string{"SourceMissing"}
		}
		facts[Ref{Resource: Addons, Name: name}] = fact
	}
	for name := range w.Namespaces {
		collides, lacks := w.addCopies(facts, name), w.addHomeCopies(facts, name, leftovers)
		w.addPlace(facts, name, collides || lacks)
		w.addAddons(facts, name)
		w.addAccounts(facts, name, leftovers)
		if limit, limited := w.Limit(name); limited {
			facts[BackingRef(name)] = Fact{Hard: limit, Used: w.Used(name)}
		}
	}
	return facts
}

func (w *World) addPlace(facts map[Ref]Fact, name string, incomplete bool) {
	namespace := w.Namespaces[name]
	self := Fact{Labels: w.Labels(name), BornUnder: namespace.BornUnder}
	if namespace.Sub {
		self.Parent = namespace.Parent
		anchor := Fact{Ready: !incomplete, Lifetime: namespace.Lifetime()}
		if w.ShortLived(name) {
			anchor.Obstacle = w.Obstacle(name)
		}
		facts[AnchorRef(namespace.Parent, name)] = anchor
	}
	hierarchy := Fact{Parent: namespace.Parent, Children: w.Children(name), Cascade: namespace.Cascade, Protected: namespace.Protected, Declared: namespace.Declared}
	for key, declared := range namespace.Declared {
		if self.Labels[key] != declared.Value {
			hierarchy.Problems = []string{"BadConfiguration"}
		}
	}
	if incomplete {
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
		facts[ref] = Fact{Value: source.Value, Labels: labels, Annotations: source.copiedAnnotations()}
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

// addHomeCopies leaves a copy as it is while its source is missing, and reports a target that has none.
func (w *World) addHomeCopies(facts map[Ref]Fact, name string, leftovers map[Ref]Source) (lacks bool) {
	for _, addonName := range w.addonsIn(name) {
		addon := w.Addons[addonName]
		if !addon.Copies {
			continue
		}
		for _, ref := range HomeSources(addonName, name) {
			source, found := w.HomeSources[Ref{ref.Resource, addon.Home, ref.Name}]
			if !found {
				source, found = leftovers[ref]
			}
			if found {
				facts[ref] = Fact{Value: source.Value, Annotations: source.copiedAnnotations()}
			}
			lacks = lacks || !found
		}
	}
	return lacks
}
