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

// planSparingRestored plans one kind, and postpones the deletion of objects that a restore has brought back before their source.
// An object that has been seen together with its source no longer needs that protection.
func (t *turn) planSparingRestored(watched kinds.Watched, supplies []propagate.Supply) []propagate.Step {
	maps.DeleteFunc(t.memory.seenWithSource, func(key objectKey, _ types.UID) bool {
		return key.kind == watched.Kind && watched.Get(t.Key, key.name) == nil
	})
	t.noteSourcesOfRestored(watched, supplies)
	return slices.DeleteFunc(propagate.Plan(t.plan.namespace, watched.Rule, watched, supplies...), func(step propagate.Step) bool {
		if step.Action != propagate.Delete || step.Have.RestoredAt == 0 {
			return false
		}
		remaining := time.Unix(max(step.Have.RestoredAt, t.lastRestored.Load()), 0).Add(t.restoreGrace).Sub(t.now)
		if remaining <= 0 || t.memory.seenWithSource[keyOf(step)] == step.Have.UID {
			return false
		}
		t.queue.AddAfter(work.Bulk, t.Key, remaining)
		return true
	})
}

// noteSourcesOfRestored records the restored objects that are wanted now. That a plan does not delete one proves nothing:
// it may have arrived after the plan was made, or its supplier may be keeping it for a moment.
func (t *turn) noteSourcesOfRestored(watched kinds.Watched, supplies []propagate.Supply) {
	to := t.plan.namespace
	var unseen []*propagate.Object
	for object := range watched.In(t.Key) {
		if object.RestoredAt != 0 && t.memory.seenWithSource[objectKey{watched.Kind, object.Name}] != object.UID {
			unseen = append(unseen, object)
		}
	}
	if len(unseen) == 0 || !to.Managed || to.Halted() {
		return
	}
	wants := propagate.Wanted(to, watched.Rule, watched, propagate.Present(watched, to), supplies...)
	for _, object := range unseen {
		if wants[object.Name] != nil {
			put(&t.memory.seenWithSource, objectKey{watched.Kind, object.Name}, object.UID)
		}
	}
}
