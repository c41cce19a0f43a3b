package admission_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/test/treetest"
)

func TestTheMetadataOfOurKindsIsBounded(t *testing.T) {
	big := strings.Repeat("x", api.MaxMetadataBytes)
	edits := map[string]func(before, after metav1.ObjectMeta) rule{
		"anchor": func(before, after metav1.ObjectMeta) rule {
			return func(w *world) admission.Verdict {
				return admission.Anchor(w.facts(), &api.SubnamespaceAnchor{ObjectMeta: before}, &api.SubnamespaceAnchor{ObjectMeta: after})
			}
		},
		"hierarchy": func(before, after metav1.ObjectMeta) rule {
			return func(w *world) admission.Verdict {
				return admission.Hierarchy(w.facts(), &api.HierarchyConfiguration{ObjectMeta: before}, &api.HierarchyConfiguration{ObjectMeta: after})
			}
		},
		"quota": func(before, after metav1.ObjectMeta) rule {
			return func(w *world) admission.Verdict {
				return admission.Quota(w.facts(), &api.HierarchicalResourceQuota{ObjectMeta: before}, &api.HierarchicalResourceQuota{ObjectMeta: after})
			}
		},
	}
	for kind, edit := range edits {
		cases := []testCase{
			{name: kind + ", others' annotations", ask: edit(metav1.ObjectMeta{}, metav1.ObjectMeta{Annotations: map[string]string{"note": big}})},
			{name: kind + ", shrinking", ask: edit(metav1.ObjectMeta{Finalizers: []string{big, "a"}}, metav1.ObjectMeta{Finalizers: []string{big}})},
		}
		for field, after := range map[string]metav1.ObjectMeta{
			"labels": {Labels: map[string]string{"a": big}}, "finalizers": {Finalizers: []string{big}},
			"owners": {OwnerReferences: slices.Repeat([]metav1.OwnerReference{{}}, 500)}, "annotations": {Annotations: map[string]string{"hnc.x-k8s.io/note": big}},
		} {
			cases = append(cases, testCase{name: kind + ", " + field, ask: edit(metav1.ObjectMeta{}, after), status: 403, code: api.RefusalTooLarge, reads: "none"})
		}
		run(t, cases)
	}
}

func TestATreeHasLimitedRoomForLargeObjects(t *testing.T) {
	children := func(count int) (forest string) {
		for i := range count {
			forest += fmt.Sprintf(" c%d<a", i)
		}
		return "a x y<x" + forest
	}
	note := func(kib int) string {
		return "annotations: [{key: example.com/note, value: " + strings.Repeat("x", kib<<10) + "}]"
	}
	longSelector := strings.Repeat("a,", api.MaxSelectorItems-1) + "a"
	sources := func(count int) func(*world) {
		return func(w *world) {
			source := propagate.Copier{}.Summarize(propagate.ConfigMaps(), body(propagate.ConfigMaps(), "c0", api.AnnotationSelect, longSelector))
			w.configMaps.Objects["c0"] = slices.Repeat([]*propagate.Object{source}, count)
		}
	}
	waitingAnchors := func(w *world) {
		for i := range 100 {
			w.SetAnchor("a", fmt.Sprint("w", i), treetest.Anchor("a", fmt.Sprint("w", i)))
		}
	}
	newSource := func(annotations ...string) rule {
		return func(w *world) admission.Verdict {
			return admission.Source(w.facts(), nil, body(propagate.ConfigMaps(), "c1", annotations...))
		}
	}
	manyLimits := func(w *world) admission.Verdict {
		var hard []string
		for i := range api.MaxQuotaResources {
			hard = append(hard, fmt.Sprintf("count/r%d.example.com: 1", i))
		}
		return admission.Quota(w.facts(), nil, hrq(w, "a", strings.Join(hard, ", ")))
	}
	cases := []testCase{
		{name: "large annotations in a small tree", forest: children(20), ask: hierarchy("a", "{}", note(190))},
		{name: "ordinary annotations in a large tree", forest: children(3000), ask: hierarchy("a", "{}", note(12))},
		{name: "an operator", forest: children(100), ask: hierarchy("a", "{}", note(190)), holds: []string{operator}},
		{name: "shrinking", forest: children(200), setup: with(spec("a", note(190))), ask: hierarchy("a", note(190), note(150))},
		{name: "another tree", forest: children(200), setup: with(spec("a", note(190))), ask: hierarchy("x", "{}", note(190))},
		{name: "an ordinary source in a full tree", forest: children(2), setup: with(sources(3000)), ask: newSource(api.AnnotationSelect, "env=prod")},
		{name: "a long selector", forest: children(2), setup: with(sources(1000)), ask: newSource(api.AnnotationSelect, longSelector)},
		{name: "many limits in a small tree", forest: children(20), ask: manyLimits, holds: []string{"update resourcequotas a"}},
	}
	for _, tc := range []testCase{
		{name: "large annotations for many", forest: children(100), ask: hierarchy("a", "{}", note(190))},
		{name: "one subnamespace too many", forest: children(100), setup: with(spec("a", note(190))), ask: anchor("a", "new", "", "{}")},
		{name: "anchors that have no namespace yet", forest: "a", setup: with(spec("a", note(190)), waitingAnchors), ask: anchor("a", "new", "", "{}")},
		{name: "editing such an anchor", forest: "a", setup: with(spec("a", note(190)), waitingAnchors), ask: anchor("a", "w0", "{}", "spec: {"+note(1)+"}")},
		{name: "a move below large annotations", forest: children(100), setup: with(spec("x", note(190))), ask: hierarchy("a", "{}", "parent: x"), holds: []string{"admin x"}},
		{name: "one long selector too many", forest: children(2), setup: with(sources(3000)), ask: newSource(api.AnnotationSelect, longSelector)},
		{name: "many limits for many", forest: children(400), ask: manyLimits, holds: []string{"update resourcequotas a"}},
	} {
		tc.status, tc.code, tc.message = 403, api.RefusalTooLarge, "more than 8 MiB"
		cases = append(cases, tc)
	}
	run(t, cases)
}
