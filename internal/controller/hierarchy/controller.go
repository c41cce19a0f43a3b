// Package hierarchy keeps each namespace's HierarchyConfiguration: its existence, its finalizer,
// its status, and in a subnamespace the part of its spec that mirrors the anchor.
package hierarchy

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// Controller is the hierarchy controller.
type Controller struct {
	*controller.Env

	queue *work.Queue
}

// New returns a controller for the leader to start.
func New(env *controller.Env) *Controller {
	return &Controller{Env: env, queue: env.Scheduler.NewQueue("hierarchy")}
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	return c.Run(ctx, c.queue, c.reconcile, controller.Handlers{
		Reset:    func() { c.queue.AddEach(work.Bulk, c.View.Names()...) },
		TreeOnly: true,
		Tree:     c.treeChanged,
		Report:   c.enqueue,
	})
}

func (c *Controller) treeChanged(change view.TreeChange) {
	name := change.After.Name
	if change.Created() {
		c.queue.Add(work.Onboard, name)
	}
	if change.ReachesDescendants() {
		c.queue.Add(work.Bulk, c.View.Subtree(name)...)
	} else {
		c.enqueue(name)
	}
	for _, parent := range change.Parents() {
		c.enqueue(parent)
	}
}

// enqueue delays a parent that has many children, so that several changes share one write of its long status.
func (c *Controller) enqueue(name string) {
	children := view.Read(c.View, func(f *tree.Forest) int { return f.ChildCount(name) })
	c.queue.AddAfter(work.Bulk, name, min(time.Duration(children)*2*time.Millisecond, 2*time.Second))
}

// desired is a HierarchyConfiguration as it should be.
type desired struct {
	lineage        tree.Lineage
	spec           api.HierarchyConfigurationSpec
	needsFinalizer bool
	children       []string
	problems       []tree.Problem
}

func (c *Controller) reconcile(ctx context.Context, turn work.Turn) error {
	if node := c.View.Node(turn.Key); node.HasLeftoverHierarchy() {
		return c.deleteLeftover(ctx, node.Hierarchy)
	}
	want := c.desire(turn.Key)
	if want.needsLiveRead() {
		// Namespaces, anchors and HierarchyConfigurations have separate watches, and any of them can be behind.
		if _, err := c.View.RefreshWithCRD(ctx, turn.LastAsked, turn.Key); err != nil {
			return err
		}
		want = c.desire(turn.Key)
	}
	self := want.lineage.Self()
	if !self.Exists() {
		c.Reports.SetHierarchyError(turn.Key, nil)
		return nil
	}
	stored, err := c.writeSpec(ctx, want)
	if !work.Stale(err) {
		c.Reports.SetHierarchyError(turn.Key, err)
	}
	if stored == nil || err != nil {
		return err
	}
	return c.writeStatus(ctx, stored, want)
}

// deleteLeftover deletes the HierarchyConfiguration of an earlier namespace, which would put the next of that name in the old tree.
func (c *Controller) deleteLeftover(ctx context.Context, leftover *api.HierarchyConfiguration) error {
	c.Reports.SetHierarchyError(leftover.Namespace, nil)
	if !c.View.Settings().Scope.AdmitsName(leftover.Namespace) {
		return nil
	}
	err := cmp.Or(c.View.Hierarchies.Refresh(ctx, leftover.Namespace, leftover.Name), c.View.Namespaces.Refresh(ctx, "", leftover.Namespace))
	switch node := c.View.Node(leftover.Namespace); {
	case err != nil || node.Hierarchy != leftover || !node.HasLeftoverHierarchy():
		return cmp.Or(err, work.ErrStale)
	case leftover.DeletionTimestamp == nil:
		return c.Write.Delete(ctx, leftover)
	case !node.Exists():
		// Kubernetes refuses every edit in a namespace that does not exist.
		return nil
	}
	released := leftover.DeepCopy()
	released.Finalizers = nil
	return c.Write.Patch(ctx, c.View.Hierarchies, leftover, released)
}

