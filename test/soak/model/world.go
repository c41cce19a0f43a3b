// Package model says what a cluster should hold, given what its users have asked for. It is a second opinion on
// the manager, so it imports nothing of the project's, not even the names of keys.
package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Resource is a kind's plural name.
type Resource string

// The kinds that the model knows.
const (
	Namespaces     Resource = "namespaces"
	Hierarchies    Resource = "hierarchyconfigurations"
	Anchors        Resource = "subnamespaceanchors"
	Configurations Resource = "hncconfigurations"
	Quotas         Resource = "hierarchicalresourcequotas"
	Addons         Resource = "addons"
	BackingQuotas  Resource = "resourcequotas"
	Pods           Resource = "pods"
	ConfigMaps     Resource = "configmaps"
	Secrets        Resource = "secrets"
	Accounts       Resource = "serviceaccounts"
	Roles          Resource = "roles"
	RoleBindings   Resource = "rolebindings"
)

// Ref names an object.
type Ref struct {
	Resource        Resource
	Namespace, Name string
}

// NamespaceRef names a namespace.
func NamespaceRef(name string) Ref { return Ref{Resource: Namespaces, Name: name} }

// HierarchyRef names a namespace's HierarchyConfiguration.
func HierarchyRef(namespace string) Ref { return Ref{Hierarchies, namespace, "hierarchy"} }

// AnchorRef names a subnamespace's anchor.
func AnchorRef(parent, name string) Ref { return Ref{Anchors, parent, name} }

// BackingRef names the ResourceQuota that counts a namespace's usage.
func BackingRef(namespace string) Ref { return Ref{BackingQuotas, namespace, "hrq.hnc.x-k8s.io"} }

func (r Ref) String() string {
	return string(r.Resource) + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

// Sorted lists a map's keys in an order that is the same in every run.
func Sorted[V any](objects map[Ref]V) []Ref {
	return slices.SortedFunc(maps.Keys(objects), func(a, b Ref) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// Labels are labels or annotations.
type Labels = map[string]string

// Namespace is a namespace as its users have set it up.
type Namespace struct {
	Parent string
	// Sub says that an anchor in the parent holds it.
	Sub bool
	// Retained says that it outlives that anchor.
	Retained bool
	// Orphan says that its parent was deleted. It has no Parent until an operator gives it one.
	Orphan  bool
	Cascade bool
	// Protected says that it cannot be deleted.
	Protected bool
	// TTL is its anchor's, BornUnder the maxTTL that it was created under, and MaxTTL the rule that it sets. Zero stands for none.
	TTL, BornUnder, MaxTTL time.Duration
	// Declared are its managed labels, and Own those that were set on it directly.
	Declared Declarations
	Own      Labels
}

// World is all that users have asked for and been granted. Its maps' values are replaced, never changed in place.
type World struct {
	Namespaces map[string]Namespace
	Sources    map[Ref]Source
	Rules      map[Resource]Rule
	Pods       map[Ref]Usage
	Quotas     map[Ref]Usage
	Addons     map[string]Addon
	// HomeSources are the objects in the add-ons' home, which is outside Namespaces.
	HomeSources map[Ref]Source
	// Accounts are the imagePullSecrets that users have listed.
	Accounts map[Ref][]string
}

// NewWorld is a fresh install.
func NewWorld() *World {
	return &World{
		Namespaces: map[string]Namespace{}, Sources: map[Ref]Source{},
		Rules: map[Resource]Rule{Roles: {Mode: Propagate}, RoleBindings: {Mode: Propagate}},
		Pods:  map[Ref]Usage{}, Quotas: map[Ref]Usage{}, Addons: map[string]Addon{},
		HomeSources: map[Ref]Source{}, Accounts: map[Ref][]string{},
	}
}

// After returns the world as a change would leave it.
func (w *World) After(change func(*World)) *World {
	next := &World{
		Namespaces: maps.Clone(w.Namespaces), Sources: maps.Clone(w.Sources), Rules: maps.Clone(w.Rules),
		Pods: maps.Clone(w.Pods), Quotas: maps.Clone(w.Quotas), Addons: maps.Clone(w.Addons),
		HomeSources: maps.Clone(w.HomeSources), Accounts: maps.Clone(w.Accounts),
	}
	change(next)
	return next
}

// Edit changes a namespace.
func (w *World) Edit(name string, change func(*Namespace)) {
	namespace := w.Namespaces[name]
	change(&namespace)
	w.Namespaces[name] = namespace
}

// Where lists, sorted, the namespaces that pass a test.
func (w *World) Where(test func(name string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.Namespaces)), func(name string) bool { return !test(name) })
}

// Path leads from a namespace up to its root.
func (w *World) Path(name string) []string {
	var path []string
	for ; name != ""; name = w.Namespaces[name].Parent {
		path = append(path, name)
	}
	return path
}

// Root is the top of a namespace's tree.
func (w *World) Root(name string) string {
	path := w.Path(name)
	return path[len(path)-1]
}

// Within reports whether a namespace is one of these, or lies below one.
func (w *World) Within(name string, tops ...string) bool {
	return slices.ContainsFunc(w.Path(name), func(step string) bool { return slices.Contains(tops, step) })
}

// Subtree is a namespace and all below it.
func (w *World) Subtree(top string) []string {
	return w.Where(func(name string) bool { return w.Within(name, top) })
}

// Children are the namespaces directly below one.
func (w *World) Children(parent string) []string {
	return w.Where(func(name string) bool { return w.Namespaces[name].Parent == parent })
}

// Cascades reports whether a namespace may be deleted along with its subnamespaces.
func (w *World) Cascades(name string) bool {
	return slices.ContainsFunc(w.Path(name), func(step string) bool { return w.Namespaces[step].Cascade })
}

// Fallout lists the namespaces that go when one is deleted, and those that lose their parent.
func (w *World) Fallout(name string) (deleted, orphaned []string) {
	deleted = []string{name}
	for _, child := range w.Children(name) {
		if namespace := w.Namespaces[child]; namespace.Sub && !namespace.Retained {
			below, left := w.Fallout(child)
			deleted, orphaned = append(deleted, below...), append(orphaned, left...)
		} else {
			orphaned = append(orphaned, child)
		}
	}
	return deleted, orphaned
}

// Delete removes a namespace, with what it holds and its Fallout.
func (w *World) Delete(name string) {
	deleted, orphaned := w.Fallout(name)
	for _, orphan := range orphaned {
		w.Release(orphan)
		w.Edit(orphan, func(n *Namespace) { n.Parent, n.Orphan = "", true })
	}
	maps.DeleteFunc(w.Namespaces, func(name string, _ Namespace) bool { return slices.Contains(deleted, name) })
	dropIn(deleted, w.Sources)
	dropIn(deleted, w.Pods)
	dropIn(deleted, w.Quotas)
	dropIn(deleted, w.Accounts)
}

// Release makes a subnamespace a full namespace, which has no end.
func (w *World) Release(name string) {
	w.Edit(name, func(n *Namespace) { n.Sub, n.Retained, n.TTL, n.BornUnder = false, false, 0, 0 })
}

func dropIn[V any](namespaces []string, objects map[Ref]V) {
	maps.DeleteFunc(objects, func(ref Ref, _ V) bool { return slices.Contains(namespaces, ref.Namespace) })
}
