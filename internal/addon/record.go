package addon

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// RecordedKinds parses the annotation that lists the kinds of which add-ons may have placed objects. The result is sorted.
func RecordedKinds(configuration *api.HNCConfiguration) []schema.GroupKind {
	kinds := sets.New[schema.GroupKind]()
	for name := range strings.FieldsFuncSeq(configuration.Annotations[api.AnnotationAddonKinds], func(r rune) bool { return r == ',' || r == ' ' }) {
		kinds.Insert(schema.ParseGroupKind(name))
	}
	return SortedKinds(kinds)
}

// Record returns the value of that annotation for these kinds.
func Record(kinds []schema.GroupKind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = kind.String()
	}
	return strings.Join(names, ",")
}

// SortedKinds lists kinds in the order that the annotation uses.
func SortedKinds(kinds sets.Set[schema.GroupKind]) []schema.GroupKind {
	return slices.SortedFunc(maps.Keys(kinds), func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
}
