package admission_test

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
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
