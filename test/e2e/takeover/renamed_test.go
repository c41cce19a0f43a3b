package takeover

import (
	"errors"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// planForRenamedHNC needs a cluster with no Deployment of Espalier's.
func planForRenamedHNC(t *testing.T, c *cluster.Cluster) {
	e2e.Must(t, e2e.Unchecked(t, c).Kubectl(t.Context(), "apply", "-f", "test/e2e/takeover/testdata/vendor-hnc.yaml").Err)
	awaitProblems(t, c, []expected{fault("install", "HNC runs here", "vendor/acme-trees", "kubectl hns migrate")})
	plan := c.Admin.HNS(t.Context(), "migrate")
	e2e.Must(t, errors.Join(plan.Err, e2e.Contains(plan.Stdout,
		"namespace: vendor", "createNamespace: false", "- vault", "is for the Service acme-hooks",
		"ValidatingWebhookConfiguration acme-validating", "kubectl delete deployment acme-trees -n vendor",
		"If that holds nothing else, take over with this instead: helm upgrade acme --namespace vendor", "#   helm template hnc")))
}

// cleanUpRenamedHNC follows planForRenamedHNC, once Espalier is installed.
func cleanUpRenamedHNC(t *testing.T, c *cluster.Cluster) {
	found := diagnose(t, c.Admin).problems("leftovers")
	e2e.Must(t, e2e.Equal(len(found), 7))
	e2e.Must(t, errors.Join(found[0].is("fault", "acme-validating", "migrate --cleanup"), found[6].is("warning", "acme-hnc-admin-role")))
	follow(t, c, found[6].Remedy)

	const mutating = "mutatingwebhookconfiguration/acme-mutating"
	refused := c.Admin.HNS(t.Context(), "migrate", "--cleanup")
	e2e.Must(t, errors.Join(e2e.Equal(refused.Stdout, ""), e2e.Contains(refused.Stderr, "acme-mutating has other webhooks")))
	e2e.Must(t, c.Admin.Kubectl(t.Context(), "patch", mutating, "--type=json", `--patch=[{"op": "remove", "path": "/webhooks/0"}]`).Err)

	result := c.Admin.HNS(t.Context(), "migrate", "--cleanup")
	e2e.Must(t, errors.Join(result.Err, e2e.Equal(slices.Collect(strings.Lines(result.Stdout)), []string{
		"Deleted ValidatingWebhookConfiguration acme-validating\n", "Deleted ClusterRoleBinding acme-hnc-manager\n",
		"Deleted Deployment vendor/acme-trees\n", "Deleted Deployment vendor/acme-hooks\n", "Deleted Service vendor/acme-hooks\n",
	})))
	e2e.Get(t, c.Admin, &appsv1.Deployment{ObjectMeta: e2e.Meta("vendor", "acme-console")})
	e2e.Get(t, c.Admin, &rbacv1.ClusterRoleBinding{ObjectMeta: e2e.Meta("", "acme-console")})
}
