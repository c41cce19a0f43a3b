package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// ServeWebhook answers admission reviews on loopback, until stop is called. The context that answer gets ends with the request.
func ServeWebhook(answer func(context.Context, *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse) (_ registrationv1.WebhookClientConfig, stop func()) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		response := answer(r.Context(), review.Request)
		response.UID = review.Request.UID
		review.Request, review.Response = nil, &response
		// This fails only if the API server has stopped waiting.
		_ = json.NewEncoder(w).Encode(review)
	}))
	// The API server drops connections that it no longer needs, which is not worth a line.
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	return registrationv1.WebhookClientConfig{
		URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
	}, server.Close
}

// SlowWebhook makes the creation of a resource wait in the children of a root, until delay returns.
func SlowWebhook(root, resource string, delay func(context.Context)) (_ *registrationv1.ValidatingWebhookConfiguration, stop func()) {
	config, stop := ServeWebhook(func(ctx context.Context, _ *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		delay(ctx)
		return admissionv1.AdmissionResponse{Allowed: true}
	})
	return &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: Meta("", root), Webhooks: []registrationv1.ValidatingWebhook{{
		Name: "slow.example.com", ClientConfig: config, TimeoutSeconds: new(int32(30)),
		SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{api.TreeLabel(root): "1"}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create},
			Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
		}},
	}}}, stop
}
