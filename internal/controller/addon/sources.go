package addon

import (
	"cmp"
	"time"

	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/work"
)

// rotationDelay batches the edits of an add-on's sources, so that one which never rests does not cause a fan-out for each edit.
const rotationDelay = 500 * time.Millisecond

// sourceChanged follows a change to an object that add-ons copy from their home.
func (c *Controller) sourceChanged(change kinds.ObjectChange) {
	object := cmp.Or(change.After, change.Before)
	for _, a := range c.registry.Set().All() {
		if !a.CopiesFrom(change.Kind, object.Namespace, object.Name) {
			continue
		}
		usable := func(source *propagate.Object) bool { return a.SourceProblem(addon.Copy{}, source) == nil }
		if !usable(change.Before) || !usable(change.After) {
			// A new revision keeps the Addon from being Ready until every target has caught up.
			c.registry.publish(work.Bulk, named(a.Name), func(*state) bool { return true })
		} else if change.Before.Digest != change.After.Digest {
			c.queue.AddAfter(work.Bulk, keyRotation+a.Name, rotationDelay)
		}
	}
}

// rotate has the add-on's targets planned again.
func (c *Controller) rotate(name string) {
	if a := c.registry.Set().Find(name); a != nil {
		c.Replan(work.Bulk, c.registry.reachedBy([]*addon.Addon{a})...)
	}
}
