package quota

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Scope says which objects a quota counts. Its lists are sorted, so that equal scopes look the same.
type Scope struct {
	Names       []corev1.ResourceQuotaScope
	Expressions []corev1.ScopedResourceSelectorRequirement
}

// Group identifies the hierarchical quotas that share one backing quota in a namespace. All unscoped quotas share the empty Group.
// Scoped quotas share one if they have the same name and scope.
type Group string

func newScope(scopes []corev1.ResourceQuotaScope, selector *corev1.ScopeSelector) Scope {
	scope := Scope{Names: slices.Compact(slices.Sorted(slices.Values(scopes)))}
	if selector == nil {
		return scope
	}
	for _, expression := range selector.MatchExpressions {
		expression.Values = slices.Sorted(slices.Values(expression.Values))
		scope.Expressions = append(scope.Expressions, expression)
	}
	slices.SortFunc(scope.Expressions, func(a, b corev1.ScopedResourceSelectorRequirement) int {
		return cmp.Or(cmp.Compare(a.ScopeName, b.ScopeName), cmp.Compare(a.Operator, b.Operator), slices.Compare(a.Values, b.Values))
	})
	return scope
}

// Everything reports whether the quota is unscoped, and so counts every object.
func (s Scope) Everything() bool { return len(s.Names)+len(s.Expressions) == 0 }

// Granting returns a scope that can give a right, if there is one. An API server can be set to admit a priority class,
// for example, only where a quota covers it. Scopes that Kubernetes adds later count too.
func (s Scope) Granting() (corev1.ResourceQuotaScope, bool) {
	names := slices.Clone(s.Names)
	for _, expression := range s.Expressions {
		names = append(names, expression.ScopeName)
	}
	for _, name := range names {
		if !slices.Contains([]corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating,
			corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort}, name) {
			return name, true
		}
	}
	return "", false
}

// String describes the scope, and returns "" for an unscoped quota.
func (s Scope) String() string {
	var parts []string
	for _, name := range s.Names {
		parts = append(parts, string(name))
	}
	for _, expression := range s.Expressions {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s %s %q", expression.ScopeName, expression.Operator, expression.Values), " []"))
	}
	return strings.Join(parts, ", ")
}

// group hashes a name and a scope. The hash is part of the names of stored objects, so it must never change.
func (s Scope) group(quotaName string) Group {
	if s.Everything() {
		return ""
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q", quotaName, s.Names)
	for _, expression := range s.Expressions {
		fmt.Fprintf(hash, " %q %q %q", expression.ScopeName, expression.Operator, expression.Values)
	}
	return Group(fmt.Sprintf("%.12x", hash.Sum(nil)))
}

func (s Scope) spec(hard corev1.ResourceList) corev1.ResourceQuotaSpec {
	spec := corev1.ResourceQuotaSpec{Hard: hard, Scopes: s.Names}
	if len(s.Expressions) > 0 {
		spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: s.Expressions}
	}
	return spec
}
