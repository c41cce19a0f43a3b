package propagation

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/work"
)

// noteRestored records the creation time of a marked object that the manager did not create.
// Only objects that admission guards count, so that a tenant cannot prolong the restore grace.
func (c *Controller) noteRestored(kind propagate.Kind, object *propagate.Object) {
	if object.RestoredAt <= c.lastRestored.Load() {
		return
	}
	watched, found := c.Kinds.Current().Find(kind.GroupResource())
	if found && watched.Guards(object.Origin.Mark) && c.View.Settings().Manages(c.View.Node(object.Namespace)) {
		c.lastRestored.Store(object.RestoredAt)
	}
}

// spareRestored postpones the deletion of objects that a restore has brought back before their source.
// An object that has been seen together with its source no longer needs that protection.
func (t *turn) spareRestored(watched kinds.Watched, steps []propagate.Step) []propagate.Step {
	maps.DeleteFunc(t.memory.seenWithSource, func(key objectKey, _ types.UID) bool {
		return key.kind == watched.Kind && watched.Get(t.Key, key.name) == nil
	})
	sourceless := map[string]bool{}
	steps = slices.DeleteFunc(steps, func(step propagate.Step) bool {
		if step.Action != propagate.Delete || step.Have.RestoredAt == 0 {
			return false
		}
		sourceless[step.Name] = true
		remaining := time.Unix(max(step.Have.RestoredAt, t.lastRestored.Load()), 0).Add(t.restoreGrace).Sub(t.now)
		if remaining <= 0 || t.memory.seenWithSource[keyOf(step)] == step.Have.UID {
			return false
		}
		t.queue.AddAfter(work.Bulk, t.Key, remaining)
		return true
	})
	if t.plan.namespace.Managed && !t.plan.namespace.Halted() {
		for object := range watched.In(t.Key) {
			if object.RestoredAt != 0 && !sourceless[object.Name] && (object.Origin.Mark != propagate.MarkCopy || watched.Rule.Spec.Mode.Propagates()) {
				put(&t.memory.seenWithSource, objectKey{watched.Kind, object.Name}, object.UID)
			}
		}
	}
	return steps
}
