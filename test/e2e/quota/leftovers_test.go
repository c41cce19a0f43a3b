package quota_test

import (
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// This needs a cluster without e2e.RequireUIDPreconditions, whose policy fails in a namespace that is gone.
func TestLeftoversPutANewNamespaceInNoTree(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	source := e2e.Binding(tenant.Root, "guest", "view", "guest")
	e2e.Create(t, tenant, source)
	name := e2e.Child(t, c, tenant.Root)
	own, inherited, ns := e2e.ConfigMap(name, "own", ""), e2e.AwaitCopy(t, c, source, name), e2e.Namespace(name)
	budget := hrq(name, "budget", secrets(1))
	e2e.Create(t, c.Admin, own, budget)
	e2e.Await(t, c.Admin, budget, ready)
	e2e.AwaitAdmin(t, tenant.User, name)
	e2e.Must(t, e2e.Edit(t, tenant, e2e.Hierarchy(name), func(h *api.HierarchyConfiguration) { h.Finalizers = []string{"example.com/hers"} }))
	e2e.AwaitNextSecond(t)

	// The namespace controller waits 5 s before it empties a namespace.
	e2e.Must(t, c.Admin.Delete(t.Context(), ns))
	e2e.Eventually(t, "the namespace to be removed by force", func() error {
		ns = e2e.Get(t, c.Admin, ns)
		ns.Spec.Finalizers = nil
		_, err := c.Admin.Clientset.CoreV1().Namespaces().Finalize(t.Context(), ns, metav1.UpdateOptions{})
		return err
	})
	e2e.AwaitGone(t, c.Admin, ns)
	e2e.Await(t, c.Admin, e2e.Hierarchy(name), func(h *api.HierarchyConfiguration) error { return e2e.Equal(h.DeletionTimestamp != nil, true) })
	for _, leftover := range []client.Object{own, inherited, budget, backing(name), e2e.Hierarchy(name)} {
		e2e.Must(t, client.IgnoreNotFound(c.Admin.Delete(t.Context(), leftover)))
	}
	e2e.AwaitGone(t, c.Admin, own, inherited, budget, backing(name))

	e2e.Create(t, c.Admin, e2e.Namespace(name))
	e2e.AwaitGone(t, c.Admin, e2e.Hierarchy(name))
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, ns).Labels[api.TreeLabel(tenant.Root)], ""))
	e2e.Eventually(t, "her access to end", func() error {
		return e2e.Equal(e2e.May(t, tenant.User, authorizationv1.ResourceAttributes{Namespace: name, Verb: "get", Resource: "secrets"}) == nil, false)
	})
}
