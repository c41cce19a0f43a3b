package takeover

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestMigrateKeepsAnOperatorsOwnSettings(t *testing.T) {
	c := suite.Cluster(t)
	refused := func(fragment string, args ...string) {
		t.Helper()
		result := c.Admin.HNS(t.Context(), args...)
		e2e.Must(t, errors.Join(e2e.Equal(result.ExitCode, 1), e2e.Contains(result.Stdout+result.Stderr, fragment)))
	}
	refused("HNC does not run here", "migrate")
	refused("there is no Deployment", "migrate", "--cleanup")

	h := installHNC(t, c, variant{Flags: []string{
		"-excluded-namespace", "vault", "--excluded-namespace=a,b", "--included-namespace-regex=cart|shop|ops|campus|lab",
		"--managed-namespace-label", `example\.com/.*`, "--managed-namespace-annotation=example.com/.*",
		"--managed-namespace-annotation=a: #{{ b }}'\n- c", "--unpropagated-annotation=example.com/private",
		"--nopropagation-label=local=true", "--hrq-sync-interval=5m", "--debug-logs", "--from-a-fork=1\nimage: evil",
	}})
	state := seed(t, c)
	for _, command := range [][]string{{"migrate", "--cleanup"}, {"uninstall"}, {"doctor"}} {
		refused("HNC", command...)
	}
	migrateKeepsOwnCertificates(t, c)
	e2e.Must(t, e2e.Edit(t, c.Admin, manager(t, c), func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.NodeSelector = map[string]string{"pool": "system"}
		d.Spec.Template.Spec.Containers[0].Resources.Limits[corev1.ResourceMemory] = resource.MustParse("2Gi")
	}))
	e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) {
		config.Spec.Resources = append(config.Spec.Resources,
			api.ResourceSpec{Resource: "poddisruptionbudget"}, api.ResourceSpec{Resource: "networkpolicies"},
			api.ResourceSpec{Resource: "podtemplates", Mode: api.Ignore})
	}))
	shared := map[string]string{corev1.LabelMetadataName: home, "owner": "platform"}
	e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Namespace(home), func(ns *corev1.Namespace) { ns.Labels = maps.Clone(shared) }))
	// HNC kept an orphan's inherited access.
	stale := e2e.Binding("lab", "campus-admins", "admin", "anyone")
	stale.Labels = map[string]string{api.LabelInheritedFrom: "campus"}
	e2e.Create(t, c.Admin, stale)

	var plan struct {
		Grants      []struct{ Resource, Command string }
		Differences []string
		Command     string
	}
	result := c.Admin.HNS(t.Context(), "migrate", "-o", "json")
	e2e.Must(t, errors.Join(result.Err, json.Unmarshal([]byte(result.Stdout), &plan)))
	e2e.Must(t, e2e.Contains(strings.Join(plan.Differences, "\n"),
		"matches cart-dev only because", `"a,b" is no namespace's name`, "--from-a-fork", "--max-reconciles",
		"would enforce them: shop/budget", "another parent: lab.", "missing: rolebindings.rbac.authorization.k8s.io lab/campus-admins.",
		"Flux: configmaps cart/settings, cart-dev/settings.", "Flux: secrets cart/shared, cart-dev/shared, ops/shared."))
	e2e.Must(t, e2e.Equal(len(plan.Grants), 1))
	e2e.Must(t, e2e.Equal(plan.Grants[0].Resource, "poddisruptionbudgets.policy"))

	values := c.Admin.HNS(t.Context(), "migrate")
	e2e.Must(t, errors.Join(values.Err, e2e.Contains(values.Stdout, plan.Grants[0].Command, plan.Command)))
	commandNeedsTheImage(t, c, plan.Command, values.Stdout)
	follow(t, c, plan.Grants[0].Command)
	e2e.Must(t, c.Apply(t.Context(), chart.Manifest(t, values.Stdout, "--namespace=that-of-my-context")))
	h.server.Close()
	e2e.Must(t, c.Scale(t.Context(), 1))

	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		return e2e.Equal(config.Status.Settings, &api.ManagerSettings{
			ExcludedNamespaces:          []string{"kube-system", "kube-public", "hnc-system", "kube-node-lease", "vault"},
			IncludedNamespaceRegex:      ".*(?:^cart|shop|ops|campus|lab$).*",
			ManagedNamespaceLabels:      []string{`example\.com/.*`},
			ManagedNamespaceAnnotations: []string{"example.com/.*", "a: #{{ b }}'\n- c"},
			UnpropagatedAnnotations:     []string{"example.com/private"},
			NoPropagationLabels:         []string{"cattle.io/creator=norman", "local=true"},
		})
	})
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(home)).Labels, shared))
	pod := manager(t, c).Spec.Template.Spec
	e2e.Must(t, errors.Join(
		e2e.Contains(strings.Join(pod.Containers[0].Args, " "), "--enable-hrq=false", "--hrq-sync-interval=5m", "--debug-logs=true"),
		e2e.Equal(pod.NodeSelector, map[string]string{"pool": "system"}), e2e.Equal(pod.Containers[0].Resources.Limits.Memory().String(), "2Gi")))

	// What it foretold happens, and nothing else.
	e2e.AwaitGone(t, c.Admin, stale)
	treeWorks(t, c)
	for _, o := range slices.DeleteFunc(state, func(o object) bool { return o.GetKind() == "HNCConfiguration" }) {
		e2e.Eventually(t, "what HNC left to be kept", func() error { return survives(t, c, o) })
	}
	e2e.Must(t, e2e.Equal(diagnose(t, c.Admin).problems("grants"), nil))
	cleanupSparesAMountedSecret(t, c)
	cleanupSparesAnotherOperatorsSecret(t, c)
	uninstall(t, c)
}

