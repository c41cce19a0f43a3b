package core

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// serveWebhook answers admission reviews on loopback until the test ends.
func serveWebhook(t *testing.T, answer func(*admissionv1.AdmissionRequest) admissionv1.AdmissionResponse) registrationv1.WebhookClientConfig {
	t.Helper()
	config, stop := e2e.ServeWebhook(func(_ context.Context, request *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		return answer(request)
	})
	t.Cleanup(stop)
	return config
}

// runEngine stands in for a policy engine that judges the writes in the children of a root. judge returns nil to admit one.
func runEngine(t *testing.T, c *cluster.Cluster, root string, judge func(*admissionv1.AdmissionRequest) *metav1.Status) (stop func()) {
	t.Helper()
	probe := e2e.ConfigMap(e2e.Child(t, c, root), "probe", "")
	engine := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: e2e.Meta("", root), Webhooks: []registrationv1.ValidatingWebhook{{
		Name: "engine.example.com", SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		ClientConfig: serveWebhook(t, func(request *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
			if request.Name == probe.Name {
				return admissionv1.AdmissionResponse{}
			}
			refusal := judge(request)
			return admissionv1.AdmissionResponse{Allowed: refusal == nil, Result: refusal}
		}),
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{api.TreeLabel(root): "1"}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
			// A namespace selector does not narrow other cluster-scoped kinds, so "*" would catch other tests' requests.
			Rule: registrationv1.Rule{
				APIGroups: []string{"*"}, APIVersions: []string{"*"},
				Resources: []string{"configmaps", "secrets", "networkpolicies", "namespaces", api.ResourceHierarchies},
			},
		}},
	}}}
	e2e.Create(t, c.Admin, engine)
	e2e.EventuallyRefused(t, func() error { return c.Admin.Create(t.Context(), probe, client.DryRunAll) }, http.StatusBadRequest, "engine.example.com")
	return func() { e2e.Must(t, c.Admin.Delete(t.Context(), engine)) }
}

func TestARefusalThatLooksLikeAStaleCacheIsQuotedOnTheAnchor(t *testing.T) {
	for resource, refusal := range map[string]metav1.Status{
		"networkpolicies":       {Code: http.StatusConflict, Reason: metav1.StatusReasonConflict},
		"secrets":               {Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound},
		"namespaces":            {Code: http.StatusConflict, Reason: metav1.StatusReasonAlreadyExists},
		api.ResourceHierarchies: {Code: http.StatusConflict, Reason: metav1.StatusReasonAlreadyExists},
	} {
		t.Run(resource, func(t *testing.T) {
			c := parallel(t)
			tenant := e2e.NewTenant(t, c)
			anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
			// The finalizer is what EKS puts on every NetworkPolicy.
			closed := &networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta(tenant.Root, "closed")}
			closed.Finalizers = []string{"example.com/tidy"}
			e2e.Create(t, tenant, closed, e2e.Secret(tenant.Root, "login", ""))
			refusal.Message, refusal.Details = "the engine says no", &metav1.StatusDetails{Name: anchor.Name}
			stop := runEngine(t, c, tenant.Root, func(request *admissionv1.AdmissionRequest) *metav1.Status {
				if request.Resource.Resource == resource {
					return &refusal
				}
				return nil
			})

			e2e.Create(t, tenant, anchor)
			e2e.Await(t, tenant, anchor, notReady(refusal.Message))
			if resource == "networkpolicies" {
				var bindings rbacv1.RoleBindingList
				e2e.Must(t, c.Admin.List(t.Context(), &bindings, client.InNamespace(anchor.Name)))
				e2e.Must(t, e2e.Equal(len(bindings.Items), 0))
			}

			stop()
			e2e.Await(t, tenant, anchor, e2e.AnchorReady)
			e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.In(anchor.Name, closed)).Finalizers, nil))
			e2e.AwaitAdmin(t, tenant.User, anchor.Name)
		})
	}
}

func TestARefusedMoveOrReleaseIsQuotedOnTheAnchor(t *testing.T) {
	c := parallel(t)
	root := e2e.NewTenant(t, c).Root
	moved, parent := e2e.Subnamespace(t, c.Admin, root), e2e.Subnamespace(t, c.Admin, root)
	refusal := &metav1.Status{Code: http.StatusConflict, Reason: metav1.StatusReasonConflict, Message: "the engine says no"}
	stop := runEngine(t, c, root, func(request *admissionv1.AdmissionRequest) *metav1.Status {
		if request.Resource.Resource == "namespaces" && request.Name == moved {
			return refusal
		}
		return nil
	})

	claim := e2e.Anchor(parent, moved)
	claim.Spec.Claim = &api.Claim{UID: e2e.Get(t, c.Admin, e2e.Namespace(moved)).UID, FromParent: root}
	e2e.Create(t, c.Admin, claim)
	e2e.Await(t, c.Admin, claim, notReady("Could not move the namespace"))
	e2e.Must(t, c.Admin.Delete(t.Context(), claim))

	released := e2e.Anchor(root, moved)
	e2e.Must(t, e2e.Edit(t, c.Admin, released, func(a *api.SubnamespaceAnchor) { a.Spec.DeletionPolicy = api.DeletionPolicyRetain }))
	e2e.Must(t, c.Admin.Delete(t.Context(), released))
	e2e.Await(t, c.Admin, released, notReady(refusal.Message))

	stop()
	e2e.Eventually(t, "the anchor to go", func() error { return e2e.Absent(t, c.Admin, released) })
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(moved)).DeletionTimestamp, nil))
}

func TestNarrowingAccessDoesNotWaitForBulkWork(t *testing.T) {
	const bulk = 40
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	binding, reader := e2e.Binding(tenant.Root, "guest", "view", "leaver"), role(tenant.Root, "reader", "secrets")
	reader.Rules[0].Resources = append(reader.Rules[0].Resources, "pods")
	e2e.Create(t, tenant, binding, reader)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	// The engine admits a bulk copy only when it is given a ticket.
	tickets := make(chan struct{}, 1)
	runEngine(t, c, tenant.Root, func(request *admissionv1.AdmissionRequest) *metav1.Status {
		if request.Namespace == sub && strings.HasPrefix(request.Name, "bulk-") {
			<-tickets
		}
		return nil
	})
	admitAll := sync.OnceFunc(func() { close(tickets) })
	defer admitAll()
	var last *corev1.ConfigMap
	for i := range bulk {
		last = e2e.ConfigMap(tenant.Root, fmt.Sprintf("bulk-%02d", i), "")
		e2e.Create(t, tenant, last)
	}

	e2e.Must(t, e2e.Edit(t, tenant, binding, func(b *rbacv1.RoleBinding) { b.Subjects[0].Name = "joiner" }))
	e2e.Must(t, e2e.Edit(t, tenant, reader, func(r *rbacv1.Role) { r.Rules[0].Resources = []string{"pods"} }))
	e2e.Eventually(t, "the access to be narrowed", func() error {
		select {
		case tickets <- struct{}{}:
		default:
		}
		return errors.Join(e2e.Equal(e2e.Get(t, c.Admin, e2e.In(sub, binding)).Subjects, nil),
			e2e.Equal(e2e.Get(t, c.Admin, e2e.In(sub, reader)).Rules, []rbacv1.PolicyRule{e2e.Rule("", "pods", "get")}))
	})
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(sub, last)))

	admitAll()
	e2e.AwaitCopy(t, c, binding, sub, func(b *rbacv1.RoleBinding) error { return e2e.Equal(len(b.Subjects), 1) })
	e2e.Get(t, c.Admin, e2e.In(sub, last))
}
