package view

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/tree"
)

// SetMetadata gives a namespace these labels and annotations, unless it has changed since it was read.
// The patch names each key: a computed one would null a map that empties, and with it the annotation
// that the view leaves out.
func (v *View) SetMetadata(ctx context.Context, namespace *corev1.Namespace, wanted tree.Metadata) error {
	type metadataPatch struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	}
	patch, err := json.Marshal(map[string]metadataPatch{"metadata": {
		ResourceVersion: namespace.ResourceVersion,
		Labels:          changedKeys(namespace.Labels, wanted.Labels),
		Annotations:     changedKeys(namespace.Annotations, wanted.Annotations),
	}})
	if err != nil {
		return fmt.Errorf("encoding a patch: %w", err)
	}
	patched := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace.Name}}
	if err := v.Client.Patch(ctx, patched, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	v.Namespaces.Observe(patched)
	return nil
}

func changedKeys(current, wanted map[string]string) map[string]*string {
	changes := map[string]*string{}
	for key := range current {
		changes[key] = nil
	}
	for key, value := range wanted {
		changes[key] = &value
		if old, found := current[key]; found && old == value {
			delete(changes, key)
		}
	}
	return changes
}

// WriteStatus replaces an object's status, unless the object has changed since it was read, and leaves the result in it.
// An update from the view's trimmed object would take the annotations that it lacks from their field managers.
func (v *View) WriteStatus(ctx context.Context, object client.Object) error {
	var fields struct{ Status json.RawMessage }
	encoded, err := json.Marshal(object)
	if err = cmp.Or(err, json.Unmarshal(encoded, &fields)); err != nil {
		return fmt.Errorf("encoding a status: %w", err)
	}
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/status","value":%s}]`,
		object.GetResourceVersion(), fields.Status)
	return v.Client.Status().Patch(ctx, object, client.RawPatch(types.JSONPatchType, patch))
}
