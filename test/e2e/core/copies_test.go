package core

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestCopiesAreGuarded(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	source := e2e.ConfigMap(tenant.Root, "policy", "")
	e2e.Create(t, tenant, source)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	guarded := e2e.AwaitCopy(t, c, source, sub)
	modify := fmt.Sprintf("cannot modify object propagated from namespace %q", tenant.Root)
	remove := fmt.Sprintf("cannot delete object propagated from namespace %q", tenant.Root)

	for _, user := range []client.Client{tenant, c.Admin} {
		e2e.Refused(t, setValue(t, user, guarded, "mine"), 403, modify)
		e2e.Refused(t, e2e.Edit(t, user, guarded, func(cm *corev1.ConfigMap) { cm.Data = nil }), 403, modify)
		e2e.Refused(t, e2e.Edit(t, user, guarded, func(cm *corev1.ConfigMap) { cm.Immutable = new(true) }), 403, modify)
		e2e.Refused(t, setLabel(t, user, guarded, "a", "b"), 403, modify)
		e2e.Refused(t, setAnnotation(t, user, guarded, "a", "b"), 403, modify)
		e2e.Refused(t, setLabel(t, user, guarded, api.LabelInheritedFrom, sub), 403, "cannot modify the label")
		e2e.Refused(t, removeLabel(t, user, guarded, api.LabelInheritedFrom), 403, "cannot modify the label")
		e2e.Refused(t, user.Delete(t.Context(), guarded), 403, remove)
		e2e.Refused(t, user.DeleteAllOf(t.Context(), &corev1.ConfigMap{}, client.InNamespace(sub)), 403, remove)
	}
	e2e.Refused(t, setLabel(t, tenant, source, api.LabelInheritedFrom, sub), 403, "cannot modify the label")
	for _, from := range []string{tenant.Root, ""} {
		e2e.Refused(t, tenant.Create(t.Context(), posingAsCopy(e2e.ConfigMap(sub, "fake", ""), from)), 403, "cannot create objects with the label")
	}
	e2e.Must(t, e2e.Unchanged(t, c, guarded))
}

func TestCopysLabelCannotBeShedThroughItsStatus(t *testing.T) {
	c := parallel(t)
	user, root := e2e.NewUser(t, c), e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	grantEverything(t, c, user, child)
	source := quota(root, "budget", corev1.ResourcePods, "1")
	e2e.Create(t, c.Admin, source)
	// Kubernetes fills in the status, so the guard lets that through.
	guarded := e2e.AwaitCopy(t, c, source, child, counted)
	e2e.Refused(t, user.Status().Patch(t.Context(), guarded, mergePatch(`{"metadata":{"labels":null}}`)), 403, "cannot modify the label")
}

func counted(quota *corev1.ResourceQuota) error {
	return e2e.Equal(len(quota.Status.Used), len(quota.Spec.Hard))
}

func TestDriftIsPutRight(t *testing.T) {
	c := parallel(t)
	unchecked, root := e2e.Unchecked(t, c), e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	source := e2e.ConfigMap(root, "policy", "right")
	e2e.Create(t, c.Admin, source)
	first := e2e.AwaitCopy(t, c, source, child)

	e2e.Must(t, setValue(t, unchecked, first, "wrong"))
	e2e.AwaitCopy(t, c, source, child, e2e.Holds("right"))
	e2e.Must(t, unchecked.Delete(t.Context(), first))
	e2e.AwaitCopy(t, c, source, child, e2e.Holds("right"))

	// An operator may create copies, for a restore. One whose source never comes is swept after the grace.
	sourceless := posingAsCopy(e2e.ConfigMap(child, "sourceless", ""), root)
	e2e.Create(t, c.Admin, sourceless)
	e2e.AwaitGone(t, c.Admin, sourceless)
}

