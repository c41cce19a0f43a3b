// Package propagation gives each namespace its labels, its annotations, its copies, and the objects of quotas
// and add-ons. One controller writes them all, so that package rollout can put the writes in a safe order.
package propagation

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/lru"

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
	// Confirm is called before a step deletes or takes over one of its objects, and reads live whatever that depends on.
	// It calls readLineage if that includes the namespace's ancestors. Supply is then called again.
	Confirm(ctx context.Context, step propagate.Step, readLineage func() (view.Live, error)) error
}

const (
	// keyEverything is no namespace's name. Its turn queues them all.
	keyEverything = "/everything"
	// resetDelay lets the steps by which an add-on's new kind is watched, listed and recorded share one pass over the namespaces.
	resetDelay = 200 * time.Millisecond
)

// Controller is the propagation controller.
type Controller struct {
	*controller.Env

	queue        *work.Queue
	suppliers    []Supplier
	pullSecrets  *kinds.PullSecrets
	sources      *sources
	restoreGrace time.Duration
	writes       *prometheus.CounterVec

	// lastRestored is when somebody else last created a marked object, in Unix seconds.
	lastRestored atomic.Int64
	// planned is the set of kinds at the latest reset.
	planned atomic.Pointer[kinds.Set]
	// memories holds a *memory for each namespace that needs one.
	memories sync.Map
	// defaults holds a propagate.Defaults for each template of an add-on that has needed one.
	defaults *lru.Cache
}

// New returns a controller for the leader to start. After a restore, a copy waits restoreGrace for its source.
func New(env *controller.Env, suppliers []Supplier, pullSecrets *kinds.PullSecrets, restoreGrace time.Duration) *Controller {
	c := &Controller{
		Env: env, queue: env.Scheduler.NewQueue("propagation"), suppliers: suppliers, pullSecrets: pullSecrets,
		sources: newSources(env), restoreGrace: restoreGrace, defaults: lru.New(rememberedTemplates),
		writes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "hnc_object_writes_total", Help: "Attempts to bring a copy, or another object that Espalier places, in line.",
		}, []string{"resource", "action", "result"}),
	}
	env.Metrics.MustRegister(c.writes, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "hnc_failed_copies", Help: "Objects that persistently cannot be placed. Only the leader counts them.",
	}, func() float64 { return float64(env.Reports.FailureCount()) }))
	return c
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	c.pullSecrets.Changes.Subscribe(func(namespace string) { c.queue.Add(work.Bulk, namespace) })
	return c.Run(ctx, c.queue, c.reconcile, controller.Handlers{
		Reset:  c.reset,
		Tree:   c.treeChanged,
		Object: c.objectChanged,
		Replan: func(r controller.Replan) { c.queue.AddEach(r.Lane, r.Namespaces...) },
	})
}

// reset plans every namespace again. A new leader and a changed configuration may have revocations to make.
func (c *Controller) reset() {
	set := c.Kinds.Current()
	previous := c.planned.Swap(set)
	if previous == nil {
		for _, watched := range set.Watched {
			for _, object := range watched.All() {
				c.noteRestored(watched.Kind, object)
			}
		}
	}
	if previous == nil || !set.MadeFrom(previous.Configuration) {
		c.queue.AddEach(work.Revoke, c.View.Names()...)
	} else {
		c.queue.AddAfter(work.Bulk, keyEverything, resetDelay)
	}
}

// treeChanged uses the revocation lane for any change that may take access away. Labels count, because they select RoleBindings.
func (c *Controller) treeChanged(change view.TreeChange) {
	switch name := change.After.Name; {
	case !change.Before.Exists() && !change.After.Exists():
	case change.Created():
		c.queue.Add(work.Onboard, name)
		c.queue.Add(work.Bulk, c.View.Subtree(name)...)
	case change.ReachesDescendants():
		c.queue.AddSubtree(work.Revoke, c.View.Subtree(name))
	case change.UserLabelsChanged():
		c.queue.Add(work.Revoke, name)
	case change.Before.Namespace != change.After.Namespace || change.Before.InUse != change.After.InUse:
		c.queue.Resume(work.Bulk, name)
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
		lane = c.sources.lane(sourceKey(kind, after.Origin.Name, after.Name))
	}
	if ownWrite := object.Source == nil && object.RestoredAt == 0 && (before == nil || before.Source == nil); ownWrite {
		c.queue.Resume(lane, object.Namespace)
	} else {
		c.queue.Add(lane, object.Namespace)
	}
	if propagate.ChangesDescendants(before, after) {
		c.sourceChanged(change, object.Namespace, object.Name)
	}
}

func (c *Controller) sourceChanged(change kinds.ObjectChange, namespace, name string) {
	if change.After == nil {
		c.sources.forget(change.Kind, namespace, name)
	}
	source := sourceKey(change.Kind, namespace, name)
	c.sources.noteEdit(source)
	watched, found := c.Kinds.Current().Find(change.Kind.GroupResource())
	if !found || watched.Rule.Spec.Mode == api.Ignore {
		return
	}
	lane, subtree := c.sources.lane(source), c.View.Subtree(namespace)
	// A source that reaches further can take the place of an object that grants more.
	mayDisplace := func(descendant string) bool { return watched.Get(descendant, name) != nil }
	if change.Kind.GivesAccess() && (propagate.MayRevoke(change.Before, change.After) ||
		propagate.ChangesReach(change.Before, change.After) && slices.ContainsFunc(subtree[1:], mayDisplace)) {
		lane = work.Revoke
	}
	c.queue.AddSubtree(lane, subtree)
}
