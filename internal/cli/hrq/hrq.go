// Package hrq implements kubectl hns hrq.
package hrq

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/quota"
)

// quotaListing is a List, as kubectl prints one.
type quotaListing struct {
	metav1.TypeMeta `json:",inline"`

	Items []api.HierarchicalResourceQuota `json:"items"`

	// namespace is empty with -A.
	namespace       string
	all, showLabels bool
}

// NewCommand returns the hrq command.
func NewCommand(s *cmdutil.Session) *cobra.Command {
	result := quotaListing{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	cmd := &cobra.Command{
		Use:               "hrq [NAME...] [-n NAMESPACE | -A]",
		Short:             "List hierarchical quotas, with what their subtrees use",
		Example:           "  kubectl hns hrq -n shop",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVarP(&result.all, "all-namespaces", "A", false, "List in every namespace; names are then ignored")
	cmd.Flags().BoolVar(&result.showLabels, "show-labels", false, "Add a column with the quotas' labels")
	return s.WithReport(cmd, func(ctx context.Context, names []string) (_ cmdutil.Report, err error) {
		if result.all {
			names = nil
		} else if result.namespace, err = s.Namespace(); err != nil {
			return nil, err
		}
		result.Items, err = readQuotas(ctx, s, result.namespace, names)
		for i := range result.Items {
			result.Items[i].SetGroupVersionKind(api.GroupVersion().WithKind("HierarchicalResourceQuota"))
			result.Items[i].ManagedFields = nil
		}
		return result, err
	})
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
