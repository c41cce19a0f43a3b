package availability

import (
	"net/http"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// fixture is two ready replicas, and a tenant with a subnamespace that holds a copy.
type fixture struct {
	*cluster.Cluster
	tenant e2e.Tenant
	child  string
}

const sourceName = "settings"

func newFixture(t *testing.T) fixture {
	t.Helper()
	f := fixture{Cluster: suite.Cluster(t)}
	e2e.Must(t, f.Scale(t.Context(), 2))
	f.tenant = e2e.NewTenant(t, f.Cluster)
	e2e.Create(t, f.tenant, configMap(f.tenant.Root, sourceName))
	f.child = e2e.Subnamespace(t, f.tenant, f.tenant.Root)
	e2e.Await(t, f.tenant, configMap(f.child, sourceName))
	return f
}

func configMap(namespace, name string) *corev1.ConfigMap { return e2e.ConfigMap(namespace, name, "") }

// editSource returns a check that the edit has reached the copy.
func (f fixture) editSource(t *testing.T) func() error {
	t.Helper()
	data := map[string]string{"edit": e2e.Name("edit")}
	e2e.Must(t, e2e.Edit(t, f.tenant, configMap(f.tenant.Root, sourceName), func(source *corev1.ConfigMap) { source.Data = data }))
	return func() error { return e2e.Equal(e2e.Get(t, f.tenant, configMap(f.child, sourceName)).Data, data) }
}

func (f fixture) leader(t *testing.T) *cluster.Replica {
	t.Helper()
	leader, err := f.Leader(t.Context())
	e2e.Must(t, err)
	return leader
}

func (f fixture) follower(t *testing.T) *cluster.Replica {
	t.Helper()
	if replicas := f.Replicas(); replicas[0] == f.leader(t) {
		return replicas[1]
	}
	return f.Replicas()[0]
}

// withdrawRights imitates an API server that is starting, and refuses everybody until it has read its RBAC.
// The manager keeps its lease and its events, so that a leader works in that state for as long as a test needs.
func (f fixture) withdrawRights(t *testing.T) (restore func()) {
	t.Helper()
	manager, err := f.ManagerUser(t.Context())
	e2e.Must(t, err)
	e2e.GrantEverywhere(t, f.Cluster, manager, e2e.Rule("", "events", "get", "create"))
	var bindings []client.Object
	for _, name := range []string{"hnc-manager-rolebinding", "hnc-manager-grants", "hnc-config-reader"} {
		binding := e2e.Get(t, f.Admin, &rbacv1.ClusterRoleBinding{ObjectMeta: e2e.Meta("", name)})
		e2e.Must(t, f.Admin.Delete(t.Context(), binding))
		binding.ResourceVersion = ""
		bindings = append(bindings, binding)
	}
	e2e.Eventually(t, "the rights to go", func() error {
		return e2e.Refusal(manager.Get(t.Context(), client.ObjectKeyFromObject(e2e.Configuration()), e2e.Configuration()), http.StatusForbidden)
	})
	return sync.OnceFunc(func() { e2e.Create(t, f.Admin, bindings...) })
}

// watchWrites returns a function that lists the manager's writes to the tenant's tree from now on.
func (f fixture) watchWrites(t *testing.T) func() []string {
	t.Helper()
	// The fixture's event is written apart from the rest, and the log of writes can be behind.
	e2e.Eventually(t, "the fixture's event", func() error {
		return e2e.Equal(slices.ContainsFunc(e2e.Writes(t, f.Cluster), func(w cluster.Write) bool { return w.Resource == "events" && w.Namespace == f.tenant.Root }), true)
	})
	earlier := len(e2e.Writes(t, f.Cluster))
	return func() []string {
		var found []string
		for _, write := range e2e.Writes(t, f.Cluster)[earlier:] {
			if write.Namespace == f.tenant.Root || write.Namespace == f.child {
				found = append(found, write.Resource+" "+write.Namespace+"/"+write.Name)
			}
		}
		return found
	}
}

// copyWrite is how watchWrites lists a write to the copy.
func (f fixture) copyWrite() string { return "configmaps " + f.child + "/" + sourceName }
