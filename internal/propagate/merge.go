package propagate

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Merge returns the update that makes an object that Espalier placed match what is wanted. It keeps finalizers and owners.
//
// Where the table of kinds allows it, it also keeps each field that managedFields assign to no client, because a mutating webhook or
// the API server set those. The chart's guards keep tenants from changing what managedFields say about an object's content.
func Merge(kind Kind, wanted, actual *unstructured.Unstructured) *unstructured.Unstructured {
	writers := writersOf(actual, func(string) bool { return true })
	content := contentOf(wanted)
	if !kind.GivesAccess() && !kind.Restricts() {
		content = mergeFields(content, contentOf(actual), writers)
	}
	merged := withContent(actual, content)

	keep := func(section string, current map[string]string) map[string]string {
		written := writers.below("metadata").below(section)
		return without(current, func(key string) bool {
			if tree.OwnKey(key) {
				return slices.Contains(marks(), Mark(key))
			}
			return written.wrote(key)
		})
	}
	setMetadata(merged, wanted, keep("labels", actual.GetLabels()), keep("annotations", actual.GetAnnotations()))
	if field := kind.SharedField(); field != "" {
		keepForeignReferences(field, merged, actual)
	}
	return merged
}

// Displace returns the update that overwrites a user's own object with the wanted one.
func Displace(wanted, actual *unstructured.Unstructured) *unstructured.Unstructured {
	merged := withContent(actual, contentOf(wanted))
	setMetadata(merged, wanted, nil, nil)
	merged.SetOwnerReferences(nil)
	return merged
}

// Same reports whether two versions of an object have the same content and origin.
func Same(kind Kind, a, b *unstructured.Unstructured) bool {
	return DigestOf(a) == DigestOf(b) && originOf(kind, a.GetLabels()) == originOf(kind, b.GetLabels())
}

func withContent(actual *unstructured.Unstructured, content fields) *unstructured.Unstructured {
	merged := (&unstructured.Unstructured{Object: without(actual.Object, func(key string) bool { return !envelopeKey(key) })}).DeepCopy()
	maps.Copy(merged.Object, content)
	// When an update has no managedFields, the API server keeps its own.
	merged.SetManagedFields(nil)
	return merged
}

func setMetadata(merged, wanted *unstructured.Unstructured, keptLabels, keptAnnotations map[string]string) {
	merged.SetLabels(labels.Merge(keptLabels, wanted.GetLabels()))
	merged.SetAnnotations(labels.Merge(keptAnnotations, wanted.GetAnnotations()))
}

func mergeFields(wanted, actual fields, writers fieldSets) fields {
	merged := without(wanted, func(string) bool { return false })
	for key, current := range actual {
		want, isWanted := wanted[key]
		currentMap, currentIsMap := current.(fields)
		wantMap, wantIsMap := want.(fields)
		switch {
		case !isWanted && !writers.wrote(key):
			merged[key] = current
		case currentIsMap && (wantIsMap || !isWanted) && !writers.wroteWhole(key):
			if inner := mergeFields(wantMap, currentMap, writers.below(key)); isWanted || len(inner) > 0 {
				merged[key] = inner
			}
		}
	}
	return merged
}

// keepForeignReferences keeps the entries that other controllers have added to a shared field.
func keepForeignReferences(field string, merged, actual *unstructured.Unstructured) {
	ours := writersOf(actual, func(manager string) bool { return manager == api.FieldManager }).below(field)
	references, _ := merged.Object[field].([]value)
	references = slices.Clone(references)
	for _, reference := range mapsIn(actual.Object[field]) {
		key, _ := json.Marshal(fields{"name": reference["name"]})
		listed := slices.ContainsFunc(mapsIn(references), func(other fields) bool { return other["name"] == reference["name"] })
		if !listed && !ours.has("k:"+string(key)) {
			references = append(references, reference)
		}
	}
	if len(references) > 0 {
		merged.Object[field] = references
	}
}

// fieldSets are the FieldsV1 trees of several writers, at one depth.
type fieldSets struct {
	sets []fields
	// unknown is set on an object with no managedFields. Every field then counts as written.
	unknown bool
}

func writersOf(body *unstructured.Unstructured, include func(manager string) bool) fieldSets {
	list, _, _ := unstructured.NestedFieldNoCopy(body.Object, "metadata", "managedFields")
	entries := mapsIn(list)
	writers := fieldSets{unknown: len(entries) == 0}
	for _, entry := range entries {
		manager, _ := entry["manager"].(string)
		if set, ok := entry["fieldsV1"].(fields); ok && include(manager) {
			writers.sets = append(writers.sets, set)
		}
	}
	return writers
}

func (f fieldSets) has(element string) bool {
	return slices.ContainsFunc(f.sets, func(set fields) bool { return set[element] != nil })
}

func (f fieldSets) wrote(key string) bool { return f.unknown || f.has("f:"+key) }

// wroteWhole reports whether a client owns the field as a whole, as with an atomic map.
func (f fieldSets) wroteWhole(key string) bool {
	return slices.ContainsFunc(f.below(key).sets, func(set fields) bool { return len(set) == 0 })
}

func (f fieldSets) below(key string) fieldSets {
	inner := fieldSets{unknown: f.unknown}
	for _, set := range f.sets {
		if child, ok := set["f:"+key].(fields); ok {
			inner.sets = append(inner.sets, child)
		}
	}
	return inner
}
