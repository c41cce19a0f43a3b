package tree

import (
	"encoding/json"
	"maps"
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// maxRecordBytes keeps the record from crowding out a namespace's other annotations. An entry that does not fit is left out.
const maxRecordBytes = 8 << 10

// record is the content of api.AnnotationInheritedValues. It lists a value from above only if the namespace would otherwise
// give a wrong idea of it: a default, or an enforced value that the namespace declares too.
type record struct {
	Labels      map[string]recordEntry `json:"labels,omitempty"`
	Annotations map[string]recordEntry `json:"annotations,omitempty"`
	// AddonLabels are the managed keys whose values come from an add-on.
	AddonLabels []string `json:"addonLabels,omitempty"`
}

type recordEntry struct {
	From string       `json:"from"`
	Mode api.MetaMode `json:"mode"`
	// Value is set if the namespace carries its own value in place of this one.
	Value *string `json:"value,omitempty"`
}

// record returns the value of the annotation, or "" if there is nothing to record.
func (l Lineage) record(addonLabels []string) string {
	room := maxRecordBytes - len(`{"labels":{},"annotations":{}}`)
	entries := func(own func(Node) Values) map[string]recordEntry {
		here, fromAbove := resolve(l.Nodes, own)
		declared, listed := own(l.Self()), map[string]recordEntry{}
		for _, key := range slices.Sorted(maps.Keys(fromAbove)) {
			value := fromAbove[key]
			if mine, found := declared[key]; value.Mode == api.MetaEnforced && (!found || mine.Value != value.Value) {
				continue
			}
			entry := recordEntry{From: value.From, Mode: value.Mode}
			if here[key].Value != value.Value {
				entry.Value = &value.Value
			}
			encoded, _ := json.Marshal(entry) // Strings always encode.
			if size := len(`"":,`) + len(key) + len(encoded); size <= room {
				listed[key], room = entry, room-size
			}
		}
		return listed
	}
	r := record{Labels: entries(l.settings.ownLabels), Annotations: entries(l.settings.ownAnnotations), AddonLabels: addonLabels}
	if len(r.Labels)+len(r.Annotations)+len(addonLabels) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(r)
	return string(encoded)
}

func (n Node) record() (r record) {
	// The manager rewrites a record that somebody has damaged. Until then, use what can be read of it.
	_ = json.Unmarshal([]byte(n.Namespace.Annotations[api.AnnotationInheritedValues]), &r)
	return r
}

// AddonLabelKeys returns the keys of the labels that add-ons have put on the namespace, for a reader who may not see the add-ons.
func (n Node) AddonLabelKeys(managed KeyPatterns) []string {
	if !n.Exists() {
		return nil
	}
	taken := n.record().AddonLabels
	return slices.DeleteFunc(n.RecordedLabels(), func(key string) bool { return managed.Cover(key) && !slices.Contains(taken, key) })
}

// HandedDown works out what a namespace's parent hands down from the namespace alone, for a reader who may not see its ancestors.
// From is empty for a value whose origin is not recorded.
func (s Settings) HandedDown(n Node) (labels, annotations Values) {
	r, carried := n.record(), maps.Clone(n.Namespace.Labels)
	for _, key := range r.AddonLabels {
		delete(carried, key)
	}
	return handedDown(carried, s.Labels, s.ownLabels(n), r.Labels),
		handedDown(n.Namespace.Annotations, s.Annotations, s.ownAnnotations(n), r.Annotations)
}

func handedDown(carried map[string]string, managed KeyPatterns, own Values, recorded map[string]recordEntry) Values {
	values := Values{}
	for key, value := range carried {
		entry, isRecorded := recorded[key]
		switch mine, declared := own[key]; {
		case !managed.Cover(key):
		case isRecorded && entry.Value != nil:
			values[key] = Inherited{Value: *entry.Value, Mode: entry.Mode, From: entry.From}
		case isRecorded:
			values[key] = Inherited{Value: value, Mode: entry.Mode, From: entry.From}
		case !declared || mine.Value != value:
			values[key] = Inherited{Value: value, Mode: api.MetaEnforced}
		}
	}
	return values
}
