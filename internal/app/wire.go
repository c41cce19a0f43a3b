package app

import (
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/espalier-k8s/espalier/internal/controller/config"
	"github.com/espalier-k8s/espalier/internal/controller/hierarchy"
	"github.com/espalier-k8s/espalier/internal/controller/propagation"
	"github.com/espalier-k8s/espalier/internal/controller/subnamespace"
	"github.com/espalier-k8s/espalier/internal/events"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/webhook"
	"github.com/espalier-k8s/espalier/internal/work"
)

// assembly is what the features of one manager share, and what they add to it.
type assembly struct {
	options   *Options
	view      *view.View
	scheduler *work.Scheduler
	events    *events.Recorder
	// admission is nil with --no-webhooks.
	admission *webhook.Admission

	suppliers []propagation.Supplier
	// everywhere run on each replica, and say so with NeedLeaderElection. controllers run on the leader.
	everywhere, controllers []manager.Runnable
}

// wire adds the view, the controllers and the webhooks, and returns their readiness check.
func wire(mgr manager.Manager, o *Options) (healthz.Checker, error) {
	v, err := view.New(view.Connection{Config: mgr.GetConfig(), HTTP: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()}, o.Settings)
	if err != nil {
		return nil, err
	}
	a := &assembly{
		options: o, view: v, scheduler: work.NewScheduler(v.TreeOf, metrics.Registry), events: events.NewRecorder(v.Client),
		everywhere: []manager.Runnable{v},
	}
	if !o.NoWebhooks {
		a.admission = webhook.Register(webhook.Options{
			View: v, Server: mgr.GetWebhookServer(), Metrics: metrics.Registry,
			ManagerUser: fmt.Sprintf("system:serviceaccount:%s:%s", o.Namespace, o.ServiceAccount),
		})
	}
	a.addQuotas()
	if err := a.addAddons(); err != nil {
		return nil, err
	}
	a.controllers = append(a.controllers,
		a.events,
		config.New(v, a.scheduler, metrics.Registry),
		hierarchy.New(v, a.scheduler),
		subnamespace.New(v, a.scheduler),
		propagation.New(propagation.Options{
			View: v, Scheduler: a.scheduler, Events: a.events, Metrics: metrics.Registry,
			Suppliers: a.suppliers, RestoreGrace: o.RestoreGrace,
		}),
	)
	runnables := a.everywhere
	if !o.WebhooksOnly {
		runnables = append(runnables, a.controllers...)
	}
	for _, runnable := range runnables {
		err = errors.Join(err, mgr.Add(runnable))
	}
	return v.Ready, err
}
