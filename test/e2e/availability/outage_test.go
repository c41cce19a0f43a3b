package availability

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/e2e/traffic"
)

func editLabels(t *testing.T, user client.Client, namespace string, change func(map[string]string)) error {
	t.Helper()
	return e2e.Edit(t, user, e2e.Namespace(namespace), func(ns *corev1.Namespace) { change(ns.Labels) })
}

func TestOutageIsContained(t *testing.T) {
	f := newFixture(t)
	root, full := f.tenant.Root, e2e.Child(t, f.Cluster, f.tenant.Root)
	e2e.Must(t, e2e.EditHierarchy(t, f.tenant, root, func(spec *api.HierarchyConfigurationSpec) {
		spec.Labels = []api.MetaKVP{{Key: managedLabel, Value: "shop"}}
	}))
	e2e.Await(t, f.Admin, e2e.Namespace(f.child), func(ns *corev1.Namespace) error { return e2e.Equal(ns.Labels[managedLabel], "shop") })
	e2e.Create(t, f.tenant, configMap(root, "withdrawn"))
	e2e.Await(t, f.tenant, configMap(f.child, "withdrawn"))
	lone, newcomer, out := e2e.Root(t, f.Cluster), e2e.Name("new"), e2e.Name("out")
	e2e.Await(t, f.Admin, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(f.child, "default")})
	renewed, lapsing := e2e.Anchor(root, e2e.Name("renewed")), e2e.Anchor(root, e2e.Name("lapsing"))
	for _, anchor := range []*api.SubnamespaceAnchor{renewed, lapsing} {
		anchor.Spec.TTL, anchor.Finalizers = "1h", []string{"example.com/keep-for-the-test"}
		e2e.Create(t, f.tenant, anchor)
	}
	e2e.Await(t, f.tenant, renewed, e2e.AnchorReady)
	e2e.Await(t, f.tenant, lapsing, e2e.AnchorReady)
	// The short lives begin only now, so that a slow machine has not used them up before the outage.
	for _, anchor := range []*api.SubnamespaceAnchor{renewed, lapsing} {
		e2e.Must(t, e2e.Edit(t, f.tenant, anchor, func(a *api.SubnamespaceAnchor) { a.Spec.TTL = "10s" }))
	}
	shortLived := func(a *api.SubnamespaceAnchor) error { return e2e.Equal(a.Status.TTL, "10s") }
	e2e.Await(t, f.tenant, renewed, shortLived)
	planned := e2e.Await(t, f.tenant, lapsing, shortLived).Status.ExpiresAt
	f.KillAll()

	ctx, role := t.Context(), &rbacv1.Role{ObjectMeta: e2e.Meta(root, "added")}
	addLabel := func(labels map[string]string) { labels["colour"] = "green" }
	for what, err := range map[string]error{
		"creating a namespace":            f.Admin.Create(ctx, e2e.Namespace(newcomer)),
		"labelling a namespace":           editLabels(t, f.Admin, f.child, addLabel),
		"creating an unmanaged namespace": f.Admin.Create(ctx, e2e.Namespace(out)),
		"labelling it":                    editLabels(t, f.Admin, out, addLabel),
		"writing in it":                   f.Admin.Create(ctx, e2e.Binding(out, "view", "view", "anyone")),
		"deleting it":                     f.Admin.Delete(ctx, e2e.Namespace(out)),
		"writing in kube-system":          f.Admin.Create(ctx, configMap("kube-system", e2e.Name("own"))),
		"creating a Role":                 f.tenant.Create(ctx, role),
		"creating a Secret":               f.tenant.Create(ctx, &corev1.Secret{ObjectMeta: e2e.Meta(f.child, "own")}),
		"deleting a source":               f.tenant.Delete(ctx, configMap(root, "withdrawn")),
		"renewing a preview":              e2e.Edit(t, f.tenant, renewed, func(anchor *api.SubnamespaceAnchor) { anchor.Annotations[api.AnnotationRenew] = "1" }),
		"creating a pod": f.tenant.Create(ctx, &corev1.Pod{
			ObjectMeta: e2e.Meta(f.child, "work"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "work", Image: "work"}}},
		}),
	} {
		if err != nil {
			t.Errorf("%s: %v", what, err)
		}
	}
	edited := f.editSource(t)
	e2e.AwaitGone(t, f.Admin, e2e.Namespace(out))

	for what, err := range map[string]error{
		"editing a copy":               e2e.Edit(t, f.tenant, configMap(f.child, sourceName), func(c *corev1.ConfigMap) { c.Data = map[string]string{"a": "b"} }),
		"unlabelling a copy":           e2e.Edit(t, f.tenant, configMap(f.child, sourceName), func(c *corev1.ConfigMap) { c.Labels = nil }),
		"deleting a copy":              f.tenant.Delete(ctx, configMap(f.child, sourceName)),
		"adding a tree label":          editLabels(t, f.Admin, lone, func(l map[string]string) { l[api.TreeLabel(root)] = "1" }),
		"dropping a tree label":        editLabels(t, f.Admin, f.child, func(l map[string]string) { delete(l, api.TreeLabel(root)) }),
		"editing a label that we set":  editLabels(t, f.Admin, f.child, func(l map[string]string) { l[managedLabel] = "lab" }),
		"creating a subnamespace":      f.tenant.Create(ctx, e2e.Anchor(root, e2e.Name("sub"))),
		"deleting a subnamespace":      f.tenant.Delete(ctx, e2e.Anchor(root, f.child)),
		"changing a parent":            e2e.SetParent(t, f.Admin, full, lone),
		"deleting a hierarchy":         f.Admin.Delete(ctx, e2e.Hierarchy(full)),
		"deleting a managed namespace": f.Admin.Delete(ctx, e2e.Namespace(lone)),
	} {
		byPolicy := e2e.Refusal(err, http.StatusForbidden, "ValidatingAdmissionPolicy")
		if byPolicy != nil && e2e.Refusal(err, http.StatusInternalServerError, "failed calling webhook") != nil {
			t.Errorf("%s: %v", what, byPolicy)
		}
	}

	e2e.Must(t, e2e.Contains(f.tenant.HNS(ctx, "list").Stderr, "the manager is not answering"))
	e2e.Must(t, e2e.Contains(f.tenant.HNS(ctx, "tree", "-A").Stderr, "Could not list namespaces", "pass -n"))
	e2e.Must(t, e2e.Contains(f.tenant.HNS(ctx, "tree", "-A", "-n", root).Stdout, f.child))
	e2e.Eventually(t, "the planned expiry", func() error { return e2e.Equal(time.Now().After(planned.Time), true) })

	back := metav1.Now().Rfc3339Copy()
	e2e.Must(t, f.Scale(ctx, 2))
	e2e.Eventually(t, "the edit to catch up", edited)
	e2e.Await(t, f.tenant, lapsing, func(anchor *api.SubnamespaceAnchor) error {
		notice := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionExpiring)
		if notice == nil || notice.LastTransitionTime.Before(&back) || !notice.LastTransitionTime.Before(anchor.DeletionTimestamp) {
			return fmt.Errorf("back at %s and deleted at %s, with the notice %+v", back, anchor.DeletionTimestamp, notice)
		}
		return nil
	})
	e2e.Await(t, f.tenant, renewed, func(anchor *api.SubnamespaceAnchor) error {
		return e2e.Equal(anchor.Status.ExpiresAt.Sub(back.Time) >= 10*time.Second, true)
	})
	e2e.Await(t, f.tenant, &rbacv1.Role{ObjectMeta: e2e.Meta(f.child, role.Name)})
	e2e.AwaitGone(t, f.tenant, configMap(f.child, "withdrawn"))
	e2e.AwaitBelow(t, f.Cluster, newcomer, newcomer)
}

