package disruption

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// versions maps every object that the manager might write, outside the skipped namespaces, to its UID and
// resourceVersion. It also counts the copies from a root.
func versions(t *testing.T, c *cluster.Cluster, skip []string, root string) (all map[string]string, copies int) {
	t.Helper()
	all = map[string]string{}
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("Namespace"), corev1.SchemeGroupVersion.WithKind("ConfigMap"),
		corev1.SchemeGroupVersion.WithKind("Secret"), rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
		api.GroupVersion().WithKind("HierarchyConfiguration"), api.GroupVersion().WithKind("SubnamespaceAnchor"),
		api.GroupVersion().WithKind("HNCConfiguration"),
	} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind)
		e2e.Must(t, c.Admin.List(t.Context(), &list))
		for _, object := range list.Items {
			if object.Labels[api.LabelInheritedFrom] == root {
				copies++
			}
			if !slices.Contains(skip, object.Namespace) {
				all[kind.Kind+" "+object.Namespace+"/"+object.Name] = string(object.UID) + "@" + object.ResourceVersion
			}
		}
	}
	return all, copies
}

// awaitRest waits until the HNCConfiguration's counts, which are written last, are right, and no write has followed.
func awaitRest(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	e2e.Eventually(t, "the manager to rest", func() error {
		config := e2e.Get(t, c.Admin, e2e.Configuration())
		for resource, list := range map[string]client.ObjectList{
			"configmaps": &corev1.ConfigMapList{}, "secrets": &corev1.SecretList{}, "rolebindings": &rbacv1.RoleBindingList{},
		} {
			e2e.Must(t, c.Admin.List(t.Context(), list, client.HasLabels{api.LabelInheritedFrom}))
			status, err := e2e.ResourceStatus(config, resource)
			if err := errors.Join(err, e2e.Equal(status.NumPropagatedObjects, new(meta.LenList(list)))); err != nil {
				return err
			}
		}
		writes := e2e.Writes(t, c)
		if last := writes[len(writes)-1]; time.Since(last.Time) < 2*time.Second {
			return fmt.Errorf("it has just sent %v", last)
		}
		return nil
	})
}

func TestRestartChangesNothing(t *testing.T) {
	c := exclusive(t)
	tenant := e2e.NewTenant(t, c)
	e2e.Must(t, e2e.EditHierarchy(t, tenant, tenant.Root, func(spec *api.HierarchyConfigurationSpec) {
		spec.Labels = []api.MetaKVP{{Key: "example.com/env", Value: "prod"}}
	}))
	for range 3 {
		name := e2e.Name("source")
		e2e.Create(t, tenant, e2e.ConfigMap(tenant.Root, name, ""), e2e.Secret(tenant.Root, name, ""), e2e.Binding(tenant.Root, name, "view", "bob"))
	}
	for _, parent := range append(subnamespaces(t, c, tenant.Root, 3), e2e.Child(t, c, tenant.Root)) {
		subnamespaces(t, c, parent, 9)
	}
	// Conditions must not be written again either.
	orphan := e2e.Hierarchy(e2e.Root(t, c))
	orphan.Spec.Parent = e2e.Name("lost")
	e2e.Create(t, c.Admin, orphan)
	e2e.AwaitProblem(t, c, orphan.Namespace, api.ConditionActivitiesHalted, api.ReasonParentMissing)

	// An edit in a tree of its own shows when a new leader is at work, and changes no count.
	signal := e2e.ConfigMap(e2e.Root(t, c), "signal", "")
	e2e.Create(t, c.Admin, signal)
	signalled := e2e.Subnamespace(t, c.Admin, signal.Namespace)
	skip := []string{signal.Namespace, signalled}

	awaitRest(t, c)
	before, copies := versions(t, c, skip, tenant.Root)
	e2e.Must(t, e2e.Equal(copies, 400))
	earlier := len(e2e.Writes(t, c))
	for _, restart := range []struct {
		name string
		do   func() error
	}{
		{"rolling restart", func() error { return c.Roll(t.Context()) }},
		{"kill -9", func() error { c.KillAll(); return c.Scale(t.Context(), replicas) }},
	} {
		e2e.Must(t, restart.do())
		e2e.Must(t, e2e.Edit(t, c.Admin, signal, func(cm *corev1.ConfigMap) { cm.Data["value"] = restart.name }))
		e2e.AwaitCopy(t, c, signal, signalled, e2e.Holds(restart.name))
		e2e.Consistently(t, 2*time.Second, "nothing is written after a "+restart.name, func() error {
			return e2e.Equal(slices.DeleteFunc(e2e.Writes(t, c)[earlier:], func(w cluster.Write) bool {
				return w.Namespace == signalled && w.Name == signal.Name
			}), nil)
		})
		after, _ := versions(t, c, skip, tenant.Root)
		e2e.Must(t, e2e.Equal(after, before))
	}
}

