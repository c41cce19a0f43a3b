package core

import (
	"cmp"
	"context"
	"fmt"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// watchAfter watches the objects of a name, and sees every change that came after since was stored.
func watchAfter(t *testing.T, c *cluster.Cluster, since client.Object, list client.ObjectList, namespace, name string) func() (watch.EventType, client.Object) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), e2e.Patience)
	t.Cleanup(cancel)
	watcher, err := c.Admin.Watch(ctx, list, client.InNamespace(namespace), client.MatchingFields{"metadata.name": name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: since.GetResourceVersion()}})
	e2e.Must(t, err)
	return func() (watch.EventType, client.Object) {
		t.Helper()
		event := <-watcher.ResultChan()
		object, ok := event.Object.(client.Object)
		if !ok {
			t.Fatalf("the watch ended with %v", cmp.Or[any](event.Object, ctx.Err()))
		}
		return event.Type, object
	}
}

// storedBefore relies on the local cluster keeping all kinds in one etcd, whose revisions are the resourceVersions.
func storedBefore(t *testing.T, first, second client.Object) {
	t.Helper()
	order, err := resourceversion.CompareResourceVersion(first.GetResourceVersion(), second.GetResourceVersion())
	if err != nil || order >= 0 {
		t.Errorf("%T %s was written at %s, after %T %s at %s (%v)",
			first, first.GetName(), first.GetResourceVersion(), second, second.GetName(), second.GetResourceVersion(), err)
	}
}

func TestBirthComesWithLabels(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	middle := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.Must(t, declareLabels(t, tenant, tenant.Root, "example.com/env", "prod"))
	anchor := e2e.Anchor(middle, e2e.Name("sub"))
	anchor.Spec.Labels, anchor.Spec.Annotations = entries("example.com/app", "cart"), entries("example.com/owner", "ops")
	e2e.Create(t, tenant, anchor)

	kind, object := watchAfter(t, c, anchor, &corev1.NamespaceList{}, "", anchor.Name)()
	born := object.(*corev1.Namespace)
	e2e.Must(t, e2e.Equal(kind, watch.Added))
	e2e.Must(t, e2e.Equal(treeLabels(born), depths{anchor.Name: "0", middle: "1", tenant.Root: "2"}))
	e2e.Must(t, e2e.Equal(born.Labels[api.LabelIncludedNamespace], "true"))
	e2e.Must(t, e2e.Equal(managedKeys(born.Labels), map[string]string{"example.com/env": "prod", "example.com/app": "cart"}))
	e2e.Must(t, e2e.Equal(managedKeys(born.Annotations), map[string]string{"example.com/owner": "ops"}))
}

func TestBirthIsCompleteAtReady(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	source := e2e.Secret(tenant.Root, "token", "")
	e2e.Create(t, tenant, source)
	for range 20 {
		anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
		e2e.Create(t, tenant, anchor)
		e2e.Must(t, tenant.Kubectl(t.Context(), "wait", "--for=condition=Ready", "--timeout="+e2e.Patience.String(),
			"-n", tenant.Root, "subns/"+anchor.Name).Err)
		e2e.Create(t, tenant, e2e.ConfigMap(anchor.Name, "first", ""))
		e2e.Get(t, tenant, e2e.In(anchor.Name, source))
	}
}

func TestBirthThatAPolicyRefusesIsExplainedAndRetried(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "namespaces", Message: "a cost centre is required",
		When:  fmt.Sprintf("object.metadata.name.startsWith(%q)", anchor.Name),
		Probe: func() error { return c.Admin.Create(t.Context(), e2e.Namespace(anchor.Name), client.DryRunAll) },
	})
	e2e.Create(t, tenant, anchor)
	e2e.Await(t, tenant, anchor, inState(api.AnchorMissing), notReady("a cost centre is required"))
	e2e.Subnamespace(t, tenant, tenant.Root)

	abandoned := e2e.Anchor(tenant.Root, anchor.Name+"-too")
	e2e.Create(t, tenant, abandoned)
	e2e.Await(t, tenant, abandoned, inState(api.AnchorMissing))
	e2e.Must(t, tenant.Delete(t.Context(), abandoned))
	e2e.AwaitGone(t, tenant, abandoned)

	lift()
	e2e.Within(t, 30*time.Second, "the anchor to recover", func() error { return e2e.AnchorReady(e2e.Get(t, tenant, anchor)) })
}

func TestReadyHoldsThroughAFanOut(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	anchor := e2e.Get(t, tenant, e2e.Anchor(tenant.Root, e2e.Subnamespace(t, tenant, tenant.Root)))
	for range 5 {
		e2e.Create(t, tenant, e2e.ConfigMap(tenant.Root, e2e.Name("source"), ""), e2e.Binding(tenant.Root, e2e.Name("grant"), "view", "bob"))
	}
	e2e.Flush(t, c, tenant.Root, anchor.Name)
	e2e.Must(t, e2e.Unchanged(t, c, anchor))
}

func TestPolicyComesBeforeAccess(t *testing.T) {
	c := parallel(t)
	east, west := e2e.Root(t, c), e2e.Root(t, c)
	// Their names and their order of creation would both put the grant first.
	oldGrant, newGrant := e2e.Binding(east, "z-old", "view", "east"), e2e.Binding(west, "a-new", "view", "west")
	oldPolicy, newPolicy := &networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta(east, "old")}, &networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta(west, "z-new")}
	e2e.Create(t, c.Admin, newGrant, oldGrant, oldPolicy, newPolicy)

	sub := e2e.Subnamespace(t, c.Admin, west)
	storedBefore(t, e2e.AwaitCopy(t, c, newPolicy, sub), e2e.AwaitCopy(t, c, newGrant, sub))
	storedBefore(t, e2e.AwaitCopy(t, c, newGrant, sub), e2e.Get(t, c.Admin, e2e.Anchor(west, sub)))

	moved := e2e.Child(t, c, east)
	nextOfGrant := watchAfter(t, c, e2e.AwaitCopy(t, c, oldGrant, moved), &rbacv1.RoleBindingList{}, moved, oldGrant.Name)
	nextOfPolicy := watchAfter(t, c, e2e.AwaitCopy(t, c, oldPolicy, moved), &networkingv1.NetworkPolicyList{}, moved, oldPolicy.Name)
	e2e.Must(t, e2e.SetParent(t, c.Admin, moved, west))
	granted := e2e.AwaitCopy(t, c, newGrant, moved)
	placed := e2e.AwaitCopy(t, c, newPolicy, moved)
	_, revoked := nextOfGrant()
	_, lifted := nextOfPolicy()
	storedBefore(t, revoked, lifted)
	storedBefore(t, revoked, placed)
	storedBefore(t, placed, granted)
}
