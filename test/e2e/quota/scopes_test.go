package quota_test

import (
	"errors"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// newPod is Terminating, in the sense of a scope, if it has a deadline.
func newPod(namespace string, deadline *int64) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: e2e.Meta(namespace, e2e.Name("pod")), Spec: corev1.PodSpec{
		ActiveDeadlineSeconds: deadline, Containers: []corev1.Container{{Name: "main", Image: "example.com/app"}},
	}}
}

func awaitServiceAccounts(t *testing.T, user client.Client, namespaces ...string) {
	t.Helper()
	for _, namespace := range namespaces {
		e2e.Await(t, user, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(namespace, "default")})
	}
}

func selector(scope corev1.ResourceQuotaScope) *corev1.ScopeSelector {
	return &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists}}}
}

func TestScopedQuotasOfOneNameStayApart(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	team := e2e.Child(t, c, root)
	dev := e2e.Child(t, c, team)
	awaitServiceAccounts(t, c.Admin, root, team, dev)
	jobs, servers := hrq(root, "pods", api.Quantities{"pods": "2"}), hrq(team, "pods", api.Quantities{"pods": "3"})
	jobs.Spec.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeTerminating}
	servers.Spec.ScopeSelector = selector(corev1.ResourceQuotaScopeNotTerminating)
	limit(t, c.Admin, jobs)
	limit(t, c.Admin, servers)

	hour := new(int64(3600))
	e2e.Create(t, c.Admin, newPod(root, hour), newPod(dev, hour), newPod(root, nil), newPod(team, nil), newPod(dev, nil), newPod(dev, nil))
	e2e.Refused(t, c.Admin.Create(t.Context(), newPod(team, hour)), http.StatusForbidden, exceeded(jobs))
	// Use another namespace, because the recount after that refusal can meet a create there with a conflict.
	e2e.Refused(t, c.Admin.Create(t.Context(), newPod(dev, nil)), http.StatusForbidden, exceeded(servers))
	e2e.Await(t, c.Admin, jobs, shows("pods: 2/2"))
	e2e.Await(t, c.Admin, servers, shows("pods: 3/3"))

	e2e.Must(t, e2e.Edit(t, c.Admin, jobs, func(q *api.HierarchicalResourceQuota) {
		q.Spec.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeBestEffort}
	}))
	e2e.Await(t, c.Admin, jobs, ready, shows("pods: 6/2"))
	e2e.Eventually(t, "the old scope's backing quota to go", func() error {
		var list corev1.ResourceQuotaList
		e2e.Must(t, c.Admin.List(t.Context(), &list, client.InNamespace(dev)))
		return e2e.Equal(len(list.Items), 2)
	})
}

// The backing quotas come first, as in a restore, and are shaped as HNC and the pfnet fork leave them.
func TestBackingQuotasOfHNCAndItsForkAreKept(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	plain, scoped := hrq(root, "budget", api.Quantities{"requests.cpu": "4", "services": "3"}), hrq(root, "urgent", api.Quantities{"pods": "5"})
	scoped.Spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{
		{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{"high", "critical"}},
	}}
	old := []*corev1.ResourceQuota{backing(root), backing(root)}
	old[0].Spec.Hard = corev1.ResourceList{"requests.cpu": resource.MustParse("4"), "services": resource.MustParse("3")}
	old[1].Name += "-urgent"
	old[1].Spec = corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"pods": resource.MustParse("5")}, ScopeSelector: scoped.Spec.ScopeSelector}
	for i, quota := range []*api.HierarchicalResourceQuota{plain, scoped} {
		old[i].Labels, old[i].Annotations = map[string]string{api.LabelQuota: "true"}, map[string]string{api.AnnotationNone: "true"}
		e2e.Create(t, c.Admin, old[i])
		e2e.Must(t, e2e.Equal(limit(t, c.Admin, quota).Generation, 1))
	}

	var list corev1.ResourceQuotaList
	e2e.Must(t, c.Admin.List(t.Context(), &list, client.InNamespace(root)))
	e2e.Must(t, e2e.Equal(len(list.Items), len(old)))
	for _, rq := range old {
		e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, rq).UID, rq.UID))
	}
}

func TestCreatesThatAnInnerQuotaRefusesCostOthersNothing(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	inner := child(t, tenant, tenant.Root)
	below := child(t, tenant, inner)
	scoped := hrq(inner, "inner", api.Quantities{"pods": "1"})
	scoped.Spec.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeNotTerminating}
	outer := limit(t, c.Admin, hrq(tenant.Root, "outer", api.Quantities{"pods": "50"}))
	limit(t, tenant, scoped)
	create := func(namespace string) error {
		return tenant.Create(t.Context(), &corev1.Pod{ObjectMeta: e2e.Meta(namespace, e2e.Name("pod")), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}})
	}
	e2e.Eventually(t, "a pod", func() error { return create(inner) })

	for range 12 {
		e2e.EventuallyRefused(t, func() error { return create(below) }, 403, exceeded(scoped))
	}
	e2e.Await(t, c.Admin, backing(below), func(rq *corev1.ResourceQuota) error {
		return errors.Join(e2e.Equal(rq.Status.Used.Pods().Value(), 0), e2e.Equal(len(rq.Spec.Hard), 1))
	})
	e2e.Await(t, tenant, outer, shows("pods: 1/50"))
}
