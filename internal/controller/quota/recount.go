package quota

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/work"
)

// recountDelay lets one recount serve a burst of refusals.
const recountDelay = time.Second

// noteRefusal asks for a recount. The API server charges a namespace's quotas one by one, and does not undo
// the earlier charges when a later one is refused. They would count against the whole tree for five minutes.
func (c *Cache) noteRefusal(namespace string) {
	if len(c.Backings(namespace)) > 1 {
		c.recounts.AddAfter(work.Bulk, namespace, recountDelay)
	}
}

// recount makes Kubernetes count a namespace's usage again, which it does only when spec.hard changes.
// So this adds a limit on a resource that does not exist. The propagation controller then takes it out again.
func (c *Cache) recount(ctx context.Context, turn work.Turn) (err error) {
	patch := fmt.Appendf(nil, `{"spec":{"hard":{"count/recounts.%s":"%d"}}}`, api.Group, c.Clock.Now().Unix())
	for _, backing := range c.Backings(turn.Key) {
		rq := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: backing.Namespace, Name: backing.Name}}
		err = errors.Join(err, client.IgnoreNotFound(c.Write.Client.Patch(ctx, rq, client.RawPatch(types.MergePatchType, patch))))
	}
	return err
}
