package app

import (
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/espalier-k8s/espalier/internal/controller/quota"
)

// addQuotas adds hierarchical quotas, unless they are turned off.
func (a *assembly) addQuotas() {
	if !a.options.EnableHRQ {
		return
	}
	cache := quota.NewCache(a.view)
	reserver := quota.NewReserver(cache, a.options.Namespace)
	if a.admission != nil {
		a.admission.ServeQuotas(reserver)
	}
	a.everywhere = append(a.everywhere, cache)
	a.suppliers = append(a.suppliers, quota.Supplier{Cache: cache})
	a.controllers = append(a.controllers, quota.New(quota.Options{
		Reserver: reserver, Scheduler: a.scheduler, Events: a.events, Metrics: metrics.Registry, SyncInterval: a.options.HRQSyncInterval,
	}))
}
