package install

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/espalier-k8s/espalier/internal/app"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func renderPod(t *testing.T, values string) corev1.PodSpec {
	t.Helper()
	manifest, err := chart.Template(t, values, "--show-only=templates/deployment.yaml")
	e2e.Must(t, err)
	var rendered appsv1.Deployment
	e2e.Must(t, yaml.UnmarshalStrict(manifest, &rendered))
	return rendered.Spec.Template.Spec
}

func TestValuesCoverEveryFlag(t *testing.T) {
	const awkward = `it's "a": {b}, #c \.d%s`
	var args []string
	for _, values := range []string{
		`{certificates: {renewBefore: 1h}, manager: {noWebhooks: true}}`,
		`{certificates: {mode: secret}, manager: {webhooksOnly: true, webhookHost: "::1", pprofAddress: "127.0.0.1:6060", debugLogs: true}}`,
		`{certificates: {mode: files}, excludedNamespaceRegex: a, includedNamespaceRegex: b, namespaceSelector: c, managedNamespaceAnnotations: [d],
		  unpropagatedLabels: [e], unpropagatedAnnotations: [f], managedNamespaceLabels: ['` + strings.ReplaceAll(awkward, "'", "''") + `']}`,
	} {
		rendered := renderPod(t, strings.ReplaceAll(values, "\t", " ")).Containers[0].Args
		_, err := app.Parse(rendered, io.Discard)
		e2e.Must(t, err)
		args = append(args, rendered...)
	}
	if !slices.Contains(args, "--managed-namespace-label="+awkward) {
		t.Errorf("the pattern did not arrive as it was written: %q", args)
	}
	// A pod has no kubeconfig, and certificates.mode stands in for the other.
	exempt := []string{"kubeconfig", "enable-internal-cert-management"}
	(&app.Options{}).FlagSet().VisitAll(func(f *flag.Flag) {
		given := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--"+f.Name+"=") })
		if !given && !slices.Contains(exempt, f.Name) && !strings.HasPrefix(f.Usage, "Deprecated") {
			t.Errorf("no value sets --%s", f.Name)
		}
	})
}

func TestValuesShapeThePod(t *testing.T) {
	pod := renderPod(t, `
image: {repository: registry.example/espalier, tag: v1, imagePullPolicy: Always}
imagePullSecrets: [{name: pull}]
manager:
  priorityClassName: critical
  goMemLimit: 100MiB
  topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]
  extraVolumes: [{name: certs, emptyDir: {}}]
  extraVolumeMounts: [{name: certs, mountPath: /certs}]
`)
	manager := pod.Containers[0]
	e2e.Must(t, e2e.Equal(
		[]string{
			manager.Image, string(manager.ImagePullPolicy), pod.ImagePullSecrets[0].Name, pod.PriorityClassName, manager.Env[0].Value,
			pod.TopologySpreadConstraints[0].TopologyKey, pod.Volumes[0].Name, manager.VolumeMounts[0].MountPath,
		},
		[]string{"registry.example/espalier:v1", "Always", "pull", "critical", "100MiB", "rack", "certs", "/certs"}))
}

func TestValuesOfHNCsChartAreAccepted(t *testing.T) {
	pod := renderPod(t, `
image: {repository: registry.example.com/k8s-staging-multitenancy/hnc-manager, tag: v1.1.0, imagePullPolicy: IfNotPresent}
hncExcludeNamespaces: [hnc-system, kube-system, legacy]
hrq: {enabled: false}
manager: &manager
  resources: {limits: {cpu: 100m, memory: 300Mi}, requests: {cpu: 100m, memory: 150Mi}}
  nodeSelector: {pool: system}
  affinity: {podAntiAffinity: {}}
  tolerations: [{key: system, operator: Exists}]
ha: {enabled: true, manager: *manager}
`)
	options, err := app.Parse(pod.Containers[0].Args, io.Discard)
	e2e.Must(t, err)
	e2e.Must(t, errors.Join(
		e2e.Equal(options.Settings.ExcludedNamespaces, []string{"hnc-system", "kube-system", "legacy"}),
		e2e.Equal(options.EnableHRQ, false),
		e2e.Equal(pod.Containers[0].Resources.Limits.Memory().String(), "300Mi"),
		e2e.Equal(pod.NodeSelector, map[string]string{"pool": "system"}),
		e2e.Equal(pod.Affinity, &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{}}),
		e2e.Equal(pod.Tolerations[0].Key, "system"),
		e2e.Contains(pod.Containers[0].Image, "espalier/manager")))
}