func TestAnAnchorWaitsForItsCreatorToBeRecorded(t *testing.T) {
	f := newFixture(t)
	mutating := e2e.Get(t, f.Admin, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.MutatingWebhooksName)})
	setPaths := func(change func(string) string) error {
		return e2e.Edit(t, f.Admin, mutating, func(config *admissionv1.MutatingWebhookConfiguration) {
			for _, webhook := range config.Webhooks {
				*webhook.ClientConfig.Service.Path = change(*webhook.ClientConfig.Service.Path)
			}
		})
	}
	repair := func() error { return setPaths(func(path string) string { return strings.TrimPrefix(path, "/absent") }) }
	e2e.Must(t, setPaths(func(path string) string { return "/absent" + path }))
	defer func() { e2e.Must(t, repair()) }()

	anchor := e2e.Anchor(f.tenant.Root, e2e.Name("sub"))
	probe := fmt.Sprintf(`{"apiVersion": %q, "kind": "SubnamespaceAnchor", "metadata": {"name": "probe"}}`, api.GroupVersion())
	e2e.EventuallyRefused(t, func() error {
		return f.tenant.Clientset.Discovery().RESTClient().Post().AbsPath("/apis", api.GroupVersion().String(), "namespaces", anchor.Namespace, api.ResourceAnchors).
			Param("dryRun", "All").Body([]byte(probe)).MaxRetries(0).Do(t.Context()).Error()
	}, http.StatusServiceUnavailable, "did not record who creates")

	// The tenant sends one request, which her client repeats.
	created := make(chan error, 1)
	go func() { created <- f.tenant.Create(t.Context(), anchor.DeepCopy()) }()
	e2e.Eventually(t, "the first attempt to be refused", func() error {
		return e2e.Contains(f.Replicas()[0].Log()+f.Replicas()[1].Log(), `who creates \"`+anchor.Name)
	})
	e2e.Must(t, errors.Join(repair(), <-created))
	e2e.Must(t, e2e.Equal(e2e.Get(t, f.tenant, anchor).Annotations[api.AnnotationCreatedBy], f.tenant.Name))
}

