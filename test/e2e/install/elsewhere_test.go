package install

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestInstallInOwnNamespaceWithOwnAccount(t *testing.T) {
	c, home := suite.Cluster(t), e2e.Namespace(e2e.Name("platform"))
	home.Labels = map[string]string{"control-plane": "ours"}
	e2e.Create(t, c.Admin, home, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(home.Name, "trees")})
	install(t, chart.Manifest(t, "{createNamespace: false, serviceAccount: {create: false, name: trees}}", "--namespace", home.Name))

	runAll(t, c, map[string]check{
		"a tenant inherits, and cannot touch the copy": func(t *testing.T, c *cluster.Cluster) {
			tenant := e2e.NewTenant(t, c)
			e2e.Create(t, tenant, e2e.Binding(tenant.Root, "viewers", "view", "anyone"))
			inherited := e2e.Await(t, tenant, e2e.Binding(e2e.Subnamespace(t, tenant, tenant.Root), "viewers", "", ""))
			e2e.Refused(t, tenant.Delete(t.Context(), inherited), http.StatusForbidden, "propagated from")
		},
		"its namespace is not managed": func(t *testing.T, c *cluster.Cluster) { unmanaged(t, c, home.Name) },
		"the default place has no rights left": func(t *testing.T, c *cluster.Cluster) {
			former, err := c.ServiceAccount(t.Context(), "hnc-system", managerName)
			e2e.Must(t, err)
			lacks(t, former, "", "list secrets", "create namespaces")
		},
		"the manager's rights are narrow":  managerRightsAreNarrow,
		"the manager is fenced":            managerIsFenced,
		"urgent requests have their queue": urgentRequestsHaveTheirQueue,
	})
}

func TestHelmCreatesOrFindsTheNamespace(t *testing.T) {
	c := suite.Cluster(t)
	e2e.Must(t, c.Scale(t.Context(), 0))
	helm := func(args ...string) string {
		result := c.Admin.Run(t.Context(), "", chart.Helm(), args...)
		e2e.Must(t, result.Err)
		return result.Stdout
	}
	release, absent := e2e.Name("release"), e2e.Name("absent")
	for target, created := range map[string]bool{absent: true, "kube-public": false} {
		plan := helm("install", "hnc", chart.Dir, "--set", "namespace="+target, "--dry-run=server", "--take-ownership")
		if strings.Contains(plan, "\nkind: Namespace\n") != created {
			t.Errorf("creating %s is %t, want %t", target, !created, created)
		}
	}

	helm("install", "hnc", chart.Dir, "--namespace", release, "--create-namespace", "--take-ownership", "--force-conflicts",
		"--set-json", `serviceAccount.annotations={"eks.amazonaws.com/role-arn":"arn:role"}`)
	account := e2e.Get(t, c.Admin, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(release, managerName)})
	e2e.Must(t, e2e.Equal(account.Annotations["eks.amazonaws.com/role-arn"], "arn:role"))

	helm("uninstall", "hnc", "--namespace", release)
	crd := e2e.Get(t, c.Admin, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: e2e.Meta("", "subnamespaceanchors."+api.Group)})
	e2e.Must(t, errors.Join(e2e.Absent(t, c.Admin, account), e2e.Equal(crd.DeletionTimestamp == nil, true)))
}

// unmanaged checks that a namespace can hold no subnamespace, and carries no mark.
func unmanaged(t *testing.T, c *cluster.Cluster, name string) {
	t.Helper()
	e2e.Await(t, c.Admin, e2e.Namespace(name), func(ns *corev1.Namespace) error { return e2e.Equal(ns.Labels[api.LabelIncludedNamespace], "") })
	e2e.Eventually(t, "an anchor to be refused", func() error {
		return e2e.Refusal(c.Admin.Create(t.Context(), e2e.Anchor(name, e2e.Name("sub")), client.DryRunAll), http.StatusForbidden, "unmanaged namespace")
	})
}
