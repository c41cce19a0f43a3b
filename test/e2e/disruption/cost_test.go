package disruption

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// teamSize is well above the 16 turns that one tree runs at once, so that a cost for each namespace shows.
// With two lanes busy, the 32 that make a fan-out are still waiting.
const teamSize = 70

// The counts of requests and turns do not depend on the machine. make bench has the timings.
func TestCostFollowsTheWork(t *testing.T) {
	c := exclusive(t)
	team := e2e.Child(t, c, e2e.Root(t, c))
	members := subnamespaces(t, c, team, teamSize-1)
	for _, step := range []struct {
		name string
		run  func(t *testing.T, c *cluster.Cluster, team string, members []string)
	}{
		{"a move", moveCost}, {"an add-on", addonCost}, {"unrelated CRDs", crdCost}, {"a stuck fan-out", stuckFanOut}, {"deleting a leaf", deletionCost},
	} {
		t.Run(step.name, func(t *testing.T) { step.run(t, c, team, members) })
	}
}

// requests starts to count the API server's requests. Each label of the function that it returns is written "name=value".
func requests(t *testing.T, c *cluster.Cluster) (stop func() (count func(labels ...string) int)) {
	scrape := func() cluster.Metrics {
		metrics, err := c.APIServerMetrics(t.Context())
		e2e.Must(t, err)
		return metrics
	}
	before := scrape()
	return func() func(...string) int {
		after := scrape()
		return func(labels ...string) int {
			earlier, _ := before.Sum("apiserver_request_total", labels...)
			later, _ := after.Sum("apiserver_request_total", labels...)
			return int(later - earlier)
		}
	}
}

func atMost(t *testing.T, what string, got, limit int) {
	t.Helper()
	if got > limit {
		t.Errorf("%d %s, want at most %d", got, what, limit)
	}
}

// awaitCount lists, and so adds nothing to the count of reads.
func awaitCount(t *testing.T, c *cluster.Cluster, list client.ObjectList, labels client.MatchingLabels, want int) {
	t.Helper()
	e2e.Eventually(t, fmt.Sprint("the objects with ", labels), func() error {
		e2e.Must(t, c.Admin.List(t.Context(), list, labels))
		return e2e.Equal(meta.LenList(list), want)
	})
}

func moveCost(t *testing.T, c *cluster.Cluster, team string, _ []string) {
	from, to := e2e.Get(t, c.Admin, e2e.Hierarchy(team)).Spec.Parent, e2e.Root(t, c)
	e2e.Create(t, c.Admin, e2e.Binding(from, "old", "view", "old"), e2e.Binding(to, "new", "view", "new"))
	awaitCount(t, c, &rbacv1.RoleBindingList{}, client.MatchingLabels{api.LabelInheritedFrom: from}, teamSize)
	stop := requests(t, c)
	e2e.Must(t, e2e.SetParent(t, c.Admin, team, to))
	awaitCount(t, c, &rbacv1.RoleBindingList{}, client.MatchingLabels{api.LabelInheritedFrom: to}, teamSize)
	count, reads := stop(), 0
	for _, resource := range []string{"namespaces", api.ResourceHierarchies, api.ResourceAnchors, api.ResourceConfigurations, "customresourcedefinitions"} {
		reads += count("verb=GET", "resource="+resource) + count("verb=LIST", "resource="+resource)
	}
	atMost(t, "reads", reads, 2*teamSize)
	awaitCount(t, c, &rbacv1.RoleBindingList{}, client.MatchingLabels{api.LabelInheritedFrom: from}, 0)
}

// The API server gives the port a protocol, and the object is different in each namespace.
func policyWithPort(port int) []runtime.RawExtension {
	return []runtime.RawExtension{{Raw: fmt.Appendf(nil, `{"apiVersion":"networking.k8s.io/v1","kind":"NetworkPolicy","metadata":{"name":"web","labels":{"port":"%d"}},
		"spec":{"podSelector":{"matchLabels":{"home":"$(NAMESPACE)"}},"ingress":[{"ports":[{"port":%[1]d}]}]}}`, port)}}
}

func addonCost(t *testing.T, c *cluster.Cluster, team string, members []string) {
	addon := &api.Addon{ObjectMeta: e2e.Meta("", e2e.Name("web")), Spec: api.AddonSpec{Targets: api.AddonTargets{Subtrees: []string{team}}, Objects: policyWithPort(80)}}
	awaitPort := func(port string) {
		awaitCount(t, c, &networkingv1.NetworkPolicyList{}, client.MatchingLabels{api.LabelAddon: addon.Name, "port": port}, teamSize)
		e2e.Await(t, c.Admin, addon, func(a *api.Addon) error {
			return errors.Join(e2e.Equal(a.Status.ObservedGeneration, a.Generation), e2e.Condition(a.Status.Conditions, api.ConditionReady, api.ReasonReady))
		})
	}
	e2e.Create(t, c.Admin, addon)
	awaitPort("80")

	stop := requests(t, c)
	e2e.Must(t, e2e.Edit(t, c.Admin, addon, func(a *api.Addon) { a.Spec.Objects = policyWithPort(81) }))
	awaitPort("81")
	count := stop()
	e2e.Must(t, e2e.Equal(count("resource=networkpolicies", "verb=GET")+count("resource=networkpolicies", "verb=PUT"), teamSize))

	// The new leader asks about the objects that its first turns meet, and still finds the one that was changed behind its back.
	tampered := &networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta(members[0], "web")}
	whileDown(t, c, func() {
		e2e.Must(t, e2e.Edit(t, e2e.Unchecked(t, c), tampered, func(p *networkingv1.NetworkPolicy) { p.Spec.Ingress[0].Ports = nil }))
		stop = requests(t, c)
	})
	e2e.Flush(t, c, team, members[len(members)-1])
	count = stop()
	atMost(t, "reads of the objects", count("resource=networkpolicies", "verb=GET"), teamSize/2)
	e2e.Await(t, c.Admin, tampered, func(p *networkingv1.NetworkPolicy) error { return e2e.Equal(len(p.Spec.Ingress[0].Ports), 1) })
	e2e.Must(t, c.Admin.Delete(t.Context(), addon))
	awaitCount(t, c, &networkingv1.NetworkPolicyList{}, client.MatchingLabels{api.LabelAddon: addon.Name}, 0)
	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		return e2e.Equal(config.Annotations[api.AnnotationAddonKinds], "")
	})
}

