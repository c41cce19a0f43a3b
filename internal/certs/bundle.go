package certs

import (
	"crypto/x509"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
)

// bundle is the CAs that one webhook trusts.
type bundle []*x509.Certificate

// parseBundle reads a caBundle. One that does not parse counts as empty, and so is replaced.
func parseBundle(pem []byte) bundle {
	cas, err := cert.ParseCertsPEM(pem)
	if err != nil {
		return nil
	}
	return cas
}

func (b bundle) has(ca *x509.Certificate) bool { return slices.ContainsFunc(b, ca.Equal) }

func (b bundle) equal(other bundle) bool {
	return slices.EqualFunc(b, other, (*x509.Certificate).Equal)
}

// overlap decides what the bundles should hold. Replicas need not agree: each adds the CAs that it
// uses, and removes another only when it has expired or has been of no use here for a while.
type overlap struct {
	period time.Duration
	// unusedSince is keyed by a CA's DER.
	unusedSince map[string]time.Time
}

// wanted returns each bundle as it should be. The same bundles come back when there is nothing to write.
func (o *overlap) wanted(bundles []bundle, used bundle, now time.Time) []bundle {
	unusedSince := map[string]time.Time{}
	result := make([]bundle, len(bundles))
	for i, have := range bundles {
		for _, ca := range slices.Concat(have, used) {
			keep := used.has(ca)
			if !keep {
				since, known := o.unusedSince[string(ca.Raw)]
				if !known {
					since = now
				}
				unusedSince[string(ca.Raw)] = since
				keep = now.Sub(since) < o.period && !now.After(ca.NotAfter)
			}
			if keep && !result[i].has(ca) {
				result[i] = append(result[i], ca)
			}
		}
	}
	o.unusedSince = unusedSince
	return result
}
