package quota

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// InEffect lists the quotas along a path that are enforced, root first. It skips those that pass a limit on their number
// or size. The root's come first, so no quota further down can crowd out an ancestor's, or make a backing quota too large to store.
func InEffect(source Source, path []string) []*Quota {
	var r room
	return slices.DeleteFunc(InNamespaces(source, path), func(q *Quota) bool { return r.take(q) != nil })
}

// CheckRoom returns why q is not enforced, or would not be. path ends with its namespace. It replaces any stored quota of its name.
func CheckRoom(source Source, path []string, q *Quota) error {
	var r room
	for _, other := range InNamespaces(source, path) {
		if other.Namespace != q.Namespace || other.Name < q.Name {
			_ = r.take(other) // A quota that is skipped takes no room.
		}
	}
	return r.take(q)
}

// CheckAddition returns why q cannot join the quotas along a path without crowding one out.
func CheckAddition(source Source, path []string, q *Quota) error {
	var r room
	for _, other := range InEffect(source, path) {
		if other.Namespace != q.Namespace || other.Name != q.Name {
			_ = r.take(other) // It is in effect, so it fits.
		}
	}
	return r.take(q)
}

// room counts what the quotas along a path have taken.
type room struct {
	quotas, scopes, bytes int
	resources             map[Group]corev1.ResourceList
}

func (r *room) take(q *Quota) error {
	limited, known := r.resources[q.QuotaGroup]
	scopes, bytes := r.scopes, r.bytes
	if !known && !q.Scope.Everything() {
		scopes, bytes = scopes+1, bytes+len(q.Scope.String())
	}
	for name := range q.Hard {
		if _, found := limited[name]; !found {
			bytes += len(name)
		}
	}
	const where = "in this namespace and its ancestors; merge some, or delete some"
	switch {
	case r.quotas >= api.MaxQuotas:
		return fmt.Errorf("there can be at most %d quotas %s", api.MaxQuotas, where)
	case scopes > api.MaxQuotaScopes:
		return fmt.Errorf("there can be at most %d scoped quotas %s", api.MaxQuotaScopes, where)
	case bytes > api.MaxQuotaBytes:
		return fmt.Errorf("resource names and scopes can add up to at most %d KiB in the quotas %s", api.MaxQuotaBytes>>10, where)
	}
	if r.resources == nil {
		r.resources = map[Group]corev1.ResourceList{}
	}
	if !known {
		r.resources[q.QuotaGroup] = corev1.ResourceList{}
	}
	maps.Copy(r.resources[q.QuotaGroup], q.Hard)
	r.quotas, r.scopes, r.bytes = r.quotas+1, scopes, bytes
	return nil
}
