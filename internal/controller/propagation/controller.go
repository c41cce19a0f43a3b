// Package propagation gives each namespace its labels, its annotations, its copies, and the objects of quotas
// and add-ons. One controller writes them all, so that package rollout can put the writes in a safe order.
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

// Supplier places objects that have no source in the tree: quotas and add-ons each have one. It has its kinds
// watched with Watcher.Require, and calls Env.Replan when its objects change while the tree does not.
type Supplier interface {
	// Mark returns the label that its objects carry.
	Mark() propagate.Mark
	// Supply is called on every turn, for unmanaged namespaces too. It must be quick, and make no request.
	Supply(to *propagate.Destination) propagate.Supply
	// Withdrawn reports, from live reads, that whatever placed the object now places nothing in any namespace.
	// The object can then be deleted without reading its ancestors, and without Confirm.
	Withdrawn(ctx context.Context, object *propagate.Object) (bool, error)
	// Confirm is called before one of its objects is deleted, and reads live whatever else that depends on.
	// Supply is then called again.
	Confirm(ctx context.Context, namespace view.Live, object *propagate.Object) error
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
		Reset:  c.reset,
		Tree:   c.treeChanged,
		Object: c.objectChanged,
		Replan: func(r controller.Replan) { c.queue.AddEach(r.Lane, r.Namespaces...) },
	}) {
		c.queue.Run(ctx, c.reconcile)
	}
	return nil
}

// reset runs on a new leader, and when the configuration changes. Either may have revocations to make.
func (c *Controller) reset() {
	for _, watched := range c.Kinds.Current().Watched {
		for _, object := range watched.All() {
			c.noteRestored(watched.Kind, object)
		}
	}
	c.queue.AddEach(work.Revoke, c.View.Names()...)
}

// treeChanged uses the revocation lane for any change that may take access away. Labels count, because they select RoleBindings.
func (c *Controller) treeChanged(change view.TreeChange) {
	switch name := change.After.Name; {
	case !change.Before.Exists() && !change.After.Exists():
	case change.Created():
		c.queue.Add(work.Onboard, name)
		c.queue.Add(work.Bulk, c.View.Subtree(name)...)
	case change.ReachesDescendants():
		c.queue.Add(work.Revoke, c.View.Subtree(name)...)
	case change.UserLabelsChanged():
		c.queue.Add(work.Revoke, name)
	case change.Before.Namespace != change.After.Namespace || change.Before.InUse != change.After.InUse:
		c.queue.Add(work.Bulk, name)
	}
	// A parent that the selector does not match is managed only while it has a child or an anchor.
	for _, parent := range change.Parents() {
		if node := c.View.Node(parent); node.Exists() && !c.View.Settings().Scope.Selects(node.Namespace.Labels) {
			c.queue.Add(work.Bulk, parent)
		}
	}
}

func (c *Controller) objectChanged(change kinds.ObjectChange) {
	kind, before, after := change.Kind, change.Before, change.After
	// Kubernetes rewrites a quota's status for every charge, which changes no plan.
	if kind == propagate.ResourceQuotas() && propagate.PlansAlike(before, after) {
		return
	}
	object := cmp.Or(after, before)
	if before == nil {
		c.noteRestored(kind, after)
	}
	lane := work.Bulk
	if report, found := c.Reports.Get(c.View.Node(object.Namespace)); found && report.Waiting != "" {
		lane = work.Onboard
	} else if before != nil && after != nil && after.Origin.Mark == propagate.MarkCopy {
		lane = c.pace.lane(sourceKey(kind, after.Origin.Name, after.Name))
	}
	c.queue.Add(lane, object.Namespace)
	if propagate.ChangesDescendants(before, after) {
		c.sourceChanged(change, object.Namespace, object.Name)
	}
}

func (c *Controller) sourceChanged(change kinds.ObjectChange, namespace, name string) {
	if change.After == nil {
		c.sources.forget(change.Kind, namespace, name)
	}
	source := sourceKey(change.Kind, namespace, name)
	c.pace.noteEdit(source)
	lane := c.pace.lane(source)
	if change.Kind.GivesAccess() && propagate.MayRevoke(change.Before, change.After) {
		lane = work.Revoke
	}
	if watched, found := c.Kinds.Current().Find(change.Kind.GroupResource()); found && watched.Rule.Spec.Mode != api.Ignore {
		c.queue.Add(lane, c.View.Subtree(namespace)[1:]...)
	}
}
