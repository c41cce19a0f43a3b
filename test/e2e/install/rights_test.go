package install

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func managerUser(t *testing.T, c *cluster.Cluster) *cluster.User {
	t.Helper()
	manager, err := c.ManagerUser(t.Context())
	e2e.Must(t, err)
	return manager
}

// right reads "verb resource.group/subresource", as kubectl auth can-i does.
func right(namespace, text string) authorizationv1.ResourceAttributes {
	a := authorizationv1.ResourceAttributes{Namespace: namespace}
	a.Verb, text, _ = strings.Cut(text, " ")
	text, a.Subresource, _ = strings.Cut(text, "/")
	a.Resource, a.Group, _ = strings.Cut(text, ".")
	return a
}

func lacks(t *testing.T, user *cluster.User, namespace string, rights ...string) {
	t.Helper()
	for _, text := range rights {
		if e2e.May(t, user, right(namespace, text)) == nil {
			t.Errorf("%s may %s", user.Name, text)
		}
	}
}

func managerRightsAreNarrow(t *testing.T, c *cluster.Cluster) {
	manager := managerUser(t, c)
	e2e.Must(t, e2e.May(t, manager, right("default", "create rolebindings.rbac.authorization.k8s.io")))
	lacks(t, manager, "default", "* *.*", "create pods", "create pods/exec", "create deployments.apps", "create serviceaccounts/token", "impersonate serviceaccounts")
	lacks(t, manager, "", "impersonate users", "impersonate groups",
		"create clusterrolebindings.rbac.authorization.k8s.io", "patch clusterroles.rbac.authorization.k8s.io", "escalate clusterroles.rbac.authorization.k8s.io",
		"patch customresourcedefinitions.apiextensions.k8s.io", "create mutatingwebhookconfigurations.admissionregistration.k8s.io",
		"patch validatingadmissionpolicies.admissionregistration.k8s.io", "patch validatingadmissionpolicybindings.admissionregistration.k8s.io")

	e2e.Eventually(t, "a wider mutating webhook to be refused", func() error {
		return e2e.Refusal(e2e.Edit(t, manager, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.MutatingWebhooksName)},
			func(config *admissionv1.MutatingWebhookConfiguration) {
				config.Webhooks[0].Rules[0].Resources = []string{"pods"}
			},
			client.DryRunAll), http.StatusForbidden, "mutating webhook")
	})
}

func fenced(err error) error { return e2e.Refusal(err, http.StatusForbidden, "excluded namespace") }

func managerIsFenced(t *testing.T, c *cluster.Cluster) {
	const excluded = "kube-system"
	ctx, home := t.Context(), c.Namespace()
	manager := client.NewDryRunClient(managerUser(t, c))
	existing := &corev1.ConfigMap{ObjectMeta: e2e.Meta(excluded, e2e.Name("existing"))}
	e2e.Create(t, c.Admin, existing)
	e2e.Eventually(t, "the fence", func() error { return fenced(manager.Delete(ctx, existing)) })

	editNamespace := func(name string, change func(*corev1.Namespace)) error {
		return e2e.Edit(t, manager, e2e.Namespace(name), change)
	}
	token := &corev1.Secret{ObjectMeta: e2e.Meta(home, "token"), Type: corev1.SecretTypeServiceAccountToken}
	token.Annotations = map[string]string{corev1.ServiceAccountNameKey: "default"}
	for what, err := range map[string]error{
		"a binding in kube-system":    manager.Create(ctx, e2e.Binding(excluded, "new", "view", "anyone")),
		"a Secret in kube-public":     manager.Create(ctx, &corev1.Secret{ObjectMeta: e2e.Meta("kube-public", "hnc-webhook-ca")}),
		"an edit in kube-system":      e2e.Edit(t, manager, existing, func(m *corev1.ConfigMap) { m.Data = map[string]string{"a": "b"} }),
		"a hierarchy in kube-system":  manager.Create(ctx, e2e.Hierarchy(excluded)),
		"a Role in its own namespace": manager.Create(ctx, &rbacv1.Role{ObjectMeta: e2e.Meta(home, "hnc-new")}),
		"another Secret there":        manager.Create(ctx, token),
		"another ConfigMap there":     manager.Create(ctx, &corev1.ConfigMap{ObjectMeta: e2e.Meta(home, "other")}),
		"the chart's add-ons":         e2e.Edit(t, manager, e2e.ConfigMap(home, "hnc-chart-addons", ""), func(m *corev1.ConfigMap) { m.Data = nil }),
		"deleting a namespace":        manager.Delete(ctx, e2e.Namespace("kube-node-lease")),
		"labelling one":               editNamespace(excluded, func(ns *corev1.Namespace) { ns.Labels[api.LabelIncludedNamespace] = "true" }),
		"annotating one":              editNamespace(excluded, func(ns *corev1.Namespace) { ns.Annotations = map[string]string{"a": "b"} }),
		"removing another's label":    editNamespace(home, func(ns *corev1.Namespace) { delete(ns.Labels, "control-plane") }),
		"giving one an owner": editNamespace(excluded, func(ns *corev1.Namespace) {
			ns.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: "gone", UID: "gone"}}
		}),
	} {
		if err := fenced(err); err != nil {
			t.Errorf("%s: %v", what, err)
		}
	}
	e2e.Must(t, errors.Join(
		manager.Create(ctx, &corev1.ConfigMap{ObjectMeta: e2e.Meta(home, "hnc-record")}),
		manager.Create(ctx, &corev1.Event{ObjectMeta: e2e.Meta(home, "event"), InvolvedObject: corev1.ObjectReference{Namespace: home}}),
		manager.Create(ctx, e2e.Binding(e2e.Root(t, c), "new", "view", "anyone"))))
}

