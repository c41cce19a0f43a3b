package snapshot

import (
	"context"
	"fmt"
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
	err = forbidden.ForEachNamespace(ctx, api.ResourceQuotas, sets.List(quotaNamespaces), func(ctx context.Context, namespace string) error {
		var list api.HierarchicalResourceQuotaList
		err := reader.List(ctx, &list, client.InNamespace(namespace))
		mu.Lock()
		defer mu.Unlock()
		for i := range list.Items {
			hrq := &list.Items[i]
			usage.Set[hrq.Namespace] = append(usage.Set[hrq.Namespace], quota.Parse(hrq))
			usage.totals[client.ObjectKeyFromObject(hrq)] = quota.Reported(hrq.Status)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing hierarchical quotas: %w", err)
	}
	return usage, nil
}
