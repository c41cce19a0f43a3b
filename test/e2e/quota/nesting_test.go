package quota_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestNestedQuotasAllApply(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	team := child(t, tenant, tenant.Root)
	dev, ops := child(t, tenant, team), child(t, tenant, tenant.Root)
	outer := limit(t, c.Admin, hrq(tenant.Root, "budget", api.Quantities{"secrets": "5", "limits.memory": "8Gi"}))
	inner := limit(t, tenant, hrq(team, "budget", secrets(3)))

	rq := e2e.Get(t, tenant, backing(dev))
	e2e.Must(t, e2e.Equal(rq.Spec.Hard, corev1.ResourceList{"secrets": resource.MustParse("3"), "limits.memory": resource.MustParse("8Gi")}))
	e2e.Must(t, e2e.Equal([]string{rq.Labels[api.LabelQuota], rq.Annotations[api.AnnotationNone]}, []string{"true", "true"}))

	use(t, tenant, team, 1)
	made := use(t, tenant, dev, 2)
	e2e.Refused(t, tenant.Create(t.Context(), newSecret(dev)), http.StatusForbidden,
		exceeded(inner)+", requested: secrets=1, used: secrets=3, limited: secrets=3")
	use(t, tenant, ops, 2)
	// Both are full, and the one nearest the root is named.
	full(t, tenant, dev, outer)

	e2e.Await(t, tenant, inner, shows("secrets: 3/3"))
	status := e2e.Await(t, tenant, outer, shows("secrets: 5/5")).Status
	e2e.Must(t, e2e.Equal(status.Used, api.Quantities{"secrets": "5", "limits.memory": "0"}))
	table := tenant.Kubectl(t.Context(), "get", "hrq", "-n", tenant.Root)
	e2e.Must(t, e2e.Contains(table.Stdout, "REQUEST", "LIMIT", "READY", "secrets: 5/5", "limits.memory: 0/8Gi", "True"))

	leader, err := c.Leader(t.Context())
	e2e.Must(t, err)
	for _, replica := range c.Replicas() {
		metrics, err := replica.Metrics(t.Context())
		e2e.Must(t, err)
		hard, reported := metrics.Sum("hnc_quota_limit", "namespace="+tenant.Root, "quota=budget", "resource=limits.memory")
		used, _ := metrics.Sum("hnc_quota_used", "namespace="+team, "quota=budget", "resource=secrets")
		if reported != (replica == leader) || reported && (hard != 8<<30 || used != 3) {
			t.Errorf("%s (leader: %v) reports limit %v and use %v", replica.Name(), replica == leader, hard, used)
		}
	}

	e2e.Must(t, tenant.Delete(t.Context(), made[0]))
	e2e.Within(t, 5*time.Second, "freed usage to be usable", func() error { return tenant.Create(t.Context(), newSecret(ops)) })

	e2e.Must(t, c.Admin.Delete(t.Context(), outer))
	e2e.AwaitGone(t, c.Admin, backing(ops), backing(tenant.Root))
	use(t, tenant, ops, 1)
	e2e.Must(t, e2e.Equal(e2e.Get(t, tenant, backing(dev)).UID, rq.UID))
}

func TestLoweredLimitEvictsNothingAndRefusesOnlyIncreases(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	a, b := child(t, tenant, tenant.Root), child(t, tenant, tenant.Root)
	budget := limit(t, c.Admin, hrq(tenant.Root, "budget", api.Quantities{"secrets": "4", "configmaps": "20"}))
	made := append(use(t, tenant, a, 2), use(t, tenant, b, 2)...)
	e2e.Must(t, e2e.Edit(t, c.Admin, budget, func(q *api.HierarchicalResourceQuota) { q.Spec.Hard["secrets"] = "3" }))
	e2e.Await(t, tenant, budget, ready, shows("configmaps: 3/20, secrets: 4/3"))

	full(t, tenant, tenant.Root, budget)
	e2e.Create(t, tenant, e2e.ConfigMap(a, "other-resource", ""))
	e2e.Must(t, e2e.Edit(t, tenant, made[0], func(s *corev1.Secret) { s.StringData = map[string]string{"still": "editable"} }))
}

func TestNewSubnamespaceIsLimitedFromItsFirstGrant(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	budget := limit(t, c.Admin, hrq(tenant.Root, "budget", secrets(1)))
	use(t, tenant, tenant.Root, 1)
	for range 5 {
		anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
		e2e.Create(t, tenant, anchor)
		// No pause, so as to hit any gap.
		for deadline := time.Now().Add(e2e.Patience); ; {
			err := tenant.Create(t.Context(), newSecret(anchor.Name))
			if err == nil || time.Now().After(deadline) {
				t.Fatalf("want a refusal by the quota, got %v", err)
			}
			if strings.Contains(err.Error(), exceeded(budget)) {
				break
			}
		}
		e2e.Await(t, tenant, anchor, e2e.AnchorReady)
	}
}

