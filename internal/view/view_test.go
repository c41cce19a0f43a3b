package view

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

func TestAMirrorKeepsOnlyTheAnnotationsThatItCanNeed(t *testing.T) {
	const foreign, own = "example.com/note", api.AnnotationAdoptOrphans
	for _, tc := range []struct {
		object client.Object
		want   []string
	}{
		{&corev1.Namespace{}, []string{foreign, own}},
		{&api.SubnamespaceAnchor{}, []string{own}},
		{&api.HierarchyConfiguration{}, []string{own}},
	} {
		tc.object.SetAnnotations(map[string]string{foreign: "", own: "", corev1.LastAppliedConfigAnnotation: "{}"})
		tc.object.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "kubectl"}})
		trim(tc.object)
		if got := slices.Sorted(maps.Keys(tc.object.GetAnnotations())); !slices.Equal(got, tc.want) || tc.object.GetManagedFields() != nil {
			t.Errorf("a %T keeps %v and %v, want only %v", tc.object, got, tc.object.GetManagedFields(), tc.want)
		}
	}
}
