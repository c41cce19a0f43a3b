package app

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/controller/addon"
	"github.com/espalier-k8s/espalier/internal/controller/audit"
	"github.com/espalier-k8s/espalier/internal/controller/chart"
	"github.com/espalier-k8s/espalier/internal/controller/config"
	"github.com/espalier-k8s/espalier/internal/controller/hierarchy"
	"github.com/espalier-k8s/espalier/internal/controller/propagation"
	"github.com/espalier-k8s/espalier/internal/controller/quota"
	"github.com/espalier-k8s/espalier/internal/controller/subnamespace"
	"github.com/espalier-k8s/espalier/internal/events"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/webhook"
	"github.com/espalier-k8s/espalier/internal/work"
	"github.com/espalier-k8s/espalier/internal/write"
)

// everyReplica marks a part that admission needs, so that it runs without the lease.
type everyReplica struct{ manager.Runnable }

func (everyReplica) NeedLeaderElection() bool { return false }

// wire adds the caches, the controllers and the webhooks to the manager, and returns their readiness check.
func wire(mgr *replica, o *Options) (healthz.Checker, error) {
	env, err := newEnv(mgr, o.Settings, o.Namespace)
	if err != nil {
		return nil, err
	}
	env.User, env.PreviousLeaderSeen = fmt.Sprintf("system:serviceaccount:%s:%s", o.Namespace, o.ServiceAccount), mgr.lease.previousLeaderSeen
	addons, err := addon.NewRegistry(env)
	if err != nil {
		return nil, err
	}
	if o.NamespaceInfo {
		env.Metrics.MustRegister(config.NewNamespaceInfo(env.View))
	}
	pullSecrets := kinds.NewPullSecrets(env.Kinds, env.Write.Client)
	caches := []manager.Runnable{env.View, env.Kinds, addons, pullSecrets}
	controllers := []manager.Runnable{env.Events, config.New(env), hierarchy.New(env), subnamespace.New(env), addon.New(addons)}
	controllers = append(controllers, chart.New(env, addons, o.Namespace))
	admission := webhook.Options{
		View: env.View, Kinds: env.Kinds, Client: env.Write.Client, Moves: env.Moves, Metrics: env.Metrics, Addons: addons,
		PullSecrets: pullSecrets, ManagerUser: env.User, Audit: mgr.log.WithName("audit"),
	}
	if !o.WebhooksOnly {
		caches = append(caches, audit.New(env, admission.Audit, mgr.Elected()))
	}
	var suppliers []propagation.Supplier
	if o.EnableHRQ {
		reserver := quota.NewReserver(quota.NewCache(env, o.HRQSyncInterval), o.Namespace)
		caches, controllers = append(caches, reserver), append(controllers, quota.New(reserver))
		suppliers, admission.Quotas = append(suppliers, reserver.Cache), reserver
	}
	// Add-ons come after quotas, so that none can take the name of a backing quota.
	controllers = append(controllers, propagation.New(env, append(suppliers, addons), pullSecrets, o.RestoreGrace))
	if !o.NoWebhooks {
		webhook.Register(mgr.GetWebhookServer(), admission)
	}
	for _, cache := range caches {
		err = errors.Join(err, mgr.Add(everyReplica{cache}))
	}
	if !o.WebhooksOnly {
		for _, runnable := range controllers {
			err = errors.Join(err, mgr.Add(runnable))
		}
	}
	return env.Kinds.Ready, err
}

func newEnv(mgr manager.Manager, flags api.ManagerSettings, namespace string) (*controller.Env, error) {
	// These clients read from the API server. The manager's own client would start an informer for each kind.
	newClient := func(mapper meta.RESTMapper) (client.WithWatch, error) {
		return client.NewWithWatch(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mapper})
	}
	settings, errSettings := policy.Compile(flags)
	copier, errCopier := propagate.NewCopier(flags)
	live, errClient := newClient(mgr.GetRESTMapper())
	discoverer, errDiscovery := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err := errors.Join(errSettings, errCopier, errClient, errDiscovery); err != nil {
		return nil, err
	}
	v := view.New(live, settings)
	writer := write.Writer{Client: live, View: v}
	return &controller.Env{
		Flags:     flags,
		View:      v,
		Kinds:     kinds.NewWatcher(kinds.Options{View: v, Copier: copier, Discovery: discoverer, Client: live, NewClient: newClient}),
		Write:     writer,
		Moves:     &write.Moves{Writer: writer, Namespace: namespace},
		Scheduler: work.NewScheduler(v.TreeOf, metrics.Registry),
		Events:    events.NewRecorder(live),
		Metrics:   metrics.Registry,
		Clock:     clock.RealClock{},
	}, nil
}
