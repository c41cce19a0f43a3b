// Package quota caches hierarchical quotas and admits charges against them on every replica. On the leader, it also supplies the
// backing quotas and writes the status.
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

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/store"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// Cache holds the limits and the usage that this replica has seen. It implements quota.UsageReader.
type Cache struct {
	*controller.Env

	hrqs     *store.Store[*api.HierarchicalResourceQuota]
	backings *store.Store[*quota.Backing]
	// recounts is keyed by a backing quota that may have been charged for a refused request.
	recounts *work.Queue
	// syncs is keyed by a backing quota whose usage has changed since it was last compared with its objects.
	syncs        *work.Queue
	syncInterval time.Duration
	// listing bounds the lists that the syncs have in flight.
	listing *semaphore.Weighted
	// lastRefusals holds the time of each namespace's last refusal, for recountDelay.
	lastRefusals *cache.LRUExpireCache
	// leader is set once this replica's controller runs.
	leader atomic.Pointer[Controller]

	mu     sync.RWMutex
	quotas quota.Set
	usage  *quota.Usage
}

// NewCache returns a cache for every replica to start. Call it before the view starts.
// Usage that has changed is recounted after syncInterval, or never if that is 0.
func NewCache(env *controller.Env, syncInterval time.Duration) *Cache {
	const pageSize, refusingNamespaces, listsAtOnce = 500, 1024, 2
	c := &Cache{Env: env, quotas: quota.Set{}, usage: quota.NewUsage(), recounts: env.Scheduler.NewQueue("quota-recounts")}
	c.syncs, c.syncInterval, c.listing = env.Scheduler.NewQueue("quota-syncs"), syncInterval, semaphore.NewWeighted(listsAtOnce)
	c.lastRefusals = cache.NewLRUExpireCache(refusingNamespaces)
	env.Kinds.Require(propagate.MarkQuota, propagate.ResourceQuotas().GroupKind())
	c.hrqs = view.AddStore(env.View, api.ResourceQuotas, &api.HierarchicalResourceQuota{}, &api.HierarchicalResourceQuotaList{}, c.quotaChanged)
	c.backings = store.New(store.Feed[*quota.Backing]{
		Name: "backing quotas", Client: env.Write.Client, Only: []client.ListOption{client.HasLabels{api.LabelQuota}}, PageSize: pageSize,
		Object: &corev1.ResourceQuota{}, List: &corev1.ResourceQuotaList{},
		Summarize: c.summarize, CarryOver: (*quota.Backing).KeepSeenAt, Changed: c.backingChanged,
	})
	return c
}

// Start watches the backing quotas, and has them recounted, until ctx ends.
func (c *Cache) Start(ctx context.Context) error {
	go c.recounts.Run(ctx, c.recount)
	go c.syncs.Run(ctx, c.sync)
	c.backings.Run(ctx)
	return nil
}

func (c *Cache) summarize(object client.Object) *quota.Backing {
	rq, _ := object.(*corev1.ResourceQuota)
	backing := quota.NewBacking(rq)
	backing.SeenAt = c.Clock.Now()
	backing.UsageSeenAt = backing.SeenAt
	// A backing quota that is left in an excluded namespace is charged to no tree.
	if !c.View.Settings().Scope.AdmitsName(backing.Namespace) {
		backing.QuotaNamespaces = nil
	}
	return backing
}

func (c *Cache) quotaChanged(before, after *api.HierarchicalResourceQuota) {
	hrq := cmp.Or(after, before)
	limitsChanged := before == nil || after == nil || before.UID != after.UID || before.Generation != after.Generation
	if limitsChanged {
		c.mu.Lock()
		held := slices.DeleteFunc(slices.Clone(c.quotas[hrq.Namespace]), func(q *quota.Quota) bool { return q.Name == hrq.Name })
		if after != nil {
			held = append(held, quota.Parse(after))
		}
		if c.quotas[hrq.Namespace] = held; len(held) == 0 {
			delete(c.quotas, hrq.Namespace)
		}
		c.mu.Unlock()
		c.View.SetInUse(hrq.Namespace, api.ResourceQuotas+"/"+hrq.Name, after != nil)
	}
	if leader := c.leader.Load(); leader != nil {
		leader.quotaChanged(hrq.Namespace, limitsChanged)
	}
}

func (c *Cache) backingChanged(before, after *quota.Backing) {
	c.mu.Lock()
	c.usage.Set(cmp.Or(after, before).Key(), after)
	c.mu.Unlock()
	c.scheduleSync(before, after)
	if leader := c.leader.Load(); leader != nil {
		leader.backingChanged(before, after)
	}
}

// QuotasIn implements quota.Source.
func (c *Cache) QuotasIn(namespace string) []*quota.Quota {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.quotas[namespace]
}

// Total implements quota.UsageReader.
func (c *Cache) Total(q *quota.Quota) corev1.ResourceList {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.usage.Total(q.Account)
}

// Backings implements quota.UsageReader.
func (c *Cache) Backings(namespace string) []*quota.Backing {
	return slices.Collect(c.backings.In(namespace))
}

// quotaNamespaces lists the namespaces that hold a hierarchical quota.
func (c *Cache) quotaNamespaces() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Sorted(maps.Keys(c.quotas))
}

// Refresh reads the quotas of these namespaces live. It does not notice deletions.
func (c *Cache) Refresh(ctx context.Context, namespaces ...string) error {
	for _, namespace := range namespaces {
		if err := c.hrqs.RefreshAll(ctx, client.InNamespace(namespace)); err != nil {
			return err
		}
	}
	return nil
}

// waitFor waits until the watch of backing quotas has reached a resourceVersion.
func (c *Cache) waitFor(ctx context.Context, revision uint64) error {
	var watched uint64
	// Poll quickly, because the watch is rarely more than one event behind.
	err := wait.PollUntilContextCancel(ctx, time.Millisecond, true, func(context.Context) (bool, error) {
		watched = c.backings.Watched()
		return c.backings.Synced() && watched >= revision, nil
	})
	if err != nil {
		return fmt.Errorf("this replica's watch of ResourceQuotas is at version %d, and has to reach %d: %w", watched, revision, err)
	}
	return nil
}
