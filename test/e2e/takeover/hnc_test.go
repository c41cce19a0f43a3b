package takeover

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/template"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	home        = "hnc-system"
	managerName = "hnc-controller-manager"
)

// variant picks one of HNC's manifests, and the flags that an operator added to it.
type variant struct {
	HA, HRQ, CertManager, LastCommit bool
	Flags                            []string
	helm                             bool
}

// hnc stands in for a running HNC: its objects, and a webhook server that admits everything.
type hnc struct {
	*cluster.Cluster

	server          *httptest.Server
	certPEM, keyPEM []byte
}

func installHNC(t *testing.T, c *cluster.Cluster, v variant) *hnc {
	t.Helper()
	h := &hnc{Cluster: c}
	h.serve(t)
	manifest := h.render(t, v)
	if v.helm {
		// HNC's chart has neither the namespace nor, as templates, the CRDs.
		text, err := os.ReadFile(manifest)
		e2e.Must(t, err)
		documents := strings.Split(string(text), "---\n")
		split := slices.IndexFunc(documents, func(document string) bool { return strings.Contains(document, "\nkind: Role\n") })
		e2e.Must(t, c.Admin.Run(t.Context(), strings.Join(documents[:split], "---\n"), "kubectl", "apply", "-f", "-").Err)
		h.helm(t, "install", "hnc", chart.Wrap(t, write(t, strings.Join(documents[split:], "---\n"))), "--server-side=false")
	} else {
		e2e.Must(t, c.Admin.Kubectl(t.Context(), "apply", "-f", manifest).Err)
	}
	secret := &corev1.Secret{
		ObjectMeta: e2e.Meta(home, "hnc-webhook-server-cert"),
		Data:       map[string][]byte{"ca.crt": h.certPEM, "tls.crt": h.certPEM, "tls.key": h.keyPEM},
	}
	if v.CertManager {
		secret.Name = "webhook-server-cert"
		e2e.Create(t, c.Admin, secret)
	} else {
		e2e.Must(t, c.Admin.Update(t.Context(), secret))
	}
	publish(t, c, h.certPEM)
	return h
}

func (h *hnc) serve(t *testing.T) {
	var err error
	h.certPEM, h.keyPEM, err = cert.GenerateSelfSignedCertKey("hnc-webhook-service."+home+".svc", nil, nil)
	e2e.Must(t, err)
	pair, err := tls.X509KeyPair(h.certPEM, h.keyPEM)
	e2e.Must(t, err)
	h.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(review)
		}
	}))
	h.server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	h.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	h.server.StartTLS()
	t.Cleanup(h.server.Close)
}

// render gives the manifest, with its webhooks aimed at the stand-in.
func (h *hnc) render(t *testing.T, v variant) string {
	manifest, err := template.New("hnc.yaml.tmpl").
		Funcs(template.FuncMap{"list": func(items ...any) []any { return items }}).ParseFiles("testdata/hnc.yaml.tmpl")
	e2e.Must(t, err)
	var text strings.Builder
	e2e.Must(t, manifest.Execute(&text, v))
	local, err := h.Localize(write(t, text.String()))
	e2e.Must(t, err)
	content, err := os.ReadFile(local)
	e2e.Must(t, err)
	port := func(address string) string {
		_, number, err := net.SplitHostPort(address)
		e2e.Must(t, err)
		return "port: " + number + "\n"
	}
	return write(t, strings.ReplaceAll(string(content), port(h.ServiceAddress()), port(h.server.Listener.Addr().String())))
}

func (h *hnc) helm(t *testing.T, args ...string) {
	t.Helper()
	e2e.Must(t, h.Admin.Run(t.Context(), "", chart.Helm(), append(args, "--namespace", home)...).Err)
}

// publish puts a CA into every webhook, as HNC's rotator and cert-manager's injector do.
func publish(t *testing.T, c *cluster.Cluster, bundle []byte) {
	t.Helper()
	e2e.Must(t, e2e.Edit(t, c.Admin, validating(), func(config *registrationv1.ValidatingWebhookConfiguration) {
		for i := range config.Webhooks {
			config.Webhooks[i].ClientConfig.CABundle = bundle
		}
	}))
	mutating := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.MutatingWebhooksName)}
	e2e.Must(t, e2e.Edit(t, c.Admin, mutating, func(config *registrationv1.MutatingWebhookConfiguration) {
		for i := range config.Webhooks {
			config.Webhooks[i].ClientConfig.CABundle = bundle
		}
	}))
}

func validating() *registrationv1.ValidatingWebhookConfiguration {
	return &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.ValidatingWebhooksName)}
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "manifest.yaml")
	e2e.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
