package takeover

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// Each case starts by the way back from the one before: kubectl hns uninstall, and HNC's manifest.
func TestTakeover(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	const secret = "Secret hnc-system/hnc-webhook-server-cert"
	for _, test := range []struct {
		name string
		hnc  variant
		// replace puts Espalier in place, given the values that migrate printed.
		replace   func(t *testing.T, h *hnc, values string)
		more      func(*testing.T, *cluster.Cluster)
		leftovers []string
	}{
		{"HRQ", variant{HRQ: true, Flags: stateFlags()}, applyValues(), opensWhole, []string{secret}},
		{"default", variant{}, applyDefault, nil, []string{secret}},
		{"HA", variant{HA: true, Flags: stateFlags()}, applyValues(), nil, []string{"Deployment hnc-system/hnc-controller-manager-ha", secret}},
		{"cert-manager", variant{CertManager: true, Flags: stateFlags()}, applyWithInjector, nil, []string{"Certificate hnc-system/hnc-resourcelist"}},
		{"cert-manager to self-signed", variant{CertManager: true}, applyDefault, nil, []string{
			"Certificate hnc-system/hnc-resourcelist", "Certificate hnc-system/hnc-serving-cert",
			"Issuer hnc-system/hnc-selfsigned-issuer", "Secret hnc-system/webhook-server-cert",
		}},
		{"last commit by server-side apply", variant{LastCommit: true, Flags: stateFlags()}, applyValues("--server-side", "--force-conflicts"), nil, []string{
			"APIService v1alpha2.resources.hnc.x-k8s.io", "Deployment hnc-system/hnc-resourcelist-apiextension",
			"Service hnc-system/hnc-resourcelist", "ClusterRole hnc-resourcelist", secret, "Secret hnc-system/hnc-resourcelist",
		}},
		{"Helm", variant{HRQ: true, HA: true, Flags: stateFlags(), helm: true}, helmUpgrade, nil, nil},
	} {
		if !t.Run(test.name, func(t *testing.T) {
			h := installHNC(t, c, test.hnc)
			state, oldPod := seed(t, c), manager(t, c).Spec.Template
			formerWrites := e2e.Writes(t, c)
			plan := c.Admin.HNS(t.Context(), "migrate")
			e2e.Must(t, plan.Err)

			test.replace(t, h, plan.Stdout)
			h.server.Close()
			e2e.Must(t, c.Scale(t.Context(), 1))
			treeWorks(t, c)
			for _, o := range state {
				e2e.Eventually(t, "what HNC left to be kept", func() error { return survives(t, c, o) })
			}
			e2e.NothingDeleted(t, c, len(formerWrites))
			oldPodIsCutOff(t, c, oldPod)
			if test.more != nil {
				test.more(t, c)
			}
			cleanUp(t, c, test.leftovers)
			uninstall(t, c)
		}) {
			return
		}
	}
}

func applyDefault(t *testing.T, h *hnc, _ string) {
	e2e.Must(t, h.Apply(t.Context(), cluster.DefaultManifest))
}

func applyValues(flags ...string) func(*testing.T, *hnc, string) {
	return func(t *testing.T, h *hnc, values string) {
		e2e.Must(t, h.Apply(t.Context(), chart.Manifest(t, values), flags...))
	}
}

func applyWithInjector(t *testing.T, h *hnc, values string) {
	applyValues()(t, h, values)
	e2e.Must(t, e2e.Equal(e2e.Get(t, h.Admin, validating()).Annotations["cert-manager.io/inject-ca-from"], home+"/hnc-serving-cert"))
	publish(t, h.Cluster, h.certPEM)
}

func helmUpgrade(t *testing.T, h *hnc, values string) {
	e2e.Must(t, e2e.Contains(values, "helm upgrade hnc", "--take-ownership"))
	manifest, err := h.Localize(chart.Manifest(t, values, "--set=createNamespace=false"))
	e2e.Must(t, err)
	h.helm(t, "upgrade", "hnc", chart.Wrap(t, manifest), "--take-ownership")
	e2e.Must(t, h.FollowDeployment(manifest))
}

func manager(t *testing.T, c *cluster.Cluster) *appsv1.Deployment {
	t.Helper()
	return e2e.Get(t, c.Admin, &appsv1.Deployment{ObjectMeta: e2e.Meta(home, managerName)})
}

// treeWorks has a tenant of HNC's go on with their work.
func treeWorks(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	tenant := e2e.NewUser(t, c, "shop-admins")
	for _, anchor := range []*api.SubnamespaceAnchor{e2e.Anchor("shop", "cart"), e2e.Anchor("cart", "cart-dev")} {
		e2e.Await(t, tenant, anchor, e2e.AnchorReady)
	}
	e2e.Eventually(t, "admission to answer", func() error {
		return errors.Join(
			tenant.Create(t.Context(), e2e.Anchor("cart", "cart-test"), client.DryRunAll),
			e2e.Refusal(tenant.Create(t.Context(), e2e.Anchor("cart", "lab"), client.DryRunAll), http.StatusConflict, "existing namespace"),
			e2e.Refusal(tenant.Delete(t.Context(), e2e.ConfigMap("cart", "settings", ""), client.DryRunAll), http.StatusForbidden, "propagated from"))
	})
	e2e.Flush(t, c, "shop", "cart", "cart-dev", "ops")
	e2e.Eventually(t, "admins to lose the right to write statuses", func() error {
		return lacks(t, tenant, authorizationv1.ResourceAttributes{
			Namespace: "shop", Verb: "update", Group: api.Group, Resource: api.ResourceAnchors, Subresource: "status",
		})
	})
}

