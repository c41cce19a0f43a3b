package addons

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	readPods   = `{apiGroups: [""], resources: [pods], verbs: [get]}`
	noteObject = `{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {value: $(NAMESPACE)}}`
)

// newAddon has a name of its own, and a spec in YAML. Lines may be indented with tabs, as Go source is.
func newAddon(t *testing.T, spec string, args ...any) *api.Addon {
	t.Helper()
	addon := &api.Addon{ObjectMeta: e2e.Meta("", e2e.Name("addon"))}
	addon.SetGroupVersionKind(api.GroupVersion().WithKind("Addon"))
	e2e.Must(t, yaml.UnmarshalStrict([]byte(strings.ReplaceAll(fmt.Sprintf(spec, args...), "\t", "  ")), &addon.Spec))
	return addon
}

// fullAddon has one of everything, for a subtree.
func fullAddon(t *testing.T, subtree string) *api.Addon {
	t.Helper()
	return newAddon(t, `
		targets: {subtrees: [%q]}
		home: {namespace: %s}
		rules: [%s]
		namespaceLabels: {addon.test/root: $(ROOT)}
		objects: [%s]`, subtree, e2e.Name("home"), readPods, noteObject)
}

// create makes an Addon that goes when the test ends.
func create(t *testing.T, c *cluster.Cluster, addon *api.Addon) *api.Addon {
	t.Helper()
	e2e.Create(t, c.Admin, addon.DeepCopy())
	t.Cleanup(func() { e2e.Must(t, client.IgnoreNotFound(c.Admin.Delete(context.Background(), addon))) })
	return addon
}

// install is create, and then waits until the add-on is ready.
func install(t *testing.T, c *cluster.Cluster, addon *api.Addon) *api.Addon {
	t.Helper()
	return awaitReason(t, c, create(t, c, addon), api.ReasonReady)
}

// awaitReason waits until Ready has this reason, for the latest generation.
func awaitReason(t *testing.T, c *cluster.Cluster, addon *api.Addon, reason string, fragments ...string) *api.Addon {
	t.Helper()
	return e2e.Await(t, c.Admin, addon, func(a *api.Addon) error {
		ready := meta.IsStatusConditionTrue(a.Status.Conditions, api.ConditionReady)
		return errors.Join(
			e2e.Equal(a.Status.ObservedGeneration, a.Generation),
			e2e.Condition(a.Status.Conditions, api.ConditionReady, reason, fragments...),
			e2e.Equal(ready, reason == api.ReasonReady || reason == api.ReasonDisabled))
	})
}

func edit(t *testing.T, c *cluster.Cluster, addon *api.Addon, change func(*api.AddonSpec)) {
	t.Helper()
	e2e.Must(t, e2e.Edit(t, c.Admin, addon, func(a *api.Addon) { change(&a.Spec) }))
}

func disable(spec *api.AddonSpec) { spec.Enabled = new(false) }

func note(namespace string) *corev1.ConfigMap { return e2e.ConfigMap(namespace, "note", "") }

func bindingOf(addon *api.Addon, namespace string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{ObjectMeta: e2e.Meta(namespace, "hnc-addon:"+addon.Name)}
}

func roleOf(addon *api.Addon, namespace string) *rbacv1.Role {
	return &rbacv1.Role{ObjectMeta: bindingOf(addon, namespace).ObjectMeta}
}

func accountOf(addon *api.Addon) *corev1.ServiceAccount {
	account := &corev1.ServiceAccount{ObjectMeta: e2e.Meta(addon.Spec.Home.Namespace, addon.Spec.Home.ServiceAccount.Name)}
	if account.Name == "" {
		account.Name = addon.Name
	}
	return account
}

// awaitRight waits until the add-on's account has or lacks a right, written as "verb resource[.group][/subresource]".
func awaitRight(t *testing.T, c *cluster.Cluster, addon *api.Addon, namespace, right string, allowed bool) {
	t.Helper()
	attributes := authorizationv1.ResourceAttributes{Namespace: namespace}
	attributes.Verb, attributes.Resource, _ = strings.Cut(right, " ")
	attributes.Resource, attributes.Subresource, _ = strings.Cut(attributes.Resource, "/")
	attributes.Resource, attributes.Group, _ = strings.Cut(attributes.Resource, ".")
	account := accountOf(addon)
	e2e.Eventually(t, fmt.Sprintf("%q in %q to be allowed: %t", right, namespace, allowed), func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + account.Namespace + ":" + account.Name, ResourceAttributes: &attributes,
		}}
		return errors.Join(c.Admin.Create(t.Context(), review), e2e.Equal(review.Status.Allowed, allowed))
	})
}

// awaitLabel takes "" for an absent label.
func awaitLabel(t *testing.T, c *cluster.Cluster, namespace, key, value string) {
	t.Helper()
	e2e.Await(t, c.Admin, e2e.Namespace(namespace), func(ns *corev1.Namespace) error { return e2e.Equal(ns.Labels[key], value) })
}

func setLabel(t *testing.T, user client.Client, namespace, key, value string) error {
	t.Helper()
	return e2e.Edit(t, user, e2e.Namespace(namespace), func(ns *corev1.Namespace) {
		metav1.SetMetaDataLabel(&ns.ObjectMeta, key, value)
		if value == "" {
			delete(ns.Labels, key)
		}
	})
}

// awaitBare waits until a namespace has nothing of a fullAddon.
func awaitBare(t *testing.T, c *cluster.Cluster, addon *api.Addon, namespace string) {
	t.Helper()
	e2e.AwaitGone(t, c.Admin, bindingOf(addon, namespace), roleOf(addon, namespace), note(namespace))
	awaitLabel(t, c, namespace, "addon.test/root", "")
}

// operator is a cluster admin whose warnings are one test's own.
func operator(t *testing.T, c *cluster.Cluster) *cluster.User {
	t.Helper()
	return e2e.NewUser(t, c, "system:masters")
}
