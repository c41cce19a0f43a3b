package quota

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/work"
)

const anchorCount corev1.ResourceName = "count/" + api.ResourceAnchors + "." + api.Group

func anchorsUncounted(backing *quota.Backing) bool {
	line, limited := backing.Line(anchorCount)
	return limited && backing.Enforced && !line.Counted && len(backing.QuotaNamespaces) > 0
}

func (c *Controller) seedIfUncounted(backing *quota.Backing) {
	if anchorsUncounted(backing) {
		c.seeds.Add(work.Onboard, backing.Namespace)
	}
}

// seedAnchorCount counts a namespace's anchors when the controller-manager has skipped them. It notices a new CRD up to 30 s late,
// and then does not look at the quota again for minutes. Until the count is there, every anchor is refused.
func (c *Controller) seedAnchorCount(ctx context.Context, turn work.Turn) error {
	for _, backing := range c.cache.Backings(turn.Key) {
		if !anchorsUncounted(backing) {
			continue
		}
		anchors, _, err := c.View.Anchors.List(ctx, client.InNamespace(turn.Key))
		if err != nil {
			return err
		}
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":"%d"},"status":{"used":{%q:"%d"}}}`, backing.Revision, anchorCount, len(anchors))
		rq := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: backing.Namespace, Name: backing.Name}}
		if err := c.Write.Client.Status().Patch(ctx, rq, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return err
		}
	}
	return nil
}
