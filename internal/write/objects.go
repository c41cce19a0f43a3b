package write

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Objects writes the copies and supplied objects of one kind.
type Objects struct{ *kinds.Objects }

// Create writes a new object.
func (o Objects) Create(ctx context.Context, body *unstructured.Unstructured) error {
	stored, err := o.send(body, func(object client.Object) error { return o.Client.Create(ctx, object) })
	return observe(o, stored, err)
}

// Update replaces an object.
func (o Objects) Update(ctx context.Context, body *unstructured.Unstructured) error {
	stored, err := o.send(body, func(object client.Object) error { return o.Client.Update(ctx, object) })
	return observe(o, stored, err)
}

// DryRunCreate asks whether the object would be admitted.
func (o Objects) DryRunCreate(ctx context.Context, body *unstructured.Unstructured) error {
	_, err := o.send(body, func(object client.Object) error { return o.Client.Create(ctx, object, client.DryRunAll) })
	return err
}

// DryRunUpdate returns what an update would store.
func (o Objects) DryRunUpdate(ctx context.Context, body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	stored, err := o.send(body, func(object client.Object) error { return o.Client.Update(ctx, object, client.DryRunAll) })
	return kinds.BodyOf(o.Kind, stored), err
}

// send converts a body to the type that the client sends, and makes a request with it.
func (o Objects) send(body *unstructured.Unstructured, request func(client.Object) error) (client.Object, error) {
	object := o.NewObject()
	if _, isJSON := object.(*unstructured.Unstructured); isJSON {
		object = body.DeepCopy()
	} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(body.Object, object); err != nil {
		return object, fmt.Errorf("not a valid %s: %w", o.Kind.Name, err)
	}
	return object, request(object)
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
		if err := o.SetGrants(ctx, target, &unstructured.Unstructured{}); err != nil {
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

// SetGrants gives a Role or RoleBinding the rules or subjects of body. The patch checks the UID and not
// the resourceVersion, so that a tenant cannot delay it by editing the object's finalizers.
func (o Objects) SetGrants(ctx context.Context, target *propagate.Object, body *unstructured.Unstructured) error {
	grants, err := json.Marshal(body.Object[o.Kind.GrantsField()])
	if err != nil {
		return err
	}
	object, patch := o.reference(target), fmt.Appendf(nil, `{"metadata":{"uid":%q},%q:%s}`, target.UID, o.Kind.GrantsField(), grants)
	return observe(o, object, o.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch)))
}

// SetPullSecrets makes a ServiceAccount's entries match its namespace's pull secrets. The list is atomic, so if the manager
// owned it, the next server-side apply of the account would conflict. What admission changes gets no owner, so this
// sends an empty patch for the webhook to fill in. If that has not worked, it writes the entries, and restores managedFields.
func (o Objects) SetPullSecrets(ctx context.Context, target *propagate.Object, pullSecrets []string) error {
	account := &unstructured.Unstructured{}
	account.SetGroupVersionKind(o.Kind.GroupVersionKind())
	account.SetNamespace(target.Namespace)
	account.SetName(target.Name)
	empty := client.RawPatch(types.MergePatchType, []byte("{}"))
	if err := o.Client.Patch(ctx, account, empty, client.FieldOwner(api.FieldManagerPullSecretsWebhook)); err != nil {
		return err
	}
	ours := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == api.FieldManagerPullSecrets }
	owners := slices.DeleteFunc(account.GetManagedFields(), ours)
	if len(owners) == 0 {
		// The API server reads an empty list as no change, and a list of one empty entry as none.
		owners = []metav1.ManagedFieldsEntry{{}}
	}
	err := o.edit(ctx, account, func() { propagate.SetPullSecrets(account, account, "", pullSecrets) })
	if err == nil && slices.ContainsFunc(account.GetManagedFields(), ours) {
		err = o.edit(ctx, account, func() { account.SetManagedFields(owners) })
	}
	if err = observe(o, account, err); err == nil && !propagate.AccountOf(account).Current(pullSecrets) {
		return errors.New("its imagePullSecrets were changed again at once, probably by a mutating webhook; exempt the manager from it")
	}
	return err
}

// edit sends what change does to an account, if anything, unless somebody else has written since.
func (o Objects) edit(ctx context.Context, account *unstructured.Unstructured, change func()) error {
	before := account.DeepCopy()
	if change(); reflect.DeepEqual(before, account) {
		return nil
	}
	return o.Client.Patch(ctx, account, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(api.FieldManagerPullSecrets))
}

// RemoveFinalizers lets a terminating object go.
func (o Objects) RemoveFinalizers(ctx context.Context, target *propagate.Object) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, target.UID)
	return ignoreGone(o.Client.Patch(ctx, o.reference(target), client.RawPatch(types.MergePatchType, patch)))
}

func (o Objects) reference(target *propagate.Object) client.Object {
	object := o.NewObject()
	object.SetNamespace(target.Namespace)
	object.SetName(target.Name)
	return object
}
