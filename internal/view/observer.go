package view

import (
	"context"
	"maps"
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/work"
)

// Observer is told of changes. Any field can be nil. The functions must be quick, and must not write to a store.
type Observer struct {
	// Reset says that anything may have changed. It is also called when observing begins.
	Reset func()
	Tree  func(TreeChange)
	// Object is called for tracked kinds. Either version can be nil.
	Object func(kind propagate.Kind, before, after *propagate.Object)
	// Report is called when a namespace's propagation report changes.
	Report func(namespace string)
	// Replan passes on View.Replan.
	Replan func(lane work.Lane, namespaces []string)
}

// TreeChange is a change to a namespace, to its HierarchyConfiguration, or to an anchor of its name.
type TreeChange struct {
	Before, After tree.Node
	// Anchor is set when it is an anchor that changed, whether or not the namespace is that anchor's.
	Anchor *AnchorChange
}

// AnchorChange holds two versions of an anchor. Either can be nil.
type AnchorChange struct {
	Namespace     string
	Before, After *api.SubnamespaceAnchor
}

// Born reports whether the namespace is new.
func (c TreeChange) Born() bool {
	return c.After.Exists() && (!c.Before.Exists() || c.Before.Namespace.UID != c.After.Namespace.UID)
}

// Reshaped reports whether the ancestry of the namespace's subtree changed.
func (c TreeChange) Reshaped() bool {
	return c.Before.Parent() != c.After.Parent() || c.Before.Active() != c.After.Active()
}

// ReachesDescendants reports whether anything that flows down from the namespace changed.
func (c TreeChange) ReachesDescendants() bool {
	if c.Reshaped() || c.Before.External() != c.After.External() {
		return true
	}
	labelsBefore, annotationsBefore := c.Before.Declared()
	labelsAfter, annotationsAfter := c.After.Declared()
	if !slices.Equal(labelsBefore, labelsAfter) || !slices.Equal(annotationsBefore, annotationsAfter) {
		return true
	}
	return c.After.External() && (!maps.Equal(c.Before.Namespace.Labels, c.After.Namespace.Labels) ||
		!maps.Equal(c.Before.Namespace.Annotations, c.After.Namespace.Annotations))
}

// Parents are the namespaces that gained or lost a child or an anchor by the change.
func (c TreeChange) Parents() []string {
	if c.Anchor != nil && (c.Anchor.Before == nil || c.Anchor.After == nil) {
		return []string{c.Anchor.Namespace}
	}
	if c.Before.Parent() == c.After.Parent() {
		return nil
	}
	return slices.DeleteFunc([]string{c.Before.Parent(), c.After.Parent()}, func(name string) bool { return name == "" })
}

// Observe waits until the view has synced, so that no controller acts on half a picture, and then
// subscribes for good. It reports false if ctx ends first.
func (v *View) Observe(ctx context.Context, observer Observer) bool {
	select {
	case <-ctx.Done():
		return false
	case <-v.Synced():
	}
	for {
		current := v.observers.Load()
		if next := append(slices.Clone(*current), observer); v.observers.CompareAndSwap(current, &next) {
			break
		}
	}
	if observer.Reset != nil {
		observer.Reset()
	}
	return true
}

// Replan asks for propagation to look at these namespaces again, because what is supplied to them has changed.
func (v *View) Replan(lane work.Lane, namespaces ...string) {
	for _, observer := range *v.observers.Load() {
		if observer.Replan != nil {
			observer.Replan(lane, namespaces)
		}
	}
}

func (v *View) announce(change TreeChange) {
	for _, observer := range *v.observers.Load() {
		if observer.Tree != nil {
			observer.Tree(change)
		}
	}
}

func (v *View) reset() {
	for _, observer := range *v.observers.Load() {
		if observer.Reset != nil {
			observer.Reset()
		}
	}
}
