package quota

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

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
