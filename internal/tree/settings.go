package tree

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Settings are the facts, besides the namespaces themselves, that a Lineage depends on.
type Settings struct {
	Scope       Scope
	Labels      KeyPatterns
	Annotations KeyPatterns
	// LabelSource may be nil.
	LabelSource LabelSource
	// HierarchyCRDGone says that the HierarchyConfiguration CRD is deleted, so a missing parent does not make a root.
	HierarchyCRDGone bool
}

// Scope decides which namespaces Espalier manages.
type Scope interface {
	AdmitsName(name string) bool
	Selects(labels map[string]string) bool
}

// LabelSource gives namespaces labels that no ancestor declares, as add-ons do. They win over managed labels.
type LabelSource interface {
	// LabelsFor returns the labels to add. Its argument holds the labels that the namespace would otherwise have.
	LabelsFor(lineage Lineage, labels map[string]string) map[string]string
}

// KeyPatterns choose the label or annotation keys that flow down a tree.
type KeyPatterns []*regexp.Regexp

// Cover reports whether key is managed.
func (p KeyPatterns) Cover(key string) bool {
	return !ReservedKey(key) && slices.ContainsFunc(p, func(re *regexp.Regexp) bool { return re.MatchString(key) })
}

// OwnKey reports whether a label or annotation key belongs to this API.
func OwnKey(key string) bool {
	prefix, _, found := strings.Cut(key, "/")
	return found && strings.HasSuffix(prefix, api.Group)
}

// ReservedKey reports whether a key is one that no pattern and no add-on may set on a namespace.
func ReservedKey(key string) bool { return OwnKey(key) || key == corev1.LabelMetadataName }

// IsTreeLabel reports whether a label key states a place in a tree.
func IsTreeLabel(key string) bool { return strings.Contains(key, api.LabelTreeDepthSuffix) }

// Manages reports whether the namespace is managed. The selector decides whether a namespace may join a tree. Removing the label
// later does not take it out, or a tenant could escape her policy that way.
func (s Settings) Manages(node Node) bool {
	if !node.Exists() || !s.Scope.AdmitsName(node.Name) {
		return false
	}
	return node.InUse || node.Parent() != "" || node.Spec().DeletionProtection || s.Scope.Selects(node.Namespace.Labels)
}
