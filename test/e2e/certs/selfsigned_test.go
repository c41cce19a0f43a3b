package certs

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/e2e/traffic"
)

func TestCertificateAndCARenewWithNoFailedRequest(t *testing.T) {
	c := fresh(t)
	e2e.Must(t, c.Scale(t.Context(), 2, "--cert-duration=20s", "--ca-duration=30s", "--cert-renew-before=12s"))
	replicas := c.Replicas()

	withNoFailure(t, c, func() {
		leaves, cas := map[string]bool{}, map[string]bool{}
		e2e.Eventually(t, "each replica to serve five certificates from three CAs", func() error {
			for _, r := range replicas {
				chain, err := handshake(t.Context(), c, r)
				e2e.Must(t, errors.Join(err, r.Probe(t.Context(), "/readyz")))
				leaves[r.Name()+string(chain[0].Raw)], cas[r.Name()+string(chain[1].Raw)] = true, true
			}
			if len(leaves) < 5*len(replicas) || len(cas) < 3*len(replicas) {
				return fmt.Errorf("between them they have served %d certificates from %d CAs", len(leaves), len(cas))
			}
			return nil
		})
	})

	all, err := bundles(t.Context(), c)
	e2e.Must(t, err)
	for bundle := range all {
		if count := strings.Count(bundle, "BEGIN CERTIFICATE"); count > 2 {
			t.Errorf("a bundle holds %d CAs, so the expired one is still there", count)
		}
	}
}

func TestRunningReplicasHealDamage(t *testing.T) {
	const promised = 10 * time.Second
	c := fresh(t)
	e2e.Must(t, c.Scale(t.Context(), 2))
	healed := func() error { return servingSelfSigned(t, c) }

	withNoFailure(t, c, func() {
		store(t, c, selfSignedSecret().Name, nil)
		e2e.Within(t, promised, "an emptied Secret to heal", healed)
		e2e.Must(t, c.Admin.Delete(t.Context(), selfSignedSecret()))
		e2e.Within(t, promised, "a deleted Secret to heal", healed)
	})

	admission := traffic.Admission(e2e.NewTenant(t, c))
	for _, damage := range []string{"", "not a certificate"} {
		editBundles(t, c, func([]byte) []byte { return []byte(damage) })
		e2e.Within(t, promised, "the bundles to heal", func() error { return errors.Join(healed(), admission(t.Context())) })
	}
}

func TestLifetimesThatCannotWorkAreRefused(t *testing.T) {
	refusedAtStart(t, suite.Cluster(t), []string{"--cert-duration=20s", "--cert-renew-before=20s"}, "--cert-duration", "--cert-renew-before")
}
