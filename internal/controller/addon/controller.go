package addon

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// The queue's keys. No namespace has such a name, so the work is charged to no tenant's tree.
const (
	keyHomes  = "/homes"
	keyKinds  = "/kinds"
	keyStatus = "/status"
)

// statusDelay gathers the reports of a fan-out into a few writes.
const statusDelay = 500 * time.Millisecond

// Controller does the leader's part: homes, the record of kinds, and statuses.
type Controller struct {
	*controller.Env

	registry *Registry
	queue    *work.Queue

	// census belongs to the turns of keyStatus.
	census census
	// settled is the last revision that every namespace was seen to have caught up with.
	settled atomic.Uint64

	mu sync.Mutex
	// dirty are the namespaces to count again, and recount says that all are.
	dirty   sets.Set[string]
	recount bool
	// refusals say, by the name of a home, why it is not being made.
	refusals map[string]string
}

// New returns a controller for the leader to start. The view must not have started.
func New(registry *Registry) *Controller {
	c := &Controller{Env: registry.Env, registry: registry, queue: registry.Scheduler.NewQueue("addon"), dirty: sets.New[string]()}
	registry.changed = c.wake
	return c
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	if c.Watch(ctx, controller.Handlers{Reset: c.reset, Tree: c.treeChanged, Object: c.objectChanged, Report: c.touch}) {
		c.queue.Run(ctx, c.reconcile)
	}
	return nil
}

func (c *Controller) reconcile(ctx context.Context, turn work.Turn) error {
	switch turn.Key {
	case keyHomes:
		return c.makeHomes(ctx)
	case keyKinds:
		return c.recordKinds(ctx)
	}
	return c.writeStatuses(ctx)
}

func (c *Controller) wake() {
	// Namespaces hold their grants back until a new kind is on record.
	c.queue.AddEach(work.Onboard, keyKinds, keyHomes)
	c.queue.AddAfter(work.Bulk, keyStatus, statusDelay)
}

func (c *Controller) reset() {
	c.mu.Lock()
	c.recount = true
	c.mu.Unlock()
	c.wake()
}

// touch has a namespace counted again.
func (c *Controller) touch(namespace string) {
	if c.registry.current.Load().idle() {
		return
	}
	c.mu.Lock()
	c.dirty.Insert(namespace)
	c.mu.Unlock()
	c.queue.AddAfter(work.Bulk, keyStatus, statusDelay)
}

func (c *Controller) treeChanged(change view.TreeChange) {
	name := change.After.Name
	c.touch(name)
	for _, a := range c.registry.Set().All() {
		if a.On() && a.HomeName() == name && (change.AncestryChanged() || change.Before.Exists() != change.After.Exists()) {
			c.registry.publish(a.Name, func(*state) bool { return true })
		}
	}
}

func (c *Controller) objectChanged(change kinds.ObjectChange) {
	kind, before, after := change.Kind, change.Before, change.After
	// An account of the user's own changes what the status says, and the last object to go frees its kind.
	if kind == propagate.ServiceAccounts() || after == nil && before.Origin.Mark == propagate.MarkAddon {
		c.touch(cmp.Or(after, before).Namespace)
	}
}