func TestBreakingTheGlass(t *testing.T) {
	f := newFixture(t)
	full := e2e.Child(t, f.Cluster, f.tenant.Root)
	e2e.Must(t, f.Scale(t.Context(), 0))
	validating := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.ValidatingWebhooksName)}
	mutating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.MutatingWebhooksName)}
	e2e.Must(t, errors.Join(f.Admin.Delete(t.Context(), validating), f.Admin.Delete(t.Context(), mutating)))

	anchor := e2e.Anchor(f.tenant.Root, e2e.Name("sub"))
	e2e.Eventually(t, "the hierarchy to open", func() error { return f.tenant.Create(t.Context(), anchor) })
	e2e.Must(t, f.Admin.Delete(t.Context(), e2e.Namespace(full)))

	deleteCopy := func() error { return f.tenant.Delete(t.Context(), configMap(f.child, sourceName), client.DryRunAll) }
	e2e.Refused(t, deleteCopy(), http.StatusForbidden, "propagated from")
	guard := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: e2e.Meta("", "hnc-copies")}
	e2e.Must(t, f.Admin.Delete(t.Context(), guard))
	e2e.Eventually(t, "copies to open", deleteCopy)

	e2e.Must(t, f.Scale(t.Context(), 2))
	e2e.Await(t, f.tenant, anchor, e2e.AnchorReady)
	e2e.Eventually(t, "propagation", f.editSource(t))
	e2e.Must(t, errors.Join(e2e.Absent(t, f.Admin, validating), e2e.Absent(t, f.Admin, mutating), e2e.Absent(t, f.Admin, guard)))

	e2e.Must(t, f.Apply(t.Context(), cluster.DefaultManifest))
	e2e.Eventually(t, "admission to be back", func() error {
		refused := e2e.Refusal(f.Admin.Delete(t.Context(), e2e.Namespace(f.child), client.DryRunAll), http.StatusForbidden, "is a subnamespace")
		return errors.Join(refused, e2e.Refusal(deleteCopy(), http.StatusForbidden, "propagated from"), traffic.Admission(f.tenant)(t.Context()))
	})
}
