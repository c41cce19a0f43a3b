package propagate

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Merge returns the update that makes an object that Espalier placed match what is wanted. It keeps finalizers and owners,
// and the labels, annotations and content that others may write on it.
//
// Where the table of kinds allows it, it also keeps each field that managedFields assign to no client, because a mutating webhook or
// the API server set those. The chart's guards keep tenants from changing what managedFields say about an object's content.
func (c Copier) Merge(kind Kind, wanted, actual *unstructured.Unstructured) *unstructured.Unstructured {
	writers := writersOf(actual, func(string) bool { return true })
	content := contentOf(wanted)
	if !kind.GivesAccess() && !kind.Restricts() {
		content = mergeFields(content, contentOf(actual), writers)
	}
	merged := withContent(actual, content)

	keptLabels, keptAnnotations := c.foreignMetadata(kind, actual, writers)
	setMetadata(merged, wanted, keptLabels, keptAnnotations)
	if keepLocal := kind.traits().keepLocal; keepLocal != nil {
		keepLocal(merged, actual)
	}
	return merged
}

// WithoutForeignFields returns a placed object without the labels, annotations and fields that Merge would keep whatever is wanted.
// If the rest is what is wanted, no update is needed. It also reports whether it left anything out.
func (c Copier) WithoutForeignFields(kind Kind, actual *unstructured.Unstructured) (own *unstructured.Unstructured, reduced bool) {
	writers := writersOf(actual, func(string) bool { return true })
	own = &unstructured.Unstructured{Object: contentOf(actual)}
	if !kind.GivesAccess() && !kind.Restricts() {
		own.Object, reduced = writtenFields(own.Object, writers)
	}
	foreignLabels, foreignAnnotations := c.foreignMetadata(kind, actual, writers)
	strip := func(all, foreign map[string]string) map[string]string {
		return without(all, func(key string) bool {
			_, isForeign := foreign[key]
			isForeign = isForeign && !tree.OwnKey(key)
			reduced = reduced || isForeign
			return isForeign
		})
	}
	own.SetLabels(strip(actual.GetLabels(), foreignLabels))
	annotations := strip(actual.GetAnnotations(), foreignAnnotations)
	// The entries that this record names have been left out already.
	delete(annotations, api.AnnotationAddedPullSecrets)
	own.SetAnnotations(annotations)
	return own, reduced
}

// foreignMetadata returns the labels and annotations of a placed object that did not come with it.
func (c Copier) foreignMetadata(kind Kind, actual *unstructured.Unstructured, writers fieldSets) (foreignLabels, foreignAnnotations map[string]string) {
	ours := writersOf(actual, isManager).below("metadata")
	keep := func(section string, current map[string]string, local []string) map[string]string {
		written := writers.below("metadata").below(section)
		return without(current, func(key string) bool {
			switch {
			case tree.OwnKey(key):
				return placedKey(key)
			case slices.Contains(local, key):
				// The manager may have copied the key before it became local.
				return ours.below(section).has("f:" + key)
			}
			return written.wrote(key)
		})
	}
	localLabels, localAnnotations := c.localKeys(kind)
	return keep("labels", actual.GetLabels(), localLabels), keep("annotations", actual.GetAnnotations(), localAnnotations)
}

// Displace returns the update that overwrites a user's own object with the wanted one. It keeps only what a platform has added.
func Displace(kind Kind, wanted, actual *unstructured.Unstructured) *unstructured.Unstructured {
	merged := withContent(actual, contentOf(wanted))
	setMetadata(merged, wanted, nil, without(actual.GetAnnotations(), func(key string) bool { return !slices.Contains(kind.LocalAnnotations(), key) }))
	merged.SetOwnerReferences(nil)
	if keepLocal := kind.traits().keepLocal; keepLocal != nil {
		keepLocal(merged, actual)
	}
	return merged
}

// Same reports whether two versions of an object have the same content and origin.
func Same(kind Kind, a, b *unstructured.Unstructured) bool {
	return DigestOf(a) == DigestOf(b) && OriginOf(kind, a.GetLabels()) == OriginOf(kind, b.GetLabels())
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

// writtenFields leaves out the fields that no client wrote. Empty ones stay, because managedFields do not always list them.
func writtenFields(actual fields, writers fieldSets) (written fields, reduced bool) {
	written = make(fields, len(actual))
	for key, current := range actual {
		inner, isMap := current.(fields)
		switch {
		case current == nil || isMap && len(inner) == 0 || writers.wroteWhole(key) || !isMap && writers.wrote(key):
			written[key] = current
		case writers.wrote(key):
			rest, innerReduced := writtenFields(inner, writers.below(key))
			written[key], reduced = rest, reduced || innerReduced
		default:
			reduced = true
		}
	}
	return written, reduced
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
