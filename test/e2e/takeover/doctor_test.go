package takeover

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

type finding struct{ Check, Severity, Message, Remedy string }

// is returns an error unless it has this severity, and the fragments in its message or remedy.
func (f finding) is(severity string, fragments ...string) error {
	return errors.Join(e2e.Equal(f.Severity, severity), e2e.Contains(f.Message+"\n"+f.Remedy, fragments...))
}

type diagnosis struct{ Findings []finding }

// diagnose runs doctor, and checks what holds for every run: the exit status, and a remedy for each problem.
func diagnose(t *testing.T, user *cluster.User, flags ...string) diagnosis {
	t.Helper()
	result := user.HNS(t.Context(), append([]string{"doctor", "-o", "json"}, flags...)...)
	var d diagnosis
	if err := json.Unmarshal([]byte(result.Stdout), &d); err != nil {
		t.Fatal(err, result.Err)
	}
	exit := 0
	for _, f := range d.problems("") {
		if f.Severity == "fault" {
			exit = 1
		}
		if f.Remedy == "" {
			t.Errorf("no remedy: %+v", f)
		}
	}
	e2e.Must(t, e2e.Equal(result.ExitCode, exit))
	return d
}

// problems are those of one check, or of all.
func (d diagnosis) problems(check string) []finding {
	return slices.DeleteFunc(slices.Clone(d.Findings), func(f finding) bool { return f.Severity == "ok" || check != "" && f.Check != check })
}

// expected is a finding of this check and severity that has the fragments.
type expected struct {
	check, severity string
	fragments       []string
}

func fault(check string, fragments ...string) expected { return expected{check, "fault", fragments} }

func warning(check string, fragments ...string) expected {
	return expected{check, "warning", fragments}
}

// awaitProblems waits until doctor finds just these, in this order, and returns them.
func awaitProblems(t *testing.T, c *cluster.Cluster, want []expected, flags ...string) []finding {
	t.Helper()
	var got []finding
	e2e.Eventually(t, "doctor's findings", func() error {
		if got = diagnose(t, c.Admin, flags...).problems(""); len(got) != len(want) {
			return fmt.Errorf("got %+v, want %+v", got, want)
		}
		var errs []error
		for i, w := range want {
			errs = append(errs, e2e.Equal(got[i].Check, w.check), got[i].is(w.severity, w.fragments...))
		}
		return errors.Join(errs...)
	})
	return got
}

// reportPods does what the Deployment controller would, since this cluster runs no pods.
func reportPods(t *testing.T, c *cluster.Cluster, ready int32) {
	t.Helper()
	deployment := manager(t, c)
	deployment.Status = appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 2, ReadyReplicas: ready}
	e2e.Must(t, c.Admin.Status().Update(t.Context(), deployment))
}

func follow(t *testing.T, c *cluster.Cluster, remedy string) {
	t.Helper()
	e2e.Must(t, c.Admin.Run(t.Context(), "", "sh", "-c", remedy).Err)
}

// The steps run in order, and the later ones leave the cluster broken.
func TestDoctor(t *testing.T) {
	t.Parallel()
	c := e2e.Start(t, cluster.Options{Replicas: 1})
	for _, step := range []struct {
		name string
		run  func(*testing.T, *cluster.Cluster)
	}{
		{"a healthy install", doctorOnHealthyInstall},
		{"for someone who may not look", doctorForTenant},
		{"on AKS and Rancher", doctorOnPlatforms},
		{"broken trees, and their remedies", doctorOnBrokenTrees},
		{"with the manager down", doctorWithManagerDown},
		{"a damaged install", doctorOnDamagedInstall},
		{"an HNC that a vendor has renamed", planForRenamedHNC},
		{"an install in another namespace, and its removal", doctorAndUninstallElsewhere},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(t, c) }) {
			return
		}
	}
}

func doctorOnHealthyInstall(t *testing.T, c *cluster.Cluster) {
	awaitProblems(t, c, []expected{warning("replicas", "no ready pod")})
	reportPods(t, c, 1)
	awaitProblems(t, c, []expected{warning("replicas", "1 of 2")})
	reportPods(t, c, 2)
	result := c.Admin.HNS(t.Context(), "doctor")
	e2e.Must(t, result.Err)
	var checks []string
	for line := range strings.Lines(result.Stdout) {
		checks = append(checks, strings.Join(strings.Fields(line)[:2], " "))
	}
	e2e.Must(t, e2e.Equal(checks, []string{
		"ok install", "ok replicas", "ok certificates", "ok admission", "ok grants", "ok namespaces",
		"ok copies", "ok anchors", "ok quotas", "ok addons", "ok leftovers",
	}))
	result = c.Admin.HNS(t.Context(), "migrate")
	e2e.Must(t, errors.Join(e2e.Equal(result.ExitCode, 1), e2e.Equal(result.Stdout, ""), e2e.Contains(result.Stderr, "already Espalier's")))
}

