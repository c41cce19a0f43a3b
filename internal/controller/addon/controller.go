package addon

import (
	"cmp"
	"context"
	"strings"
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

// These are the queue's keys. They are not namespace names, so their work is not charged to any tenant's tree.
const (
	keyHomes  = "/homes"
	keyKinds  = "/kinds"
	keyStatus = "/status"
	// keyRotation is followed by the name of an add-on whose sources have changed.
	keyRotation = "/rotation/"
)

// statusDelay batches the reports of a fan-out into a few writes of the status.
const statusDelay = 500 * time.Millisecond

// Controller runs on the leader. It creates the add-ons' home namespaces, records their kinds, and writes their status.
type Controller struct {
	*controller.Env

	registry *Registry
	queue    *work.Queue

	// progress is used only by the turns of keyStatus.
	progress progress
	// settled is the latest revision that every namespace has caught up with.
	settled atomic.Uint64
	// homeErrors say why a home namespace cannot be created, by its name.
	homeErrors atomic.Pointer[map[string]string]

	mu sync.Mutex
	// dirty are the namespaces to count again, and recount says that all are.
	dirty   sets.Set[string]
	recount bool
}

// New returns a controller for the leader to start. The view must not have started.
func New(registry *Registry) *Controller {
	c := &Controller{Env: registry.Env, registry: registry, queue: registry.Scheduler.NewQueue("addon"), dirty: sets.New[string]()}
	c.homeErrors.Store(&map[string]string{})
	registry.changed = c.wake
	return c
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	return c.Run(ctx, c.queue, c.reconcile, controller.Handlers{
		Reset: c.reset, Tree: c.treeChanged, Object: c.objectChanged, Report: c.touch, AddonRevision: c.touch,
	})
}

func (c *Controller) reconcile(ctx context.Context, turn work.Turn) error {
	if name, found := strings.CutPrefix(turn.Key, keyRotation); found {
		c.rotate(name)
		return nil
	}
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

// touch marks a namespace to be counted again.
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
			c.registry.publish(work.Revoke, named(a.Name), func(*state) bool { return true })
		}
	}
}

func (c *Controller) objectChanged(change kinds.ObjectChange) {
	c.sourceChanged(change)
	kind, before, after := change.Kind, change.Before, change.After
	// The status mentions a user's own ServiceAccount in the home. And once a kind's last object is gone, it can leave the record.
	if kind == propagate.ServiceAccounts() || after == nil && before.Origin.Mark == propagate.MarkAddon {
		c.touch(cmp.Or(after, before).Namespace)
	}
}
