package view

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Read calls ask with the forest locked, so that it sees one consistent state. ask must not use the view.
func Read[T any](v *View, ask func(*tree.Forest) T) T {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return ask(v.forest)
}

// Settings returns the tree settings that now apply.
func (v *View) Settings() tree.Settings {
	return Read(v, func(*tree.Forest) tree.Settings { return v.settings })
}

// Node implements tree.Nodes.
func (v *View) Node(name string) tree.Node {
	return Read(v, func(f *tree.Forest) tree.Node { return f.Node(name) })
}

// Children implements tree.Graph.
func (v *View) Children(parent string) []string {
	return Read(v, func(f *tree.Forest) []string { return f.Children(parent) })
}

// Subtree returns name followed by its descendants.
func (v *View) Subtree(name string) []string {
	return Read(v, func(f *tree.Forest) []string { return tree.Subtree(f, name) })
}

// Names lists every namespace.
func (v *View) Names() []string { return Read(v, (*tree.Forest).Names) }

// Trace returns the namespace's lineage.
func (v *View) Trace(name string) tree.Lineage {
	return Read(v, func(f *tree.Forest) tree.Lineage { return v.settings.Trace(f, name) })
}

// TreeOf returns the namespace's root, so that the work queues can take trees in turn.
// A namespace that does not exist yet belongs to the tree of its anchor.
// A key of the form namespace/name belongs to the tree of its namespace.
func (v *View) TreeOf(key string) string {
	name, _, _ := strings.Cut(key, "/")
	if name == "" {
		return key
	}
	return Read(v, func(f *tree.Forest) string {
		if !f.Node(name).Exists() && len(f.AnchorsNamed(name)) > 0 {
			name = f.AnchorsNamed(name)[0].Namespace
		}
		for depth := 0; depth < api.MaxDepth && f.Node(name).Parent() != ""; depth++ {
			name = f.Node(name).Parent()
		}
		return name
	})
}

// SetInUse records whether the object named by key keeps a namespace managed, even if the selector does not match it.
func (v *View) SetInUse(namespace, key string, inUse bool) {
	change := v.change(namespace, func(f *tree.Forest) { f.SetInUse(namespace, key, inUse) })
	if settings := v.Settings(); settings.Manages(change.Before) != settings.Manages(change.After) {
		v.TreeChanges.Publish(change)
	}
}

// SetLabelSource replaces the source of labels from outside the tree. The caller asks for the replanning.
func (v *View) SetLabelSource(source tree.LabelSource) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.settings.LabelSource = source
}

func (v *View) change(name string, apply func(*tree.Forest)) TreeChange {
	v.mu.Lock()
	defer v.mu.Unlock()
	before := v.forest.Node(name)
	apply(v.forest)
	return TreeChange{Before: before, After: v.forest.Node(name)}
}

func (v *View) namespaceChanged(before, after *corev1.Namespace) {
	name := cmp.Or(after, before).Name
	v.TreeChanges.Publish(v.change(name, func(f *tree.Forest) { f.SetNamespace(name, after) }))
}

func (v *View) hierarchyChanged(before, after *api.HierarchyConfiguration) {
	namespace := cmp.Or(after, before).Namespace
	v.TreeChanges.Publish(v.change(namespace, func(f *tree.Forest) { f.SetHierarchy(namespace, after) }))
}

func (v *View) anchorChanged(before, after *api.SubnamespaceAnchor) {
	anchor := cmp.Or(after, before)
	change := v.change(anchor.Name, func(f *tree.Forest) { f.SetAnchor(anchor.Namespace, anchor.Name, after) })
	change.Anchor = &AnchorChange{Namespace: anchor.Namespace, Before: before, After: after}
	v.TreeChanges.Publish(change)
}

func (v *View) configurationChanged(before, after *api.HNCConfiguration) {
	if before == nil || after == nil || before.Generation != after.Generation || before.UID != after.UID {
		v.SetupChanges.Publish(struct{}{})
	}
}

func crdName(resource string) string { return resource + "." + api.Group }

func (v *View) crdChanged(before, after *metav1.PartialObjectMetadata) {
	name := cmp.Or(after, before).Name
	if !strings.HasSuffix(name, crdName("")) {
		v.OtherCRDChanges.Publish(struct{}{})
		return
	}
	if name == crdName(api.ResourceHierarchies) {
		v.mu.Lock()
		v.settings.HierarchyCRDGone = after == nil || after.DeletionTimestamp != nil
		v.mu.Unlock()
	}
	v.SetupChanges.Publish(struct{}{})
}
