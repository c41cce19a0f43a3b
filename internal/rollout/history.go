package rollout

import (
	"maps"
	"time"

	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Outcome is how a write ended.
type Outcome int

// The outcomes.
const (
	// Done means that the object is now as the step wanted it.
	Done Outcome = iota
	// Stale means that somebody else wrote first, so the step was planned from an outdated cache.
	Stale
	// Refused means that the API server or a webhook said no, and will probably say no again.
	Refused
	// Failed means any other error, such as a timeout.
	Failed
)

// Result is an outcome with its cause.
type Result struct {
	Outcome Outcome
	Err     error
	// Code is the HTTP status of the answer, or 0.
	Code int32
	// ByQuota says that a quota refused the write.
	ByQuota bool
	// InOutage says that the API server was failing every request. Such an attempt does not make a failure persistent.
	InOutage bool
}

const (
	// persistentAttempts is how many unsuccessful attempts in a row make a failure a persistent one.
	persistentAttempts = 5
	// staleGrace is how long a write may keep losing races before that is reported.
	staleGrace = 5 * time.Second
	// urgentRetries is how often a stale write is retried almost at once.
	urgentRetries = 3
)

// Backoff returns the pause after so many failures in a row: 250 ms, doubling up to 10 s.
func Backoff(failures int) time.Duration {
	return min(250*time.Millisecond<<min(max(failures-1, 0), 6), 10*time.Second)
}

// History holds the results of a namespace's recent writes. A new leader starts without one, and so only tries
// the failed writes again before it goes on.
type History map[stepKey]record

type stepKey struct {
	kind   propagate.Kind
	name   string
	action propagate.Action
	// The digests are part of the key, so that a step is tried at once when the source or the object has changed.
	want, have propagate.Digest
}

type record struct {
	Result

	// attempts leaves out those that were made in an outage.
	attempts, inOutage   int
	first, last, retryAt time.Time
}

func keyOf(step propagate.Step) stepKey {
	key := stepKey{kind: step.Kind, name: step.Name, action: step.Action}
	if step.Want != nil {
		key.want = step.Want.Digest
	}
	if step.Action == Shrink {
		key.have = step.Have.Digest
	}
	return key
}

func (h History) find(step propagate.Step) (record, bool) {
	r, found := h[keyOf(step)]
	return r, found
}

func (h History) unsuccessful(step propagate.Step) bool { return h[keyOf(step)].Outcome != Done }

// Add records the result of a write. It returns true if the write now keeps failing for a new cause.
func (h History) Add(step propagate.Step, result Result, now time.Time) (newFailure bool) {
	r := h[keyOf(step)]
	if result.Outcome == Done || r.Outcome == Done {
		r = record{first: now}
	}
	// An error can quote a port or a request ID. Keep the first wording, so that conditions and events do not churn.
	sameCause := r.persistent(step) && (result.InOutage || r.Outcome == result.Outcome && r.Code == result.Code && r.ByQuota == result.ByQuota)
	if !sameCause {
		r.Result = result
	}
	if result.InOutage {
		r.inOutage++
	} else {
		r.attempts++
	}
	r.last, r.retryAt = now, now.Add(Backoff(r.attempts+r.inOutage))
	if r.urgent() {
		r.retryAt = now.Add(time.Duration(r.attempts) * 10 * time.Millisecond)
	}
	h[keyOf(step)] = r
	return !sameCause && r.persistent(step)
}

// Prune drops the records that the next turn does not need. Successes go, because the next plan is made from a cache
// that shows them. A Shrink that found nothing to remove shows nowhere, so it stays for as long as its update is planned.
func (h History) Prune(planned []propagate.Step) {
	maps.DeleteFunc(h, func(key stepKey, r record) bool { return r.Outcome == Done && key.action != Shrink })
	if len(h) == 0 {
		return
	}
	kept := keysOf(planned)
	for _, step := range planned {
		if step.RemovesRights() {
			kept.Insert(keyOf(shrinkOf(step)))
		}
	}
	maps.DeleteFunc(h, func(key stepKey, _ record) bool { return !kept.Has(key) })
}

func (r record) urgent() bool { return r.Outcome == Stale && r.attempts <= urgentRetries }

// persistent reports whether the write is unlikely to succeed soon.
func (r record) persistent(step propagate.Step) bool {
	switch {
	case r.Outcome == Done, r.InOutage:
		return false
	case r.Outcome == Stale:
		return r.attempts >= persistentAttempts && r.last.Sub(r.first) >= staleGrace
	case r.Outcome == Refused && PhaseOf(step) != Revoke:
		return true
	}
	// A refused revocation is retried like a failure, because the new team must not get in while the old team is still there.
	return r.attempts >= persistentAttempts
}
