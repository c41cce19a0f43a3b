package propagate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// An object of an arbitrary kind is decoded JSON.
type (
	value  = any
	fields = map[string]value
)

// Copier knows which objects never propagate, and what a copy looks like.
type Copier struct {
	droppedLabels      []string
	droppedAnnotations []string
	stopLabels         []api.MetaKVP
}

// NewCopier reads the manager's flags.
func NewCopier(flags api.ManagerSettings) (Copier, error) {
	copier := Copier{droppedLabels: flags.UnpropagatedLabels, droppedAnnotations: flags.UnpropagatedAnnotations}
	for _, pair := range flags.NoPropagationLabels {
		key, text, _ := strings.Cut(pair, "=")
		if key == "" || strings.Count(pair, "=") != 1 {
			return Copier{}, fmt.Errorf("--nopropagation-label=%q must have the form key=value", pair)
		}
		copier.stopLabels = append(copier.stopLabels, api.MetaKVP{Key: key, Value: text})
	}
	return copier, nil
}

// exception says why an object never propagates, or returns "".
func (c Copier) exception(kind Kind, body *unstructured.Unstructured) string {
	if neverCopied := kind.traits().neverCopied; neverCopied != nil && neverCopied(body) != "" {
		return neverCopied(body)
	}
	if _, found := body.GetAnnotations()["openshift.io/description"]; found {
		return "it is annotated openshift.io/description"
	}
	objectLabels := body.GetLabels()
	if _, found := objectLabels[api.LabelDerivedFrom]; found {
		return "a controller made it from an object that Espalier placed, and makes its own wherever that one goes"
	}
	for _, stop := range c.stopLabels {
		if text, found := objectLabels[stop.Key]; found && text == stop.Value {
			return fmt.Sprintf("it is labelled %s=%s", stop.Key, stop.Value)
		}
	}
	return ""
}

// Copy returns a source's copy, without a namespace. It shares the source's content, so neither may be changed.
func (c Copier) Copy(kind Kind, source *unstructured.Unstructured) *unstructured.Unstructured {
	dropped := func(flagged []string) func(string) bool {
		return func(key string) bool { return tree.OwnKey(key) || ownershipMark(key) || slices.Contains(flagged, key) }
	}
	localLabels, localAnnotations := c.localKeys(kind)
	copyLabels := without(source.GetLabels(), dropped(localLabels))
	if !slices.Contains(c.droppedLabels, api.LabelManagedBy) {
		copyLabels[api.LabelManagedBy] = api.Group
	}
	copyLabels[api.LabelInheritedFrom] = source.GetNamespace()

	body := &unstructured.Unstructured{Object: contentOf(source)}
	body.SetGroupVersionKind(kind.GroupVersionKind())
	body.SetName(source.GetName())
	body.SetLabels(copyLabels)
	annotations := without(source.GetAnnotations(), dropped(localAnnotations))
	if isPullSecret(kind, source) {
		annotations[api.AnnotationImagePullSecret] = "true"
	}
	if len(annotations) > 0 {
		body.SetAnnotations(annotations)
	}
	if leaveOff := kind.traits().leaveOff; leaveOff != nil {
		leaveOff(source.GetName(), body.Object)
	}
	return body
}

// ForAddon turns a copy into the one that an add-on makes from its home. It has the same digest, and shares the content.
func ForAddon(body *unstructured.Unstructured, addon string) *unstructured.Unstructured {
	marked := InNamespace(body, "")
	marked.SetLabels(labels.Merge(without(body.GetLabels(), tree.OwnKey), labels.Set{api.LabelAddon: addon}))
	marked.SetAnnotations(labels.Merge(body.GetAnnotations(), labels.Set{api.AnnotationCopiedFromHome: "true"}))
	return marked
}

// placedKey reports whether one of our own keys comes with the object that the manager places, and goes when that lacks it.
func placedKey(key string) bool {
	return slices.Contains(marks(), Mark(key)) || key == api.AnnotationImagePullSecret || key == api.AnnotationCopiedFromHome
}

// localKeys lists the labels and annotations that a copy does not get from its source, and that others may set on it.
func (c Copier) localKeys(kind Kind) (labelKeys, annotationKeys []string) {
	return c.droppedLabels, slices.Concat(c.droppedAnnotations, kind.LocalAnnotations())
}

// InNamespace returns the body with its namespace set. The result shares the content, but not the metadata.
func InNamespace(body *unstructured.Unstructured, namespace string) *unstructured.Unstructured {
	placed := &unstructured.Unstructured{Object: maps.Clone(body.Object)}
	metadata, _ := body.Object["metadata"].(fields)
	placed.Object["metadata"] = maps.Clone(metadata)
	placed.SetNamespace(namespace)
	return placed
}

// contentOf returns the top-level fields that a copy takes from its source. The entries that Espalier has added to an account
// belong to its namespace. So they are not copied, are no part of a digest, and do not make the account an edited one.
func contentOf(body *unstructured.Unstructured) fields {
	content := without(body.Object, envelopeKey)
	maps.DeleteFunc(content, func(_ string, v value) bool { return v == nil })
	if record := recordOf(body); len(record) > 0 {
		own, _ := splitEntries(body, record)
		setList(content, PullSecretsField, own)
	}
	return content
}

func envelopeKey(key string) bool {
	return key == "apiVersion" || key == "kind" || key == "metadata" || key == "status"
}

// without returns a new, non-nil map.
func without[V value](set map[string]V, drop func(key string) bool) map[string]V {
	kept := make(map[string]V, len(set))
	for key, v := range set {
		if !drop(key) {
			kept[key] = v
		}
	}
	return kept
}

// setList sets a field to a JSON list of objects, or removes it if there are none.
func setList(object fields, key string, items []fields) {
	list := make([]value, len(items))
	for i, item := range items {
		list[i] = item
	}
	if object[key] = list; len(list) == 0 {
		delete(object, key)
	}
}

// mapsIn returns the objects in a JSON list.
func mapsIn(list value) []fields {
	items, _ := list.([]value)
	found := make([]fields, 0, len(items))
	for _, item := range items {
		if object, ok := item.(fields); ok {
			found = append(found, object)
		}
	}
	return found
}