func (c *Controller) desire(name string) desired {
	lineage := c.View.Trace(name)
	self := lineage.Self()
	want := desired{lineage: lineage, spec: self.Spec()}
	if !lineage.Managed {
		return want
	}
	if parent := self.SubnamespaceOf(); parent != "" && self.Active() {
		want.spec.Parent = parent
		want.spec.Labels, want.spec.Annotations = self.Declared()
	}
	deletedAlone := self.Hierarchy != nil && self.Hierarchy.DeletionTimestamp != nil && self.Active()
	want.needsFinalizer = !deletedAlone && view.Read(c.View, func(f *tree.Forest) bool { return f.HoldsAnchors(name) })
	want.children = c.View.Children(name)
	want.problems = slices.Concat(lineage.Problems(), self.SizeProblems(), policy.PatternProblems(want.spec.Subnamespaces, "No subnamespace can be made below"))
	if report, found := c.Reports.Get(self); found {
		want.problems = append(want.problems, report.Problems()...)
	} else if self.Hierarchy != nil {
		// A new leader has no report yet. Keep the stored failures until the propagation controller has made one.
		for _, condition := range self.Hierarchy.Status.Conditions {
			if condition.Type == api.ConditionPropagationFailed || condition.Reason == api.ReasonTooLarge && len(self.SizeProblems()) == 0 {
				want.problems = append(want.problems, tree.Problem{Type: condition.Type, Reason: condition.Reason, Message: condition.Message})
			}
		}
	}
	return want
}

// needsLiveRead reports whether the write would change a spec, or add a condition that a slow watch could have caused.
func (d desired) needsLiveRead() bool {
	self := d.lineage.Self()
	var shown []metav1.Condition
	if self.Hierarchy != nil {
		if !equality.Semantic.DeepEqual(d.spec, self.Hierarchy.Spec) {
			return true
		}
		shown = self.Hierarchy.Status.Conditions
	}
	return self.Active() && slices.ContainsFunc(d.problems, func(problem tree.Problem) bool {
		return (problem.Type == api.ConditionActivitiesHalted || problem.Reason == api.ReasonAnchorMissing) &&
			!slices.ContainsFunc(shown, func(c metav1.Condition) bool { return c.Reason == problem.Reason })
	})
}

// writeSpec returns the stored object, or nil if there is none and should be none.
func (c *Controller) writeSpec(ctx context.Context, want desired) (*api.HierarchyConfiguration, error) {
	self := want.lineage.Self()
	next := self.Hierarchy.DeepCopy()
	if next == nil {
		worthRecording := want.spec.Parent != "" || want.needsFinalizer || len(want.children)+len(want.problems) > 0
		if !worthRecording || !self.Active() || want.lineage.HaltedFor(api.ReasonDeletingCRD) {
			return nil, nil
		}
		next = &api.HierarchyConfiguration{ObjectMeta: metav1.ObjectMeta{Namespace: self.Name, Name: api.HierarchyName}}
	}
	next.Spec = *want.spec.DeepCopy()
	if !want.needsFinalizer {
		controllerutil.RemoveFinalizer(next, api.FinalizerHasSubnamespace)
	} else if next.DeletionTimestamp == nil {
		controllerutil.AddFinalizer(next, api.FinalizerHasSubnamespace)
	}

	var err error
	if self.Hierarchy == nil {
		err = c.Write.Create(ctx, c.View.Hierarchies, next)
	} else {
		err = c.Write.Patch(ctx, c.View.Hierarchies, self.Hierarchy, next)
	}
	if err != nil || next.DeletionTimestamp != nil && len(next.Finalizers) == 0 {
		return nil, err
	}
	return next, nil
}

func (c *Controller) writeStatus(ctx context.Context, stored *api.HierarchyConfiguration, want desired) error {
	self := want.lineage.Self()
	if self.Terminating() || want.lineage.HaltedFor(api.ReasonDeletingCRD) && stored.DeletionTimestamp == nil {
		return nil
	}
	next := stored.DeepCopy()
	next.Status.Children = want.children
	next.Status.Conditions = tree.Conditions(want.problems, stored.Status.Conditions, stored.Generation, c.Clock.Now())
	// Nobody waits for the observedGeneration of an object that the manager has just created, so do not write only that.
	if self.SubnamespaceOf() == "" || stored.Generation > 1 || len(want.children)+len(want.problems) > 0 {
		next.Status.ObservedGeneration = stored.Generation
	}
	return c.Write.Status(ctx, c.View.Hierarchies, stored, next)
}
