package quota

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/view"
)

var errCRDGone = errors.New("the HierarchicalResourceQuota CRD is being deleted; the limits stay until it is installed again")

// Mark is the label of backing quotas. With Supply and Confirm, it makes the cache a propagation.Supplier.
func (*Cache) Mark() propagate.Mark { return propagate.MarkQuota }

// Supply holds the namespace's grants back until Kubernetes enforces each of its backing quotas.
func (c *Cache) Supply(to *propagate.Destination) propagate.Supply {
	supply := propagate.Supply{Mark: propagate.MarkQuota}
	name, synced := to.Self().Name, c.backings.Synced()
	existing := c.Backings(name)
	for _, demand := range quota.Demands(c, to.Lineage, existing) {
		backing := demand.QuotaGroup.Of(existing)
		if demand.MetBy(backing) {
			supply.RecheckAfter = max(supply.RecheckAfter, backing.RemainingWait(c.Clock.Now()))
		}
		if !demand.MetBy(backing) || supply.RecheckAfter > 0 && supply.Wait == "" {
			supply.Wait = fmt.Sprintf("ResourceQuota %q to be counted", demand.Name)
		}
		// Until the backing quotas are listed, we do not know which names are taken.
		if synced {
			supply.Wants = append(supply.Wants, want(demand))
		}
	}
	// Delete a backing quota only when all that replace it are in force.
	keep := !synced || supply.Wait != "" || to.Halted() || !c.View.Settings().Scope.AdmitsName(name)
	supply.Keep = func(propagate.Kind, *propagate.Object) bool { return keep }
	return supply
}

func want(demand *quota.Demand) propagate.Want {
	// A ResourceQuota always converts.
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(demand.Object())
	delete(content, "status")
	return propagate.Supplied(propagate.ResourceQuotas(), &unstructured.Unstructured{Object: content})
}

// Confirm reads the quotas of the namespace and its ancestors live, in case one still needs the backing quota.
func (c *Cache) Confirm(ctx context.Context, _ propagate.Step, readLineage func() (view.Live, error)) error {
	live, err := readLineage()
	if err != nil {
		return err
	}
	if err := c.Refresh(ctx, quota.Path(live.Lineage())...); err != nil {
		return err
	}
	crd, err := c.View.RefreshCRD(ctx, api.ResourceQuotas)
	if err == nil && crd == nil {
		return errCRDGone
	}
	return err
}
