// Package config keeps the HNCConfiguration and its status, and points admission at the kinds that propagate.
package config

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

const (
	keyStatus = "status"
	keyGuards = "guards"
	// countsDelay gathers the changes of a fan-out into a few writes.
	countsDelay = 2 * time.Second
	// recheckEvery bounds how long an edited guard or a forged status lasts.
	recheckEvery = 5 * time.Second
)

// Controller is the configuration controller.
type Controller struct {
	view       *view.View
	queue      *work.Queue
	conditions *prometheus.GaugeVec
}

// New returns a controller for the leader to start.
func New(v *view.View, scheduler *work.Scheduler, metrics prometheus.Registerer) *Controller {
	c := &Controller{view: v, queue: scheduler.NewQueue("config"), conditions: prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "hnc_namespace_conditions", Help: "Namespaces that have a condition. Only the leader reports it.",
	}, []string{"Condition", "Reason"})}
	metrics.MustRegister(c.conditions)
	return c
}

// Start runs the controller until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	if c.view.Observe(ctx, view.Observer{
		Reset: func() { c.queue.AddEach(work.Onboard, keyGuards, keyStatus) },
		Tree:  func(view.TreeChange) { c.queue.AddAfter(work.Bulk, keyStatus, countsDelay) },
		Object: func(propagate.Kind, *propagate.Object, *propagate.Object) {
			c.queue.AddAfter(work.Bulk, keyStatus, countsDelay)
		},
	}) {
		c.queue.Run(ctx, c.reconcile)
	}
	return nil
}

func (c *Controller) reconcile(ctx context.Context, turn work.Turn) error {
	c.queue.AddAfter(work.Bulk, turn.Key, recheckEvery)
	stored, kinds := c.view.Configuration(), c.view.Kinds()
	switch {
	case stored == nil && turn.Key == keyStatus:
		return c.create(ctx)
	case stored == nil || !kinds.Reflects(stored):
		return nil
	case turn.Key == keyGuards:
		return c.aimGuards(ctx, kinds)
	}
	return c.writeStatus(ctx, stored, kinds)
}

func (c *Controller) create(ctx context.Context) error {
	if crd, found, err := c.view.RefreshCRD(ctx, api.ResourceConfigurations); !found || crd.DeletionTimestamp != nil {
		return err
	}
	created := &api.HNCConfiguration{ObjectMeta: metav1.ObjectMeta{Name: api.ConfigurationName}}
	if err := c.view.Client.Create(ctx, created); err != nil {
		return err
	}
	c.view.Configurations.Observe(created)
	return nil
}
