package quota

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
)

// An allowance is room that one replica has set aside in the ledger, so that it can admit charges without a write for each.
// It is stored as a reservation for a backing quota that cannot exist, on a version that never comes. So it never settles by itself,
// and a replica of release 1 counts it and keeps it. An empty allowance asks every replica to give back what it holds of that room.
const (
	allowancePrefix = "allowance:"
	allowanceBase   = math.MaxInt64
	// allowanceShare is the divisor of the free room. Allowances shrink with the room, so the last of it goes charge by charge.
	allowanceShare = 8
)

// IsAllowance reports whether the reservation is room that a replica has set aside, and not one write.
func (r Reservation) IsAllowance() bool { return strings.HasPrefix(r.Name, allowancePrefix) }

// Covers reports whether an allowance can be spent on a backing quota.
func (r Reservation) Covers(b *Backing) bool {
	return len(r.Used) > 0 && b.QuotaGroup == r.QuotaGroup && slices.Equal(b.QuotaNamespaces, r.QuotaNamespaces)
}

func (r Reservation) sameAccounts(other Reservation) bool {
	return r.QuotaGroup == other.QuotaGroup && slices.Equal(r.QuotaNamespaces, other.QuotaNamespaces)
}

func (r Reservation) sharesAccount(other Reservation) bool {
	return r.QuotaGroup == other.QuotaGroup &&
		slices.ContainsFunc(r.QuotaNamespaces, func(name string) bool { return slices.Contains(other.QuotaNamespaces, name) })
}

// Without returns a copy of the ledger that lacks some reservations.
func (l Ledger) Without(drop func(Reservation) bool) Ledger {
	return Ledger{Floor: l.Floor, Reservations: slices.DeleteFunc(slices.Clone(l.Reservations), drop)}
}

// contested reports whether a replica has asked for room in one of a reservation's accounts.
func (l Ledger) contested(other Reservation) bool {
	return slices.ContainsFunc(l.Reservations, func(r Reservation) bool { return r.IsAllowance() && len(r.Used) == 0 && r.sharesAccount(other) })
}

// mostlyEmpty reports whether the stored ledger can take an allowance, and still have room for everybody's charges.
func (l Ledger) mostlyEmpty() bool {
	text, err := l.Encode("")
	return err == nil && len(text) < MaxRecordBytes/4
}

// spare returns what an allowance may take of each resource that the charge's quotas limit, in whole units.
func (l Ledger) spare(usage *Usage, c Charge) corev1.ResourceList {
	const most = 1 << 53
	shares := corev1.ResourceList{}
	for _, q := range c.Quotas {
		for name, limit := range q.Hard {
			free := minus(limit, l.usedElsewhere(usage, q.Account, name, types.NamespacedName{}))
			share := *resource.NewQuantity(int64(min(max(free.AsApproximateFloat64()/allowanceShare, 0), most)), limit.Format)
			if other, found := shares[name]; !found || exceeds(other, share) {
				shares[name] = share
			}
		}
	}
	return shares
}

// deduct returns what is left of the amounts after a charge, or nil if they do not cover it.
func deduct(amounts corev1.ResourceList, c Charge) corev1.ResourceList {
	left := amounts.DeepCopy()
	for name, used := range c.Used {
		rise := minus(used, c.Before[name])
		if exceeds(rise, left[name]) {
			return nil
		}
		left[name] = minus(left[name], rise)
	}
	return left
}
