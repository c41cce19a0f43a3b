// Package controller holds what the controllers in the folders below share. They never import each other.
package controller

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/events"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
	"github.com/espalier-k8s/espalier/internal/write"
)

// Env is what every controller of one manager works with.
type Env struct {
	// User is the manager's own user name.
	User      string
	Flags     api.ManagerSettings
	View      *view.View
	Kinds     *kinds.Watcher
	Write     write.Writer
	Moves     *write.Moves
	Scheduler *work.Scheduler
	Events    *events.Recorder
	Metrics   prometheus.Registerer
	Clock     clock.PassiveClock
	Reports   Reports
	// PreviousLeaderSeen returns when the leader before this one last renewed its lease. It is zero if there was none.
	PreviousLeaderSeen func() time.Time

	replans work.Topic[Replan]
}

// Replan asks the propagation controller to look at namespaces again.
type Replan struct {
	Lane       work.Lane
	Namespaces []string
}

// Handlers are a controller's event handlers. All but Reset can be nil. They must be quick, and must not write to a store.
type Handlers struct {
	// Reset is called when watching begins, and after a change that can affect any namespace.
	Reset func()
	// TreeOnly spares the controller the resets that only follow a change to the watched kinds.
	TreeOnly bool
	Tree     func(view.TreeChange)
	Object   func(kinds.ObjectChange)
	// Report is called when a namespace's propagation report changes.
	Report func(namespace string)
	// AddonRevision is called when only the add-ons' revision in a report changes.
	AddonRevision func(namespace string)
	Replan        func(Replan)
}

// Watch waits until the caches have synced, so that no controller acts on partial data, and then adds
// the handlers for good. It returns false if ctx ends first.
func (e *Env) Watch(ctx context.Context, h Handlers) bool {
	select {
	case <-ctx.Done():
		return false
	case <-e.Kinds.Synced():
	}
	e.View.TreeChanges.Subscribe(h.Tree)
	e.Kinds.ObjectChanges.Subscribe(h.Object)
	e.Reports.changes.Subscribe(h.Report)
	e.Reports.revisions.Subscribe(h.AddonRevision)
	e.replans.Subscribe(h.Replan)
	resets := &e.Kinds.Resets
	if h.TreeOnly {
		resets = &e.View.SetupChanges
	}
	resets.Subscribe(func(struct{}) { h.Reset() })
	h.Reset()
	return true
}

// Run is Watch, and then runs the queue until ctx ends.
func (e *Env) Run(ctx context.Context, queue *work.Queue, reconcile work.Handler, h Handlers) error {
	if e.Watch(ctx, h) {
		queue.Run(ctx, reconcile)
	}
	return nil
}

// Replan is called by add-ons and quotas when what they place in these namespaces has changed.
func (e *Env) Replan(lane work.Lane, namespaces ...string) {
	e.replans.Publish(Replan{lane, namespaces})
}
