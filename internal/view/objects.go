package view

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Objects indexes one kind, and reads and writes it. The index holds summaries only; whatever passes
// through here updates it at once.
type Objects struct {
	*Store[*propagate.Object]

	Kind propagate.Kind
}

// OpenObjects gives access to a kind without watching it.
func (v *View) OpenObjects(kind propagate.Kind) (*Objects, error) {
	// A mapper of its own cannot go stale when a CRD is replaced, nor fail with another group's discovery.
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.AddSpecific(kind.GroupVersionKind(), kind.GroupVersionResource(), kind.GroupVersionResource(), meta.RESTScopeNamespace)
	live, err := v.connection.client(mapper)
	if err != nil {
		return nil, err
	}
	feed := wireFormat(kind)
	feed.Name, feed.Client, feed.Succeed = kind.String(), live, (*propagate.Object).Succeed
	feed.Summarize = newSummarizer(v.Copier, kind).summarize
	return &Objects{Store: NewStore(feed), Kind: kind}, nil
}

// wireFormat picks protobuf for the kinds that make up the bulk, whose schemas no longer grow.
// Any other goes as JSON, so that fields newer than this program survive.
func wireFormat(kind propagate.Kind) Feed[*propagate.Object] {
	const smallObjects, largeObjects = 500, 50
	format := func(object client.Object, list client.ObjectList, pageSize int64) Feed[*propagate.Object] {
		return Feed[*propagate.Object]{
			PageSize:  pageSize,
			NewObject: func() client.Object { fresh, _ := object.DeepCopyObject().(client.Object); return fresh },
			NewList:   func() client.ObjectList { fresh, _ := list.DeepCopyObject().(client.ObjectList); return fresh },
		}
	}
	switch kind {
	case propagate.Roles():
		return format(&rbacv1.Role{}, &rbacv1.RoleList{}, smallObjects)
	case propagate.RoleBindings():
		return format(&rbacv1.RoleBinding{}, &rbacv1.RoleBindingList{}, smallObjects)
	case propagate.Secrets():
		return format(&corev1.Secret{}, &corev1.SecretList{}, largeObjects)
	case propagate.ConfigMaps():
		return format(&corev1.ConfigMap{}, &corev1.ConfigMapList{}, largeObjects)
	}
	object, list := &unstructured.Unstructured{}, &unstructured.UnstructuredList{}
	object.SetGroupVersionKind(kind.GroupVersionKind())
	list.SetGroupVersionKind(kind.GroupVersionKind().GroupVersion().WithKind(kind.Name + "List"))
	return format(object, list, 2*largeObjects)
}

func bodyOf(kind propagate.Kind, object client.Object) *unstructured.Unstructured {
	// The four typed kinds always convert.
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	body := &unstructured.Unstructured{Object: content}
	body.SetGroupVersionKind(kind.GroupVersionKind())
	return body
}

func (o *Objects) toWire(body *unstructured.Unstructured) (client.Object, error) {
	object := o.feed.NewObject()
	if _, isJSON := object.(*unstructured.Unstructured); isJSON {
		return body.DeepCopy(), nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(body.Object, object); err != nil {
		return nil, fmt.Errorf("not a valid %s: %w", o.Kind.Name, err)
	}
	return object, nil
}

// Read returns an object whole, from the API server. found is false if there is none.
func (o *Objects) Read(ctx context.Context, namespace, name string) (body *unstructured.Unstructured, found bool, err error) {
	object := o.feed.NewObject()
	if found, err = o.read(ctx, namespace, name, object); !found {
		return nil, false, err
	}
	body = bodyOf(o.Kind, object)
	o.Observe(object)
	return body, true, nil
}

// Create writes a new object.
func (o *Objects) Create(ctx context.Context, body *unstructured.Unstructured) error {
	return o.write(body, func(object client.Object) error { return o.feed.Client.Create(ctx, object) })
}

// Update replaces an object.
func (o *Objects) Update(ctx context.Context, body *unstructured.Unstructured) error {
	return o.write(body, func(object client.Object) error { return o.feed.Client.Update(ctx, object) })
}

func (o *Objects) write(body *unstructured.Unstructured, send func(client.Object) error) error {
	object, err := o.toWire(body)
	if err == nil {
		err = send(object)
	}
	if err == nil {
		o.Observe(object)
	}
	return err
}

// TryCreate asks whether the object would be admitted, and writes nothing.
func (o *Objects) TryCreate(ctx context.Context, body *unstructured.Unstructured) error {
	object, err := o.toWire(body)
	if err != nil {
		return err
	}
	return o.feed.Client.Create(ctx, object, client.DryRunAll)
}

// TryUpdate returns what an update would store, and writes nothing.
func (o *Objects) TryUpdate(ctx context.Context, body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object, err := o.toWire(body)
	if err == nil {
		err = o.feed.Client.Update(ctx, object, client.DryRunAll)
	}
	if err != nil {
		return nil, err
	}
	return bodyOf(o.Kind, object), nil
}

// Empty takes all rules from a Role, or all subjects from a RoleBinding.
func (o *Objects) Empty(ctx context.Context, target *propagate.Object) error {
	field := "subjects"
	if o.Kind == propagate.Roles() {
		field = "rules"
	}
	uid, _ := json.Marshal(target.UID)
	object := o.addressOf(target)
	err := o.feed.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"uid":%s},%q:null}`, uid, field)))
	if err == nil {
		o.Observe(object)
	}
	return err
}

// Delete deletes exactly the object that was seen.
func (o *Objects) Delete(ctx context.Context, target *propagate.Object) error {
	seen := client.Preconditions{UID: &target.UID, ResourceVersion: &target.ResourceVersion}
	if o.Kind.GivesAccess() {
		// Or a tenant could put off a revocation for ever by touching the copy's finalizers.
		seen.ResourceVersion = nil
	}
	if err := o.feed.Client.Delete(ctx, o.addressOf(target), seen); client.IgnoreNotFound(err) != nil {
		return err
	}
	// A finalizer may still hold it, perhaps one that is newer than the summary.
	o.hide(target)
	return nil
}

func (o *Objects) addressOf(target *propagate.Object) client.Object {
	object := o.feed.NewObject()
	object.SetNamespace(target.Namespace)
	object.SetName(target.Name)
	return object
}

// OwnObjects selects the objects that are not copies.
func OwnObjects() client.ListOption {
	// The key is a valid one.
	own, _ := labels.Parse("!" + api.LabelInheritedFrom)
	return client.MatchingLabelsSelector{Selector: own}
}

func (v *View) objectChanged(kind propagate.Kind, before, after *propagate.Object) {
	placedByAddon := func(object *propagate.Object) bool { return object != nil && object.Origin.Mark == propagate.MarkAddon }
	if object := cmp.Or(after, before); placedByAddon(before) != placedByAddon(after) {
		v.SetInUse(object.Namespace, kind.String()+"/"+object.Name, placedByAddon(after))
	}
	for _, observer := range *v.observers.Load() {
		if observer.Object != nil {
			observer.Object(kind, before, after)
		}
	}
}
