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
	// Of the bundles that others publish, wait only for those that the change would break.
	err := trusted(next, slices.DeleteFunc(slices.Clone(hooks), func(k hook) bool { return k.foreign && !k.trusts(h.serving, now) }), now)
	// A bundle that has only just changed in our own cache may not have changed in an API server's.
	if err != nil || h.serving != nil && h.trustedFrom.IsZero() && !next.cas.equal(h.serving.cas) {
		h.trustedFrom = now.Add(settleTime)
	}
	if err == nil && !now.Before(h.trustedFrom) || h.failing(next, hooks, now) {
		*h = handover{serving: next}
	}
	return err
}

// failing reports whether waiting would do more harm than an early change.
func (h *handover) failing(next *credential, hooks []hook, now time.Time) bool {
	return h.serving != nil && (h.serving.current(now.Add(passInterval)) != nil ||
		slices.ContainsFunc(hooks, func(k hook) bool { return k.foreign && k.trusts(next, now) && !k.trusts(h.serving, now) }))
}

// used lists the CAs that must be in the bundles.
func (h *handover) used(next *credential) bundle {
	var cas bundle
	for _, c := range []*credential{h.serving, next} {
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
		if !h.trusts(c, now) {
			return untrustedError{configuration: h.configuration.Name, coming: h.foreign || len(c.cas) > 0}
		}
		checked = h.bundle
	}
	return nil
}

type untrustedError struct {
	configuration string
	// coming is true if somebody can be expected to publish the CA.
	coming bool
}

func (e untrustedError) Error() string {
	if e.coming {
		return fmt.Sprintf("the certificate's CA is not yet in %s", e.configuration)
	}
	return fmt.Sprintf("%s does not trust the certificate, and there is no %s to publish; add one, or pass --inject-ca=false if something else provides the CA",
		e.configuration, caFile)
}
