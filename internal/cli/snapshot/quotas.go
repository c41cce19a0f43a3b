package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
)

// Usage is the plugin's quota.UsageReader. It takes the totals from the quotas' statuses.
type Usage struct {
	quota.Set

	totals   map[types.NamespacedName]corev1.ResourceList
	backings map[string][]*quota.Backing
}

// Total implements quota.UsageReader.
func (u *Usage) Total(q *quota.Quota) corev1.ResourceList {
	return u.totals[types.NamespacedName{Namespace: q.Namespace, Name: q.Name}]
}

// Backings implements quota.UsageReader.
func (u *Usage) Backings(namespace string) []*quota.Backing { return u.backings[namespace] }

// Add records a quota and its usage.
func (u *Usage) Add(hrq *api.HierarchicalResourceQuota) {
	u.Set[hrq.Namespace] = append(u.Set[hrq.Namespace], quota.Parse(hrq))
	u.totals[client.ObjectKeyFromObject(hrq)] = quota.Reported(hrq.Status)
}

// ReadUsage reads the backing quotas in members, the hierarchical quotas that they count towards, and those in others.
func ReadUsage(ctx context.Context, reader client.Reader, forbidden *Forbidden, members, others []string) (*Usage, error) {
	usage := &Usage{Set: quota.Set{}, totals: map[types.NamespacedName]corev1.ResourceList{}, backings: map[string][]*quota.Backing{}}
	var mu sync.Mutex
	wanted, quotaNamespaces := sets.New(members...), sets.New(others...)
	err := forbidden.ForEachNamespace(ctx, "resourcequotas", members, func(ctx context.Context, namespace string) error {
		var list corev1.ResourceQuotaList
		err := reader.List(ctx, &list, client.InNamespace(namespace), client.HasLabels{api.LabelQuota})
		mu.Lock()
		defer mu.Unlock()
		for i := range list.Items {
			if backing := quota.NewBacking(&list.Items[i]); wanted.Has(backing.Namespace) {
				usage.backings[backing.Namespace] = append(usage.backings[backing.Namespace], backing)
				quotaNamespaces.Insert(backing.QuotaNamespaces...)
			}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing ResourceQuotas: %w", err)
	}
	quotas, err := ListQuotas(ctx, reader, forbidden, sets.List(quotaNamespaces))
	for i := range quotas {
		usage.Add(&quotas[i])
	}
	return usage, err
}

// ListQuotas lists the hierarchical quotas in these namespaces, sorted by namespace and name.
func ListQuotas(ctx context.Context, reader client.Reader, forbidden *Forbidden, namespaces []string) (quotas []api.HierarchicalResourceQuota, err error) {
	var mu sync.Mutex
	err = forbidden.ForEachNamespace(ctx, api.ResourceQuotas, namespaces, func(ctx context.Context, namespace string) error {
		var list api.HierarchicalResourceQuotaList
		err := reader.List(ctx, &list, client.InNamespace(namespace))
		mu.Lock()
		defer mu.Unlock()
		quotas = append(quotas, list.Items...)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing hierarchical quotas: %w", err)
	}
	slices.SortStableFunc(quotas, func(a, b api.HierarchicalResourceQuota) int { return cmp.Compare(a.Namespace, b.Namespace) })
	return quotas, nil
}
