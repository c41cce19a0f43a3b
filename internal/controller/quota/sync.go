package quota

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/work"
)

// failoverTime is well above the time that a replica needs to take the default lease over.
const failoverTime = 30 * time.Second

// scheduleSync has a backing quota's objects counted one interval after its usage has changed. Every replica keeps these timers,
// so that a new leader knows what is due without counting everything.
func (c *Cache) scheduleSync(before, after *quota.Backing) {
	if c.syncInterval > 0 && before != nil && after != nil && !before.SameUsage(after) {
		c.syncs.AddAfter(work.Retry, after.Key().String(), c.syncInterval)
	}
}

// sync counts the objects that a backing quota is charged for, and has Kubernetes count again if the figures differ. They do after a
// create that was charged and then failed, which Kubernetes would notice only within five minutes.
func (c *Cache) sync(ctx context.Context, turn work.Turn) error {
	namespace, name, _ := strings.Cut(turn.Key, "/")
	backing := c.backings.Get(namespace, name)
	if backing == nil || !c.View.Node(namespace).Active() {
		return nil
	}
	if c.leader.Load() == nil {
		// Look once more, in case the leader has died and this replica is about to take over.
		if c.Clock.Since(backing.UsageSeenAt) < c.syncInterval+failoverTime {
			c.syncs.AddAfter(work.Retry, turn.Key, failoverTime)
		}
		return nil
	}
	// A recount would erase a charge whose object is not stored yet, so wait until the namespace is quiet.
	if wait := recountDelay - c.Clock.Since(backing.UsageSeenAt); wait > 0 {
		c.syncs.AddAfter(work.Retry, turn.Key, wait)
		return nil
	}
	quotas := quota.InNamespaces(c, backing.QuotaNamespaces)
	i := slices.IndexFunc(quotas, func(q *quota.Quota) bool { return q.QuotaGroup == backing.QuotaGroup })
	if i < 0 {
		return nil
	}
	byKind := map[schema.GroupResource][]quota.Line{}
	for _, line := range backing.Lines {
		if kind, known := quota.CountedKind(line.Resource); known && line.Counted {
			byKind[kind] = append(byKind[kind], line)
		}
	}
	var failures error
	for kind, lines := range byKind {
		differs, err := c.differs(ctx, namespace, kind, lines, quotas[i].Scope)
		if differs {
			return c.askForRecount(ctx, backing)
		}
		// A kind that the manager may not list, or that is gone, is left to Kubernetes.
		if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// differs lists one kind in a namespace, and reports whether its objects use other amounts than the lines say.
func (c *Cache) differs(ctx context.Context, namespace string, kind schema.GroupResource, lines []quota.Line, scope quota.Scope) (bool, error) {
	// Tenants choose the size of their pods, so hold only a few at a time.
	const pageSize = 25
	if err := c.listing.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer c.listing.Release(1)
	counted := make([]resource.Quantity, len(lines))
	for next, more := "", true; more; more = next != "" {
		page, err := c.newList(kind)
		if err != nil {
			return false, err
		}
		if err := c.Write.Client.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
			return false, fmt.Errorf("counting %s in namespace %q: %w", kind, namespace, err)
		}
		next = page.GetContinue()
		// It fails only for what is not a list.
		_ = meta.EachListItem(page, func(object runtime.Object) error {
			for i, line := range lines {
				counted[i].Add(quota.UseOf(object, line.Resource, scope, c.Clock.Now()))
			}
			return nil
		})
	}
	return !slices.EqualFunc(lines, counted, func(line quota.Line, amount resource.Quantity) bool { return line.Used.Equal(amount) }), nil
}

// newList returns a list of whole objects where their content decides the usage, and otherwise one of metadata.
func (c *Cache) newList(kind schema.GroupResource) (client.ObjectList, error) {
	switch kind {
	case corev1.Resource("pods"):
		return &corev1.PodList{}, nil
	case corev1.Resource("services"):
		return &corev1.ServiceList{}, nil
	case corev1.Resource("persistentvolumeclaims"):
		return &corev1.PersistentVolumeClaimList{}, nil
	}
	found, err := c.Write.Client.RESTMapper().KindFor(kind.WithVersion(""))
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(found.GroupVersion().WithKind(found.Kind + "List"))
	return list, err
}
