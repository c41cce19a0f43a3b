package app

import (
	"flag"
	"time"
)

// FlagSet returns every flag of the manager, bound to o, and sets o to their defaults.
func (o *Options) FlagSet() *flag.FlagSet {
	f := flag.NewFlagSet("manager", flag.ContinueOnError)
	f.StringVar(&o.Namespace, "namespace", "hnc-system", "The manager's own namespace, which holds its certificate and lease, and is never managed.")
	f.StringVar(&o.ServiceAccount, "service-account", "hnc-controller-manager", "The manager's own ServiceAccount. Espalier's webhooks do not check its requests.")
	f.StringVar(&o.Kubeconfig, "kubeconfig", "", "A kubeconfig file, for running outside the cluster.")

	s := &o.Settings
	// A repeated flag is not split at commas, because patterns may contain them.
	repeated := func(list *[]string, name, usage string) {
		f.Func(name, usage, func(value string) error { *list = append(*list, value); return nil })
	}
	repeated(&s.ExcludedNamespaces, "excluded-namespace", "A namespace that is never managed. Repeatable.")
	f.StringVar(&s.ExcludedNamespaceRegex, "excluded-namespace-regex", "", "Namespaces whose whole name matches this RE2 pattern are never managed.")
	f.StringVar(&s.IncludedNamespaceRegex, "included-namespace-regex", "", "Only namespaces whose whole name matches this RE2 pattern are managed. Empty matches all.")
	f.StringVar(&s.NamespaceSelector, "namespace-selector", "", "A namespace becomes managed only if it matches this label selector. Once Espalier uses it, it stays managed even if it stops matching.")
	repeated(&s.ManagedNamespaceLabels, "managed-namespace-label", "An RE2 pattern for the keys of namespace labels that flow down a tree. Repeatable.")
	repeated(&s.ManagedNamespaceAnnotations, "managed-namespace-annotation", "An RE2 pattern for the keys of namespace annotations that flow down a tree. Repeatable.")
	repeated(&s.UnpropagatedLabels, "unpropagated-label", "The key of a label that is not copied from a source to its copies. Repeatable.")
	repeated(&s.UnpropagatedAnnotations, "unpropagated-annotation", "The key of an annotation that is not copied from a source to its copies. Repeatable.")
	repeated(&s.NoPropagationLabels, "nopropagation-label", "A label, as key=value. An object that has it is not propagated. Repeatable.")
	f.DurationVar(&o.RestoreGrace, "restore-grace", 20*time.Second, "How long the manager keeps a copy that was restored from a backup while its source is still missing.")
	f.BoolVar(&o.EnableHRQ, "enable-hrq", true, "Enforce hierarchical quotas.")
	f.DurationVar(&o.HRQSyncInterval, "hrq-sync-interval", time.Minute, "How soon a namespace's objects are recounted after its usage of a hierarchical quota has changed. 0 turns the recount off.")

	f.BoolVar(&o.NoWebhooks, "no-webhooks", false, "Run the controllers, but not the admission webhooks.")
	f.BoolVar(&o.WebhooksOnly, "webhooks-only", false, "Run only the admission webhooks. This replica never becomes the leader.")
	f.StringVar(&o.WebhookHost, "webhook-server-host", "", "The address that the webhook server listens on. Empty means all.")
	f.IntVar(&o.WebhookPort, "webhook-server-port", 9443, "The port that the webhook server listens on.")
	f.DurationVar(&o.ShutdownDelay, "shutdown-delay", 5*time.Second, "How long a replica keeps answering webhook requests after it is told to stop, so that the API servers have time to switch to another.")
	o.Certificates.AddFlags(f)

	f.BoolVar(&o.LeaderElection, "enable-leader-election", true, "Let one replica at a time run the controllers. Turn it off only for a single replica.")
	f.StringVar(&o.LeaderElectionID, "leader-election-id", "controller-leader-election-helper", "The name of the Lease that the leader holds.")
	f.DurationVar(&o.LeaseDuration, "leader-election-lease-duration", 15*time.Second, "How long the other replicas wait before they replace a leader that has crashed.")

	f.StringVar(&o.MetricsAddress, "metrics-addr", ":8080", "Where /metrics is served, over plain HTTP. 0 turns it off.")
	f.BoolVar(&o.NamespaceInfo, "enable-namespace-info", true, "Export hnc_namespace_info, which has one series for each managed namespace.")
	f.StringVar(&o.ProbeAddress, "health-probe-bind-address", ":8081", "Where /healthz and /readyz are served. 0 turns them off.")
	f.StringVar(&o.PprofAddress, "pprof-bind-address", "", "Where /debug/pprof is served, with no authentication. Empty turns it off.")
	f.BoolVar(&o.DebugLogs, "debug-logs", false, "Log in more detail.")

	o.addDeprecatedFlags(f)
	return f
}

// addDeprecatedFlags accepts the flags of HNC that have no effect here.
func (o *Options) addDeprecatedFlags(f *flag.FlagSet) {
	o.deprecated = map[string]string{}
	for _, old := range []struct {
		define       func(name, usage string, set func(string) error)
		name, reason string
	}{
		{f.Func, "max-reconciles", "concurrency needs no tuning"},
		{f.Func, "apiserver-qps-throttle", "the manager bounds its concurrency, and the API server shares out its capacity"},
		{f.BoolFunc, "cert-restart-on-secret-refresh", "certificates are reloaded with no restart"},
		{f.BoolFunc, "enable-stackdriver", "metrics are served for Prometheus only"},
		{f.BoolFunc, "suppress-object-tags", "the labels of metrics are bounded"},
		{f.BoolFunc, "enable-test-log", "use --debug-logs"},
	} {
		old.define(old.name, "Deprecated, and has no effect: "+old.reason+".", func(string) error {
			o.deprecated[old.name] = old.reason
			return nil
		})
	}
}
