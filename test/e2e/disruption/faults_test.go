package disruption

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestAMoveIsRefusedWhenRightsCannotBeChecked(t *testing.T) {
	c := exclusive(t)
	tenant, other := e2e.NewTenant(t, c), e2e.Root(t, c)
	e2e.GrantAdmin(t, c, tenant.User, other)
	role := e2e.Get(t, c.Admin, &rbacv1.ClusterRole{ObjectMeta: e2e.Meta("", "hnc-manager-role")})
	narrowed := role.DeepCopy()
	narrowed.Rules = slices.DeleteFunc(narrowed.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "subjectaccessreviews") })
	e2e.Must(t, c.Admin.Update(t.Context(), narrowed))
	t.Cleanup(func() {
		narrowed.Rules = role.Rules
		e2e.Must(t, c.Admin.Update(context.WithoutCancel(t.Context()), narrowed))
	})

	e2e.Eventually(t, "the move to fail", func() error {
		hierarchy := e2e.Hierarchy(other)
		hierarchy.Spec.Parent = tenant.Root
		return e2e.Refusal(tenant.Create(t.Context(), hierarchy, client.DryRunAll), http.StatusInternalServerError, "checking the rights of")
	})
}

// The API server never sends such a review, so the test calls the replica itself.
func TestAnUndecodableReviewIsABadRequest(t *testing.T) {
	c := exclusive(t)
	hooks := e2e.Get(t, c.Admin, &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.ValidatingWebhooksName)})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(hooks.Webhooks[0].ClientConfig.CABundle)
	caller := http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "hnc-webhook-service." + c.Namespace() + ".svc"}, DisableKeepAlives: true,
	}}
	response, err := caller.Post("https://"+c.Replicas()[0].WebhookAddress()+"/validate-v1-namespace", "application/json", strings.NewReader(
		`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"CREATE","object":{"metadata":7}}}`))
	e2e.Must(t, err)
	defer response.Body.Close()

	var review admissionv1.AdmissionReview
	e2e.Must(t, json.NewDecoder(response.Body).Decode(&review))
	if review.Response.Allowed || review.Response.Result.Code != http.StatusBadRequest {
		t.Errorf("the answer is %+v", review.Response)
	}
}
