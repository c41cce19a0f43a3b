package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/e2e/traffic"
	"github.com/espalier-k8s/espalier/test/pki"
)

const (
	namespace    = "hnc-system"
	serviceName  = "hnc-webhook-service." + namespace + ".svc"
	expiryMetric = "hnc_certificate_expiry_timestamp_seconds"
)

// fresh returns the cluster with no replica and no certificate. Each test leaves the default manifest applied.
func fresh(t *testing.T) *cluster.Cluster {
	t.Helper()
	c := suite.Cluster(t)
	c.KillAll()
	e2e.Must(t, c.Admin.DeleteAllOf(t.Context(), &corev1.Secret{}, client.InNamespace(namespace)))
	editBundles(t, c, func([]byte) []byte { return nil })
	return c
}

func secret(name string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: e2e.Meta(namespace, name), Data: data}
}

func selfSignedSecret() *corev1.Secret { return secret("hnc-webhook-ca", nil) }

func store(t *testing.T, c *cluster.Cluster, name string, data map[string][]byte) {
	t.Helper()
	e2e.Must(t, e2e.Edit(t, c.Admin, secret(name, nil), func(s *corev1.Secret) { s.Data = data }))
}

// fromNewCA issues a serving certificate that nothing trusts yet.
func fromNewCA(t *testing.T) *pki.Certificate {
	t.Helper()
	return pki.Issue(t, pki.NewCA(t), pki.Request{DNSName: serviceName})
}

func editBundles(t *testing.T, c *cluster.Cluster, change func([]byte) []byte) {
	t.Helper()
	e2e.Must(t, e2e.Edit(t, c.Admin, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.ValidatingWebhooksName)},
		func(config *admissionv1.ValidatingWebhookConfiguration) {
			for i, hook := range config.Webhooks {
				config.Webhooks[i].ClientConfig.CABundle = change(hook.ClientConfig.CABundle)
			}
		}))
	e2e.Must(t, e2e.Edit(t, c.Admin, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.MutatingWebhooksName)},
		func(config *admissionv1.MutatingWebhookConfiguration) {
			for i, hook := range config.Webhooks {
				config.Webhooks[i].ClientConfig.CABundle = change(hook.ClientConfig.CABundle)
			}
		}))
}

// bundles returns each different caBundle.
func bundles(ctx context.Context, c *cluster.Cluster) (map[string]bool, error) {
	var validating admissionv1.ValidatingWebhookConfiguration
	var mutating admissionv1.MutatingWebhookConfiguration
	err := errors.Join(
		c.Admin.Get(ctx, client.ObjectKey{Name: api.ValidatingWebhooksName}, &validating),
		c.Admin.Get(ctx, client.ObjectKey{Name: api.MutatingWebhooksName}, &mutating))
	found := map[string]bool{}
	for _, hook := range validating.Webhooks {
		found[string(hook.ClientConfig.CABundle)] = true
	}
	for _, hook := range mutating.Webhooks {
		found[string(hook.ClientConfig.CABundle)] = true
	}
	return found, err
}

// handshake connects to a replica as the API server would with each bundle, and returns the chain that it verified.
func handshake(ctx context.Context, c *cluster.Cluster, r *cluster.Replica) ([]*x509.Certificate, error) {
	all, err := bundles(ctx, c)
	if err != nil {
		return nil, err
	}
	var chain []*x509.Certificate
	for bundle := range all {
		dialer := tls.Dialer{Config: &tls.Config{ServerName: serviceName, RootCAs: x509.NewCertPool()}}
		dialer.Config.RootCAs.AppendCertsFromPEM([]byte(bundle))
		connection, err := dialer.DialContext(ctx, "tcp", r.WebhookAddress())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.Name(), err)
		}
		chain = connection.(*tls.Conn).ConnectionState().VerifiedChains[0]
		_ = connection.Close()
	}
	return chain, nil
}

// withNoFailure runs change under a tenant's requests. The API server keeps its connections, which would hide
// a bad certificate, so every fifth request also makes a new one to each ready replica.
func withNoFailure(t *testing.T, c *cluster.Cluster, change func()) {
	t.Helper()
	admission, count := traffic.Admission(e2e.NewTenant(t, c)), 0
	traffic.During(t, func(ctx context.Context) error {
		err := admission(ctx)
		if count++; count%5 == 0 {
			for _, r := range c.Replicas() {
				if r.Ready() {
					_, refused := handshake(ctx, c, r)
					err = errors.Join(err, refused)
				}
			}
		}
		return err
	}, change)
}

// serving returns an error unless both replicas are ready, trusted, and serve this certificate.
func serving(t *testing.T, c *cluster.Cluster, chainPEM []byte) error {
	t.Helper()
	want, _ := pem.Decode(chainPEM)
	replicas := c.Replicas()
	if want == nil || len(replicas) != 2 {
		return fmt.Errorf("%d replicas run, and the certificate is %q", len(replicas), chainPEM)
	}
	for _, r := range replicas {
		chain, err := handshake(t.Context(), c, r)
		if err = errors.Join(err, r.Probe(t.Context(), "/readyz")); err != nil {
			return err
		}
		if !bytes.Equal(chain[0].Raw, want.Bytes) {
			return fmt.Errorf("%s serves another certificate, from %s", r.Name(), chain[0].Issuer)
		}
	}
	return nil
}

func awaitServing(t *testing.T, c *cluster.Cluster, certificate *pki.Certificate) {
	t.Helper()
	e2e.Eventually(t, "the certificate to be served", func() error { return serving(t, c, []byte(certificate.Chain)) })
}

func servingSelfSigned(t *testing.T, c *cluster.Cluster) error {
	t.Helper()
	stored, err := e2e.Read(t, c.Admin, selfSignedSecret())
	if err != nil {
		return err
	}
	return serving(t, c, stored.Data["tls.crt"])
}

func awaitLog(t *testing.T, r *cluster.Replica, fragments ...string) {
	t.Helper()
	e2e.Eventually(t, "a log line", func() error { return e2e.Contains(r.Log(), fragments...) })
}

func refusedAtStart(t *testing.T, c *cluster.Cluster, args []string, fragments ...string) {
	t.Helper()
	r, err := c.StartReplica(t.Context(), args...)
	e2e.Must(t, err)
	e2e.AwaitFailure(t, r, fragments...)
}
