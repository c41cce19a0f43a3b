// Package treetest builds forests for the tests of the pure packages.
package treetest

import (
	"cmp"
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// World is a forest with its settings. The name "out" is unmanaged, and keys under example.com/ are managed.
type World struct {
	*tree.Forest

	Settings tree.Settings
}

type scope struct{}

func (scope) AdmitsName(name string) bool    { return name != "out" && !strings.Contains(name, "/") }
func (scope) Selects(map[string]string) bool { return true }

// Parse reads words such as "root child<root sub<<child going!": < names the parent of a full namespace,
// << that of a subnamespace with its anchor, and ! marks a namespace as terminating.
func Parse(t interface{ Helper() }, description string) *World {
	t.Helper()
	patterns := tree.KeyPatterns{regexp.MustCompile(`^example\.com/.*$`)}
	w := &World{Forest: tree.NewForest(scope{}), Settings: tree.Settings{Scope: scope{}, Labels: patterns, Annotations: patterns}}
	for word := range strings.FieldsSeq(description) {
		word, terminating := strings.CutSuffix(word, "!")
		name, parent, _ := strings.Cut(word, "<")
		parent, sub := strings.CutPrefix(parent, "<")
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID("uid-" + name), Labels: map[string]string{corev1.LabelMetadataName: name}, Annotations: map[string]string{},
		}}
		if terminating {
			namespace.DeletionTimestamp = new(metav1.Unix(1, 0))
		}
		if sub {
			namespace.Annotations[api.AnnotationSubnamespaceOf] = parent
			w.SetAnchor(parent, name, Anchor(parent, name))
		}
		w.SetNamespace(name, namespace)
		w.EditSpec(name, func(spec *api.HierarchyConfigurationSpec) { spec.Parent = parent })
	}
	return w
}

// Anchor is an anchor with an empty spec.
func Anchor(parent, name string) *api.SubnamespaceAnchor {
	return &api.SubnamespaceAnchor{ObjectMeta: metav1.ObjectMeta{Namespace: parent, Name: name}}
}

// Random draws a forest of namespaces n0, n1 and so on, with cycles, lost parents and managed labels.
func Random(t *rapid.T) *World {
	count := rapid.IntRange(1, 7).Draw(t, "namespaces")
	var words []string
	for i := range count {
		// Mostly an earlier namespace, so that most trees are healthy and some are deep.
		parents := []string{"", "gone", "out", fmt.Sprint("n", count-1)}
		for earlier := range 4 * i {
			parents = append(parents, fmt.Sprint("n", earlier/4))
		}
		word := fmt.Sprint("n", i)
		if parent := rapid.SampledFrom(parents).Draw(t, "parent"); parent != "" && (i > 0 || rapid.Bool().Draw(t, "broken root")) {
			word += rapid.SampledFrom([]string{"<", "<<"}).Draw(t, "link") + parent
		}
		words = append(words, word)
	}
	w := Parse(t, strings.Join(words, " "))
	for _, name := range w.Names() {
		if value := rapid.SampledFrom([]string{"", "dev", "prod"}).Draw(t, "env"); value != "" {
			w.EditSpec(name, func(spec *api.HierarchyConfigurationSpec) {
				spec.Labels = []api.MetaKVP{{Key: "example.com/env", Value: value}}
			})
		}
	}
	return w
}

// Check is rapid.Check with a fixed seed, unless -rapid.seed names another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

// Trace is the namespace's lineage.
func (w *World) Trace(name string) tree.Lineage { return w.Settings.Trace(w.Forest, name) }

// EditSpec changes a namespace's HierarchyConfiguration.
func (w *World) EditSpec(name string, edit func(*api.HierarchyConfigurationSpec)) {
	hierarchy := cmp.Or(w.Node(name).Hierarchy.DeepCopy(), &api.HierarchyConfiguration{})
	edit(&hierarchy.Spec)
	w.SetHierarchy(name, hierarchy)
}

// EditNamespace changes a namespace.
func (w *World) EditNamespace(name string, edit func(*corev1.Namespace)) {
	namespace := w.Node(name).Namespace.DeepCopy()
	edit(namespace)
	w.SetNamespace(name, namespace)
}
