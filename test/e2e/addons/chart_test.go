package addons

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// firstValues go into an empty cluster, with the CRDs and the webhooks, while no replica runs.
const firstValues = `
addons:
  ambassador:
    enabled: true
    targets: {subtrees: [charted], namespaceSelector: null}
    home: {namespace: edge}
  network-isolation:
    enabled: true
    targets: {subtrees: [charted], namespaceSelector: null}
  pod-security:
    enabled: false
`

const laterValues = `
addons:
  ambassador:
    enabled: true
    targets: {subtrees: [charted], namespaceSelector: null}
    home: {namespace: edge, create: false, serviceAccount: {name: gateway}}
  invalid: {enabled: true, namespaceLabels: {a: not a value}}
  mine: {enabled: true, namespaceLabels: {a: b}}
  misspelt: {enabled: true, namespaceLabels: {a: b}, targets: {exlude: [a]}}
  own:
    enabled: true
    targets: {subtrees: [charted]}
    objects: [` + noteObject + `]
`

func helm(t testing.TB, c *cluster.Cluster, verb, values string) {
	t.Helper()
	e2e.Must(t, c.Admin.Run(t.Context(), values, chart.Helm(), verb, "hnc", chart.Dir, "--values=-").Err)
}

func named(name string) *api.Addon { return &api.Addon{ObjectMeta: e2e.Meta("", name)} }

func TestAddonsFollowTheChartsValues(t *testing.T) {
	c := suite.Cluster(t)
	e2e.Create(t, c.Admin, e2e.Namespace("charted"))
	isolation := e2e.Await(t, c.Admin, &networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta("charted", "same-tree-only")})
	ambassador := awaitReason(t, c, named("ambassador"), api.ReasonReady)
	e2e.Must(t, errors.Join(e2e.Equal(accountOf(ambassador).ObjectMeta, e2e.Meta("edge", "ambassador")), e2e.Absent(t, c.Admin, named("pod-security"))))
	awaitRight(t, c, ambassador, "charted", "list secrets", true)

	e2e.Eventually(t, "kubectl to show the target", func() error {
		table := strings.Fields(c.Admin.Kubectl(t.Context(), "get", "addons", "ambassador").Stdout)
		return e2e.Contains(strings.Join(table, " "), "NAME ENABLED READY REASON TARGETS FAILED HOME AGE ambassador true True Ready 1 0 edge")
	})

	narrowed := ambassador.DeepCopy()
	narrowed.SetGroupVersionKind(api.GroupVersion().WithKind("Addon"))
	narrowed.Spec.Targets = api.AddonTargets{}
	e2e.Must(t, e2e.Contains(applyAddon(t, c.Admin, narrowed).Stderr, "change addons.ambassador in the chart's values"))
	e2e.Must(t, e2e.Contains(applyAddon(t, c.Admin, narrowed, "--dry-run").Stdout,
		"Access lost:\n  ServiceAccount/edge/ambassador as Role/hnc-addon:ambassador in charted\n", "would admit"))

	edit(t, c, ambassador, disable)
	// Release 1 has no ConfigMap. It left two hooks, and one of them will not be in the values.
	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.ConfigMap(c.Namespace(), "hnc-chart-addons", "")))
	hook, unwanted, mine := release1Hook("own"), release1Hook("unwanted"), create(t, c, named("mine"))
	e2e.Create(t, c.Admin, unwanted)
	applyAsHelm(t, c, hook)
	hook = e2e.Get(t, c.Admin, hook)
	awaitDoctor(t, c, "hnc-chart-addons is missing")
	e2e.Consistently(t, 300*time.Millisecond, "the add-ons stay", func() error { return e2e.Unchanged(t, c, isolation) })

	helm(t, c, "upgrade", laterValues)
	upgraded := awaitReason(t, c, e2e.Await(t, c.Admin, ambassador, func(a *api.Addon) error { return e2e.Equal(accountOf(a).Name, "gateway") }), api.ReasonDisabled)
	e2e.Must(t, errors.Join(e2e.Equal(upgraded.UID, ambassador.UID), e2e.Equal(upgraded.Spec.Home.IsCreated(), false)))
	awaitRight(t, c, ambassador, "charted", "list secrets", false)
	e2e.AwaitGone(t, c.Admin, isolation, named("network-isolation"), unwanted)
	e2e.Await(t, c.Admin, note("charted"), e2e.Holds("charted"))
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, hook).UID, hook.UID))
	awaitDoctor(t, c, "addons.mine: an Addon of this name exists", `addons.misspelt: strict decoding error: unknown field "spec.targets.exlude"`,
		`addons.invalid: Addon.hnc.x-k8s.io "invalid" is invalid: spec.namespaceLabels[a]`)
	e2e.Must(t, errors.Join(e2e.Absent(t, c.Admin, named("invalid")), e2e.Absent(t, c.Admin, named("misspelt"))))

	// A rollback to a revision that holds the Addon meets no conflict.
	applyAsHelm(t, c, release1Hook("own"), "--dry-run=server")

	edit(t, c, hook, func(spec *api.AddonSpec) { spec.Objects = nil })
	e2e.Await(t, c.Admin, hook, func(a *api.Addon) error { return e2e.Equal(len(a.Spec.Objects), 1) })

	e2e.Must(t, c.Admin.Run(t.Context(), "", chart.Helm(), "rollback", "hnc", "1").Err)
	e2e.Await(t, c.Admin, isolation)
	e2e.AwaitGone(t, c.Admin, hook)
	rolledBack := awaitReason(t, c, ambassador, api.ReasonDisabled)
	e2e.Must(t, errors.Join(e2e.Equal(rolledBack.UID, ambassador.UID), e2e.Equal(accountOf(rolledBack).Name, "ambassador")))
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, mine).Generation, 1))

	// Another test places the same NetworkPolicy everywhere.
	e2e.Must(t, e2e.Edit(t, c.Admin, e2e.ConfigMap(c.Namespace(), "hnc-chart-addons", ""), func(source *corev1.ConfigMap) { source.Data["addons.json"] = "{}" }))
	e2e.AwaitGone(t, c.Admin, named("network-isolation"), ambassador)
}

