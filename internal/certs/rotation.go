package certs

import (
	"fmt"
	"slices"
	"time"

	"github.com/espalier-k8s/espalier/internal/certificate"
)

// handover decides which certificate is served. It switches to a new one only after the API servers trust it.
type handover struct {
	serving *certificate.Certificate
	// trustedFrom is when every API server can be expected to trust the next certificate.
	trustedFrom time.Time
}

// advance switches to next if it can. It returns an error if a webhook does not trust next yet.
func (h *handover) advance(next *certificate.Certificate, webhooks []webhook, now time.Time) error {
	if next == h.serving {
		return nil
	}
	err := checkTrusted(next, slices.DeleteFunc(slices.Clone(webhooks), func(hook webhook) bool { return hook.usesSystemCAs(next) }), now)
	// The API servers may see a changed caBundle later than this replica does.
	if err != nil || h.serving != nil && h.trustedFrom.IsZero() && !next.CAs.Equal(h.serving.CAs) {
		h.trustedFrom = now.Add(settleTime)
	}
	if err == nil && !now.Before(h.trustedFrom) || h.mustSwitch(next, webhooks, now) {
		*h = handover{serving: next}
	}
	return err
}

// mustSwitch reports whether the current certificate is about to expire, or an external caBundle trusts only the next one.
func (h *handover) mustSwitch(next *certificate.Certificate, webhooks []webhook, now time.Time) bool {
	return h.serving != nil && (h.serving.CheckTime(now.Add(syncInterval)) != nil ||
		slices.ContainsFunc(webhooks, func(hook webhook) bool {
			return hook.external && hook.trusts(next, now) && !hook.trusts(h.serving, now)
		}))
}

// used lists the CAs that must be in the bundles.
func (h *handover) used(next *certificate.Certificate) certificate.Bundle {
	var cas certificate.Bundle
	for _, c := range []*certificate.Certificate{h.serving, next} {
		if c != nil {
			cas = append(cas, c.CAs...)
		}
	}
	return cas
}

// checkTrusted returns an error for the first webhook whose caBundle does not trust the certificate.
func checkTrusted(c *certificate.Certificate, webhooks []webhook, now time.Time) error {
	var checked certificate.Bundle
	for _, hook := range webhooks {
		if len(checked) > 0 && hook.bundle.Equal(checked) {
			continue
		}
		if !hook.trusts(c, now) {
			return untrustedError{configuration: hook.configuration.Name, external: hook.external, expected: hook.external || len(c.CAs) > 0}
		}
		checked = hook.bundle
	}
	return nil
}

type untrustedError struct {
	configuration string
	// external is true if something other than the manager publishes the caBundle.
	external bool
	// expected is true if the manager or an injector will publish the CA.
	expected bool
}

func (e untrustedError) Error() string {
	if e.external {
		return fmt.Sprintf("the certificate's CA is not yet in %s; if this lasts, check cert-manager's cainjector, or whatever else publishes the caBundle",
			e.configuration)
	}
	if e.expected {
		return fmt.Sprintf("the certificate's CA is not yet in %s", e.configuration)
	}
	return fmt.Sprintf("%s does not trust the certificate, and there is no %s to publish; add one, or pass --inject-ca=false if something else provides the CA",
		e.configuration, certificate.CAFile)
}

// overlap decides which CAs the caBundles should have. Replicas do not coordinate: each adds the CAs that it uses,
// and removes another CA only when that has expired, or this replica has not used it for the whole period.
type overlap struct {
	period time.Duration
	// unusedSince is keyed by a CA's DER bytes.
	unusedSince map[string]time.Time
}

// wanted returns each bundle as it should be. A bundle that needs no write is returned unchanged.
func (o *overlap) wanted(bundles []certificate.Bundle, used certificate.Bundle, now time.Time) []certificate.Bundle {
	unusedSince := map[string]time.Time{}
	result := make([]certificate.Bundle, len(bundles))
	for i, have := range bundles {
		for _, ca := range slices.Concat(have, used) {
			keep := used.Has(ca)
			if !keep {
				since, known := o.unusedSince[string(ca.Raw)]
				if !known {
					since = now
				}
				unusedSince[string(ca.Raw)] = since
				keep = now.Sub(since) < o.period && !now.After(ca.NotAfter)
			}
			if keep && !result[i].Has(ca) {
				result[i] = append(result[i], ca)
			}
		}
	}
	o.unusedSince = unusedSince
	return result
}
