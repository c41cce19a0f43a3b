package quota

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
)

// Usage holds the backing quotas that one replica has seen, and keeps each account's total, so that a charge
// costs the same in a tree of any size. It is not safe for concurrent writes.
type Usage struct {
	backings map[types.NamespacedName]*Backing
	totals   map[Account]corev1.ResourceList
	// epoch rises whenever a backing quota appears, is fenced, or changes its limits or accounts. That ends every allowance.
	epoch uint64
}

// NewUsage returns an empty Usage.
func NewUsage() *Usage {
	return &Usage{backings: map[types.NamespacedName]*Backing{}, totals: map[Account]corev1.ResourceList{}}
}

// Set records a version of a backing quota; nil removes it.
func (u *Usage) Set(key types.NamespacedName, b *Backing) {
	old := u.backings[key]
	if b != nil && (old == nil || !old.SameLimits(b) || old.Fence != b.Fence) {
		u.epoch++
	}
	if old != nil {
		u.addToTotals(old, minus)
		delete(u.backings, key)
	}
	if b != nil {
		u.addToTotals(b, plus)
		u.backings[key] = b
	}
}

func (u *Usage) addToTotals(b *Backing, apply func(total, used resource.Quantity) resource.Quantity) {
	for _, quotaNamespace := range b.QuotaNamespaces {
		account := Account{Namespace: quotaNamespace, QuotaGroup: b.QuotaGroup}
		total := u.totals[account]
		if total == nil {
			total = corev1.ResourceList{}
			u.totals[account] = total
		}
		for _, line := range b.Lines {
			total[line.Resource] = apply(total[line.Resource], line.Used)
		}
		if maps.DeleteFunc(total, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.IsZero() }); len(total) == 0 {
			delete(u.totals, account)
		}
	}
}

// Total returns what an account uses. Unused resources are left out.
func (u *Usage) Total(account Account) corev1.ResourceList { return u.totals[account].DeepCopy() }

// share returns the part of an account's total that comes from one backing quota.
func (u *Usage) share(key types.NamespacedName, account Account, name corev1.ResourceName) resource.Quantity {
	if b := u.backings[key]; b.ChargedTo(account) {
		line, _ := b.Line(name)
		return line.Used
	}
	return resource.Quantity{}
}
