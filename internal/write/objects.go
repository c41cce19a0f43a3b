package write

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Objects writes the copies and supplied objects of one kind.
type Objects struct{ *kinds.Objects }

// Create writes a new object.
func (o Objects) Create(ctx context.Context, body *unstructured.Unstructured) error {
	object, err := o.ToWire(body)
	if err != nil {
		return err
	}
	return observe(o, object, o.Client.Create(ctx, object))
}

// Update replaces an object.
func (o Objects) Update(ctx context.Context, body *unstructured.Unstructured) error {
	object, err := o.ToWire(body)
	if err != nil {
		return err
	}
	return observe(o, object, o.Client.Update(ctx, object))
}

// DryRunCreate asks whether the object would be admitted.
func (o Objects) DryRunCreate(ctx context.Context, body *unstructured.Unstructured) error {
	object, err := o.ToWire(body)
	if err != nil {
		return err
	}
	return o.Client.Create(ctx, object, client.DryRunAll)
}

// DryRunUpdate returns what an update would store.
func (o Objects) DryRunUpdate(ctx context.Context, body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object, err := o.ToWire(body)
	if err == nil {
		err = o.Client.Update(ctx, object, client.DryRunAll)
	}
	if err != nil {
		return nil, err
	}
	return kinds.BodyOf(o.Kind, object), nil
}

// Delete deletes exactly the object that was seen. RBAC still honours a Role or RoleBinding that a finalizer keeps,
// so such an object is emptied first.
func (o Objects) Delete(ctx context.Context, target *propagate.Object) error {
	seen := client.Preconditions{UID: &target.UID, ResourceVersion: &target.ResourceVersion}
	if o.Kind.GivesAccess() {
		// Skip the resourceVersion check, so that editing a copy cannot delay its revocation.
		seen.ResourceVersion = nil
	}
	if o.Kind.GivesAccess() && target.HasFinalizers && !target.Empty {
		object, patch := o.reference(target), fmt.Appendf(nil, `{"metadata":{"uid":%q},%q:null}`, target.UID, o.Kind.GrantsField())
		if err := observe(o, object, o.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))); err != nil {
			return err
		}
	}
	if target.Terminating {
		return nil
	}
	if err := ignoreGone(o.Client.Delete(ctx, o.reference(target), seen)); err != nil {
		return err
	}
	o.Hide(target)
	return nil
}

func (o Objects) reference(target *propagate.Object) client.Object {
	object := o.NewObject()
	object.SetNamespace(target.Namespace)
	object.SetName(target.Name)
	return object
}