func doctorForTenant(t *testing.T, c *cluster.Cluster) {
	user := e2e.NewUser(t, c)
	result := user.HNS(t.Context(), "doctor")
	e2e.Must(t, errors.Join(e2e.Equal(result.ExitCode, 1), e2e.Contains(result.Stderr, "admin of the cluster")))

	// What could not be checked must not pass for healthy.
	e2e.GrantEverywhere(t, c, user, e2e.Rule("rbac.authorization.k8s.io", "clusterrolebindings", "get"), e2e.Rule("apps", "deployments", "get"))
	for _, f := range diagnose(t, user).Findings {
		e2e.Must(t, f.is("fault", "could not be checked", "admin of the cluster"))
	}
}

func doctorOnBrokenTrees(t *testing.T, c *cluster.Cluster) {
	unchecked, root := e2e.Unchecked(t, c), e2e.Root(t, c)
	orphan, child, sub := e2e.Root(t, c), e2e.Child(t, c, root), e2e.Subnamespace(t, c.Admin, root)
	e2e.Configure(t, c, api.ResourceSpec{Resource: "configmaps"}, api.ResourceSpec{Resource: "podtemplates"})
	below := e2e.Child(t, c, orphan)
	e2e.Must(t, e2e.SetParent(t, unchecked, orphan, "gone\x1b[2J"))
	inTheWay, pinned := e2e.ConfigMap(child, "settings", "mine"), e2e.Secret(sub, "pinned", "")
	pinned.Finalizers = []string{"example.com/slow"}
	conflicting := e2e.Anchor(root, below)
	addon := &api.Addon{ObjectMeta: e2e.Meta("", "homeless"), Spec: api.AddonSpec{Home: &api.AddonHome{Namespace: "nowhere", Create: new(false)}}}
	quota := &api.HierarchicalResourceQuota{ObjectMeta: e2e.Meta(child, "bad"), Spec: api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{"pods": "plenty"}}}
	e2e.Create(t, unchecked, inTheWay, e2e.ConfigMap(root, "settings", "yours"), pinned, addon, quota, conflicting)
	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Anchor(root, sub)))
	e2e.Await(t, c.Admin, e2e.Namespace(sub), func(ns *corev1.Namespace) error { return e2e.Contains(fmt.Sprint(ns.Status), "example.com/slow") })

	want := []expected{
		fault("grants", "may not get, list, watch, create, update, delete podtemplates"),
		fault("namespaces", orphan+" is halted (IllegalParent)", below, "kubectl hns set "+orphan+" --root"),
		fault("copies", child, api.ReasonCollision, "settings", "rename or delete"),
		fault("copies", "cannot list a kind", child, "kubectl hns config describe"),
		warning("anchors", below, api.ReasonNameTaken),
		fault("anchors", sub, "example.com/slow", "kubectl describe namespace "+sub),
		warning("quotas", child+"/bad", "plenty"),
		warning("addons", "homeless", api.ReasonHomeMissing),
	}
	found := awaitProblems(t, c, want, "--stuck-after=0s")
	awaitProblems(t, c, slices.Delete(want, 5, 6), "--stuck-after=1h")
	text := c.Admin.HNS(t.Context(), "doctor")
	e2e.Must(t, errors.Join(e2e.Contains(text.Stdout, "Remedy: "+found[0].Remedy), e2e.Equal(strings.Contains(text.Stdout, "\x1b"), false)))

	follow(t, c, found[0].Remedy)
	follow(t, c, "kubectl hns set "+orphan+" --root")
	e2e.Must(t, e2e.Edit(t, c.Admin, pinned, func(secret *corev1.Secret) { secret.Finalizers = nil }))
	for _, o := range []client.Object{inTheWay, conflicting, addon, quota} {
		e2e.Must(t, c.Admin.Delete(t.Context(), o))
	}
	awaitProblems(t, c, nil, "--stuck-after=1h")
}

func doctorWithManagerDown(t *testing.T, c *cluster.Cluster) {
	root := e2e.Root(t, c)
	c.KillAll()
	// The Deployment does not know yet.
	lease := &coordinationv1.Lease{ObjectMeta: e2e.Meta(home, "controller-leader-election-helper")}
	e2e.Must(t, e2e.Edit(t, c.Admin, lease, func(lease *coordinationv1.Lease) {
		lease.Spec.RenewTime = &metav1.MicroTime{Time: time.Now().Add(-time.Hour)}
	}))
	unanswered := fault("admission", "no answer", "firewalls")
	awaitProblems(t, c, []expected{fault("replicas", "no replica has led for 1h"), unanswered}, "--stuck-after=1h")

	// Neither has a status that says so.
	reportPods(t, c, 0)
	unchecked, anchor, cycle := e2e.Unchecked(t, c), e2e.Anchor(root, "unseen"), e2e.Hierarchy(root)
	cycle.Spec.Parent = root
	e2e.Create(t, unchecked, anchor, cycle)
	d := diagnose(t, c.Admin, "--stuck-after=0s")
	for _, want := range []expected{
		fault("replicas", "0 of 2", "kubectl logs"), unanswered, fault("namespaces", root, api.ReasonInCycle), fault("anchors", "unseen", "not been acted on"),
	} {
		if !slices.ContainsFunc(d.problems(want.check), func(f finding) bool { return f.is(want.severity, want.fragments...) == nil }) {
			t.Errorf("no %+v among %+v", want, d.problems(""))
		}
	}
}

