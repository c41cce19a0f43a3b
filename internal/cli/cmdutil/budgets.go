package cmdutil

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/quota"
)

// Budgets are the limits of all the hierarchical quotas that apply to one namespace.
type Budgets struct {
	Namespace string  `json:"namespace"`
	Limits    []Limit `json:"limits,omitempty"`
	// Unknown describes the quotas that the user may not read, if the manager could not be asked about them.
	Unknown []string `json:"unknown,omitempty"`
}

// Limit is one quota's limit on one resource.
type Limit struct {
	Resource       string       `json:"resource"`
	Scope          string       `json:"scope,omitempty"`
	Used           api.Quantity `json:"used"`
	Hard           api.Quantity `json:"hard"`
	Quota          string       `json:"quota"`
	QuotaNamespace string       `json:"quotaNamespace"`
	Tightest       bool         `json:"tightest"`

	summary string
}

// ReadBudgets starts from the backing quotas, which name their quota namespaces. It asks the manager about those that the user may not read.
func (s *Session) ReadBudgets(ctx context.Context, namespace string) (Budgets, error) {
	budgets, forbidden := Budgets{Namespace: namespace}, &snapshot.Forbidden{}
	usage, err := snapshot.ReadUsage(ctx, s.Client, forbidden, []string{namespace}, nil)
	if err != nil {
		return budgets, err
	}
	var path []string
	for _, backing := range usage.Backings(namespace) {
		path = append(path, slices.DeleteFunc(slices.Clone(backing.QuotaNamespaces), sets.New(path...).Has)...)
	}
	hidden := func(quotaNamespace string) bool { return forbidden.Has(api.ResourceQuotas, quotaNamespace) }
	if slices.ContainsFunc(path, hidden) {
		answer, err := s.Review(ctx, api.SelfNamespaceReviewSpec{Names: []string{namespace}, Budgets: true})
		if err != nil {
			s.Warnf("the budgets above your namespaces cannot be looked up: %v", err)
		}
		if err != nil || len(answer.Budgets) == 0 {
			budgets.Unknown = unknownQuotas(usage.Backings(namespace), hidden)
		} else {
			for _, budget := range slices.DeleteFunc(answer.Budgets, func(b api.Budget) bool { return !hidden(b.Namespace) }) {
				usage.Add(&api.HierarchicalResourceQuota{
					ObjectMeta: metav1.ObjectMeta{Namespace: budget.Namespace, Name: budget.Name},
					Spec:       budget.HierarchicalResourceQuotaSpec, Status: api.HierarchicalResourceQuotaStatus{Used: budget.Used},
				})
			}
		}
	}
	budgets.Limits = Map(quota.Bounds(usage, path), func(b quota.Bound) Limit {
		hard, used := b.Quota.Figures(usage.Total(b.Quota))
		return Limit{
			Resource: string(b.Resource), Scope: b.Quota.Scope.String(), Used: used[b.Resource], Hard: hard[b.Resource],
			Quota: b.Quota.Name, QuotaNamespace: b.Quota.Namespace, Tightest: b.Tightest, summary: b.String(),
		}
	})
	return budgets, nil
}

func unknownQuotas(backings []*quota.Backing, hidden func(quotaNamespace string) bool) (lines []string) {
	for _, backing := range backings {
		unread := slices.DeleteFunc(slices.Clone(backing.QuotaNamespaces), func(quotaNamespace string) bool { return !hidden(quotaNamespace) })
		own := Map(backing.Lines, func(line quota.Line) string {
			return fmt.Sprintf("%s: %s/%s", line.Resource, line.Used.String(), line.Hard.String())
		})
		if len(unread) > 0 {
			lines = append(lines, fmt.Sprintf("a quota in %s, which you may not read, applies too; this namespace alone has %s",
				strings.Join(unread, " and "), strings.Join(own, ", ")))
		}
	}
	return lines
}

// TightestLines describes the tightest limit on each resource.
func (b Budgets) TightestLines() []string {
	tightest := slices.DeleteFunc(slices.Clone(b.Limits), func(limit Limit) bool { return !limit.Tightest })
	return append(Map(tightest, func(limit Limit) string { return limit.summary }), b.Unknown...)
}

// AllLines describes every limit. It marks the tightest, unless there may be a tighter one that is unknown.
func (b Budgets) AllLines() []string {
	return append(Map(b.Limits, func(limit Limit) string {
		if limit.Tightest && len(b.Unknown) == 0 {
			return limit.summary + " (tightest)"
		}
		return limit.summary
	}), b.Unknown...)
}