func TestUsageFollowsAMovedSubtree(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	east, west := e2e.Root(t, c), e2e.Root(t, c)
	moved := e2e.Child(t, c, east)
	below := e2e.Subnamespace(t, c.Admin, moved)
	mover := e2e.NewUser(t, c, "system:masters")
	// Equal limits, so that the backing quotas change in nothing but whom they are charged to.
	from, to := limit(t, c.Admin, hrq(east, "budget", secrets(4))), limit(t, c.Admin, hrq(west, "budget", secrets(4)))
	use(t, c.Admin, moved, 1)
	use(t, c.Admin, below, 2)
	use(t, c.Admin, west, 2)
	e2e.Await(t, c.Admin, from, shows("secrets: 3/4"))
	e2e.Await(t, c.Admin, to, shows("secrets: 2/4"))

	e2e.Must(t, e2e.SetParent(t, mover, moved, west))
	e2e.Must(t, e2e.Contains(strings.Join(mover.Warnings(), "\n"), "takes hierarchical quota \"budget\" in namespace \""+west, "secrets: 5/4"))
	e2e.Within(t, 5*time.Second, "the usage to follow", func() error {
		return e2e.Equal([]api.Quantity{e2e.Get(t, c.Admin, from).Status.Used["secrets"], e2e.Get(t, c.Admin, to).Status.Used["secrets"]},
			[]api.Quantity{"0", "5"})
	})
	full(t, c.Admin, below, to)
	full(t, c.Admin, west, to)

	e2e.Must(t, e2e.SetParent(t, mover, moved, east))
	e2e.Must(t, e2e.Equal(mover.Warnings(), nil))
	e2e.Must(t, e2e.SetParent(t, mover, moved, ""))
	e2e.AwaitGone(t, c.Admin, backing(moved), backing(below))
	e2e.Must(t, e2e.SetParent(t, mover, moved, west))
	e2e.Must(t, e2e.Contains(strings.Join(mover.Warnings(), "\n"), "may take hierarchical quota"))
	e2e.Await(t, c.Admin, to, shows("secrets: 5/4"))
}

func TestMoveBetweenFullTreesOpensNoGap(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	roots := []string{e2e.Root(t, c), e2e.Root(t, c)}
	for _, root := range roots {
		limit(t, c.Admin, hrq(root, "budget", secrets(1)))
		use(t, c.Admin, root, 1)
	}
	moved := e2e.Child(t, c, roots[0])
	e2e.Await(t, c.Admin, backing(moved), counts("0"))
	for i := range 8 {
		e2e.Must(t, e2e.SetParent(t, c.Admin, moved, roots[(i+1)%2]))
		for range 4 {
			if c.Admin.Create(t.Context(), newSecret(moved)) == nil {
				t.Fatalf("a create was admitted after move %d", i)
			}
		}
	}
}

func TestOrphanKeepsItsBackingQuota(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	parent := e2e.Child(t, c, root)
	orphan := e2e.Child(t, c, parent)
	budget := limit(t, c.Admin, hrq(root, "budget", secrets(2)))
	limit(t, c.Admin, hrq(parent, "share", api.Quantities{"services": "1"}))
	use(t, c.Admin, root, 2)
	before := e2e.Get(t, c.Admin, backing(orphan))

	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Namespace(parent)))
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(parent))
	e2e.AwaitProblem(t, c, orphan, api.ConditionActivitiesHalted, api.ReasonParentMissing)
	limit(t, c.Admin, hrq(orphan, "own", api.Quantities{"secrets": "100", "pods": "7"}))
	after := e2e.Get(t, c.Admin, backing(orphan))
	before.Spec.Hard["pods"] = resource.MustParse("7")
	e2e.Must(t, e2e.Equal(after.Spec, before.Spec))
	full(t, c.Admin, orphan, budget)
}

func TestSubnamespacesCanBeCapped(t *testing.T) {
	t.Parallel()
	const anchors = "count/subnamespaceanchors.hnc.x-k8s.io"
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	first := child(t, tenant, tenant.Root)
	budget := limit(t, c.Admin, hrq(tenant.Root, "size", api.Quantities{anchors: "3"}))

	// This is how the controller-manager leaves a quota that is older than its knowledge of the CRD.
	uncounted := e2e.Get(t, c.Admin, backing(tenant.Root))
	delete(uncounted.Status.Used, anchors)
	e2e.Must(t, c.Admin.Status().Update(t.Context(), uncounted))
	e2e.Within(t, 20*time.Second, "anchors to be admitted again", func() error {
		return tenant.Create(t.Context(), e2e.Anchor(tenant.Root, e2e.Name("sub")))
	})

	last := child(t, tenant, first)
	e2e.Refused(t, tenant.Create(t.Context(), e2e.Anchor(last, e2e.Name("sub"))), http.StatusForbidden, exceeded(budget), anchors+"=3")
}

func TestLostReservationIsFreed(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	unlucky := e2e.Child(t, c, root)
	limit(t, c.Admin, hrq(root, "budget", secrets(1)))

	// Webhooks are called side by side, so ours reserves while this one, which trusts no CA, fails the write.
	breaker := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: e2e.Meta("", e2e.Name("breaker")), Webhooks: []admissionv1.ValidatingWebhook{{
		Name: "breaker.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
		ClientConfig:    admissionv1.WebhookClientConfig{URL: new("https://" + c.ServiceAddress())},
		MatchConditions: []admissionv1.MatchCondition{{Name: "there", Expression: "request.namespace == '" + unlucky + "'"}},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"resourcequotas/status"}},
		}},
	}}}
	e2e.Create(t, c.Admin, breaker)
	e2e.EventuallyRefused(t, func() error {
		return c.Admin.Status().Update(t.Context(), e2e.Get(t, c.Admin, backing(unlucky)), client.DryRunAll)
	}, http.StatusInternalServerError, "breaker.example.com")

	e2e.Refused(t, c.Admin.Create(t.Context(), newSecret(unlucky)), http.StatusInternalServerError, "breaker.example.com")
	e2e.Within(t, time.Minute, "the reservation to be voided", func() error {
		return e2e.Contains(fmt.Sprint(e2e.Get(t, c.Admin, backing(unlucky)).Annotations), api.AnnotationQuotaFenced)
	})
	use(t, c.Admin, root, 1)
	e2e.Must(t, c.Admin.Delete(t.Context(), breaker))
}