func doctorOnDamagedInstall(t *testing.T, c *cluster.Cluster) {
	only := func(want expected) {
		t.Helper()
		e2e.Eventually(t, "doctor's finding", func() error {
			got := diagnose(t, c.Admin).problems(want.check)
			if len(got) != 1 {
				return fmt.Errorf("got %+v, want %+v", got, want)
			}
			return got[0].is(want.severity, want.fragments...)
		})
	}
	stranger, strangerKey, err := cert.GenerateSelfSignedCertKey("stranger.example.com", nil, nil)
	e2e.Must(t, err)
	publish(t, c, stranger)
	only(fault("certificates", "caBundle", "unknown authority"))

	serve := func(data map[string][]byte) {
		e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Secret(home, "hnc-webhook-ca", ""), func(secret *corev1.Secret) { secret.Data = data }))
	}
	serve(map[string][]byte{"tls.crt": stranger, "tls.key": strangerKey})
	only(fault("certificates", "not hnc-webhook-service.hnc-system.svc", "kubectl delete secret hnc-webhook-ca"))
	// The manager serves files that were saved on Windows, so doctor must accept them.
	crt, key, err := cert.GenerateSelfSignedCertKey("hnc-webhook-service.hnc-system.svc", nil, nil)
	e2e.Must(t, err)
	windows := func(pem []byte) []byte { return []byte("\ufeff" + strings.ReplaceAll(string(pem), "\n", "\r\n")) }
	serve(map[string][]byte{"tls.crt": windows(crt), "tls.key": windows(key), "ca.crt": windows(crt)})
	publish(t, c, crt)
	e2e.Must(t, e2e.Equal(len(diagnose(t, c.Admin).problems("certificates")), 0))

	// These start an hour ago.
	for age, want := range map[time.Duration]expected{
		time.Minute: fault("certificates", "expired"), 65 * time.Minute: warning("certificates", "expires at"),
	} {
		crt, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: "hnc-webhook-service.hnc-system.svc", MaxAge: age})
		e2e.Must(t, err)
		serve(map[string][]byte{"tls.crt": crt, "tls.key": key})
		publish(t, c, crt)
		only(want)
	}

	e2e.Must(t, e2e.Edit(t, c.Admin, validating(), func(config *registrationv1.ValidatingWebhookConfiguration) {
		metav1.SetMetaDataAnnotation(&config.ObjectMeta, "cert-manager.io/inject-ca-from", "hnc-system/hnc-serving-cert")
		for i := range config.Webhooks {
			config.Webhooks[i].FailurePolicy = new(registrationv1.Ignore)
		}
	}))
	only(fault("certificates", "certificates.mode=certManager"))
	only(fault("admission", "should have refused"))

	e2e.Must(t, c.Admin.Delete(t.Context(), &registrationv1.MutatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.MutatingWebhooksName)}))
	e2e.Must(t, diagnose(t, c.Admin).problems("admission")[0].is("fault", api.MutatingWebhooksName+" is missing"))

	e2e.Must(t, c.Admin.Delete(t.Context(), validating()))
	e2e.Must(t, c.Admin.Delete(t.Context(), &registrationv1.ValidatingAdmissionPolicyBinding{ObjectMeta: e2e.Meta("", "hnc-copies")}))
	got := diagnose(t, c.Admin).problems("admission")
	e2e.Must(t, e2e.Equal(len(got), 2))
	e2e.Must(t, errors.Join(got[0].is("fault", "hnc-copies"), got[1].is("fault", api.ValidatingWebhooksName+" is missing")))

	e2e.Must(t, c.Admin.Delete(t.Context(), manager(t, c)))
	awaitProblems(t, c, []expected{fault("install", "not installed")})
}

func doctorAndUninstallElsewhere(t *testing.T, c *cluster.Cluster) {
	const elsewhere = "platform"
	e2e.Create(t, e2e.Unchecked(t, c), e2e.Namespace(elsewhere))
	e2e.Must(t, c.Apply(t.Context(), chart.Manifest(t, "createNamespace: false", "--namespace", elsewhere)))
	e2e.Must(t, c.Scale(t.Context(), 1))
	cleanUpRenamedHNC(t, c)
	e2e.Eventually(t, "the install to be found healthy", func() error {
		d := diagnose(t, c.Admin)
		return errors.Join(d.Findings[0].is("ok", "in namespace "+elsewhere),
			e2e.Equal(slices.Concat(d.problems("certificates"), d.problems("admission"), d.problems("leftovers")), nil))
	})

	e2e.Must(t, c.Admin.HNS(t.Context(), "uninstall").Err)
	e2e.AwaitGone(t, c.Admin, validating(), &appsv1.Deployment{ObjectMeta: e2e.Meta(elsewhere, managerName)},
		&corev1.ServiceAccount{ObjectMeta: e2e.Meta(elsewhere, managerName)})
	// The earlier install's account is no part of this one.
	e2e.Get(t, c.Admin, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(home, managerName)})
}
