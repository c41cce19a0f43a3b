package certs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/pki"
)

const (
	ownManifest = "config/install-cert-secret.yaml"
	ownSecret   = "hnc-webhook-tls"
)

func TestOwnSecretIsServedAndNeverWritten(t *testing.T) {
	c := fresh(t)
	e2e.Must(t, c.Apply(t.Context(), ownManifest))
	defer func() { e2e.Must(t, c.Apply(t.Context(), cluster.DefaultManifest)) }()
	e2e.Must(t, e2e.Absent(t, c.Admin, secret(ownSecret, nil)))
	earlier := e2e.Writes(t, c)
	last := fromNewCA(t)
	e2e.Create(t, c.Admin, secret(ownSecret, last.Files()))
	e2e.Must(t, c.Scale(t.Context(), 2, "--ca-overlap=5s"))
	awaitServing(t, c, last)

	withNoFailure(t, c, func() {
		root := pki.NewCA(t)
		intermediate := pki.Issue(t, root, pki.Request{})
		for _, format := range []pki.KeyFormat{pki.RSAPKCS1, pki.RSAPKCS8, pki.ECDSASEC1, pki.ECDSAPKCS8} {
			last = pki.Issue(t, intermediate, pki.Request{DNSName: serviceName, Key: format, NotAfter: time.Now().Add(time.Hour)})
			store(t, c, ownSecret, last.Files())
			awaitServing(t, c, last)
		}
		badSecretsAreNamed(t, c, last)
		e2e.Eventually(t, "the replaced CA to leave the bundles", func() error {
			all, err := bundles(t.Context(), c)
			return errors.Join(err, e2e.Equal(all, map[string]bool{root.Root: true}))
		})
	})

	for _, r := range c.Replicas() {
		metrics, err := r.Metrics(t.Context())
		expiry, _ := metrics.Sum(expiryMetric)
		e2e.Must(t, errors.Join(err, e2e.Equal(int64(expiry), last.NotAfter.Unix())))
	}
	e2e.Must(t, e2e.Absent(t, c.Admin, selfSignedSecret()))
	for _, write := range e2e.Writes(t, c)[len(earlier):] {
		if write.Resource == "secrets" {
			t.Errorf("the manager sent: %s", write)
		}
	}
}

// badSecretsAreNamed shows each fault to the running replicas, which keep what they serve, and to a new one.
func badSecretsAreNamed(t *testing.T, c *cluster.Cluster, good *pki.Certificate) {
	t.Helper()
	running, ca := c.Replicas(), pki.NewCA(t)
	e2e.Must(t, c.Admin.Delete(t.Context(), secret(ownSecret, nil)))
	newcomer, err := c.StartReplica(t.Context())
	e2e.Must(t, err)
	defer newcomer.Kill()
	named := func(cause string) {
		t.Helper()
		for _, r := range running {
			awaitLog(t, r, "Keeping the last good certificate", cause)
			chain, err := handshake(t.Context(), c, r)
			e2e.Must(t, errors.Join(err, r.Probe(t.Context(), "/readyz")))
			e2e.Must(t, e2e.Equal(chain[0].Equal(good.Certificate), true))
		}
		awaitLog(t, newcomer, "no certificate to serve", cause)
		if newcomer.Probe(t.Context(), "/readyz") == nil || strings.Count(newcomer.Log(), cause) != 1 {
			t.Errorf("want it unready, with one line about %q:\n%s", cause, newcomer.Log())
		}
	}
	named("Secret is missing")

	e2e.Create(t, c.Admin, secret(ownSecret, pki.Issue(t, ca, pki.Request{DNSName: serviceName, NotAfter: time.Now().Add(-time.Hour)}).Files()))
	named("expired at")
	store(t, c, ownSecret, pki.Issue(t, ca, pki.Request{DNSName: "hnc-webhook-service.elsewhere.svc"}).Files())
	named("wrong name")
	mismatched := good.Files()
	mismatched["tls.key"] = []byte(ca.Key)
	store(t, c, ownSecret, mismatched)
	named("does not match the first certificate")
	withoutCA := fromNewCA(t).Files()
	delete(withoutCA, "ca.crt")
	store(t, c, ownSecret, withoutCA)
	named("no ca.crt to publish")

	store(t, c, ownSecret, good.Files())
	e2e.Must(t, newcomer.WaitReady(t.Context()))
	e2e.Must(t, newcomer.Stop(t.Context()))
}

func TestFilesAreReloaded(t *testing.T) {
	c, dir := fresh(t), t.TempDir()
	write := func(certificate *pki.Certificate) {
		for name, content := range certificate.Files() {
			e2e.Must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		}
	}
	first, second := fromNewCA(t), fromNewCA(t)
	write(first)
	e2e.Must(t, c.Scale(t.Context(), 2))
	withNoFailure(t, c, func() {
		e2e.Must(t, c.Roll(t.Context(), "--cert-dir="+dir, "--enable-internal-cert-management"))
		e2e.Must(t, c.Admin.Delete(t.Context(), selfSignedSecret()))
		awaitServing(t, c, first)
		write(second)
		awaitServing(t, c, second)
	})
	e2e.Must(t, e2e.Absent(t, c.Admin, selfSignedSecret()))
}