func TestForgedCopiesOutsideTheTreesDoNotProlongTheRestoreGrace(t *testing.T) {
	c := parallel(t)
	root, outside := e2e.Root(t, c), unmanaged(t, c)
	sourceless := posingAsCopy(e2e.ConfigMap(e2e.Child(t, c, root), "sourceless", ""), root)
	e2e.Create(t, c.Admin, sourceless)
	e2e.Eventually(t, "the copy to be swept", func() error {
		e2e.Create(t, c.Admin, posingAsCopy(e2e.ConfigMap(outside, e2e.Name("forged"), ""), root))
		return e2e.Absent(t, c.Admin, sourceless)
	})
}

func TestMoreLargeSourcesThanTheManagerRemembersArriveWhole(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	var sources []*corev1.ConfigMap
	for i := range 20 {
		sources = append(sources, e2e.ConfigMap(root, fmt.Sprint("large-", i), strings.Repeat(fmt.Sprint(i), 20<<10)))
		e2e.Create(t, c.Admin, sources[i])
	}
	for _, child := range []string{e2e.Child(t, c, root), e2e.Child(t, c, root)} {
		for i, source := range sources {
			e2e.AwaitCopy(t, c, source, child, e2e.Holds(strings.Repeat(fmt.Sprint(i), 20<<10)))
		}
	}
}

func TestWhatOthersAddToACopyStays(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	source := e2e.ConfigMap(tenant.Root, "policy", "old")
	e2e.Create(t, tenant, source)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	owner := e2e.Secret(sub, "owner", "")
	e2e.Create(t, tenant, owner)
	owners := []metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: owner.Name, UID: owner.UID}}
	e2e.Must(t, e2e.Edit(t, tenant, e2e.In(sub, source), func(cm *corev1.ConfigMap) { cm.Finalizers, cm.OwnerReferences = []string{pin}, owners }))
	amended := e2e.Get(t, tenant, e2e.In(sub, source))
	e2e.Flush(t, c, tenant.Root, sub)
	e2e.Must(t, e2e.Unchanged(t, c, amended))

	e2e.Must(t, setValue(t, tenant, source, "new"))
	synced := e2e.AwaitCopy(t, c, source, sub, e2e.Holds("new"))
	e2e.Must(t, errors.Join(e2e.Equal(synced.Finalizers, []string{pin}), e2e.Equal(synced.OwnerReferences, owners)))
}

func TestTokenReferencesOfAServiceAccountStay(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	source := &corev1.ServiceAccount{ObjectMeta: e2e.Meta(root, "robot")}
	e2e.Create(t, c.Admin, source)
	tokens := []corev1.ObjectReference{{Name: "robot-token-x7k2p"}}
	e2e.Must(t, e2e.Edit(t, c.Admin, e2e.AwaitCopy(t, c, source, child), func(account *corev1.ServiceAccount) { account.Secrets = tokens }))

	pullSecrets := []corev1.LocalObjectReference{{Name: "registry"}}
	e2e.Must(t, e2e.Edit(t, c.Admin, source, func(account *corev1.ServiceAccount) { account.ImagePullSecrets = pullSecrets }))
	synced := e2e.AwaitCopy(t, c, source, child, func(account *corev1.ServiceAccount) error { return e2e.Equal(account.ImagePullSecrets, pullSecrets) })
	e2e.Must(t, e2e.Equal(synced.Secrets, tokens))
}

func TestPinnedGrantIsEmptied(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	rules, grant := role(tenant.Root, "reader", "pods"), e2e.Binding(tenant.Root, "guest", "view", "guest")
	e2e.Create(t, tenant, rules, grant)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	for _, source := range []client.Object{rules, grant} {
		setFinalizers(t, tenant, e2e.AwaitCopy(t, c, source, sub), pin)
		e2e.Must(t, tenant.Delete(t.Context(), source))
	}
	e2e.Await(t, tenant, e2e.In(sub, rules), func(stored *rbacv1.Role) error { return e2e.Equal(stored.Rules, nil) })
	e2e.Await(t, tenant, e2e.In(sub, grant), func(stored *rbacv1.RoleBinding) error { return e2e.Equal(stored.Subjects, nil) })

	for _, source := range []client.Object{rules, grant} {
		setFinalizers(t, tenant, e2e.In(sub, source))
		e2e.AwaitGone(t, tenant, e2e.In(sub, source))
	}
}
