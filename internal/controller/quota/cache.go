// Package quota keeps the cache of hierarchical quotas on every replica, reserves charges against them,
// and on the leader supplies backing quotas and reports status.
package quota

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/store"
	"github.com/espalier-k8s/espalier/internal/view"
)

// Cache are this replica's picture of limits and usage. They implement quota.UsageReader.
type Cache struct {
	*controller.Env

	hrqs     *store.Store[*api.HierarchicalResourceQuota]
	backings *store.Store[*quota.Backing]
	// leader is set once this replica's controller runs.
	leader atomic.Pointer[Controller]

	mu     sync.RWMutex
	quotas quota.Set
	usage  *quota.Usage
}

// NewCache returns cache for every replica to start. Call it before the view starts.
func NewCache(env *controller.Env) *Cache {
	const pageSize = 500
	b := &Cache{Env: env, quotas: quota.Set{}, usage: quota.NewUsage()}
	env.Kinds.Require(propagate.MarkQuota, propagate.ResourceQuotas().GroupVersionKind().GroupKind())
	b.hrqs = view.AddStore(env.View, api.ResourceQuotas, &api.HierarchicalResourceQuota{}, &api.HierarchicalResourceQuotaList{}, b.quotaChanged)
	b.backings = store.New(store.Feed[*quota.Backing]{
		Name: "backing quotas", Client: onlyBacking{env.Write.Client}, PageSize: pageSize,
		Object: &corev1.ResourceQuota{}, List: &corev1.ResourceQuotaList{},
		Summarize: b.summarize, CarryOver: (*quota.Backing).KeepSeenAt, Changed: b.backingChanged,
	})
	return b
}

// onlyBacking leaves users' own ResourceQuotas out of lists and watches.
type onlyBacking struct{ client.WithWatch }

func (c onlyBacking) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return c.WithWatch.List(ctx, list, append(options, client.HasLabels{api.LabelQuota})...)
}

func (c onlyBacking) Watch(ctx context.Context, list client.ObjectList, options ...client.ListOption) (watch.Interface, error) {
	return c.WithWatch.Watch(ctx, list, append(options, client.HasLabels{api.LabelQuota})...)
}

// Start keeps the cache until ctx ends.
func (b *Cache) Start(ctx context.Context) error {
	b.backings.Run(ctx)
	return nil
}

func (b *Cache) summarize(object client.Object) *quota.Backing {
	rq, _ := object.(*corev1.ResourceQuota)
	backing := quota.NewBacking(rq)
	backing.SeenAt = b.Clock.Now()
	// What is left in a namespace that an operator has since excluded is part of no tree.
	if !b.View.Settings().Scope.AdmitsName(backing.Namespace) {
		backing.QuotaNamespaces = nil
	}
	return backing
}

func (b *Cache) quotaChanged(before, after *api.HierarchicalResourceQuota) {
	hrq := cmp.Or(after, before)
	limitsChanged := before == nil || after == nil || before.UID != after.UID || before.Generation != after.Generation
	if limitsChanged {
		b.mu.Lock()
		held := slices.DeleteFunc(slices.Clone(b.quotas[hrq.Namespace]), func(q *quota.Quota) bool { return q.Name == hrq.Name })
		if after != nil {
			held = append(held, quota.Parse(after))
		}
		if b.quotas[hrq.Namespace] = held; len(held) == 0 {
			delete(b.quotas, hrq.Namespace)
		}
		b.mu.Unlock()
		b.View.SetInUse(hrq.Namespace, api.ResourceQuotas+"/"+hrq.Name, after != nil)
	}
	if c := b.leader.Load(); c != nil {
		c.quotaChanged(hrq.Namespace, limitsChanged)
	}
}

func (b *Cache) backingChanged(before, after *quota.Backing) {
	b.mu.Lock()
	b.usage.Set(cmp.Or(after, before).Key(), after)
	b.mu.Unlock()
	if c := b.leader.Load(); c != nil {
		c.backingChanged(before, after)
	}
}

// QuotasIn implements quota.Source.
func (b *Cache) QuotasIn(namespace string) []*quota.Quota {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.quotas[namespace]
}

// Total implements quota.UsageReader.
func (b *Cache) Total(q *quota.Quota) corev1.ResourceList {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.usage.Total(q.Account)
}

// Backings implements quota.UsageReader.
func (b *Cache) Backings(namespace string) []*quota.Backing {
	return slices.Collect(b.backings.In(namespace))
}

// holders lists the namespaces that hold a quota.
func (b *Cache) quotaNamespaces() []string {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return slices.Sorted(maps.Keys(b.quotas))
}

// Refresh reads the quotas of these namespaces live. It never drops one.
func (b *Cache) Refresh(ctx context.Context, namespaces ...string) error {
	for _, namespace := range namespaces {
		if err := b.hrqs.RefreshAll(ctx, client.InNamespace(namespace)); err != nil {
			return err
		}
	}
	return nil
}

// reach waits until the usage shows everything up to a resourceVersion, and returns how far it shows everything.
func (b *Cache) reach(ctx context.Context, revision uint64) (watched uint64, err error) {
	// The watch is nearly always there already, or an event away.
	err = wait.PollUntilContextCancel(ctx, time.Millisecond, true, func(context.Context) (bool, error) {
		watched = b.backings.Watched()
		return b.backings.Synced() && watched >= revision, nil
	})
	if err != nil {
		return 0, fmt.Errorf("this replica's watch of ResourceQuotas is at version %d, and has to reach %d: %w", watched, revision, err)
	}
	return watched, nil
}
