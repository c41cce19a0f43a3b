package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/quota"
)

// quotaListing is a List, as kubectl prints one.
type quotaListing struct {
	metav1.TypeMeta `json:",inline"`

	Items []api.HierarchicalResourceQuota `json:"items"`

	all, showLabels bool
}

func newQuotaCommand(s *session) *cobra.Command {
	var as format
	result := quotaListing{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	cmd := &cobra.Command{
		Use:               "hrq [NAME...] [-n NAMESPACE | -A]",
		Short:             "List hierarchical quotas, with what their subtrees use",
		Example:           "  kubectl hns hrq -n shop",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: s.connected(func(ctx context.Context, names []string) (err error) {
			namespace, none := metav1.NamespaceAll, "No resources found"
			if result.all {
				names = nil
			} else if namespace, err = s.namespace(); err != nil {
				return err
			} else {
				none += " in " + namespace + " namespace."
			}
			if result.Items, err = s.readQuotas(ctx, namespace, names); err != nil {
				return err
			}
			// HNC's plugin fails here too, and scripts test for a quota by that.
			if len(result.Items) == 0 && as == "" {
				return failf("%s", none)
			}
			for i := range result.Items {
				result.Items[i].SetGroupVersionKind(api.GroupVersion().WithKind("HierarchicalResourceQuota"))
				result.Items[i].ManagedFields = nil
			}
			return s.print(as, result)
		}),
	}
	cmd.Flags().BoolVarP(&result.all, "all-namespaces", "A", false, "List in every namespace; names are then ignored")
	cmd.Flags().BoolVar(&result.showLabels, "show-labels", false, "Add a column with the quotas' labels")
	as.addFlag(cmd)
	return cmd
}

// readQuotas reads the named quotas, or all if none is named.
func (s *session) readQuotas(ctx context.Context, namespace string, names []string) ([]api.HierarchicalResourceQuota, error) {
	quotas := make([]api.HierarchicalResourceQuota, len(names))
	for i, name := range names {
		if err := s.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &quotas[i]); err != nil {
			return nil, failf("Error reading hierarchicalresourcequota %s: %w", name, err)
		}
	}
	if len(names) > 0 {
		return quotas, nil
	}
	var list api.HierarchicalResourceQuotaList
	if err := s.client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, failf("Error reading hierarchicalresourcequotas: %w", err)
	}
	return append(quotas, list.Items...), nil
}

func (l quotaListing) writeText(out *terminal.Stream) error {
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
