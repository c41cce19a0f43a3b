package quota

import (
	"fmt"
	"slices"
	"strings"

	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// UsageReader finds quotas and their usage.
type UsageReader interface {
	Source
	// Total returns what the quota's subtree uses.
	Total(q *Quota) corev1.ResourceList
	// Backings returns the backing quotas in one namespace.
	Backings(namespace string) []*Backing
}

// Overreach returns a warning for each limit that can never be reached, because an ancestor's limit is lower.
func (q *Quota) Overreach(source Source, ancestors []string) []string {
	var warnings []string
	above := InNamespaces(source, ancestors)
	for _, name := range names(q.Hard) {
		var tightest *Quota
		least := q.Hard[name]
		for _, other := range above {
			covers := other.Scope.Everything() || other.Scope.String() == q.Scope.String()
			if limit, found := other.Hard[name]; found && covers && exceeds(least, limit) {
				tightest, least = other, limit
			}
		}
		if own := q.Hard[name]; tightest != nil {
			warnings = append(warnings, fmt.Sprintf("the limit %s=%s exceeds the %s of hierarchical quota %s, which still applies",
				name, own.String(), least.String(), tightest))
		}
	}
	return warnings
}

// MoveWarnings says which quotas a move takes over their limits. moved starts with the top of the subtree that moves. before and
// after are its old and new ancestors, root first.
func MoveWarnings(usage UsageReader, moved, before, after []string) []string {
	var warnings []string
	gained := slices.DeleteFunc(slices.Clone(after), func(name string) bool { return slices.Contains(before, name) })
	for _, q := range InNamespaces(usage, gained) {
		var over, unknown []string
		total := usage.Total(q)
		for _, name := range names(q.Hard) {
			brought, complete := usedBy(usage, moved, q, name)
			limit, used := q.Hard[name], plus(total[name], brought)
			figure := fmt.Sprintf("%s: %s/%s", name, like(used, limit), limit.String())
			switch {
			case exceeds(used, limit) && brought.Sign() > 0:
				over = append(over, figure)
			case !complete:
				unknown = append(unknown, figure)
			}
		}
		if len(over) > 0 {
			warnings = append(warnings, fmt.Sprintf("moving %q takes hierarchical quota %s over its limit (%s); nothing is evicted, but no more is admitted until usage falls",
				moved[0], q, strings.Join(over, ", ")))
		}
		if len(unknown) > 0 {
			warnings = append(warnings, fmt.Sprintf("moving %q may take hierarchical quota %s over its limit (%s), since no quota has yet counted all that it brings",
				moved[0], q, strings.Join(unknown, ", ")))
		}
	}
	return warnings
}

// usedBy returns what these namespaces would add to a quota's usage, and whether Kubernetes has counted all of them.
func usedBy(usage UsageReader, namespaces []string, q *Quota, name corev1.ResourceName) (sum resource.Quantity, complete bool) {
	complete = true
	for _, namespace := range namespaces {
		b := q.QuotaGroup.Of(usage.Backings(namespace))
		line, _ := b.Line(name)
		complete = complete && line.Counted
		// An orphan is still charged to the ancestors that it had.
		if !b.ChargedTo(q.Account) {
			sum = plus(sum, line.Used)
		}
	}
	return sum, complete
}

// Bound is one quota's limit on one resource.
type Bound struct {
	Resource corev1.ResourceName
	Quota    *Quota
	// Used is the total of the quota's subtree.
	Used resource.Quantity
	// Tightest says that no other quota with the same scope has less room left for the resource.
	Tightest bool
}

// Left returns the room that remains. It is negative in a tree that is over its limit.
func (b Bound) Left() resource.Quantity { return minus(b.Quota.Hard[b.Resource], b.Used) }

// String describes the bound in one line.
func (b Bound) String() string {
	limit, scope := b.Quota.Hard[b.Resource], ""
	if !b.Quota.Scope.Everything() {
		scope = fmt.Sprintf(" (%s)", b.Quota.Scope)
	}
	return fmt.Sprintf("%s%s: %s/%s, bound by hierarchical quota %s", b.Resource, scope, like(b.Used, limit), limit.String(), b.Quota)
}

// Bounds returns every limit of the quotas along a path, by resource and then root first. In a tie, the one nearest the root is the tightest.
func Bounds(usage UsageReader, path []string) []Bound {
	var bounds []Bound
	tightest := map[[2]string]int{}
	for _, q := range InEffect(usage, path) {
		total := usage.Total(q)
		for _, name := range names(q.Hard) {
			bound := Bound{Resource: name, Quota: q, Used: total[name]}
			key := [2]string{string(name), q.Scope.String()}
			if i, found := tightest[key]; !found || exceeds(bounds[i].Left(), bound.Left()) {
				tightest[key] = len(bounds)
			}
			bounds = append(bounds, bound)
		}
	}
	for _, i := range tightest {
		bounds[i].Tightest = true
	}
	slices.SortStableFunc(bounds, func(a, b Bound) int { return strings.Compare(string(a.Resource), string(b.Resource)) })
	return bounds
}

// Figures returns status.hard and status.used for an account's total.
func (q *Quota) Figures(total corev1.ResourceList) (hard, used api.Quantities) {
	hard, used = api.Quantities{}, api.Quantities{}
	for name, limit := range q.Hard {
		hard[name], used[name] = api.Quantity(limit.String()), api.Quantity(like(total[name], limit))
	}
	return hard, used
}

// Summaries lists "name: used/hard" for a status: first for requests and counts, then for limits.
func Summaries(status api.HierarchicalResourceQuotaStatus) (requests, limits string) {
	var requestItems, limitItems []string
	for _, name := range slices.Sorted(maps.Keys(status.Hard)) {
		item := fmt.Sprintf("%s: %s/%s", name, cmp.Or(status.Used[name], "0"), status.Hard[name])
		if strings.HasPrefix(string(name), "limits.") {
			limitItems = append(limitItems, item)
		} else {
			requestItems = append(requestItems, item)
		}
	}
	return strings.Join(requestItems, ", "), strings.Join(limitItems, ", ")
}

// Reported returns the usage in a status, for callers who cannot read the backing quotas. It skips invalid quantities.
func Reported(status api.HierarchicalResourceQuotaStatus) corev1.ResourceList {
	total := corev1.ResourceList{}
	for name, typed := range status.Used {
		if used, err := ParseQuantity(typed); err == nil {
			total[name] = used
		}
	}
	return total
}

// Slips warns of the limits whose unit or prefix looks mistyped or left out.
func (q *Quota) Slips() (warnings []string) {
	const mebibyte = 1 << 20
	for _, name := range names(q.Hard) {
		limit, text := q.Hard[name], string(name)
		switch {
		case (strings.HasSuffix(text, "memory") || strings.HasSuffix(text, "storage")) && limit.Sign() > 0 && limit.CmpInt64(mebibyte) < 0:
			warnings = append(warnings, fmt.Sprintf("%s: %s is less than 1Mi, because a plain number counts bytes and m thousandths; write a unit such as Mi or Gi", name, limit.String()))
		case strings.Contains(text, "/") && !strings.HasPrefix(text, "count/") && !strings.HasPrefix(text, "requests.") && !strings.Contains(text, "k8s.io/"):
			warnings = append(warnings, fmt.Sprintf("%s limits nothing, because Kubernetes counts only the requests for such a resource; write requests.%s", name, strings.TrimPrefix(text, "limits.")))
		case strings.HasSuffix(text, "cpu") && limit.CmpInt64(mebibyte) > 0:
			warnings = append(warnings, fmt.Sprintf("%s: %s is more than a million cores; write whole cores, or thousandths with a small m", name, limit.String()))
		}
	}
	return warnings
}
