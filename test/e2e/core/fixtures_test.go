package core

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// depths are a namespace's tree labels, by ancestor.
type depths map[string]string

func treeLabels(ns *corev1.Namespace) depths {
	found := depths{}
	for key, value := range ns.Labels {
		if ancestor, ok := strings.CutSuffix(key, api.LabelTreeDepthSuffix); ok {
			found[ancestor] = value
		}
	}
	return found
}

func awaitDepths(t *testing.T, c *cluster.Cluster, namespace string, want depths) {
	t.Helper()
	e2e.Await(t, c.Admin, e2e.Namespace(namespace), func(ns *corev1.Namespace) error { return e2e.Equal(treeLabels(ns), want) })
}

// awaitManaged waits until a namespace has exactly these labels and annotations under example.com/.
func awaitManaged(t *testing.T, c *cluster.Cluster, namespace string, wantLabels, wantAnnotations map[string]string) {
	t.Helper()
	e2e.Await(t, c.Admin, e2e.Namespace(namespace),
		func(ns *corev1.Namespace) error { return e2e.Equal(managedKeys(ns.Labels), wantLabels) },
		func(ns *corev1.Namespace) error { return e2e.Equal(managedKeys(ns.Annotations), wantAnnotations) })
}

func managedKeys(all map[string]string) map[string]string {
	managed := maps.Clone(all)
	maps.DeleteFunc(managed, func(key, _ string) bool { return !strings.HasPrefix(key, "example.com/") })
	return managed
}

func entries(keysAndValues ...string) []api.MetaKVP {
	var list []api.MetaKVP
	for i := 0; i < len(keysAndValues); i += 2 {
		list = append(list, api.MetaKVP{Key: keysAndValues[i], Value: keysAndValues[i+1]})
	}
	return list
}

func declareLabels(t *testing.T, user client.Client, namespace string, keysAndValues ...string) error {
	t.Helper()
	return e2e.EditHierarchy(t, user, namespace, func(spec *api.HierarchyConfigurationSpec) { spec.Labels = entries(keysAndValues...) })
}

func allowCascade(t *testing.T, user client.Client, namespace string) {
	t.Helper()
	e2e.Must(t, e2e.EditHierarchy(t, user, namespace, func(spec *api.HierarchyConfigurationSpec) { spec.AllowCascadingDeletion = true }))
}

func labelled[T client.Object](object T, key, value string) T {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{key: value}))
	return object
}

func annotated[T client.Object](object T, key, value string) T {
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{key: value}))
	return object
}

func posingAsCopy[T client.Object](object T, from string) T {
	return labelled(object, api.LabelInheritedFrom, from)
}

func setLabel(t *testing.T, user client.Client, object client.Object, key, value string) error {
	t.Helper()
	return e2e.Edit(t, user, object, func(stored client.Object) { labelled(stored, key, value) })
}

func removeLabel(t *testing.T, user client.Client, object client.Object, key string) error {
	t.Helper()
	return e2e.Edit(t, user, object, func(stored client.Object) { stored.SetLabels(without(stored.GetLabels(), key)) })
}

func setAnnotation(t *testing.T, user client.Client, object client.Object, key, value string) error {
	t.Helper()
	return e2e.Edit(t, user, object, func(stored client.Object) { annotated(stored, key, value) })
}

func removeAnnotation(t *testing.T, user client.Client, object client.Object, key string) error {
	t.Helper()
	return e2e.Edit(t, user, object, func(stored client.Object) { stored.SetAnnotations(without(stored.GetAnnotations(), key)) })
}

func without(set map[string]string, key string) map[string]string {
	delete(set, key)
	return set
}

func setFinalizers(t *testing.T, user client.Client, object client.Object, finalizers ...string) {
	t.Helper()
	e2e.Must(t, e2e.Edit(t, user, object, func(stored client.Object) { stored.SetFinalizers(finalizers) }))
}

func setValue(t *testing.T, user client.Client, configMap *corev1.ConfigMap, value string) error {
	t.Helper()
	return e2e.Edit(t, user, configMap, func(stored *corev1.ConfigMap) { stored.Data["value"] = value })
}

func role(namespace, name, resource string) *rbacv1.Role {
	return &rbacv1.Role{ObjectMeta: e2e.Meta(namespace, name), Rules: []rbacv1.PolicyRule{e2e.Rule("", resource, "get")}}
}

// unmanaged makes a namespace that the manager's flags leave out.
func unmanaged(t *testing.T, c *cluster.Cluster) string {
	t.Helper()
	name := e2e.Name("z")
	e2e.Create(t, c.Admin, e2e.Namespace(name))
	return name
}

// namespaceWriter is a tenant whom RBAC also lets read and edit every Namespace object, and do the further verbs.
func namespaceWriter(t *testing.T, c *cluster.Cluster, furtherVerbs ...string) e2e.Tenant {
	t.Helper()
	tenant := e2e.NewTenant(t, c)
	e2e.GrantEverywhere(t, c, tenant.User, e2e.Rule("", "namespaces", append(furtherVerbs, "get", "update", "patch")...))
	return tenant
}

func inState(state api.AnchorState) func(*api.SubnamespaceAnchor) error {
	return func(anchor *api.SubnamespaceAnchor) error { return e2e.Equal(anchor.Status.State, state) }
}

func withFinalizers[T client.Object](finalizers ...string) func(T) error {
	return func(object T) error { return e2e.Equal(object.GetFinalizers(), finalizers) }
}

func alive(t *testing.T, c *cluster.Cluster, namespace string) error {
	t.Helper()
	ns, err := e2e.Read(t, c.Admin, e2e.Namespace(namespace))
	if err == nil && ns.DeletionTimestamp != nil {
		return fmt.Errorf("namespace %s is terminating", namespace)
	}
	return err
}

// awaitEvent waits for a Warning from the manager about the object.
func awaitEvent(t *testing.T, c *cluster.Cluster, object client.Object, reason api.EventReason, fragments ...string) {
	t.Helper()
	e2e.Eventually(t, "an event "+string(reason), func() error {
		var events corev1.EventList
		e2e.Must(t, c.Admin.List(t.Context(), &events, client.InNamespace(object.GetNamespace()), client.MatchingFields{
			"involvedObject.name": object.GetName(), "reason": string(reason), "type": corev1.EventTypeWarning,
		}))
		var messages []string
		for _, event := range events.Items {
			e2e.Must(t, e2e.Equal(event.Source.Component, "hnc.x-k8s.io"))
			messages = append(messages, event.Message)
		}
		if len(messages) == 0 {
			return fmt.Errorf("none for %s", client.ObjectKeyFromObject(object))
		}
		return e2e.Contains(strings.Join(messages, "\n"), fragments...)
	})
}

func warned(t *testing.T, user *cluster.User, fragments ...string) {
	t.Helper()
	e2e.Must(t, e2e.Contains(strings.Join(user.Warnings(), "\n"), fragments...))
}

// newOperator has every right, and warnings of its own.
func newOperator(t *testing.T, c *cluster.Cluster) *cluster.User {
	t.Helper()
	return e2e.NewUser(t, c, "system:masters")
}

// writesIn lists the manager's requests to change objects of a resource in a namespace.
func writesIn(t *testing.T, c *cluster.Cluster, namespace, resource string) []cluster.Write {
	t.Helper()
	var found []cluster.Write
	for _, write := range e2e.Writes(t, c) {
		if write.Namespace == namespace && write.Resource == resource {
			found = append(found, write)
		}
	}
	return found
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}
