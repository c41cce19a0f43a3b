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
	// HierarchyCRDGone says that the HierarchyConfiguration CRD is going or gone, so that a missing parent link means nothing.
	HierarchyCRDGone bool
}

// Scope decides which namespaces Espalier manages.
type Scope interface {
	AdmitsName(name string) bool
	Selects(labels map[string]string) bool
}

// LabelSource adds labels from outside the tree. They win over managed ones.
type LabelSource interface {
	// LabelsFor is given the labels that the namespace would have without it.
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

// Manages reports whether the namespace is managed. The selector only gates joining:
// dropping a label must never shed policy.
func (s Settings) Manages(node Node) bool {
	if !node.Exists() || !s.Scope.AdmitsName(node.Name) {
		return false
	}
	return node.InUse || node.Parent() != "" || s.Scope.Selects(node.Namespace.Labels)
}