// commandNeedsTheImage runs the printed command as far as the apply.
func commandNeedsTheImage(t *testing.T, c *cluster.Cluster, command, values string) {
	render, _, _ := strings.Cut(command, " | ")
	render = strings.NewReplacer("helm ", `"$0" `, "values.yaml", "-").Replace(render)
	unset := c.Admin.Run(t.Context(), values, "sh", "-c", "unset IMAGE; "+render, chart.Helm())
	e2e.Must(t, errors.Join(e2e.Equal(unset.Stdout, ""), e2e.Contains(unset.Stderr, "IMAGE")))
	set := c.Admin.Run(t.Context(), values, "sh", "-c", "IMAGE=ours/manager; "+render, chart.Helm())
	e2e.Must(t, errors.Join(set.Err, e2e.Contains(set.Stdout, "ours/manager:")))
}

// migrateKeepsOwnCertificates renders the values for an HNC that is set up otherwise, and then puts it back.
func migrateKeepsOwnCertificates(t *testing.T, c *cluster.Cluster) {
	rendered := func() string {
		values := c.Admin.HNS(t.Context(), "migrate")
		manifest, err := chart.Template(t, values.Stdout)
		e2e.Must(t, errors.Join(values.Err, err))
		return string(manifest)
	}
	setArgs := func(args ...string) {
		e2e.Must(t, e2e.Edit(t, c.Admin, manager(t, c), func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Args = args }))
	}
	defer setArgs(manager(t, c).Spec.Template.Spec.Containers[0].Args...)
	setArgs("--metrics-addr=:9090", "--webhook-server-port=443")
	e2e.Must(t, e2e.Contains(rendered(), `"--cert-secret-name=hnc-webhook-server-cert"`, `"--metrics-addr=:9090"`, `"--webhook-server-port=9443"`))

	const certificate = `{"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": {"name": "own", "namespace": "hnc-system"},
		"spec": {"issuerRef": {"kind": "ClusterIssuer", "name": "corporate"}}}`
	e2e.Must(t, c.Admin.Run(t.Context(), certificate, "kubectl", "create", "-f", "-").Err)
	annotate := func(edit string) {
		e2e.Must(t, c.Admin.Kubectl(t.Context(), "annotate", "validatingwebhookconfiguration", api.ValidatingWebhooksName, edit).Err)
	}
	annotate("cert-manager.io/inject-ca-from=hnc-system/own")
	defer annotate("cert-manager.io/inject-ca-from-")
	e2e.Must(t, e2e.Contains(rendered(), "kind: ClusterIssuer\n    name: corporate"))
}

// An apply cannot prune HNC's volume if another tool installed it.
func cleanupSparesAMountedSecret(t *testing.T, c *cluster.Cluster) {
	secret := e2e.Secret(home, "hnc-webhook-server-cert", "")
	e2e.Must(t, e2e.Edit(t, c.Admin, manager(t, c), func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "cert", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret.Name}}}}
	}))
	cleanUp(t, c, nil)
	e2e.Must(t, c.Admin.Delete(t.Context(), secret))
}

func cleanupSparesAnotherOperatorsSecret(t *testing.T, c *cluster.Cluster) {
	contents := []map[string][]byte{nil}
	for _, host := range []string{"webhook-service." + home + ".svc", "*." + home + ".svc"} {
		crt, _, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
		e2e.Must(t, err)
		contents = append(contents, map[string][]byte{corev1.TLSCertKey: crt})
	}
	for _, data := range contents {
		secret := &corev1.Secret{ObjectMeta: e2e.Meta(home, "webhook-server-cert"), Data: data}
		e2e.Create(t, c.Admin, secret)
		e2e.Must(t, c.Admin.HNS(t.Context(), "migrate", "--cleanup").Err)
		e2e.Must(t, c.Admin.Delete(t.Context(), secret))
	}
}

// uninstall is the first step of the way back.
func uninstall(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	e2e.Must(t, c.Admin.HNS(t.Context(), "uninstall").Err)
	c.KillAll()
	e2e.Must(t, client.IgnoreNotFound(c.Admin.Delete(t.Context(), e2e.Secret(home, "webhook-server-cert", ""))))
}
