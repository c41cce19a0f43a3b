package quota_test

import (
	"fmt"
	"net/http"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func manifest(namespace, name, spec string) string {
	return fmt.Sprintf("apiVersion: hnc.x-k8s.io/v1alpha2\nkind: HierarchicalResourceQuota\nmetadata: {namespace: %s, name: %s}\nspec: %s\n", namespace, name, spec)
}

func TestQuantitiesAreReadAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	typed := manifest(root, "typed", `{hard: {cpu: 2.5, requests.cpu: "2.5", limits.cpu: 2500m, requests.memory: 1Gi, limits.memory: 1e9, pods: 10}}`)
	e2e.Must(t, c.Admin.Run(t.Context(), typed, "kubectl", "apply", "-f", "-").Err)
	stored := e2e.Await(t, c.Admin, hrq(root, "typed", nil), ready)
	e2e.Must(t, e2e.Equal(stored.Status.Hard, api.Quantities{
		"cpu": "2500m", "requests.cpu": "2500m", "limits.cpu": "2500m", "requests.memory": "1Gi", "limits.memory": "1G", "pods": "10",
	}))
	e2e.Must(t, c.Admin.Run(t.Context(), typed, "kubectl", "apply", "--server-side", "-f", "-").Err)
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, stored).Generation, 1))
}

func TestBadQuotaIsRefusedWithItsFieldAndValue(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	tooMany := api.Quantities{}
	for i := range api.MaxQuotaResources + 1 {
		tooMany[corev1.ResourceName(fmt.Sprintf("count/kind%d.example.com", i))] = "1"
	}
	pods := api.Quantities{"pods": "1"}
	for name, test := range map[string]struct {
		spec api.HierarchicalResourceQuotaSpec
		want []string
	}{
		"name":     {api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{"podz": "1"}}, []string{"spec.hard", "podz"}},
		"unit":     {api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{"memory": "1GB"}}, []string{"spec.hard[memory]", "1GB", "1Gi"}},
		"negative": {api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{"pods": "-1"}}, []string{"spec.hard[pods]", "-1"}},
		"fraction": {api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{"pods": "2.5"}}, []string{"spec.hard[pods]", "integer"}},
		"huge":     {api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{"cpu": "1e999999999"}}, []string{"spec.hard[cpu]", "exponent"}},
		"many":     {api.HierarchicalResourceQuotaSpec{Hard: tooMany}, []string{"spec.hard", "at most 256"}},
		"scope":    {api.HierarchicalResourceQuotaSpec{Hard: pods, Scopes: []corev1.ResourceQuotaScope{"Urgent"}}, []string{"spec.scopes", "Urgent"}},
		"selector": {api.HierarchicalResourceQuotaSpec{Hard: pods, ScopeSelector: selector("Urgent")}, []string{"spec.scopeSelector", "Urgent"}},
		"mismatch": {
			api.HierarchicalResourceQuotaSpec{Hard: secrets(1), Scopes: []corev1.ResourceQuotaScope{"BestEffort"}},
			[]string{"spec.scopes", "BestEffort"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			err := c.Admin.Create(t.Context(), &api.HierarchicalResourceQuota{ObjectMeta: e2e.Meta(root, name), Spec: test.spec})
			e2e.Refused(t, err, http.StatusUnprocessableEntity, test.want...)
		})
	}
	e2e.Refused(t, c.Admin.Create(t.Context(), hrq("kube-public", "budget", pods)), http.StatusForbidden, "not managed by HNC")
}

func TestStoredBadQuantityBlocksNothing(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	sub := e2e.Child(t, c, root)
	bad := manifest(root, "bad", `{hard: {cpu: lots, memory: {amount: 1}, pods: [1], services: true, limits.cpu: "1e999999999", secrets: 1}}`)
	e2e.Must(t, e2e.Unchecked(t, c).Run(t.Context(), bad, "kubectl", "create", "-f", "-").Err)
	stored := e2e.Await(t, c.Admin, hrq(root, "bad", nil), notReady(api.ReasonInvalidLimit, "spec.hard[cpu]", "lots"), shows("secrets: 0/1"))
	e2e.Must(t, c.Admin.List(t.Context(), &api.HierarchicalResourceQuotaList{}))

	limit(t, c.Admin, hrq(root, "good", secrets(5)))
	use(t, c.Admin, root, 1)
	full(t, c.Admin, sub, stored)
	e2e.Must(t, c.Admin.Delete(t.Context(), stored))
}

func TestReadyNamesAResourceThatNothingCounts(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	budget := hrq(tenant.Root, "typo", api.Quantities{"count/widgits.example.com": "1"})
	e2e.Create(t, c.Admin, budget)
	e2e.Await(t, tenant, budget, notReady(api.ReasonNotCounted, "count/widgits.example.com"))
	// It holds no grant back.
	child(t, tenant, tenant.Root)
}

func TestRefusedBackingQuotaIsReportedAndHoldsGrantsBack(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	budget := limit(t, c.Admin, hrq(tenant.Root, "budget", secrets(1)))
	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "resourcequotas", Message: "no quotas today",
		When: fmt.Sprintf("request.namespace in [%q, %q]", anchor.Name, tenant.Root),
		Probe: func() error {
			return c.Admin.Create(t.Context(), &corev1.ResourceQuota{ObjectMeta: e2e.Meta(tenant.Root, "probe")}, client.DryRunAll)
		},
	})
	e2e.Create(t, tenant, anchor)
	e2e.Await(t, tenant, budget, notReady(api.ReasonWriteRefused, anchor.Name, "no quotas today"))
	e2e.Refused(t, tenant.Create(t.Context(), newSecret(anchor.Name)), http.StatusForbidden, "cannot create")
	e2e.Eventually(t, "an event", func() error {
		var events corev1.EventList
		e2e.Must(t, tenant.List(t.Context(), &events, client.InNamespace(tenant.Root), client.MatchingFields{"reason": string(api.EventCannotWriteQuota)}))
		return e2e.Contains(fmt.Sprint(events.Items), "no quotas today")
	})

	lift()
	e2e.Await(t, tenant, anchor, e2e.AnchorReady)
	e2e.Await(t, tenant, budget, ready)
}
