package certs

import (
	"fmt"
	"slices"
	"time"
)

// handover decides which credential is served: a new one only once the API servers trust it.
type handover struct {
	serving *credential
	// trustedFrom is when every API server can be expected to trust the next credential.
	trustedFrom time.Time
}

// advance moves on to next if it can, and otherwise says what that waits for.
func (h *handover) advance(next *credential, hooks []hook, now time.Time) error {
	if next == h.serving {
		return nil
	}
	err := trusted(next, hooks, now)
	// A bundle that has only just changed in our own cache may not have changed in an API server's.
	if err != nil || h.serving != nil && h.trustedFrom.IsZero() && !bundle(next.cas).equal(h.serving.cas) {
		h.trustedFrom = now.Add(settleTime)
	}
	lapsing := h.serving != nil && h.serving.current(now.Add(passInterval)) != nil
	if err == nil && !now.Before(h.trustedFrom) || lapsing {
		*h = handover{serving: next}
	}
	return err
}

// used lists the CAs that must be in the bundles.
func (h *handover) used(next *credential) bundle {
	var cas bundle
	for _, c := range slices.Compact([]*credential{h.serving, next}) {
		if c != nil {
			cas = append(cas, c.cas...)
		}
	}
	return cas
}

// trusted says which webhook would refuse the credential, if any.
func trusted(c *credential, hooks []hook, now time.Time) error {
	var checked bundle
	for _, h := range hooks {
		if len(checked) > 0 && h.bundle.equal(checked) {
			continue
		}
		if _, err := c.verify(h.bundle, now); err != nil {
			return untrustedError{configuration: h.configuration.Name, hasCA: len(c.cas) > 0}
		}
		checked = h.bundle
	}
	return nil
}

type untrustedError struct {
	configuration string
	hasCA         bool
}

func (e untrustedError) Error() string {
	if e.hasCA {
		return fmt.Sprintf("the certificate's CA is not yet in %s", e.configuration)
	}
	return fmt.Sprintf("%s does not trust the certificate, and there is no %s to publish; add one, or pass --inject-ca=false if something else provides the CA",
		e.configuration, caFile)
}