// HNC's chart writes "not set" as an empty map, whatever the field's type.
func TestEmptyValuesOfHNCsChartMeanTheDefault(t *testing.T) {
	want := renderPod(t, "{}")
	for _, empty := range []string{"{}", "[]", "null"} {
		values := "{image: {imagePullPolicy: {}}, manager: &m {nodeSelector: EMPTY, affinity: EMPTY, tolerations: EMPTY}, ha: {enabled: false, manager: *m}}"
		e2e.Must(t, e2e.Equal(renderPod(t, strings.ReplaceAll(values, "EMPTY", empty)), want))
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	for values, want := range map[string]string{
		"{hncExcludedNamespaces: [a]}":                  "hncExcludedNamespaces",
		"{manager: {tolerations: {key: a}}}":            "tolerations",
		"{manager: {nodeSelector: [a]}}":                "nodeSelector",
		"{image: {imagePullPolicy: {a: b}}}":            "imagePullPolicy",
		"{manager: {replica: 3}}":                       "replica",
		"{certificates: {mode: certmanager}}":           "certManager",
		"{certificates: {duration: 90d}}":               "duration",
		`{hncExcludeNamespaces: ["a,b"]}`:               "hncExcludeNamespaces",
		"{serviceAccount: {name: default}}":             "every pod in the namespace",
		"{manager: {leaderElection: {enabled: false}}}": "manager.replicas=1",
	} {
		if _, err := chart.Template(t, values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", values, err, want)
		}
	}
}

// An apply goes in file order, and a second pod of HNC's with its rights intact would delete copies.
func TestRightsAreTakenBeforeReplicasRise(t *testing.T) {
	manifest, err := chart.Template(t, "{}")
	e2e.Must(t, err)
	_, after, found := strings.Cut(string(manifest), "\nkind: Deployment\n")
	if !found || strings.Contains(after, "apiVersion: rbac.authorization.k8s.io") {
		t.Error("RBAC must come before the Deployment")
	}
}

func TestSlipsInValuesAreNamed(t *testing.T) {
	t.Parallel()
	checkout, err := cluster.Checkout()
	e2e.Must(t, err)
	for values, want := range map[string][]string{
		"{}":                         nil,
		"excludedNamespaceRegex: (a": {`excludedNamespaceRegex: "(a" is not a regular expression`},
		"manager: {resources: {limits: {memory: 512m}}}": {"write Mi"},
		`{excludedNamespaceRegex: openshift-*, managedNamespaceLabels: [example.com/*, 'a\.b/.*'], unpropagatedLabels: [example.com/*], ` +
			`addons: {own: {namespaceLabels: {a: b}}, network-isolation: {enabled: true, targets: {subtrees: [shop]}}}}`: {
			`in "openshift-*"`, `in "example.com/*"`, "unpropagatedLabels", "addons.own is not installed", "addons.network-isolation targets every namespace",
		},
	} {
		// Only an install prints the notes.
		helm := exec.CommandContext(t.Context(), chart.Helm(), "install", "hnc", chart.Dir, "--dry-run=client", "--values=-")
		helm.Dir, helm.Stdin = checkout, strings.NewReader(values)
		output, _ := helm.CombinedOutput()
		said := string(output[max(0, bytes.LastIndex(output, []byte("NOTES:"))):])
		e2e.Must(t, errors.Join(e2e.Contains(said, want...), e2e.Equal(strings.Count(said, "WARNING: ")+strings.Count(said, "Error: "), len(want))))
	}
}
