// Package write sends the manager's writes, and puts each answer into the cache, so that the next turn sees it at once.
package write

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// Cache takes in an object that the API server has returned. The caller must not change the object afterwards.
type Cache interface{ Observe(client.Object) }

// Writer writes namespaces and our own kinds.
type Writer struct {
	Client client.WithWatch
	View   *view.View
}

func observe(cache Cache, object client.Object, err error) error {
	// An object that has lost its last finalizer is gone, though the API server returns it.
	if err == nil && (object.GetDeletionTimestamp() == nil || len(object.GetFinalizers()) > 0) {
		cache.Observe(object)
	}
	return err
}

// Create creates an object.
func (w Writer) Create(ctx context.Context, cache Cache, object client.Object) error {
	return observe(cache, object, w.Client.Create(ctx, object))
}

// Patch writes the difference between before and after, if there is any, unless the object has changed since it was read.
func (w Writer) Patch(ctx context.Context, cache Cache, before, after client.Object) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	return observe(cache, after, w.Client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

// Status is Patch for the status, which it replaces whole. It sends no update, because an update from a cached object
// would take the annotations that the cache drops away from their field managers.
func (w Writer) Status(ctx context.Context, cache Cache, before, object client.Object) error {
	if equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	var fields struct{ Status json.RawMessage }
	encoded, err := json.Marshal(object)
	if err = cmp.Or(err, json.Unmarshal(encoded, &fields)); err != nil {
		return fmt.Errorf("encoding a status: %w", err)
	}
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/status","value":%s}]`,
		object.GetResourceVersion(), fields.Status)
	return observe(cache, object, w.Client.Status().Patch(ctx, object, client.RawPatch(types.JSONPatchType, patch)))
}

// Metadata gives an object these labels and annotations, unless it has changed since it was read. The patch names
// each key. A computed patch would remove a map that becomes empty, with the annotations that the cache drops.
func (w Writer) Metadata(ctx context.Context, cache Cache, cached client.Object, wanted tree.Metadata) error {
	type metadataPatch struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	}
	patch, err := json.Marshal(map[string]metadataPatch{"metadata": {
		ResourceVersion: cached.GetResourceVersion(),
		Labels:          changedKeys(cached.GetLabels(), wanted.Labels),
		Annotations:     changedKeys(cached.GetAnnotations(), wanted.Annotations),
	}})
	if err != nil {
		return fmt.Errorf("encoding a patch: %w", err)
	}
	patched, _ := cached.DeepCopyObject().(client.Object)
	return observe(cache, patched, w.Client.Patch(ctx, patched, client.RawPatch(types.MergePatchType, patch)))
}

// Annotate edits an object's annotations through Metadata.
func (w Writer) Annotate(ctx context.Context, cache Cache, cached client.Object, edit func(annotations map[string]string)) error {
	annotations := labels.Merge(cached.GetAnnotations(), nil)
	edit(annotations)
	return w.Metadata(ctx, cache, cached, tree.Metadata{Labels: cached.GetLabels(), Annotations: annotations})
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

// CreateNamespace creates a namespace with its labels already on it. Admission does not add them for the manager,
// and a policy that selects namespaces by label must apply from the first moment.
func (w Writer) CreateNamespace(ctx context.Context, lineage tree.Lineage) error {
	name, metadata := lineage.Self().Name, lineage.Metadata()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: metadata.Labels, Annotations: metadata.Annotations}}
	err := w.Create(ctx, w.View.Namespaces, namespace)
	if work.Stale(err) {
		return cmp.Or(w.View.Namespaces.Refresh(ctx, "", name), err)
	}
	return err
}

// Delete deletes an object, unless another one has taken its name since it was read.
func (w Writer) Delete(ctx context.Context, cached client.Object) error {
	object, _ := cached.DeepCopyObject().(client.Object)
	return ignoreGone(w.Client.Delete(ctx, object, client.Preconditions{UID: new(cached.GetUID())}))
}

// ignoreGone differs from client.IgnoreNotFound in that it keeps a webhook's refusal with the code 404.
func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) && !work.DeniedByWebhook(err) {
		return nil
	}
	return err
}
