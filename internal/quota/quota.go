// Package quota holds the rules of hierarchical quotas: which ResourceQuotas back them, what a subtree uses,
// and whether a charge fits.
package quota

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Quota is a HierarchicalResourceQuota's spec, parsed. It never changes.
type Quota struct {
	Account

	Name  string
	Scope Scope
	Hard  corev1.ResourceList
	// Problems are the entries of spec.hard that Hard leaves out.
	Problems field.ErrorList
}

// Account identifies one running total: the usage of a quota group in a namespace and all its descendants.
type Account struct {
	// Namespace is the namespace that holds the quota.
	Namespace  string
	QuotaGroup Group
}

// Parse reads a quota. It skips a limit that is not a valid quantity, and keeps the others.
func Parse(hrq *api.HierarchicalResourceQuota) *Quota {
	q := &Quota{Name: hrq.Name, Scope: newScope(hrq.Spec.Scopes, hrq.Spec.ScopeSelector), Hard: corev1.ResourceList{}}
	q.Account = Account{Namespace: hrq.Namespace, QuotaGroup: q.Scope.group(hrq.Name)}
	for _, name := range slices.Sorted(maps.Keys(hrq.Spec.Hard)) {
		typed := hrq.Spec.Hard[name]
		if limit, err := ParseQuantity(typed); err != nil {
			q.Problems = append(q.Problems, field.Invalid(field.NewPath("spec", "hard").Key(string(name)), fmt.Sprintf("%.80s", typed), err.Error()))
		} else {
			q.Hard[name] = limit
		}
	}
	return q
}

// ParseQuantity reads an amount as a ResourceQuota would, which rounds up to thousandths.
func ParseQuantity(typed api.Quantity) (resource.Quantity, error) {
	const longest = 64
	text := strings.TrimSpace(string(typed))
	// Arithmetic on 1e999999999 would take minutes, and gigabytes.
	if huge, _ := regexp.MatchString(`[eE][+-]?\d{3}`, text); huge || len(text) > longest {
		return resource.Quantity{}, fmt.Errorf("must have at most %d characters, and an exponent of at most two digits", longest)
	}
	amount, err := resource.ParseQuantity(text)
	switch {
	case err != nil || !strings.ContainsAny(text, "0123456789"):
		return resource.Quantity{}, errors.New("must be a quantity, such as 10, 2.5, 2500m or 1Gi")
	case amount.Sign() < 0:
		return resource.Quantity{}, errors.New("must not be negative")
	}
	amount.RoundUp(resource.Milli)
	// Adding zero drops the original spelling, so that equal amounts print alike.
	return plus(resource.Quantity{}, amount), nil
}

// Spec returns the spec of a ResourceQuota with the same limits and scope.
func (q *Quota) Spec() corev1.ResourceQuotaSpec { return q.Scope.spec(q.Hard) }

// String names the quota as messages do.
func (q *Quota) String() string { return fmt.Sprintf("%q in namespace %q", q.Name, q.Namespace) }

// Source finds the quotas that a namespace holds, in any order.
type Source interface {
	QuotasIn(namespace string) []*Quota
}

// Set is a Source in a map, by namespace.
type Set map[string][]*Quota

// QuotasIn implements Source.
func (s Set) QuotasIn(namespace string) []*Quota { return s[namespace] }

// InNamespaces lists the quotas that have limits, in the order of these namespaces and then by name.
func InNamespaces(source Source, quotaNamespaces []string) []*Quota {
	var all []*Quota
	for _, quotaNamespace := range quotaNamespaces {
		first := len(all)
		all = append(all, source.QuotasIn(quotaNamespace)...)
		slices.SortFunc(all[first:], func(a, b *Quota) int { return cmp.Compare(a.Name, b.Name) })
	}
	return slices.DeleteFunc(all, func(q *Quota) bool { return len(q.Hard) == 0 })
}

// LimitedPolicy returns a limit on the number of objects of a policy kind, if there is one. It could keep an ancestor's policy out.
func (q *Quota) LimitedPolicy() (corev1.ResourceName, bool) {
	for _, name := range names(q.Hard) {
		counts := func(kind propagate.Kind) bool { return string(name) == "count/"+kind.String() }
		if name == corev1.ResourceQuotas || slices.ContainsFunc(propagate.PolicyKinds(), counts) {
			return name, true
		}
	}
	return "", false
}

func names(list corev1.ResourceList) []corev1.ResourceName { return slices.Sorted(maps.Keys(list)) }

// plus and minus copy first, because a Quantity can share its digits with the one that it was assigned from.
func plus(a, b resource.Quantity) resource.Quantity {
	sum := a.DeepCopy()
	sum.Add(b)
	return sum
}

func minus(a, b resource.Quantity) resource.Quantity {
	difference := a.DeepCopy()
	difference.Sub(b)
	return difference
}

func exceeds(a, b resource.Quantity) bool { return a.Cmp(b) > 0 }

// like prints an amount in the same notation as its limit, so that the text does not depend on the order of a sum.
func like(amount, limit resource.Quantity) string {
	printed := plus(resource.Quantity{}, amount)
	printed.Format = limit.Format
	return printed.String()
}
