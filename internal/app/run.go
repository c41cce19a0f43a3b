package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/certs"
	"github.com/espalier-k8s/espalier/internal/version"
)

// Run runs one replica until ctx ends, then drains it.
func Run(ctx context.Context, o *Options) error {
	log := startLogging(o.DebugLogs)
	log.Info("Starting Espalier", "version", version.String())
	for _, name := range slices.Sorted(maps.Keys(o.deprecated)) {
		log.Info(fmt.Sprintf("The flag --%s is deprecated and has no effect: %s", name, o.deprecated[name]))
	}

	config, err := restConfig(o.Kubeconfig)
	if err != nil {
		return err
	}
	keeper := certs.NewKeeper(o.Certificates, o.Namespace)
	r, err := newReplica(config, o, keeper.ConfigureTLS, log)
	if err != nil {
		return err
	}
	synced, err := wire(r, o)
	if err != nil {
		return err
	}
	err = errors.Join(r.AddHealthzCheck("ping", healthz.Ping), r.AddReadyzCheck("synced", explained(log, "synced", synced)), r.AddReadyzCheck("staying", r.webhooks.staying))
	if !o.NoWebhooks {
		// The server starts listening before the keeper runs, so a ready certificate implies an open port, or an exit.
		err = errors.Join(err, keeper.AddTo(r), r.AddReadyzCheck("certificate", keeper.Ready))
	}
	if err != nil {
		return err
	}
	return r.Start(ctx)
}

func restConfig(kubeconfig string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot find the cluster; run in a pod, or pass --kubeconfig: %w", err)
	}
	// The API server takes our name in managedFields from the user agent.
	config.UserAgent = api.FieldManager + "/" + version.String()
	config.QPS = -1
	return config, nil
}
