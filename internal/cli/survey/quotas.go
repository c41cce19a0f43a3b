package survey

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

// Books are the quota.UsageReader of a caller, who has the totals from the quotas' statuses.
type Books struct {
	quota.Set

	totals   map[types.NamespacedName]corev1.ResourceList
	backings map[string][]*quota.Backing
}

// Total implements quota.UsageReader.
func (b *Books) Total(q *quota.Quota) corev1.ResourceList {
	return b.totals[types.NamespacedName{Namespace: q.Namespace, Name: q.Name}]
}

// Backings implements quota.UsageReader.
func (b *Books) Backings(namespace string) []*quota.Backing { return b.backings[namespace] }

// ReadBooks reads the members' backing quotas, the quotas that those are charged to, and the quotas of the others.
func ReadBooks(ctx context.Context, reader client.Reader, gaps *Gaps, members, others []string) (*Books, error) {
	books := &Books{Set: quota.Set{}, totals: map[types.NamespacedName]corev1.ResourceList{}, backings: map[string][]*quota.Backing{}}
	var writing sync.Mutex
	wanted, quotaNamespaces := sets.New(members...), sets.New(others...)
	err := gaps.Across(ctx, "resourcequotas", members, func(ctx context.Context, namespace string) error {
		var list corev1.ResourceQuotaList
		err := reader.List(ctx, &list, client.InNamespace(namespace), client.HasLabels{api.LabelQuota})
		writing.Lock()
		defer writing.Unlock()
		for i := range list.Items {
			if backing := quota.NewBacking(&list.Items[i]); wanted.Has(backing.Namespace) {
				books.backings[backing.Namespace] = append(books.backings[backing.Namespace], backing)
				quotaNamespaces.Insert(backing.QuotaNamespaces...)
			}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing ResourceQuotas: %w", err)
	}
	err = gaps.Across(ctx, api.ResourceQuotas, sets.List(quotaNamespaces), func(ctx context.Context, namespace string) error {
		var list api.HierarchicalResourceQuotaList
		err := reader.List(ctx, &list, client.InNamespace(namespace))
		writing.Lock()
		defer writing.Unlock()
		for i := range list.Items {
			hrq := &list.Items[i]
			books.Set[hrq.Namespace] = append(books.Set[hrq.Namespace], quota.Parse(hrq))
			books.totals[client.ObjectKeyFromObject(hrq)] = quota.Reported(hrq.Status)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing hierarchical quotas: %w", err)
	}
	return books, nil
}
