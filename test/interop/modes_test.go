package interop

import (
	"errors"
	"testing"

	"github.com/espalier-k8s/espalier/internal/certificate"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// It follows "Changing the mode" in docs/tasks/install/certificates.md, with an injector that is down when the rollout begins.
func TestModeChangesToCertManagerAndBackWithNoFailedRequest(t *testing.T) {
	c := e2e.Start(t, cluster.Options{Replicas: replicas, Args: []string{"--shutdown-delay=1s"}})
	m := installCertManager(t, c)
	withNoFailure(t, c, func() {
		m.injector.Kill()
		e2e.Must(t, c.Apply(t.Context(), certManagerManifest))
		awaitStored(t, c, servingSecret, certificate.CertFile)
		first, err := c.StartReplica(t.Context())
		e2e.Must(t, err)
		e2e.Eventually(t, "the new replica to read its certificate", func() error {
			if first.Ready() {
				t.Fatal("the new replica is ready, though no bundle holds its CA")
			}
			return e2e.Contains(first.Log(), "the certificate's CA is not yet in")
		})
		m.startInjector(t)
		e2e.Must(t, first.WaitReady(t.Context()))
		e2e.Must(t, errors.Join(c.Scale(t.Context(), replicas), c.Roll(t.Context())))
		awaitServing(t, c, servingSecret)
		e2e.Must(t, c.Admin.Delete(t.Context(), secret(certificate.SelfSignedSecret)))

		e2e.Must(t, errors.Join(c.Apply(t.Context(), cluster.DefaultManifest), c.Roll(t.Context())))
		awaitServing(t, c, certificate.SelfSignedSecret)
	})
}
