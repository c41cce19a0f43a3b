package quota

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/work"
)

// expiryPeriod is how often the ledger is read. A reservation that is open in two reads in a row counts as lost.
const expiryPeriod = 3 * time.Second

// maintainLedger creates the ledger before the first charge, and expires reservations until ctx ends.
func (c *Controller) maintainLedger(ctx context.Context) {
	if err := c.reserver.ensure(ctx); err != nil && ctx.Err() == nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot make the ledger of quota reservations; the first charge will try again")
	}
	var earlier []quota.Reservation
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if len(c.cache.quotaNamespaces()) == 0 {
			return
		}
		open, err := c.reserver.open(ctx)
		for _, r := range open {
			if slices.ContainsFunc(earlier, func(e quota.Reservation) bool { return e.Key() == r.Key() && e.Base == r.Base }) {
				err = errors.Join(err, c.fence(ctx, r))
			}
		}
		if earlier = open; err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "Cannot expire quota reservations")
		}
	}, expiryPeriod)
}

// fence gives the backing quota a new version, so that the reserved write can no longer succeed. If we only dropped the
// reservation, a slow write could still be stored after others had taken its room.
func (c *Controller) fence(ctx context.Context, r quota.Reservation) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":"%d","annotations":{%q:"%[1]d"}}}`, r.Base, api.AnnotationQuotaFenced)
	rq := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}}
	if err := c.Write.Client.Patch(ctx, rq, client.RawPatch(types.MergePatchType, patch)); !work.Stale(err) {
		return err
	}
	return nil
}