func release1Hook(name string) *api.Addon {
	hook := named(name)
	hook.SetGroupVersionKind(api.GroupVersion().WithKind("Addon"))
	hook.Spec.Targets.Subtrees = []string{"elsewhere"}
	hook.Labels = map[string]string{"app.kubernetes.io/name": "espalier", api.LabelManagedBy: "Helm"}
	hook.Annotations = map[string]string{
		"helm.sh/hook": "post-install,post-upgrade", "hnc.x-k8s.io/hook-spec": "digest", "meta.helm.sh/release-name": "hnc", "meta.helm.sh/release-namespace": "default",
	}
	return hook
}

func applyAsHelm(t *testing.T, c *cluster.Cluster, addon *api.Addon, flags ...string) {
	t.Helper()
	manifest, err := yaml.Marshal(addon)
	e2e.Must(t, err)
	e2e.Must(t, c.Admin.Run(t.Context(), string(manifest), "kubectl", append([]string{"apply", "--server-side", "--field-manager=helm", "-f", "-"}, flags...)...).Err)
}

func awaitDoctor(t *testing.T, c *cluster.Cluster, fragments ...string) {
	t.Helper()
	e2e.Eventually(t, "doctor's findings", func() error { return e2e.Contains(c.Admin.HNS(t.Context(), "doctor").Stdout, fragments...) })
}

func TestManagerMayWriteOnlyTheChartsAddons(t *testing.T) {
	c := parallel(t)
	account, err := c.ManagerUser(t.Context())
	e2e.Must(t, err)
	manager, mine := client.NewDryRunClient(account), create(t, c, newAddon(t, "{}"))
	for _, err := range []error{
		manager.Create(t.Context(), newAddon(t, "{}")),
		manager.Delete(t.Context(), mine, client.Preconditions{UID: new(e2e.Get(t, c.Admin, mine).UID)}),
		e2e.Edit(t, manager, mine, func(a *api.Addon) { a.Labels = map[string]string{"app.kubernetes.io/name": "espalier"} }),
	} {
		e2e.Refused(t, err, http.StatusForbidden, "only the Addons of its chart")
	}
}

func TestChartRendersTheSameForEveryTool(t *testing.T) {
	t.Parallel()
	const served = "--api-versions=hnc.x-k8s.io/v1alpha2/Addon"
	want, err := chart.Template(t, firstValues)
	e2e.Must(t, errors.Join(err, e2e.Equal(strings.Contains(string(want), "helm.sh/hook"), false)))
	for _, flags := range [][]string{{served}, {served, "--is-upgrade", "--api-versions=chart.hnc.x-k8s.io/v1"}} {
		got, err := chart.Template(t, firstValues, flags...)
		e2e.Must(t, errors.Join(err, e2e.Equal(string(got), string(want))))
	}
}

func TestChartMergesValuesOverAShippedAddon(t *testing.T) {
	t.Parallel()
	const enforce, roleARN = "pod-security.kubernetes.io/enforce", "eks.amazonaws.com/role-arn"
	for name, test := range map[string]struct {
		values string
		change func(*api.AddonSpec)
	}{
		"pod-security": {"targets: {exclude: [storage]}, namespaceLabels: {" + enforce + ": restricted}", func(spec *api.AddonSpec) {
			spec.Targets.Exclude, spec.NamespaceLabels[enforce] = []string{"storage"}, "restricted"
		}},
		"aws-load-balancer-controller": {"home: {serviceAccount: {annotations: {" + roleARN + ": mine}}}", func(spec *api.AddonSpec) {
			spec.Home.ServiceAccount.Annotations[roleARN] = "mine"
		}},
	} {
		manifest, err := chart.Template(t, "addons: {"+name+": {enabled: true, "+test.values+"}}", "--show-only=templates/addons.yaml")
		rendered, specs, want := &corev1.ConfigMap{}, map[string]api.AddonSpec{}, shipped(t, name).Spec
		e2e.Must(t, errors.Join(err, yaml.UnmarshalStrict(manifest, rendered)))
		e2e.Must(t, yaml.UnmarshalStrict([]byte(rendered.Data["addons.json"]), &specs))
		test.change(&want)
		e2e.Must(t, e2e.Equal(specs[name], want))
	}
}

func TestChartRefusesAnAddonThatItDoesNotShip(t *testing.T) {
	t.Parallel()
	_, err := chart.Template(t, "addons: {podsecurity: {enabled: true}}")
	if err == nil {
		t.Fatal("the chart rendered")
	}
	e2e.Must(t, e2e.Contains(err.Error(), "addons.podsecurity", "network-isolation, pod-security"))
}
