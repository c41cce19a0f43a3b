package addons

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	checkout, err := cluster.Checkout()
	e2e.Must(t, err)
	content, err := os.ReadFile(filepath.Join(checkout, path))
	e2e.Must(t, err)
	return content
}

// shipped reads one of the project's add-ons, and gives it another name than the chart does.
func shipped(t *testing.T, name string) *api.Addon {
	t.Helper()
	manifest := readFile(t, "config/addons/"+name+".yaml")
	addon := &api.Addon{}
	e2e.Must(t, errors.Join(yaml.UnmarshalStrict(manifest, addon), e2e.Equal(addon.Name, name), e2e.Equal(addon.Spec.Enabled, nil)))
	addon.Name = e2e.Name("shipped")
	return addon
}

// installEverywhere is install for an add-on that other tests must not meet.
func installEverywhere(t *testing.T, c *cluster.Cluster, addon *api.Addon) (off func()) {
	t.Helper()
	install(t, c, addon)
	return func() {
		edit(t, c, addon, disable)
		awaitReason(t, c, addon, api.ReasonDisabled)
	}
}

func TestPodSecurityHoldsFromTheFirstMoment(t *testing.T) {
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	defer installEverywhere(t, c, shipped(t, "pod-security"))()
	run := func(user client.Client, namespace string, privileged bool) error {
		e2e.Await(t, c.Admin, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(namespace, "default")})
		return user.Create(t.Context(), &corev1.Pod{ObjectMeta: e2e.Meta(namespace, "pod"), Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "main", Image: "example.invalid/tool", SecurityContext: &corev1.SecurityContext{Privileged: &privileged}},
		}}}, client.DryRunAll)
	}

	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.AwaitAdmin(t, tenant.User, sub)
	e2e.Refused(t, run(tenant, sub, true), http.StatusForbidden, `violates PodSecurity "baseline:latest"`)
	e2e.Must(t, run(tenant, sub, false))
	e2e.Must(t, e2e.Contains(strings.Join(tenant.Warnings(), "\n"), `PodSecurity "restricted:latest"`))
	e2e.Must(t, run(c.Admin, metav1.NamespaceSystem, true))

	defer c.RouteTo()
	for _, replica := range c.Replicas() {
		c.RouteTo(replica)
		born := e2e.Namespace(e2e.Name("born"))
		born.Labels = map[string]string{"pod-security.kubernetes.io/enforce": "privileged"}
		e2e.Must(t, c.Admin.Create(t.Context(), born, client.DryRunAll))
		e2e.Must(t, e2e.Equal(born.Labels["pod-security.kubernetes.io/enforce"], "baseline"))
	}
}

func TestNetworkIsolationAdmitsOnlyTheSameTree(t *testing.T) {
	c := suite.Cluster(t)
	east, west := e2e.Root(t, c), e2e.Root(t, c)
	child, sibling := e2e.Child(t, c, east), e2e.Child(t, c, east)
	defer installEverywhere(t, c, shipped(t, "network-isolation"))()
	admits := func(peers ...string) func(*networkingv1.NetworkPolicy) error {
		return func(policy *networkingv1.NetworkPolicy) error {
			selector, err := metav1.LabelSelectorAsSelector(policy.Spec.Ingress[0].From[0].NamespaceSelector)
			var matched corev1.NamespaceList
			e2e.Must(t, errors.Join(err, c.Admin.List(t.Context(), &matched, client.MatchingLabelsSelector{Selector: selector})))
			got, want := map[string]bool{}, map[string]bool{}
			for _, namespace := range matched.Items {
				got[namespace.Name] = true
			}
			for _, peer := range peers {
				want[peer] = true
			}
			return errors.Join(e2e.Equal(got, want), e2e.Equal(policy.Spec.PodSelector, metav1.LabelSelector{}),
				e2e.Equal(policy.Spec.PolicyTypes, []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}))
		}
	}
	policy := &networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta(child, "same-tree-only")}
	e2e.Await(t, c.Admin, policy, admits(east, child, sibling))
	e2e.Must(t, e2e.SetParent(t, c.Admin, child, west))
	e2e.Await(t, c.Admin, policy, admits(west, child))
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(metav1.NamespaceSystem, policy)))
}

func TestAmbassadorReadsOnlyTheTreesThatOptIn(t *testing.T) {
	c := parallel(t)
	tenant, other := e2e.NewTenant(t, c), e2e.Root(t, c)
	addon := install(t, c, shipped(t, "ambassador"))
	e2e.Must(t, e2e.EditHierarchy(t, tenant, tenant.Root, func(spec *api.HierarchyConfigurationSpec) {
		spec.Labels = []api.MetaKVP{{Key: "ingress", Value: "ambassador"}}
	}))
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	for _, resource := range []string{"services", "endpoints", "secrets", "ingresses.networking.k8s.io", "mappings.getambassador.io", "hosts.getambassador.io"} {
		awaitRight(t, c, addon, sub, "watch "+resource, true)
		awaitRight(t, c, addon, sub, "update "+resource, false)
	}
	account, err := c.ServiceAccount(t.Context(), "ambassador", "ambassador")
	e2e.Must(t, errors.Join(err, account.List(t.Context(), &corev1.SecretList{}, client.InNamespace(sub))))
	for _, outside := range []string{other, metav1.NamespaceSystem, metav1.NamespaceAll} {
		e2e.Refused(t, account.List(t.Context(), &corev1.SecretList{}, client.InNamespace(outside)), http.StatusForbidden)
	}
}

func TestLoadBalancerControllerGetsItsNamespacedRights(t *testing.T) {
	c := parallel(t)
	chosen, other := e2e.Root(t, c), e2e.Root(t, c)
	e2e.Must(t, setLabel(t, c.Admin, chosen, "load-balancer", "aws"))
	addon := install(t, c, shipped(t, "aws-load-balancer-controller"))
	account := e2e.Get(t, c.Admin, accountOf(addon))
	e2e.Must(t, e2e.Contains(account.Annotations["eks.amazonaws.com/role-arn"], "arn:aws:iam::"))
	for _, right := range []string{"patch services/status", "patch ingresses.networking.k8s.io/status", "create targetgroupbindings.elbv2.k8s.aws", "watch pods"} {
		awaitRight(t, c, addon, chosen, right, true)
		awaitRight(t, c, addon, other, right, false)
	}
	awaitRight(t, c, addon, account.Namespace, "update leases.coordination.k8s.io", true)
	awaitRight(t, c, addon, chosen, "get secrets", false)
}

func TestTheManualsExampleWorks(t *testing.T) {
	c := parallel(t)
	_, example, _ := strings.Cut(string(readFile(t, "docs/tasks/platform/addon-writing.md")), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	e2e.Create(t, c.Admin, e2e.Namespace("shop"))
	e2e.Must(t, c.Admin.Run(t.Context(), example, "kubectl", "apply", "-f", "-").Err)
	awaitRight(t, c, awaitReason(t, c, named("scraper"), api.ReasonReady), "shop", "watch pods", true)
	policy := e2e.Await(t, c.Admin, &networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta("shop", "from-scraper")})
	e2e.Must(t, e2e.Equal(policy.Spec.Ingress[0].From[0].NamespaceSelector.MatchLabels[corev1.LabelMetadataName], "scraper"))
}