func defaultAccountHasNothing(t *testing.T, c *cluster.Cluster) {
	rules := func(namespace string) []string {
		e2e.Await(t, c.Admin, &corev1.ServiceAccount{ObjectMeta: e2e.Meta(namespace, "default")})
		result := c.Admin.Kubectl(t.Context(), "auth", "can-i", "--list", "--namespace", namespace, "--as=system:serviceaccount:"+namespace+":default")
		e2e.Must(t, result.Err)
		return slices.Sorted(strings.Lines(result.Stdout))
	}
	e2e.Must(t, e2e.Equal(rules(c.Namespace()), rules(e2e.Root(t, c))))
}

func onlyAdminsWrite(t *testing.T, c *cluster.Cluster) {
	admin := e2e.NewTenant(t, c)
	editor, viewer := e2e.NewUser(t, c), e2e.NewUser(t, c)
	e2e.Create(t, admin, e2e.Binding(admin.Root, "edit", "edit", editor.Name), e2e.Binding(admin.Root, "view", "view", viewer.Name))
	for _, resource := range []string{"subnamespaceanchors", "hierarchyconfigurations", "hierarchicalresourcequotas"} {
		resource += "." + api.Group
		e2e.Must(t, e2e.May(t, admin.User, right(admin.Root, "create "+resource)))
		lacks(t, admin.User, admin.Root, "update "+resource+"/status", "patch "+resource+"/status")
		for _, reader := range []*cluster.User{editor, viewer} {
			e2e.Eventually(t, "reading rights", func() error { return e2e.May(t, reader, right(admin.Root, "list "+resource)) })
			lacks(t, reader, admin.Root, "create "+resource, "patch "+resource, "delete "+resource)
		}
	}
	e2e.Await(t, e2e.NewUser(t, c), e2e.Configuration())
	lacks(t, admin.User, "", "update hncconfigurations."+api.Group)
}

func furtherKindNeedsAGrant(t *testing.T, c *cluster.Cluster) {
	const promised = 30 * time.Second
	tenant := e2e.NewTenant(t, c)
	template := func(namespace string) *corev1.PodTemplate {
		return &corev1.PodTemplate{
			ObjectMeta: e2e.Meta(namespace, "shared"),
			Template:   corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "work", Image: "work"}}}},
		}
	}
	e2e.Create(t, c.Admin, template(tenant.Root))
	e2e.Configure(t, c, api.ResourceSpec{Resource: "podtemplates"})
	var message string
	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		for _, condition := range config.Status.Conditions {
			if message = condition.Message; condition.Reason == api.ReasonMissingGrant {
				return e2e.Contains(message, "podtemplates", "kubectl ")
			}
		}
		return fmt.Errorf("no %s among %+v", api.ReasonMissingGrant, config.Status.Conditions)
	})

	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	child := anchor.Name
	e2e.Create(t, tenant, anchor)
	e2e.Await(t, tenant, anchor, func(a *api.SubnamespaceAnchor) error {
		return e2e.Contains(fmt.Sprint(e2e.AnchorReady(a)), "not ready", message)
	})
	e2e.AwaitAdmin(t, tenant.User, child)
	e2e.Must(t, e2e.Absent(t, c.Admin, template(child)))

	// The command is run as an operator would paste it.
	_, arguments, _ := strings.Cut(message, "kubectl ")
	e2e.Must(t, c.Admin.Run(t.Context(), "", "sh", "-ec", "kubectl "+arguments).Err)
	e2e.Within(t, promised, "the kind to start", func() error {
		_, err := e2e.Read(t, c.Admin, template(child))
		return errors.Join(err, e2e.Equal(e2e.Get(t, c.Admin, e2e.Configuration()).Status.Conditions, nil))
	})
	e2e.Await(t, tenant, anchor, e2e.AnchorReady)
}
