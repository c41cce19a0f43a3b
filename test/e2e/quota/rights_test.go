package quota_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestTenantSplitsHerBudgetButCannotLiftIt(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	team := child(t, tenant, tenant.Root)
	member := e2e.NewUser(t, c)
	e2e.GrantAdmin(t, c, member, team)
	budget := limit(t, c.Admin, hrq(tenant.Root, "budget", secrets(5)))
	tenant.Warnings()
	share := limit(t, tenant, hrq(team, "share", secrets(2)))
	e2e.Must(t, e2e.Equal(tenant.Warnings(), nil))

	raise := func(q *api.HierarchicalResourceQuota) { q.Spec.Hard = secrets(9) }
	narrow := func(q *api.HierarchicalResourceQuota) { q.Spec.Scopes = []corev1.ResourceQuotaScope{"BestEffort"} }
	for _, err := range []error{
		e2e.Edit(t, tenant, budget, raise), e2e.Edit(t, tenant, budget, narrow), tenant.Delete(t.Context(), budget),
		tenant.Create(t.Context(), hrq(tenant.Root, "another", secrets(1))),
		e2e.Edit(t, member, share, raise), member.Delete(t.Context(), share),
	} {
		e2e.Refused(t, err, http.StatusForbidden, "not authorized to change the budget")
	}

	for _, name := range []corev1.ResourceName{"resourcequotas", "count/resourcequotas"} {
		e2e.Refused(t, tenant.Create(t.Context(), hrq(team, "crowded", api.Quantities{name: "1"})), http.StatusForbidden, "a limit on "+string(name))
	}

	// Nor does a second root help her.
	other := e2e.Root(t, c)
	e2e.GrantAdmin(t, c, tenant.User, other)
	claim := e2e.Anchor(other, tenant.Root)
	claim.Spec.Claim = &api.Claim{UID: e2e.Get(t, c.Admin, e2e.Namespace(tenant.Root)).UID}
	for _, err := range []error{e2e.SetParent(t, tenant, tenant.Root, other), tenant.Create(t.Context(), claim)} {
		e2e.Refused(t, err, http.StatusForbidden, `could change the budget "budget"`)
	}
	e2e.Must(t, e2e.SetParent(t, tenant, other, tenant.Root))
	tenant.Warnings()

	e2e.Must(t, e2e.Edit(t, tenant, share, raise))
	e2e.Must(t, e2e.Contains(strings.Join(tenant.Warnings(), "\n"), "secrets=9 exceeds the 5", tenant.Root))

	// A namespace takes its quotas with it.
	e2e.Must(t, tenant.Delete(t.Context(), e2e.Anchor(tenant.Root, team)))
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(team))
}

func TestBackingQuotaIsGuardedFromTheNamespacesOwner(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	sub := e2e.Child(t, c, root)
	owner := e2e.NewUser(t, c)
	e2e.Create(t, c.Admin, e2e.Binding(sub, "everything", "cluster-admin", owner.Name))
	e2e.Eventually(t, "a grant", func() error {
		return e2e.May(t, owner, authorizationv1.ResourceAttributes{Namespace: sub, Verb: "create", Resource: "resourcequotas"})
	})
	// Getting there first does not help, even with a field that cannot be updated.
	squatter := backing(sub)
	squatter.Spec.Scopes = []corev1.ResourceQuotaScope{"BestEffort"}
	e2e.Create(t, owner, squatter)
	budget := limit(t, c.Admin, hrq(root, "budget", secrets(2)))
	use(t, owner, sub, 1)

	shed := e2e.Get(t, owner, backing(sub))
	shed.Status.Used["secrets"] = resource.MustParse("0")
	forged := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: sub, Name: "forged", Labels: shed.Labels, Annotations: shed.Annotations}}
	for _, err := range []error{
		owner.Status().Update(t.Context(), shed), owner.Delete(t.Context(), shed), owner.Create(t.Context(), forged),
		e2e.Edit(t, owner, shed, func(rq *corev1.ResourceQuota) { rq.Spec.Hard = nil }),
		e2e.Edit(t, owner, shed, func(rq *corev1.ResourceQuota) { rq.Labels = nil }),
		e2e.Edit(t, owner, shed, func(rq *corev1.ResourceQuota) { delete(rq.Annotations, api.AnnotationQuotaHolders) }),
	} {
		e2e.Refused(t, err, http.StatusForbidden, "hnc-backing-quotas")
	}

	// Admission believes no quota's status.
	use(t, c.Admin, root, 1)
	lie := e2e.Await(t, c.Admin, budget, shows("secrets: 2/2"))
	lie.Status.Hard, lie.Status.Used = secrets(100), secrets(0)
	e2e.Must(t, c.Admin.Status().Update(t.Context(), lie))
	full(t, owner, sub, budget)
	e2e.Await(t, c.Admin, budget, func(q *api.HierarchicalResourceQuota) error { return e2e.Equal(q.Status.Used, secrets(2)) })
}

func TestQuotasPastTheLimitCannotCrowdOutAnAncestors(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	sub := child(t, tenant, tenant.Root)
	large := func(name string) *api.HierarchicalResourceQuota {
		hard := api.Quantities{}
		for i := range 100 {
			hard[corev1.ResourceName(fmt.Sprintf("requests.%s%s/r%d", strings.Repeat("long.", 40), name, i))] = "1"
		}
		return hrq(sub, name, hard)
	}
	e2e.Create(t, tenant, large("first"))
	e2e.Refused(t, tenant.Create(t.Context(), large("second")), 403, "at most 32 KiB")

	// One that an earlier release stored is kept, but not enforced.
	stored := large("second")
	e2e.Create(t, e2e.Unchecked(t, c), stored)
	e2e.Await(t, tenant, stored, notReady(api.ReasonTooManyQuotas, "not enforced"))
	limit(t, c.Admin, hrq(tenant.Root, "none", secrets(0)))
	e2e.Refused(t, tenant.Create(t.Context(), newSecret(sub)), 403, "exceeded")
}
