package quota

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
)

// Ledger lists the charges that a replica has admitted and that the API server may not have stored yet. All replicas share it, and
// change it by compare-and-swap. Its size follows the requests in flight, not the number of namespaces. Every admitted charge is
// among the Reservations, paid for by an allowance among them, or stored in a backing quota at or before Floor. So a replica
// whose watch has reached Floor knows the most that each account can be using.
type Ledger struct {
	// Floor is a resourceVersion of backing quotas.
	Floor        uint64        `json:"floor"`
	Reservations []Reservation `json:"reservations,omitempty"`
}

// Reservation is an admitted write to a backing quota's status. The write succeeds only on the resourceVersion Base. So once the
// quota has any later version, the write has either been stored or never will be. No clock is involved.
type Reservation struct {
	Namespace       string   `json:"namespace"`
	Name            string   `json:"name"`
	Base            uint64   `json:"base"`
	QuotaGroup      Group    `json:"series,omitempty"`
	QuotaNamespaces []string `json:"holders"`
	// Used is the namespace's new total for each resource that rises. It is not an increment, so a retry adds nothing.
	Used corev1.ResourceList `json:"used"`
}

// Key returns the backing quota's namespace and name.
func (r Reservation) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// SameEntry reports whether two reservations are for the same version of the same backing quota, or are the same allowance.
func (r Reservation) SameEntry(other Reservation) bool {
	return r.Key() == other.Key() && r.Base == other.Base
}

// Charge is a request to raise the usage of a backing quota.
type Charge struct {
	Reservation

	// Before is the usage at Base.
	Before corev1.ResourceList
	// Quotas are those that must have room, root first.
	Quotas []*Quota
}

// NewCharge returns the charge that raises a backing quota's usage to these amounts. It applies to the quotas that the backing
// quota names, and also to those of the namespace's present ancestors, which differ just after a move.
func NewCharge(b *Backing, used corev1.ResourceList, path []string, source Source) Charge {
	c := Charge{
		Reservation: Reservation{Namespace: b.Namespace, Name: b.Name, Base: b.Revision, QuotaGroup: b.QuotaGroup, Used: corev1.ResourceList{}},
		Before:      corev1.ResourceList{},
	}
	for _, line := range b.Lines {
		if exceeds(used[line.Resource], line.Used) {
			c.Before[line.Resource], c.Used[line.Resource] = line.Used, used[line.Resource]
		}
	}
	candidates := append(slices.DeleteFunc(slices.Clone(b.QuotaNamespaces), func(quotaNamespace string) bool { return slices.Contains(path, quotaNamespace) }), path...)
	c.Quotas = slices.DeleteFunc(InNamespaces(source, candidates), func(q *Quota) bool { return q.QuotaGroup != b.QuotaGroup })
	c.QuotaNamespaces = slices.Clip(b.QuotaNamespaces)
	for _, q := range c.Quotas {
		if !slices.Contains(c.QuotaNamespaces, q.Namespace) {
			c.QuotaNamespaces = append(c.QuotaNamespaces, q.Namespace)
		}
	}
	return c
}

// ErrOutdated refuses a charge on an old version of the backing quota. The API server reads it again, and retries.
var ErrOutdated = errors.New("the ResourceQuota has changed since it was read")

// ExceededError refuses a charge that does not fit.
type ExceededError struct {
	Quota *Quota
	// Requested and Used have an entry for each resource that would pass its limit.
	Requested, Used corev1.ResourceList
}

func (e *ExceededError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "exceeded hierarchical quota in namespace %q: %q", e.Quota.Namespace, e.Quota.Name)
	for _, name := range names(e.Requested) {
		limit := e.Quota.Hard[name]
		fmt.Fprintf(&text, ", requested: %[1]s=%[2]s, used: %[1]s=%[3]s, limited: %[1]s=%[4]s",
			name, like(e.Requested[name], limit), like(e.Used[name], limit), limit.String())
	}
	if e.sharedWithOthers() {
		text.WriteString("; the API server charges simultaneous creates in one namespace together, and yours may fit alone, so try again")
	}
	return text.String()
}

// sharedWithOthers reports whether the charge was for several objects, of which some would fit.
func (e *ExceededError) sharedWithOthers() (several bool) {
	for name, requested := range e.Requested {
		if !exceeds(e.Quota.Hard[name], e.Used[name]) {
			return false
		}
		kind, _ := CountedKind(name)
		countsObjects := kind.String() == strings.TrimPrefix(string(name), "count/")
		several = several || countsObjects && exceeds(requested, units(1))
	}
	return several
}

