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
	"github.com/espalier-k8s/espalier/internal/work"
)

// recountDelay is how long after the last refusal a recount comes. Its writes can make a create fail with a conflict.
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

// recount makes Kubernetes count a backing quota's usage again, which it does only when spec.hard changes.
// So this adds a limit on a resource that does not exist. The propagation controller then takes it out again.
func (c *Cache) recount(ctx context.Context, turn work.Turn) error {
	namespace, name, _ := strings.Cut(turn.Key, "/")
	if c.backings.Get(namespace, name) == nil {
		return nil
	}
	if last, recent := c.lastRefusals.Get(namespace); recent {
		at, _ := last.(time.Time)
		c.recounts.AddAfter(work.Bulk, turn.Key, max(recountDelay-c.Clock.Since(at), time.Millisecond))
		return nil
	}
	patch := fmt.Appendf(nil, `{"spec":{"hard":{"count/recounts.%s":"%d"}}}`, api.Group, c.Clock.Now().Unix())
	return c.Write.Client.Patch(ctx, &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}, client.RawPatch(types.MergePatchType, patch))
}
