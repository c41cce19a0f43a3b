package tree_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/test/treetest"
)

func TestLineage(t *testing.T) {
	for _, tc := range []struct {
		name, forest, trace, want, reason, message string
	}{
		{name: "root", forest: "a", trace: "a", want: "a"},
		{name: "full and sub", forest: "a b<a c<<b", trace: "c", want: "c b a"},
		{name: "orphan", forest: "b<gone", trace: "b", want: "b", reason: api.ReasonParentMissing, message: `Parent "gone" does not exist`},
		{name: "terminating parent", forest: "a! b<a", trace: "b", want: "b", reason: api.ReasonParentMissing, message: `Parent "a" does not exist`},
		{name: "below an orphan", forest: "b<gone c<b", trace: "c", want: "c b", reason: api.ReasonAncestorHalted, message: `its ancestor "b" is resolved`},
		{name: "unmanaged parent", forest: "out b<out", trace: "b", want: "b", reason: api.ReasonIllegalParent, message: `Parent "out" is an unmanaged namespace`},
		{name: "parent that is no name", forest: "b<x/y", trace: "b", want: "b", reason: api.ReasonIllegalParent, message: "unmanaged namespace"},
		{name: "own parent", forest: "a<a", trace: "a", want: "a", reason: api.ReasonInCycle, message: "cycle: a <- a"},
		{name: "cycle", forest: "a<c b<a c<b", trace: "b", want: "b", reason: api.ReasonInCycle, message: "cycle: a <- b <- c <- a"},
		{name: "below a cycle", forest: "a<b b<a c<b", trace: "c", want: "c b", reason: api.ReasonAncestorHalted, message: `"b" is resolved`},
		{name: "unmanaged child", forest: "a out<a", trace: "out", want: "out"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			world := treetest.Parse(t, tc.forest)
			lineage := world.Trace(tc.trace)
			var names []string
			for _, node := range lineage.Nodes {
				names = append(names, node.Name)
			}
			if got := strings.Join(names, " "); got != tc.want {
				t.Errorf("lineage is %q, want %q", got, tc.want)
			}
			var halt tree.Problem
			if lineage.Halted() {
				halt = *lineage.Halt()
			}
			if halt.Reason != tc.reason || !strings.HasSuffix(halt.Message, tc.message) {
				t.Errorf("halt is %+v, want %s ending in %q", halt, tc.reason, tc.message)
			}
		})
	}
}

