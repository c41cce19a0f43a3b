package app

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// replica joins two controller-runtime managers. A single one would stop its webhooks when it lost the lease, and keep the lease
// while it drained. With two, the controllers can stop at once while admission goes on.
type replica struct {
	// Manager runs what every replica runs: probes, metrics, certificates, the view and the webhooks.
	manager.Manager
	// leader takes part in the election, and runs the controllers if it wins.
	leader   manager.Manager
	lease    *lease
	webhooks *drainingServer
	options  *Options
	log      logr.Logger
}

func newReplica(config *rest.Config, o *Options, serveTLS func(*tls.Config), log logr.Logger) (*replica, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), api.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	r := &replica{options: o, log: log, webhooks: &drainingServer{
		Server: webhook.NewServer(webhook.Options{Host: o.WebhookHost, Port: o.WebhookPort, TLSOpts: []func(*tls.Config){serveTLS}}),
	}}
	withLogger := func() context.Context { return logr.NewContext(context.Background(), log) }
	var err error
	if r.Manager, err = manager.New(config, manager.Options{
		Scheme:                 scheme,
		BaseContext:            withLogger,
		Metrics:                metrics.Options{BindAddress: o.MetricsAddress},
		HealthProbeBindAddress: o.ProbeAddress,
		PprofBindAddress:       o.PprofAddress,
		WebhookServer:          r.webhooks,
	}); err != nil {
		return nil, err
	}
	if r.lease, err = newLease(config, r.Manager, o); err != nil {
		return nil, err
	}
	r.leader, err = manager.New(config, manager.Options{
		BaseContext:                         withLogger,
		LeaderElectionResourceLockInterface: r.lease,
		Scheme:                              scheme,
		Metrics:                             metrics.Options{BindAddress: "0"},
		LeaderElection:                      o.LeaderElection,
		LeaderElectionID:                    o.LeaderElectionID,
		LeaderElectionReleaseOnCancel:       true,
		LeaseDuration:                       &o.LeaseDuration,
		RenewDeadline:                       new(o.renewDeadline()),
		// A candidate checks the lease at least every 2.2 periods, which bounds how long a released lease stays unused.
		RetryPeriod: new(min(o.LeaseDuration/6, time.Second)),
	})
	return r, err
}

// Add gives a runnable to the manager that suits it. As in controller-runtime, the default is the leader.
func (r *replica) Add(runnable manager.Runnable) error {
	if choosy, ok := runnable.(manager.LeaderElectionRunnable); ok && !choosy.NeedLeaderElection() {
		return r.Manager.Add(runnable)
	}
	return r.leader.Add(runnable)
}

// Elected is closed once this replica leads.
func (r *replica) Elected() <-chan struct{} { return r.leader.Elected() }

// Start runs until ctx ends or a part fails. The lease is given up first, and admission stops last.
func (r *replica) Start(ctx context.Context) error {
	ctx, stopLeading := context.WithCancel(ctx)
	defer stopLeading()
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	served := make(chan error, 1)
	go func() {
		served <- r.Manager.Start(serving)
		stopServing()
		stopLeading()
	}()

	err := r.lead(ctx)
	r.webhooks.draining.Store(true)
	if !r.options.NoWebhooks {
		r.log.Info("Draining", "delay", r.options.ShutdownDelay)
		select {
		case <-time.After(r.options.ShutdownDelay):
		case <-serving.Done():
		}
	}
	stopServing()
	return errors.Join(<-served, err)
}

// lead campaigns and runs the controllers, until it is time for this process to end.
func (r *replica) lead(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-r.mayLead():
	}
	leading, abdicate := context.WithCancelCause(ctx)
	defer abdicate(nil)
	r.lease.lost = abdicate
	err := cmp.Or(r.leader.Start(leading), context.Cause(leading))
	if errors.Is(err, context.Canceled) {
		return nil
	}
	if ctx.Err() != nil {
		return err
	}
	// Only a new process can start the controllers again, and it could not become ready without the API server.
	r.log.Error(err, "The controllers have stopped. Admission goes on until the API server answers, and then this replica restarts")
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		return client.IgnoreNotFound(r.GetAPIReader().Get(ctx, client.ObjectKey{Name: api.ConfigurationName}, &api.HNCConfiguration{})) == nil, nil
	})
	return fmt.Errorf("restarting, since the controllers stopped: %w", err)
}

// mayLead returns a channel that is closed once the caches and webhooks have started. With --webhooks-only it never is.
func (r *replica) mayLead() <-chan struct{} {
	if r.options.WebhooksOnly {
		return nil
	}
	return r.Manager.Elected()
}
