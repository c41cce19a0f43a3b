package addon

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// RecordedKinds are the kinds of which add-ons may have objects in the cluster, sorted.
func RecordedKinds(configuration *api.HNCConfiguration) []schema.GroupKind {
	kinds := sets.New[schema.GroupKind]()
	for name := range strings.FieldsFuncSeq(configuration.Annotations[api.AnnotationAddonKinds], func(r rune) bool { return r == ',' || r == ' ' }) {
		kinds.Insert(schema.ParseGroupKind(name))
	}
	return SortedKinds(kinds)
}

// Record is the annotation's value for these kinds.
func Record(kinds []schema.GroupKind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = kind.String()
	}
	return strings.Join(names, ",")
}

// SortedKinds lists kinds in the record's order.
func SortedKinds(kinds sets.Set[schema.GroupKind]) []schema.GroupKind {
	sorted := kinds.UnsortedList()
	slices.SortFunc(sorted, func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
	return sorted
}
