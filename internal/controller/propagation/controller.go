// Package propagation brings each namespace to what it should have: its labels and annotations,
// its copies, and what quotas and add-ons supply. One controller does it all, because the order matters.
package propagation

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// Supplier defines objects of its own for a namespace. It has their kinds watched with View.Require,
// and calls View.Replan when they change for another reason than the tree.
type Supplier interface {
	// Mark is the label on its objects.
	Mark() propagate.Mark
	// Supply is asked on every turn, for unmanaged namespaces too. It must be quick, and make no request.
	Supply(to *propagate.Destination) propagate.Supply
	// Withdrawn reports, from live reads, that an object's origin now places nothing anywhere.
	// Its deletion then does not rest on the namespace's ancestry, and needs no Confirm.
	Withdrawn(ctx context.Context, doomed *propagate.Object) (bool, error)
	// Confirm is called before an object of its own is deleted, and reads live whatever that rests on.
	// Supply is then asked again.
	Confirm(ctx context.Context, live view.Live, doomed *propagate.Object) error
}

// Controller is the propagation controller.
type Controller struct {
	*controller.Env

	queue        *work.Queue
	suppliers    []Supplier
	sources      *sources
	pace         pace
	restoreGrace time.Duration
	writes       *prometheus.CounterVec

	// lastRestored is when somebody else last created a marked object, in Unix seconds.
	lastRestored atomic.Int64

	mu       sync.Mutex
	memories map[string]*memory
}

// New returns a controller for the leader to start. After a restore, a copy waits restoreGrace for its source.
func New(env *controller.Env, suppliers []Supplier, restoreGrace time.Duration) *Controller {
	c := &Controller{
		Env: env, queue: env.Scheduler.NewQueue("propagation"), suppliers: suppliers,
		sources: newSources(env), pace: newPace(), restoreGrace: restoreGrace, memories: map[string]*memory{},
		writes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "hnc_object_writes_total", Help: "Attempts to bring a copy, or another object that Espalier places, in line.",
		}, []string{"resource", "action", "result"}),
	}
	env.Metrics.MustRegister(c.writes, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "hnc_failed_copies", Help: "Objects that lastingly cannot be placed. Only the leader counts them.",
	}, func() float64 { return float64(env.Reports.FailureCount()) }))
	return c
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	if c.Watch(ctx, controller.Handlers{
		Reset:  func() { c.queue.AddEach(work.Bulk, c.View.Names()...) },
		Tree:   c.treeChanged,
		Object: c.objectChanged,
		Replan: func(r controller.Replan) { c.queue.AddEach(r.Lane, r.Namespaces...) },
	}) {
		c.queue.Run(ctx, c.reconcile)
	}
	return nil
}

func (c *Controller) treeChanged(change view.TreeChange) {
	name := change.After.Name
	if change.Created() {
		c.queue.Add(work.Onboard, name)
	}
	switch {
	case !change.Before.Exists() && !change.After.Exists():
	case change.AncestryChanged() && !change.Created():
		c.queue.Add(work.Revoke, c.View.Subtree(name)...)
	case change.ReachesDescendants():
		c.queue.Add(work.Bulk, c.View.Subtree(name)...)
	case change.Before.Namespace != change.After.Namespace || change.Before.InUse != change.After.InUse:
		c.queue.Add(work.Bulk, name)
	}
	// A child or an anchor can be all that keeps a namespace managed.
	for _, holder := range change.Parents() {
		if node := c.View.Node(holder); node.Exists() && !c.View.Settings().Scope.Selects(node.Namespace.Labels) {
			c.queue.Add(work.Bulk, holder)
		}
	}
}

func (c *Controller) objectChanged(change kinds.ObjectChange) {
	kind, before, after := change.Kind, change.Before, change.After
	// Each charge to a quota rewrites its status.
	if kind == propagate.ResourceQuotas() && propagate.PlansAlike(before, after) {
		return
	}
	namespace := cmp.Or(after, before).Namespace
	if before == nil && after.RestoredAt > c.lastRestored.Load() && c.guarded(kind, after) {
		c.lastRestored.Store(after.RestoredAt)
	}
	lane := work.Bulk
	if report, found := c.Reports.Get(c.View.Node(namespace)); found && report.Waiting != "" {
		lane = work.Onboard
	} else if before != nil && after != nil && after.Origin.Mark == propagate.MarkCopy {
		lane = c.laneFor(sourceKey(kind, after.Origin.Name, after.Name))
	}
	c.queue.Add(lane, namespace)

	if !propagate.ChangesDescendants(before, after) {
		return
	}
	if after == nil {
		c.sources.forget(kind, namespace, before.Name)
	}
	source := sourceKey(kind, namespace, cmp.Or(after, before).Name)
	c.pace.noteEdit(source)
	lane = c.laneFor(source)
	if kind.GivesAccess() && propagate.Withdraws(before, after) {
		lane = work.Revoke
	}
	if watched, found := c.Kinds.Current().Find(kind.GroupResource()); found && watched.Rule.Spec.Mode != api.Ignore {
		c.queue.Add(lane, c.View.Subtree(namespace)[1:]...)
	}
}

func (c *Controller) laneFor(source string) work.Lane {
	if c.pace.restless(source) {
		return work.Retry
	}
	return work.Bulk
}

// guarded reports whether only an operator can have created a marked object. Any other is no sign of a restore.
func (c *Controller) guarded(kind propagate.Kind, object *propagate.Object) bool {
	watched, found := c.Kinds.Current().Find(kind.GroupResource())
	return found && watched.Guards(object.Origin.Mark) && c.View.Settings().Manages(c.View.Node(object.Namespace))
}

// recall returns what earlier turns learned about a namespace. Only its current turn may use it.
func (c *Controller) recall(namespace string) *memory {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.memories[namespace], &memory{})
}

func (c *Controller) remember(namespace string, m *memory) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.empty() {
		delete(c.memories, namespace)
	} else {
		c.memories[namespace] = m
	}
}