// turns returns how many the leader's controller has taken, once none is waiting.
func turns(t *testing.T, leader *cluster.Replica, controller string) (taken float64) {
	t.Helper()
	e2e.Eventually(t, "an empty queue", func() error {
		metrics, err := leader.Metrics(t.Context())
		waiting, _ := metrics.Sum("hnc_queue_depth", "controller="+controller)
		taken, _ = metrics.Sum("hnc_queue_lag_seconds", "controller="+controller)
		return errors.Join(err, e2e.Equal(waiting, 0))
	})
	return taken
}

func crdCost(t *testing.T, c *cluster.Cluster, team string, _ []string) {
	leader, err := c.Leader(t.Context())
	e2e.Must(t, err)
	c.RouteTo(leader)
	defer c.RouteTo()
	// Admission warns of a count for a kind that the replica has not discovered.
	install := func() {
		kind := e2e.NewCustomKind()
		e2e.Create(t, c.Admin, kind.CRD())
		quota := &api.HierarchicalResourceQuota{ObjectMeta: e2e.Meta(team, "probe")}
		quota.Spec.Hard = api.Quantities{corev1.ResourceName("count/" + kind.Resource + "." + kind.Group): "1"}
		e2e.Eventually(t, "the leader to discover the kind", func() error {
			c.Admin.Warnings()
			return errors.Join(c.Admin.Create(t.Context(), quota.DeepCopy(), client.DryRunAll), e2e.Equal(len(c.Admin.Warnings()), 0))
		})
	}
	// The first one lets the earlier steps' work end.
	install()
	before := turns(t, leader, "hierarchy")
	install()
	atMost(t, "turns", int(turns(t, leader, "hierarchy")-before), teamSize/2)
}

// stuckFanOut has a webhook that never answers hold the copies of a Role.
func stuckFanOut(t *testing.T, c *cluster.Cluster, team string, members []string) {
	grant, slow := e2e.Binding(team, "guest", "view", "guest"), &rbacv1.Role{ObjectMeta: e2e.Meta(team, "slow")}
	e2e.Create(t, c.Admin, grant)
	awaitCount(t, c, &rbacv1.RoleBindingList{}, client.MatchingLabels{api.LabelInheritedFrom: team}, teamSize-1)
	var calls atomic.Int32
	holding, release := context.WithCancel(t.Context())
	webhook, stop := e2e.SlowWebhook(team, "roles", func(ctx context.Context) {
		if calls.Add(1) > 1 {
			select {
			case <-ctx.Done():
			case <-holding.Done():
			}
		}
	})
	defer stop()
	defer release()
	e2e.Create(t, c.Admin, webhook)
	defer func() { e2e.Must(t, c.Admin.Delete(t.Context(), webhook)) }()
	e2e.Eventually(t, "the webhook", func() error {
		return errors.Join(c.Admin.Create(t.Context(), e2e.In(members[0], slow), client.DryRunAll), e2e.Equal(calls.Load(), 1))
	})
	e2e.Create(t, c.Admin, slow)
	e2e.Eventually(t, "the copies to be held", func() error { return e2e.Equal(calls.Load() > 16, true) })

	leader, err := c.Leader(t.Context())
	e2e.Must(t, err)
	config, before := e2e.Get(t, c.Admin, e2e.Configuration()), turns(t, leader, "config")
	e2e.Must(t, c.Admin.Delete(t.Context(), grant))
	awaitCount(t, c, &rbacv1.RoleBindingList{}, client.MatchingLabels{api.LabelInheritedFrom: team}, 0)
	metrics, err := leader.Metrics(t.Context())
	e2e.Must(t, err)
	// Had the revocation waited for the held writes, they would have timed out.
	if failed, _ := metrics.Sum("hnc_object_writes_total", "resource=roles.rbac.authorization.k8s.io", "result=error"); failed > 0 {
		t.Errorf("%v copies failed before the revocation ended", failed)
	}
	// The counts in the status are outdated by now. Of two turns, one is for the status.
	e2e.Eventually(t, "a look at the status", func() error { return e2e.Equal(turns(t, leader, "config") >= before+2, true) })
	e2e.Must(t, c.Admin.Update(t.Context(), config))

	release()
	awaitCount(t, c, &rbacv1.RoleList{}, client.MatchingLabels{api.LabelInheritedFrom: team}, teamSize-1)
}

func deletionCost(t *testing.T, c *cluster.Cluster, team string, members []string) {
	stop := requests(t, c)
	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Anchor(team, members[0])))
	e2e.Await(t, c.Admin, e2e.Namespace(members[0]), func(ns *corev1.Namespace) error { return e2e.Equal(ns.DeletionTimestamp != nil, true) })
	count := stop()
	for _, resource := range []string{"namespaces", api.ResourceHierarchies, api.ResourceAnchors} {
		atMost(t, "lists of all "+resource, count("verb=LIST", "scope=cluster", "resource="+resource), 0)
	}
}
