package tree_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/test/treetest"
)

func TestWhatACascadeMayRestOn(t *testing.T) {
	deleted := new(metav1.Unix(1, 0))
	for _, tc := range []struct {
		name, forest, record string
		anchorDeleted        *metav1.Time
		hierarchyDeleted     *metav1.Time
		allows, want         bool
	}{
		{name: "nothing", forest: "a b<<a! c<<b", anchorDeleted: deleted},
		{name: "the record", forest: "a b<<a! c<<b", record: "this", anchorDeleted: deleted, want: true},
		{name: "the record, before the namespace terminates", forest: "a b<<a c<<b", record: "this", anchorDeleted: deleted, want: true},
		{name: "the record of another anchor", forest: "a b<<a c<<b", record: "other", anchorDeleted: deleted},
		{name: "the record, whatever became of the anchor", forest: "a b<<a! c<<b", record: "other", want: true},
		{name: "a record while the anchor stays", forest: "a b<<a c<<b", record: "this"},
		{name: "the spec", forest: "a b<<a c<<b", allows: true, want: true},
		{name: "a spec that was deleted by itself", forest: "a b<<a c<<b", allows: true, hierarchyDeleted: deleted},
		{name: "a spec that goes with its namespace", forest: "a b<<a! c<<b", allows: true, hierarchyDeleted: deleted, want: true},
	} {
		world := treetest.Parse(t, tc.forest)
		world.EditSpec("b", func(spec *api.HierarchyConfigurationSpec) { spec.AllowCascadingDeletion = tc.allows })
		b := world.Node("b")
		b.Namespace.Annotations[api.AnnotationCascade] = tc.record
		b.Anchor.UID, b.Anchor.DeletionTimestamp, b.Hierarchy.DeletionTimestamp = "this", tc.anchorDeleted, tc.hierarchyDeleted
		if got := tree.CascadeAllowed(world, "c"); got != tc.want {
			t.Errorf("%s: got %t", tc.name, got)
		}
	}
}

func TestALeftoverHierarchyGivesNoParent(t *testing.T) {
	const born = 1000
	for _, tc := range []struct {
		name    string
		created int64
		deleted *metav1.Time
		want    string
	}{
		{"made afterwards", born + 1, nil, "a"},
		{"made by an API server whose clock is behind", born - 10, nil, "a"},
		{"made long before", born - 61, nil, ""},
		{"made before, and deleted", born - 10, new(metav1.Unix(born-1, 0)), ""},
		{"made afterwards, and deleted", born, new(metav1.Unix(born+1, 0)), "a"},
	} {
		node := treetest.Parse(t, "a b<a").Node("b")
		node.Namespace.CreationTimestamp, node.Hierarchy.CreationTimestamp, node.Hierarchy.DeletionTimestamp = metav1.Unix(born, 0), metav1.Unix(tc.created, 0), tc.deleted
		if got := node.Parent(); got != tc.want {
			t.Errorf("%s: the parent is %q", tc.name, got)
		}
	}
}
