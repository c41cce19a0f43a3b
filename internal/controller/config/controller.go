// Package config keeps the HNCConfiguration and its status, and points admission at the kinds that propagate.
package config

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

const (
	keyStatus = "status"
	keyGuards = "guards"
	// countsDelay batches the changes of a fan-out into a few writes of the status.
	countsDelay = 2 * time.Second
	// countsRest is the pause after a write that changed the counts. Each write can make an operator's own edit conflict.
	countsRest = 10 * time.Second
	// countsHold is how long a fan-out keeps the status from being written, so that a tenant cannot freeze it.
	countsHold = 5 * time.Minute
	// recheckEvery is how soon we undo an edit to a guard's list of kinds, or to the status.
	recheckEvery = 5 * time.Second
)

// Controller is the configuration controller.
type Controller struct {
	*controller.Env

	queue      *work.Queue
	conditions *prometheus.GaugeVec
	// counted is the set of kinds whose counts were written at countedAt. Only the status's turn uses these.
	counted   *kinds.Set
	countedAt time.Time
	// heldSince is when a fan-out began to hold the status back, or zero.
	heldSince time.Time
	// reset says that the status may be about an earlier configuration, so it must not be held back.
	reset atomic.Bool
}

// New returns a controller for the leader to start.
func New(env *controller.Env) *Controller {
	c := &Controller{Env: env, queue: env.Scheduler.NewQueue("config"), conditions: prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "hnc_namespace_conditions", Help: "Namespaces that have a condition. Only the leader reports it.",
	}, []string{"Condition", "Reason"})}
	env.Metrics.MustRegister(c.conditions)
	return c
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	return c.Run(ctx, c.queue, c.reconcile, controller.Handlers{
		Reset: func() {
			c.reset.Store(true)
			c.queue.AddEach(work.Onboard, keyGuards, keyStatus)
		},
		Tree:   func(view.TreeChange) { c.queue.AddAfter(work.Bulk, keyStatus, countsDelay) },
		Object: func(kinds.ObjectChange) { c.queue.AddAfter(work.Bulk, keyStatus, countsDelay) },
	})
}

func (c *Controller) reconcile(ctx context.Context, turn work.Turn) error {
	c.queue.AddAfter(work.Bulk, turn.Key, recheckEvery)
	stored, set := c.View.Configuration(), c.Kinds.Current()
	switch {
	case stored == nil && turn.Key == keyStatus:
		return c.create(ctx)
	case stored == nil || !set.MadeFrom(stored):
		return nil
	case turn.Key == keyGuards:
		return c.updateGuards(ctx, set)
	case c.holdsStatus():
		c.queue.AddAfter(work.Bulk, keyStatus, countsDelay)
		return nil
	}
	err := c.writeStatus(ctx, stored, set)
	if err != nil {
		c.reset.Store(true)
	}
	return err
}

// holdsStatus reports whether the status must wait for the end of a fan-out. Its counts would be outdated at once,
// and an operator who edits the object meanwhile would meet a conflict.
func (c *Controller) holdsStatus() bool {
	if c.heldSince.IsZero() {
		c.heldSince = c.Clock.Now()
	}
	if c.reset.Swap(false) || !c.Scheduler.FanningOut(countsDelay/2) || c.Clock.Since(c.heldSince) > countsHold {
		c.heldSince = time.Time{}
	}
	return !c.heldSince.IsZero()
}

func (c *Controller) create(ctx context.Context) error {
	if crd, err := c.View.RefreshCRD(ctx, api.ResourceConfigurations); crd == nil {
		return err
	}
	return c.Write.Create(ctx, c.View.Configurations, &api.HNCConfiguration{ObjectMeta: metav1.ObjectMeta{Name: api.ConfigurationName}})
}
