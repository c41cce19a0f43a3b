package survey

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// standInAbove fills in the hidden ancestors of a namespace from what it carries itself: their names from its
// tree labels, and the managed values that it does not declare. Without them it would read as an orphan.
func (s *Snapshot) standInAbove(top tree.Node) {
	ancestors := labelledAncestors(top.Namespace)
	if len(ancestors) == 0 {
		return
	}
	if !s.Hidden(top.Name) && (top.Parent() != ancestors[0] || !s.Hidden(top.Parent())) {
		return
	}
	if top.Hierarchy == nil {
		s.SetHierarchy(top.Name, &api.HierarchyConfiguration{Spec: api.HierarchyConfigurationSpec{Parent: ancestors[0]}})
	}
	labels, annotations := top.Declared()
	for i, name := range ancestors {
		var spec api.HierarchyConfigurationSpec
		if i+1 < len(ancestors) {
			spec.Parent = ancestors[i+1]
		}
		if i == 0 {
			spec.Labels = undeclared(top.Namespace.Labels, labels, s.Settings.Labels)
			spec.Annotations = undeclared(top.Namespace.Annotations, annotations, s.Settings.Annotations)
		}
		s.standIn(name, spec)
	}
}

// standIn supplies whichever of a namespace's two objects has not been read.
func (s *Snapshot) standIn(name string, spec api.HierarchyConfigurationSpec) {
	node := s.Node(name)
	if node.Exists() && !s.Hidden(name) {
		return
	}
	if !node.Exists() {
		s.Gaps.Add(resourceNamespaces, name)
		s.SetNamespace(name, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	if node.Hierarchy == nil {
		s.SetHierarchy(name, &api.HierarchyConfiguration{Spec: spec})
	}
}

// labelledAncestors are those that the tree labels name, nearest first.
func labelledAncestors(namespace *corev1.Namespace) []string {
	byDistance := map[string]string{}
	for key, distance := range namespace.Labels {
		if name, found := strings.CutSuffix(key, api.LabelTreeDepthSuffix); found {
			byDistance[distance] = name
		}
	}
	var ancestors []string
	for distance := 1; byDistance[strconv.Itoa(distance)] != ""; distance++ {
		ancestors = append(ancestors, byDistance[strconv.Itoa(distance)])
	}
	return ancestors
}

func undeclared(carried map[string]string, declared []api.MetaKVP, managed tree.KeyPatterns) []api.MetaKVP {
	var entries []api.MetaKVP
	for key, value := range carried {
		if entry := (api.MetaKVP{Key: key, Value: value}); managed.Cover(key) && !slices.Contains(declared, entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}
