package addon

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/work"
)

// recordKinds lists a kind in the HNCConfiguration before its first object is placed, and removes it after its last is gone. A new
// leader then knows which kinds to clean up, even if the Addon has been deleted.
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
	// Remove kinds only when every namespace has caught up, because a write for an older revision may still be running.
	if c.settled.Load() == current.revision {
		for kind := range wanted.Difference(placed) {
			gone, failure := c.allDeleted(ctx, current, kind)
			if err = errors.Join(err, failure); gone {
				wanted.Delete(kind)
			}
		}
	}
	var failure error
	if kinds := addon.SortedKinds(wanted); !slices.Equal(kinds, recorded) {
		failure = c.Write.Annotate(ctx, c.registry.configurations, stored, func(annotations map[string]string) {
			if annotations[api.AnnotationAddonKinds] = addon.Record(kinds); len(kinds) == 0 {
				delete(annotations, api.AnnotationAddonKinds)
			}
		})
	}
	if !work.Stale(failure) {
		c.registry.publish(work.Bulk, (*addon.Addon).On, func(next *state) bool {
			news := (next.recordErr == nil) != (failure == nil)
			next.recordErr = failure
			return news
		})
	}
	return errors.Join(err, failure)
}

// allDeleted reports whether no add-on has an object of the kind any more.
func (c *Controller) allDeleted(ctx context.Context, current snapshot, kind schema.GroupKind) (bool, error) {
	watched, unwatched := current.watched(kind)
	if errors.Is(unwatched, addon.ErrPending) {
		return false, nil
	}
	if unwatched != nil {
		// If the CRD is gone, so are its objects. A missing grant or a failed discovery proves nothing about them.
		catalog := c.Kinds.Catalog()
		_, notFound := catalog.Kind(kind)
		return notFound != nil && catalog.Err == nil, nil
	}
	if slices.ContainsFunc(watched.All(), func(object *propagate.Object) bool { return object.Origin.Mark == propagate.MarkAddon }) {
		return false, nil
	}
	left, _, err := watched.List(ctx, client.HasLabels{api.LabelAddon})
	return err == nil && len(left) == 0, err
}
