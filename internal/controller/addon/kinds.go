package addon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/work"
)

// recordKinds enters a kind in the HNCConfiguration before its first object is placed, and strikes it after its last has gone.
func (c *Controller) recordKinds(ctx context.Context) (err error) {
	stored := c.registry.configurations.Get("", api.ConfigurationName)
	current := c.registry.snapshot()
	if stored == nil || current.idle() {
		return nil
	}
	recorded := addon.RecordedKinds(stored)
	placed, wanted := current.placedKinds(), sets.New(recorded...)
	for kind := range placed {
		if _, unwatched := current.watched(kind); unwatched == nil {
			wanted.Insert(kind)
		}
	}
	// Until every namespace has caught up, a write that an older revision asked for may still land.
	if c.settled.Load() == current.revision {
		for kind := range wanted.Difference(placed) {
			gone, failure := c.takenBack(ctx, current, kind)
			if err = errors.Join(err, failure); gone {
				wanted.Delete(kind)
			}
		}
	}
	var failure error
	if kinds := addon.SortedKinds(wanted); !slices.Equal(kinds, recorded) {
		failure = c.writeRecord(ctx, stored, kinds)
	}
	if !work.Stale(failure) {
		c.registry.publish("", func(next *state) bool {
			news := (next.recordErr == nil) != (failure == nil)
			next.recordErr = failure
			return news
		})
	}
	return errors.Join(err, failure)
}

// takenBack reports whether no add-on has an object of the kind any more.
func (c *Controller) takenBack(ctx context.Context, current snapshot, kind schema.GroupKind) (bool, error) {
	tracked, unwatched := current.watched(kind)
	if errors.Is(unwatched, addon.ErrPending) {
		return false, nil
	}
	if unwatched != nil {
		// Its objects went with its CRD. A missing grant, or a failed discovery, says nothing about them.
		_, failure := c.view.Catalog().FindKind(kind)
		return failure != nil && failure.Reason != api.ReasonUnknown, nil
	}
	if slices.ContainsFunc(tracked.All(), func(object *propagate.Object) bool { return object.Origin.Mark == propagate.MarkAddon }) {
		return false, nil
	}
	left, _, err := tracked.List(ctx, client.HasLabels{api.LabelAddon})
	return err == nil && len(left) == 0, err
}

// writeRecord names its one key: a computed patch would null the map if it emptied, with the annotation that the mirror leaves out.
func (c *Controller) writeRecord(ctx context.Context, stored *api.HNCConfiguration, kinds []schema.GroupKind) error {
	record := []byte("null")
	if len(kinds) > 0 {
		// A string always encodes.
		record, _ = json.Marshal(addon.Record(kinds))
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%s}}}`, stored.ResourceVersion, api.AnnotationAddonKinds, record)
	patched := &api.HNCConfiguration{ObjectMeta: metav1.ObjectMeta{Name: stored.Name}}
	if err := c.view.Client.Patch(ctx, patched, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	c.registry.configurations.Observe(patched)
	return nil
}
