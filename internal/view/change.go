package view

import (
	"maps"
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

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

// Created reports whether the namespace is new.
func (c TreeChange) Created() bool {
	return c.After.Exists() && (!c.Before.Exists() || c.Before.Namespace.UID != c.After.Namespace.UID)
}

// AncestryChanged reports whether the namespace got another parent, appeared or began to terminate.
// Each of those changes the ancestors of its whole subtree.
func (c TreeChange) AncestryChanged() bool {
	return c.Before.Parent() != c.After.Parent() || c.Before.Active() != c.After.Active()
}

// UserLabelsChanged reports whether a label changed that Espalier does not set. Selectors may then choose differently.
func (c TreeChange) UserLabelsChanged() bool {
	userLabels := func(node tree.Node) map[string]string {
		set, recorded := maps.Clone(node.Namespace.Labels), node.RecordedLabels()
		maps.DeleteFunc(set, func(key, _ string) bool { return tree.OwnKey(key) || slices.Contains(recorded, key) })
		return set
	}
	return c.Before.Namespace != c.After.Namespace && c.Before.Exists() && c.After.Exists() && !maps.Equal(userLabels(c.Before), userLabels(c.After))
}

// ReachesDescendants reports whether anything that flows down from the namespace changed.
func (c TreeChange) ReachesDescendants() bool {
	if c.AncestryChanged() || c.Before.External() != c.After.External() {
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
