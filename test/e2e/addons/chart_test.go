package addons

import (
	"errors"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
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

func TestChartInstallsAddonsAndLeavesThemOff(t *testing.T) {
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

	edit(t, c, ambassador, disable)
	helm3 := strings.HasPrefix(c.Admin.Run(t.Context(), "", chart.Helm(), "version", "--short").Stdout, "v3.")
	if helm3 {
		refused := c.Admin.Run(t.Context(), laterValues, chart.Helm(), "upgrade", "hnc", chart.Dir, "--values=-")
		e2e.Must(t, e2e.Contains(refused.Stderr, "Helm 3 would drop the change"))
		helm(t, c, "upgrade", firstValues)
	}
	for range 2 {
		helm(t, c, "upgrade", laterValues)
		upgraded := awaitReason(t, c, ambassador, api.ReasonDisabled)
		e2e.Must(t, errors.Join(e2e.Equal(upgraded.UID, ambassador.UID), e2e.Equal(accountOf(upgraded).Name, "gateway"), e2e.Equal(upgraded.Spec.Home.IsCreated(), false)))
		awaitRight(t, c, ambassador, "charted", "list secrets", false)
		e2e.AwaitGone(t, c.Admin, isolation)
		e2e.Await(t, c.Admin, note("charted"), e2e.Holds("charted"))
	}
	if !helm3 {
		e2e.Must(t, e2e.Absent(t, c.Admin, named("network-isolation")))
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
		rendered, want := &api.Addon{}, shipped(t, name).Spec
		e2e.Must(t, errors.Join(err, yaml.UnmarshalStrict(manifest, rendered)))
		test.change(&want)
		e2e.Must(t, e2e.Equal(rendered.Spec, want))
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