func TestRestartCatchesUp(t *testing.T) {
	c := exclusive(t)
	tenant := e2e.NewTenant(t, c)
	source := func(name, value string) *corev1.ConfigMap { return e2e.ConfigMap(tenant.Root, name, value) }
	grant := e2e.Binding(tenant.Root, "remade", "view", "bob")
	e2e.Create(t, tenant, source("deleted", ""), source("remade", "old"), source("edited", "old"), source("same", ""), grant)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	same, own := e2e.AwaitCopy(t, c, source("same", ""), sub), e2e.Secret(sub, "clash", "mine")
	e2e.Create(t, tenant, own)

	whileDown(t, c, func() {
		for _, object := range []client.Object{source("deleted", ""), source("remade", ""), source("same", ""), grant} {
			e2e.Must(t, tenant.Delete(t.Context(), object))
		}
		e2e.Create(t, tenant, source("added", ""), source("remade", "new"), source("same", ""),
			e2e.Binding(tenant.Root, "remade", "edit", "bob"), e2e.Secret(tenant.Root, "clash", "theirs"))
		e2e.Must(t, tenant.Update(t.Context(), source("edited", "new")))
		e2e.Refused(t, tenant.Delete(t.Context(), same), 403, "cannot delete object propagated")
	})

	e2e.AwaitGone(t, tenant, e2e.ConfigMap(sub, "deleted", ""))
	e2e.AwaitCopy(t, c, source("added", ""), sub)
	e2e.AwaitCopy(t, c, source("remade", ""), sub, e2e.Holds("new"))
	e2e.AwaitCopy(t, c, source("edited", ""), sub, e2e.Holds("new"))
	e2e.AwaitCopy(t, c, grant, sub, func(binding *rbacv1.RoleBinding) error { return e2e.Equal(binding.RoleRef.Name, "edit") })
	e2e.AwaitProblem(t, c, sub, api.ConditionPropagationFailed, api.ReasonCollision, "clash")
	e2e.Must(t, e2e.Unchanged(t, c, same, own))

	awaitMetric(t, c, 1, "hnc_failed_copies")
	e2e.Must(t, tenant.Delete(t.Context(), own))
	awaitMetric(t, c, 0, "hnc_failed_copies")
}

func TestEveryReplicaAnswersAdmission(t *testing.T) {
	c := exclusive(t)
	defer c.RouteTo()
	tenant := e2e.NewTenant(t, c)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.Create(t, tenant, e2e.ConfigMap(sub, "clash", ""))
	for _, replica := range c.Replicas() {
		denials := func() float64 {
			metrics, err := replica.Metrics(t.Context())
			e2e.Must(t, err)
			sum, _ := metrics.Sum("hnc_admission_requests_total", "result=denied")
			return sum
		}
		before := denials()
		c.RouteTo(replica)
		e2e.EventuallyRefused(t, func() error {
			return tenant.Create(t.Context(), e2e.ConfigMap(tenant.Root, "clash", ""), client.DryRunAll)
		}, 409, "would overwrite")
		e2e.Refused(t, e2e.SetParent(t, tenant, tenant.Root, sub), 409, "illegal parent")
		e2e.Must(t, e2e.Equal(denials()-before, 2))
	}
}
