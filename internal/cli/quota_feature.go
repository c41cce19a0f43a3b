package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/quota"
)

const quotasTitle = "Quotas"

func quotaFeature() feature {
	return feature{describe: describeQuotas, preview: previewQuotas}
}

// describeQuotas goes by the backing quotas, which name the holders even to a caller who cannot see the ancestors.
func describeQuotas(ctx context.Context, s *session, namespace string) ([]section, error) {
	gaps := &survey.Gaps{}
	books, err := survey.ReadBooks(ctx, s.client, gaps, []string{namespace}, nil)
	if err != nil {
		return nil, err
	}
	var quotaNamespaces []string
	for _, backing := range books.Backings(namespace) {
		quotaNamespaces = append(quotaNamespaces, without(backing.QuotaNamespaces, quotaNamespaces)...)
	}
	lines := linesOf(quota.Bounds(books, quotaNamespaces), quota.Bound.String)
	for _, backing := range books.Backings(namespace) {
		hidden := slices.DeleteFunc(slices.Clone(backing.QuotaNamespaces), func(quotaNamespace string) bool { return !gaps.Has(api.ResourceQuotas, quotaNamespace) })
		if len(hidden) == 0 {
			continue
		}
		own := linesOf(backing.Lines, func(line quota.Line) string {
			return fmt.Sprintf("%s: %s/%s", line.Resource, line.Used.String(), line.Hard.String())
		})
		lines = append(lines, fmt.Sprintf("a quota in %s, which you may not read, applies too; this namespace alone has %s",
			strings.Join(hidden, " and "), strings.Join(own, ", ")))
	}
	return withLines(section{quotasTitle, lines}), nil
}

// previewQuotas names the quotas that a moved subtree leaves and comes under, and those that it takes over a limit.
func previewQuotas(ctx context.Context, s *session, now *survey.Snapshot, change preview.Change) ([]section, error) {
	i := slices.IndexFunc(change.Namespaces, func(name string) bool {
		moved := change.Graph.Node(name)
		return moved.Exists() && moved.Parent() != now.Node(name).Parent()
	})
	if i < 0 {
		return nil, nil
	}
	top := change.Namespaces[i]
	before, after := append(quota.Path(now.Settings.Trace(now, top)), top), append(quota.Path(now.Settings.Trace(change.Graph, top)), top)
	left, joined := without(before, after), without(after, before)
	books, err := survey.ReadBooks(ctx, s.client, now.Gaps, change.Namespaces, joined)
	if err != nil {
		return nil, err
	}
	lines := slices.Concat(
		linesOf(quota.InNamespaces(books, left), func(q *quota.Quota) string { return fmt.Sprintf("%s leaves hierarchical quota %s", top, q) }),
		linesOf(quota.InNamespaces(books, joined), func(q *quota.Quota) string { return fmt.Sprintf("%s comes under hierarchical quota %s", top, q) }),
		quota.MoveWarnings(books, append([]string{top}, without(change.Namespaces, []string{top})...), before, after),
	)
	return withLines(section{quotasTitle, lines}), nil
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), sets.New(others...).Has)
}