// Settled returns the ledger without the reservations that the usage shows to have been stored or lost. watched is the
// resourceVersion up to which the usage is complete.
func (l Ledger) Settled(usage *Usage, watched uint64) Ledger {
	open := Ledger{Floor: l.Floor}
	for _, r := range l.Reservations {
		switch b := usage.backings[r.Key()]; {
		case b != nil && b.Revision > r.Base:
			open.Floor = max(open.Floor, b.Revision)
		case b == nil && watched >= r.Base:
			// The backing quota has been deleted, so drop its reservation.
		default:
			open.Reservations = append(open.Reservations, r)
		}
	}
	return open
}

// Reserve adds a charge to a ledger that Settled returned, or says why it does not fit. The usage must have reached Floor. The
// caller may admit the charge only after it has stored the ledger.
func (l *Ledger) Reserve(usage *Usage, c Charge) error {
	if b := usage.backings[c.Key()]; b != nil && b.Revision > c.Base {
		return ErrOutdated
	}
	for _, q := range c.Quotas {
		exceeded := ExceededError{Quota: q, Requested: corev1.ResourceList{}, Used: corev1.ResourceList{}}
		for name, used := range c.Used {
			limit, limited := q.Hard[name]
			if !limited {
				continue
			}
			if others := l.usedElsewhere(usage, q.Account, name, c.Key()); exceeds(plus(others, used), limit) {
				exceeded.Requested[name], exceeded.Used[name] = minus(used, c.Before[name]), plus(others, c.Before[name])
			}
		}
		if len(exceeded.Requested) > 0 {
			return &exceeded
		}
	}
	l.record(c.Reservation)
	return nil
}

// usedElsewhere returns the most that an account can be using outside one backing quota, if every reservation is stored.
func (l Ledger) usedElsewhere(usage *Usage, account Account, name corev1.ResourceName, except types.NamespacedName) resource.Quantity {
	total := minus(usage.totals[account][name], usage.share(except, account, name))
	counted := map[types.NamespacedName]resource.Quantity{}
	for _, r := range l.Reservations {
		if r.Key() == except || r.QuotaGroup != account.QuotaGroup || !slices.Contains(r.QuotaNamespaces, account.Namespace) {
			continue
		}
		share, found := counted[r.Key()]
		if !found {
			share = usage.share(r.Key(), account, name)
		}
		if exceeds(r.Used[name], share) {
			total = plus(total, minus(r.Used[name], share))
			counted[r.Key()] = r.Used[name]
		}
	}
	return total
}

// record merges the reservations on one version by taking the larger amounts, because any one of them may be stored.
func (l *Ledger) record(r Reservation) {
	i := slices.IndexFunc(l.Reservations, r.SameEntry)
	if i < 0 {
		l.Reservations = append(l.Reservations, r)
		return
	}
	earlier := l.Reservations[i]
	r.Used = r.Used.DeepCopy()
	for name, used := range earlier.Used {
		if exceeds(used, r.Used[name]) {
			r.Used[name] = used
		}
	}
	r.QuotaNamespaces = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.QuotaNamespaces, earlier.QuotaNamespaces))))
	l.Reservations[i] = r
}

const (
	recordVersion = 1
	// MaxRecordBytes bounds a stored ledger.
	MaxRecordBytes = 128 << 10
)

// record is a ledger as it is stored.
type record struct {
	Version int `json:"version"`
	// UID is that of the ConfigMap that holds the record. A restored ConfigMap has another UID, which tells us to ignore the
	// record, because its resourceVersions come from another cluster.
	UID types.UID `json:"uid"`

	Ledger
}

// Encode returns the text to store in the object with this UID.
func (l Ledger) Encode(uid types.UID) (string, error) {
	text, err := json.Marshal(record{Version: recordVersion, UID: uid, Ledger: l})
	if err == nil && len(text) > MaxRecordBytes {
		err = fmt.Errorf("%d reservations are waiting to land or expire, which is more than fit in %d KiB; try again shortly",
			len(l.Reservations), MaxRecordBytes>>10)
	}
	return string(text), err
}

// DecodeLedger reads the text of the object with this UID. No text is an empty ledger.
func DecodeLedger(text string, uid types.UID) (Ledger, error) {
	if text == "" {
		return Ledger{}, nil
	}
	var stored record
	err := json.Unmarshal([]byte(text), &stored)
	switch {
	case stored.Version > recordVersion:
		return Ledger{}, fmt.Errorf("it has format %d, from a later release, and this one reads format %d", stored.Version, recordVersion)
	case err != nil:
		return Ledger{}, fmt.Errorf("it is not a record of reservations: %w", err)
	case stored.UID != uid:
		return Ledger{}, nil
	}
	return stored.Ledger, nil
}
