// Package hrq implements kubectl hns hrq.
package hrq

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/quota"
)

// quotaListing is a List, as kubectl prints one.
type quotaListing struct {
	metav1.TypeMeta `json:",inline"`

	Items []api.HierarchicalResourceQuota `json:"items"`
	// Budgets are given for each namespace to which a quota applies that is not among the items.
	Budgets []cmdutil.Budgets `json:"budgets,omitempty"`

	// namespace is empty with -A.
	namespace       string
	all, showLabels bool
	stderr          *terminal.Stream
}

// NewCommand returns the hrq command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	result := quotaListing{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	cmd := &cobra.Command{
		Use:   "hrq [NAME...] [-n NAMESPACE | -A]",
		Short: "List hierarchical quotas, and how much of each is used",
		Long: `List a namespace's hierarchical quotas, and how much of each is used.

If an ancestor has a quota too, the command also lists every limit that applies on stderr, and marks the one with the
least room left. This works even if you may not read that ancestor. With -o, the limits are in the field "budgets".`,
		Example:           "  kubectl hns hrq -n shop",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVarP(&result.all, "all-namespaces", "A", false, "List the quotas in all your namespaces, and ignore any NAME")
	cmd.Flags().BoolVar(&result.showLabels, "show-labels", false, "Add a column with the quotas' labels")
	return s.WithReport(cmd, func(ctx context.Context, names []string) (_ cmdutil.Report, err error) {
		result.stderr = s.Err
		err = result.read(ctx, s, names)
		for i := range result.Items {
			result.Items[i].SetGroupVersionKind(api.GroupVersion().WithKind("HierarchicalResourceQuota"))
			result.Items[i].ManagedFields = nil
		}
		return result, err
	})
}

func (l *quotaListing) read(ctx context.Context, s *cmdutil.Session, names []string) (err error) {
	if l.all {
		if l.Items, err = readQuotas(ctx, s, metav1.NamespaceAll, nil); apierrors.IsForbidden(err) {
			return l.readOwn(ctx, s)
		}
		return err
	}
	if l.namespace, err = s.Namespace(); err != nil {
		return err
	}
	if l.Items, err = readQuotas(ctx, s, l.namespace, names); err != nil {
		return err
	}
	return l.addBudgets(ctx, s, l.namespace)
}

// readOwn is -A for a user who may not list across the cluster.
func (l *quotaListing) readOwn(ctx context.Context, s *cmdutil.Session) error {
	forest, err := s.Forest(ctx)
	if err != nil {
		return err
	}
	visible, err := s.VisibleNamespaces(ctx, forest)
	if err != nil {
		return err
	}
	quotas, err := snapshot.ListQuotas(ctx, s.Client, forest.Forbidden, visible)
	if err != nil {
		return err
	}
	l.Items = append([]api.HierarchicalResourceQuota{}, quotas...)
	s.WarnForbidden(forest.Forbidden)
	for _, top := range forest.Tops(visible) {
		if forest.Node(top).Parent() != "" {
			err = cmp.Or(err, l.addBudgets(ctx, s, top))
		}
	}
	return err
}

// addBudgets adds all the limits on a namespace, if any of them is set above it.
func (l *quotaListing) addBudgets(ctx context.Context, s *cmdutil.Session, namespace string) error {
	budgets, err := s.ReadBudgets(ctx, namespace)
	if len(budgets.Unknown) > 0 || slices.ContainsFunc(budgets.Limits, func(limit cmdutil.Limit) bool { return limit.QuotaNamespace != namespace }) {
		l.Budgets = append(l.Budgets, budgets)
	}
	return err
}

// readQuotas reads the named quotas, or all if none is named.
func readQuotas(ctx context.Context, s *cmdutil.Session, namespace string, names []string) ([]api.HierarchicalResourceQuota, error) {
	quotas := make([]api.HierarchicalResourceQuota, len(names))
	for i, name := range names {
		if err := s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &quotas[i]); err != nil {
			return nil, cmdutil.Failf("Error reading hierarchicalresourcequota %s: %w", name, err)
		}
	}
	if len(names) > 0 {
		return quotas, nil
	}
	var list api.HierarchicalResourceQuotaList
	if err := s.Client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, cmdutil.Failf("Error reading hierarchicalresourcequotas: %w", err)
	}
	return append(quotas, list.Items...), nil
}

func (l quotaListing) WriteText(out *terminal.Stream) error {
	// The budgets go to stderr, after the table, because scripts parse the table.
	var above cmdutil.Sections
	for _, budgets := range l.Budgets {
		above.Add("Every budget that applies to "+budgets.Namespace, budgets.AllLines())
	}
	defer above.Print(l.stderr)

	// Fail as HNC's plugin does, since scripts use the exit status to test for a quota.
	if len(l.Items) == 0 && l.all {
		return cmdutil.Failf("No resources found")
	} else if len(l.Items) == 0 {
		return cmdutil.Failf("No resources found in %s namespace.", l.namespace)
	}
	shown := func(cells ...string) []string {
		if !l.showLabels {
			cells = cells[:len(cells)-1]
		}
		if !l.all {
			cells = cells[1:]
		}
		return cells
	}
	table := out.Table(shown("NAMESPACE", "NAME", "AGE", "REQUEST", "LIMIT", "LABELS")...)
	for _, q := range l.Items {
		requests, limits := quota.Summaries(q.Status)
		age := duration.HumanDuration(time.Since(q.CreationTimestamp.Time))
		table.Row(shown(q.Namespace, q.Name, age, requests, limits, labels.FormatLabels(q.Labels))...)
	}
	return table.Flush()
}
