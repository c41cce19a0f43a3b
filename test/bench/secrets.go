package main

import (
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// unrelatedSecrets shows what Secrets that go nowhere cost while Secrets propagate, as they arrive and at start-up.
func unrelatedSecrets(l *lab) error {
	const namespaces, limitMiB = 100, 40
	if err := l.widen("org", 0, namespaces+1); err != nil {
		return err
	}
	if result := l.Admin.HNS(l.ctx, "config", "set-resource", "secrets", "--mode", string(api.Propagate)); result.Err != nil {
		return result.Err
	}
	if err := l.onboard("org", "org-last"); err != nil {
		return err
	}
	before, err := l.peakMiB()
	if err != nil {
		return err
	}
	if err := each(0, 2*l.large, func(i int) error {
		secret := &corev1.Secret{ObjectMeta: e2e.Meta(fmt.Sprint("org-", 1+i%namespaces), fmt.Sprint("release-", i)), Data: map[string][]byte{"release": make([]byte, 50<<10)}}
		// Half are Helm's, which never propagate; half are sources that have no descendant to go to.
		if i%2 == 0 {
			secret.Type = "helm.sh/release.v1"
		}
		_, _ = rand.Read(secret.Data["release"])
		return l.Admin.Create(l.ctx, secret)
	}); err != nil {
		return err
	}
	for _, when := range []string{"as they arrive", "at start-up"} {
		after, err := l.peakMiB()
		if err != nil {
			return err
		}
		l.limit(fmt.Sprintf("MiB added to %.0f by %d Secrets of 50 KiB, %s:", before, 2*l.large, when), after-before, limitMiB)
		if err := l.Roll(l.ctx); err != nil {
			return err
		}
	}
	return nil
}