func lacks(t *testing.T, user *cluster.User, right authorizationv1.ResourceAttributes) error {
	t.Helper()
	if e2e.May(t, user, right) == nil {
		return errors.New(user.Name + " may " + right.Verb + " " + right.Resource)
	}
	return nil
}

// oldPodIsCutOff checks that a pod of HNC's that lingers can do nothing and is sent nothing, and that ours inherits nothing from it.
func oldPodIsCutOff(t *testing.T, c *cluster.Cluster, old corev1.PodTemplateSpec) {
	t.Helper()
	former, err := c.ServiceAccount(t.Context(), home, "default")
	e2e.Must(t, err)
	for _, right := range []authorizationv1.ResourceAttributes{
		{Verb: "delete", Resource: "namespaces"}, {Verb: "list", Resource: "secrets"},
		{Verb: "delete", Resource: "configmaps", Namespace: "cart"}, {Verb: "update", Resource: "configmaps", Namespace: home},
		{Verb: "update", Group: "admissionregistration.k8s.io", Resource: "validatingwebhookconfigurations", Name: api.ValidatingWebhooksName},
	} {
		e2e.Must(t, lacks(t, former, right))
	}
	pod := manager(t, c).Spec.Template
	for _, name := range []string{"hnc-webhook-service", managerName + "-metrics-service"} {
		selector := labels.SelectorFromSet(e2e.Get(t, c.Admin, &corev1.Service{ObjectMeta: e2e.Meta(home, name)}).Spec.Selector)
		if selector.Matches(labels.Set(old.Labels)) || !selector.Matches(labels.Set(pod.Labels)) {
			t.Errorf("%s selects %s, want our pods (%v) and not HNC's (%v)", name, selector, pod.Labels, old.Labels)
		}
	}
	_, throttled := pod.Spec.Containers[0].Resources.Limits[corev1.ResourceCPU]
	e2e.Must(t, errors.Join(e2e.Equal(pod.Spec.ServiceAccountName, managerName), e2e.Equal(pod.Spec.Volumes, nil), e2e.Equal(throttled, false)))
}

// opensWhole checks the statuses, and that the old quota still counts the Service that it had counted.
func opensWhole(t *testing.T, c *cluster.Cluster) {
	for namespace, children := range map[string][]string{"shop": {"cart", "ops"}, "cart": {"cart-dev"}, "cart-dev": nil, "ops": nil} {
		e2e.Await(t, c.Admin, e2e.Hierarchy(namespace), func(hc *api.HierarchyConfiguration) error {
			return errors.Join(e2e.Equal(hc.Status.Children, children), e2e.Equal(hc.Status.Conditions, nil))
		})
	}
	e2e.Await(t, c.Admin, e2e.Hierarchy("lab"), func(hc *api.HierarchyConfiguration) error {
		return errors.Join(e2e.Equal(hc.Status.ObservedGeneration, hc.Generation),
			e2e.Condition(hc.Status.Conditions, api.ConditionActivitiesHalted, api.ReasonParentMissing, `"campus"`))
	})
	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		var copies []int
		for _, resource := range config.Status.Resources {
			if resource.NumPropagatedObjects != nil {
				copies = append(copies, *resource.NumPropagatedObjects)
			}
		}
		return errors.Join(e2e.Equal(config.Status.ObservedGeneration, config.Generation), e2e.Equal(copies, []int{2, 3, 4, 3}))
	})
	e2e.Await(t, c.Admin, &api.HierarchicalResourceQuota{ObjectMeta: e2e.Meta("shop", "budget")}, func(hrq *api.HierarchicalResourceQuota) error {
		return errors.Join(e2e.Equal(meta.IsStatusConditionTrue(hrq.Status.Conditions, api.ConditionReady), true), e2e.Equal(hrq.Status.Used["services"], "1"))
	})
	headless := func(namespace, name string) *corev1.Service {
		return &corev1.Service{ObjectMeta: e2e.Meta(namespace, name), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
	}
	second, third := headless("ops", "second"), headless("shop", "third")
	e2e.Create(t, c.Admin, second, third)
	e2e.Refused(t, c.Admin.Create(t.Context(), headless("cart", "fourth")), http.StatusForbidden, "exceeded hierarchical quota")
	e2e.Must(t, errors.Join(c.Admin.Delete(t.Context(), second), c.Admin.Delete(t.Context(), third)))
}

// cleanUp checks that doctor names just these leftovers, and that migrate removes them in this order.
func cleanUp(t *testing.T, c *cluster.Cluster, leftovers []string) {
	t.Helper()
	found := diagnose(t, c.Admin).problems("leftovers")
	e2e.Must(t, e2e.Equal(len(found), len(leftovers)))
	var want []string
	for i, leftover := range leftovers {
		// An APIService that is down blocks the deletion of every namespace.
		severity := map[bool]string{true: "fault", false: "warning"}[strings.HasPrefix(leftover, "APIService")]
		e2e.Must(t, found[i].is(severity, leftover, "migrate --cleanup"))
		want = append(want, "Deleted "+leftover+"\n")
	}
	if len(leftovers) == 0 {
		want = []string{"Nothing of HNC is left.\n"}
	}
	e2e.Must(t, c.Admin.HNS(t.Context(), "migrate", "--cleanup", "--dry-run").Err)
	result := c.Admin.HNS(t.Context(), "migrate", "--cleanup")
	e2e.Must(t, errors.Join(result.Err, e2e.Equal(slices.Collect(strings.Lines(result.Stdout)), want)))
	after := diagnose(t, c.Admin)
	e2e.Must(t, e2e.Equal(slices.Concat(after.problems("leftovers"), after.problems("certificates"), after.problems("admission")), nil))
}
