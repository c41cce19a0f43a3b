package interop

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/certificate"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/e2e/traffic"
)

const (
	home                = "hnc-system"
	certManagerManifest = "config/install-cert-manager.yaml"
	servingSecret       = "webhook-server-cert"
	replicas            = 2
)

func secret(name string) *corev1.Secret { return &corev1.Secret{ObjectMeta: e2e.Meta(home, name)} }

// stored returns the first certificate under a key of a Secret.
func stored(t *testing.T, c *cluster.Cluster, name, key string) (*x509.Certificate, error) {
	t.Helper()
	found, err := e2e.Read(t, c.Admin, secret(name))
	if err != nil {
		return nil, err
	}
	chain, err := certificate.ParseBundle(found.Data[key])
	if err != nil {
		return nil, fmt.Errorf("%s of Secret %s: %w", key, name, err)
	}
	return chain[0], nil
}

func awaitStored(t *testing.T, c *cluster.Cluster, name, key string) (found *x509.Certificate) {
	t.Helper()
	e2e.Eventually(t, "a certificate in "+name, func() (err error) {
		found, err = stored(t, c, name, key)
		return err
	})
	return found
}

// bundles returns each different caBundle of Espalier's webhooks.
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

// served connects to each ready replica as the API server would with each bundle, and returns what they serve.
func served(ctx context.Context, c *cluster.Cluster) (map[*cluster.Replica]*x509.Certificate, error) {
	all, err := bundles(ctx, c)
	if err != nil {
		return nil, err
	}
	leaves := map[*cluster.Replica]*x509.Certificate{}
	for bundle := range all {
		dialer := tls.Dialer{Config: &tls.Config{ServerName: certificate.ServiceHost(home), RootCAs: x509.NewCertPool()}}
		dialer.Config.RootCAs.AppendCertsFromPEM([]byte(bundle))
		for _, r := range c.Replicas() {
			if !r.Ready() {
				continue
			}
			connection, err := dialer.DialContext(ctx, "tcp", r.WebhookAddress())
			if err != nil {
				return nil, fmt.Errorf("%s: %w", r.Name(), err)
			}
			leaves[r] = connection.(*tls.Conn).ConnectionState().PeerCertificates[0]
			_ = connection.Close()
		}
	}
	return leaves, nil
}

// awaitServing waits until both replicas are ready, trusted, and serve the certificate in this Secret.
func awaitServing(t *testing.T, c *cluster.Cluster, name string) {
	t.Helper()
	e2e.Eventually(t, "the certificate in "+name+" to be served", func() error {
		want, readErr := stored(t, c, name, certificate.CertFile)
		leaves, err := served(t.Context(), c)
		if err := errors.Join(readErr, err, e2e.Equal(len(leaves), replicas)); err != nil {
			return err
		}
		for r, leaf := range leaves {
			if !leaf.Equal(want) {
				return fmt.Errorf("%s serves serial %x from %s, want %x", r.Name(), leaf.SerialNumber, leaf.Issuer, want.SerialNumber)
			}
		}
		return nil
	})
}

// withNoFailure runs change under a tenant's requests. The API server keeps its connections, which would hide
// a bad certificate, so each request is followed by a new connection to every ready replica.
func withNoFailure(t *testing.T, c *cluster.Cluster, change func()) {
	t.Helper()
	admission, sent := traffic.Admission(e2e.NewTenant(t, c)), 0
	traffic.During(t, func(ctx context.Context) error {
		sent++
		refused := admission(ctx)
		_, err := served(ctx, c)
		return errors.Join(refused, err)
	}, change)
	t.Logf("Sent %d requests", sent)
}
