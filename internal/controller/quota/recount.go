package quota

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/work"
)

// recountDelay is how long a namespace must be quiet before a recount. Its writes can make a create fail with a conflict.
const recountDelay = 3 * time.Second

// noteRefusal asks for a recount. The API server charges a namespace's quotas one by one, and does not undo
// the earlier charges when a later one is refused. They would count against the whole tree for five minutes.
func (c *Cache) noteRefusal(refused *corev1.ResourceQuota) {
	for _, backing := range c.Backings(refused.Namespace) {
		if backing.Name != refused.Name {
			c.lastRefusals.Add(refused.Namespace, c.Clock.Now(), recountDelay)
			c.recounts.AddAfter(work.Bulk, backing.Key().String(), recountDelay)
		}
	}
}

// recount has a backing quota counted again, once its namespace has had no refusal for recountDelay.
func (c *Cache) recount(ctx context.Context, turn work.Turn) error {
	namespace, name, _ := strings.Cut(turn.Key, "/")
	backing := c.backings.Get(namespace, name)
	if backing == nil {
		return nil
	}
	if last, recent := c.lastRefusals.Get(namespace); recent {
		at, _ := last.(time.Time)
		c.recounts.AddAfter(work.Bulk, turn.Key, max(recountDelay-c.Clock.Since(at), time.Millisecond))
		return nil
	}
	return c.askForRecount(ctx, backing)
}

// askForRecount makes Kubernetes count a backing quota's usage again, which it does only when spec.hard changes.
// So this adds a limit on a resource that does not exist. The propagation controller then takes it out again.
// It fails if the quota has changed since this version, because a recount could erase the new charge.
func (c *Cache) askForRecount(ctx context.Context, backing *quota.Backing) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":"%d"},"spec":{"hard":{"count/recounts.%s":"%d"}}}`, backing.Revision, api.Group, c.Clock.Now().Unix())
	rq := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: backing.Namespace, Name: backing.Name}}
	return c.Write.Client.Patch(ctx, rq, client.RawPatch(types.MergePatchType, patch))
}