func TestMetadata(t *testing.T) {
	const team, stale = "example.com/team", "example.com/stale"
	declare := func(w *treetest.World, name string, pairs ...string) {
		w.EditSpec(name, func(spec *api.HierarchyConfigurationSpec) {
			for i := 0; i < len(pairs); i += 2 {
				spec.Labels = append(spec.Labels, api.MetaKVP{Key: pairs[i], Value: pairs[i+1]})
			}
		})
	}
	carry := func(w *treetest.World, name string, labels, annotations map[string]string) {
		w.EditNamespace(name, func(n *corev1.Namespace) { n.Labels, n.Annotations = labels, annotations })
	}
	for _, tc := range []struct {
		name, forest string
		prepare      func(*treetest.World)
		want         tree.Metadata
		problems     []string
	}{{
		name: "the root's value wins, and the last of one list", forest: "a b<a",
		prepare: func(w *treetest.World) {
			declare(w, "a", team, "first", team, "root")
			declare(w, "b", team, "own", "other/key", "x", "example.com/bad", "no spaces")
			carry(w, "b", map[string]string{stale: "x", "mine": "x", api.TreeLabel("z"): "1"}, nil)
		},
		want: tree.Metadata{
			Labels:      map[string]string{api.TreeLabel("a"): "1", api.TreeLabel("b"): "0", api.LabelIncludedNamespace: "true", team: "root", "mine": "x"},
			Annotations: map[string]string{api.AnnotationManagedLabels: team},
		},
		problems: []string{api.ReasonIllegalManagedLabel, api.ReasonOverriddenByAncestor},
	}, {
		name: "an orphan keeps its managed labels, and cannot replace them", forest: "b<gone",
		prepare: func(w *treetest.World) {
			declare(w, "b", team, "own")
			carry(w, "b", map[string]string{team: "root", api.TreeLabel("gone"): "1"}, map[string]string{api.AnnotationManagedLabels: team})
		},
		want: tree.Metadata{
			Labels:      map[string]string{api.TreeLabel("b"): "0", api.LabelIncludedNamespace: "true", team: "root"},
			Annotations: map[string]string{api.AnnotationManagedLabels: team, api.AnnotationHalted: "true"},
		},
		problems: []string{api.ReasonParentMissing},
	}, {
		name: "an external root hands down its own tree labels and direct values", forest: "a<ignored b<a",
		prepare: func(w *treetest.World) {
			declare(w, "a", team, "declared")
			carry(w, "a", map[string]string{api.TreeLabel("org"): "2", api.TreeLabel("junk"): "x", team: "direct"}, map[string]string{api.AnnotationManagedBy: "other"})
		},
		want: tree.Metadata{
			Labels: map[string]string{
				api.TreeLabel("org"): "3", api.TreeLabel("a"): "1", api.TreeLabel("b"): "0", api.LabelIncludedNamespace: "true",
				team: "direct", corev1.LabelMetadataName: "b",
			},
			Annotations: map[string]string{api.AnnotationManagedLabels: team},
		},
	}} {
		t.Run(tc.name, func(t *testing.T) {
			world := treetest.Parse(t, tc.forest)
			tc.prepare(world)
			lineage := world.Trace("b")
			if diff := cmp.Diff(tc.want, lineage.Metadata()); diff != "" {
				t.Error(diff)
			}
			var reasons []string
			for _, problem := range lineage.Problems() {
				reasons = append(reasons, problem.Reason)
			}
			if diff := cmp.Diff(tc.problems, reasons); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnnotationsThatDoNotFitGiveWayToTheRoots(t *testing.T) {
	world := treetest.Parse(t, "a b<a c<b")
	half := strings.Repeat("x", api.MaxManagedAnnotationBytes/2)
	for name, entry := range map[string]api.MetaKVP{
		"a": {Key: "example.com/root", Value: half}, "b": {Key: "example.com/middle", Value: half}, "c": {Key: "example.com/leaf", Value: "x"},
	} {
		world.EditSpec(name, func(spec *api.HierarchyConfigurationSpec) { spec.Annotations = []api.MetaKVP{entry} })
	}
	lineage := world.Trace("c")
	if diff := cmp.Diff([]string{"example.com/leaf", "example.com/root"}, slices.Sorted(maps.Keys(lineage.Metadata().Annotations))); diff != "" {
		t.Error(diff)
	}
	if problems := lineage.Problems(); len(problems) != 1 || !strings.HasSuffix(problems[0].Message, "192 KiB of annotations; shorten some: example.com/middle") {
		t.Errorf("got %v", problems)
	}
}

func TestMetadataSettlesInOneWriteInAnyForest(t *testing.T) {
	treetest.Check(t, func(t *rapid.T) {
		world := treetest.Random(t)
		for _, name := range world.Names() {
			wanted := world.Trace(name).Metadata()
			world.EditNamespace(name, func(n *corev1.Namespace) { n.Labels, n.Annotations = wanted.Labels, wanted.Annotations })
		}
		for _, name := range world.Names() {
			if lineage := world.Trace(name); !lineage.Metadata().CurrentOn(lineage.Self().Namespace) {
				t.Fatalf("%s would be written again: %v, after %v", name, lineage.Metadata(), lineage.Self().Namespace.ObjectMeta)
			}
		}
	})
}

func TestFewDescendantsAreAllOrNone(t *testing.T) {
	forest := treetest.Parse(t, "a b<a c<b d<a x<y y<x").Forest
	for _, tc := range []struct {
		name string
		most int
		want []string
		few  bool
	}{{"a", 3, []string{"b", "d", "c"}, true}, {"a", 2, nil, false}, {"c", 0, nil, true}, {"x", 8, nil, false}} {
		got, few := forest.FewDescendants(tc.name, tc.most)
		if diff := cmp.Diff(tc.want, got, cmpopts.EquateEmpty()); diff != "" || few != tc.few {
			t.Errorf("%s, at most %d: few is %t; %s", tc.name, tc.most, few, diff)
		}
	}
}

func TestAnOverlayEqualsTheChangeItself(t *testing.T) {
	treetest.Check(t, func(t *rapid.T) {
		world := treetest.Random(t)
		name := rapid.SampledFrom(world.Names()).Draw(t, "moved")
		spec := api.HierarchyConfigurationSpec{Parent: rapid.SampledFrom(append(world.Names(), "")).Draw(t, "parent")}
		describe := func(graph tree.Graph) map[string]string {
			described := map[string]string{}
			for _, member := range world.Names() {
				described[member] = fmt.Sprint(tree.Subtree(graph, member), world.Settings.Trace(graph, member).TreeLabels())
			}
			return described
		}
		foreseen := describe(tree.With(world, world.Node(name).WithSpec(spec)))
		world.EditSpec(name, func(stored *api.HierarchyConfigurationSpec) { *stored = spec })
		if diff := cmp.Diff(foreseen, describe(world), cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAConditionKeepsItsTransitionTime(t *testing.T) {
	then, now := time.Unix(1000, 0), time.Unix(2000, 0)
	previous := []metav1.Condition{
		{Type: "T", Reason: "Lasting", Status: metav1.ConditionTrue, Message: "old words", LastTransitionTime: metav1.NewTime(then)},
		{Type: "T", Reason: "Epoch", Status: metav1.ConditionTrue, LastTransitionTime: metav1.Unix(0, 0)},
	}
	got := tree.Conditions([]tree.Problem{{Type: "T", Reason: "Lasting"}, {Type: "T", Reason: "Epoch"}, {Type: "T", Reason: "New"}}, previous, 1, now)
	for i, want := range []time.Time{then, now, now} {
		if !got[i].LastTransitionTime.Time.Equal(want) {
			t.Errorf("%s changed at %v, want %v", got[i].Reason, got[i].LastTransitionTime, want)
		}
	}
}

type fixedLabels map[string]string

func (f fixedLabels) LabelsFor(tree.Lineage, map[string]string) map[string]string { return f }

func TestAnAddonsLabelIsNotTakenForAnAncestors(t *testing.T) {
	w := treetest.Parse(t, "a b<<a")
	w.Settings.LabelSource = fixedLabels{"example.com/env": "prod", "other": "x"}
	w.EditSpec("a", func(spec *api.HierarchyConfigurationSpec) {
		spec.Labels = []api.MetaKVP{{Key: "example.com/team", Value: "shop"}}
	})
	wanted := w.Trace("b").Metadata()
	w.EditNamespace("b", func(n *corev1.Namespace) { n.Labels, n.Annotations = wanted.Labels, wanted.Annotations })
	fromAbove, _ := w.Settings.HandedDown(w.Node("b"))
	if keys := w.Node("b").AddonLabelKeys(w.Settings.Labels); !slices.Equal(keys, []string{"example.com/env", "other"}) || len(fromAbove) != 1 {
		t.Errorf("got %q from add-ons, and %v from above", keys, fromAbove)
	}
}
