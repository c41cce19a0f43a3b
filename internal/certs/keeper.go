package certs

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/espalier-k8s/espalier/internal/certificate"
)

const (
	// syncInterval is how often the keeper checks the files and the expiry. A change in the cluster starts a sync at once.
	syncInterval = 500 * time.Millisecond
	// syncTimeout keeps a hanging request from delaying a renewal.
	syncTimeout = 5 * time.Second
)

// Keeper serves the certificate, and keeps its CA in the webhook configurations. Every replica runs one.
type Keeper struct {
	options   Options
	namespace string
	dnsName   string
	wake      chan struct{}
	state     atomic.Pointer[state]

	// Only the goroutine that runs Start uses these.
	log            logr.Logger
	source         source
	configurations *configurations
	expiry         *prometheus.GaugeVec
	handover       handover
	overlap        overlap
	loaded         certificate.Files
	next           *certificate.Certificate
	lastProblem    string
}

// state is the result of the last sync, which TLS handshakes and readiness probes read.
type state struct {
	serving *certificate.Certificate
	unready error
}

// NewKeeper returns a keeper for the webhook Service in a namespace.
func NewKeeper(options Options, namespace string) *Keeper {
	k := &Keeper{
		options:   options,
		namespace: namespace,
		dnsName:   certificate.ServiceHost(namespace),
		wake:      make(chan struct{}, 1),
		overlap:   overlap{period: options.CAOverlap},
		// Use a vector, so that a replica without a certificate exports no value instead of zero.
		expiry: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "hnc_certificate_expiry_timestamp_seconds",
			Help: "When the certificate that this replica serves, or a CA that it depends on, expires.",
		}, nil),
	}
	k.state.Store(&state{unready: errors.New("no certificate has been read yet")})
	return k
}

// AddTo adds the keeper to the manager, and also the rotator if the certificate is self-signed.
func (k *Keeper) AddTo(mgr manager.Manager) error {
	client, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	k.configurations = newConfigurations(client, k.options.InjectCA, k.changed)
	switch {
	case k.options.SecretName != "":
		k.source = newSecretSource(client, k.namespace, k.options.SecretName, k.changed)
	case k.options.selfSigned():
		k.source = selfSignedSource{newSecretSource(client, k.namespace, certificate.SelfSignedSecret, k.changed), client}
		err = addRotator(mgr, k.options, k.namespace, k.dnsName)
	default:
		k.source = folderSource(cmp.Or(k.options.Dir, hncCertDir))
	}
	k.log = mgr.GetLogger().WithName("certificates").WithValues("source", k.source.String())
	return errors.Join(err, metrics.Registry.Register(k.expiry), mgr.Add(k))
}

// ConfigureTLS makes a server take its certificate from the keeper.
func (k *Keeper) ConfigureTLS(config *tls.Config) {
	config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		s := k.state.Load()
		if s.serving == nil {
			return nil, s.unready
		}
		return &s.serving.KeyPair, nil
	}
}

// Ready is a readiness check. It passes if the certificate is valid, and every caBundle that the manager publishes trusts it.
// A new replica also waits for a caBundle that something else publishes.
func (k *Keeper) Ready(*http.Request) error { return k.state.Load().unready }

// NeedLeaderElection is false, since every replica serves.
func (*Keeper) NeedLeaderElection() bool { return false }

// Start runs until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	k.configurations.start(ctx)
	for _, hook := range k.configurations.webhooks() {
		if hook.injected() && k.options.selfSigned() {
			return fmt.Errorf("%s has the annotation %s, so cert-manager would overwrite the self-signed CA; "+
				"remove the annotation, or use cert-manager's Secret with --cert-secret-name and --inject-ca=false", hook.configuration.Name, certificate.InjectorAnnotation)
		}
	}
	k.source.start(ctx)
	for ctx.Err() == nil {
		k.sync(ctx)
		select {
		case <-ctx.Done():
		case <-k.wake:
		case <-time.After(syncInterval):
		}
	}
	return nil
}

func (k *Keeper) changed() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *Keeper) sync(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	problem := k.refresh(ctx)
	now := time.Now()
	webhooks := k.configurations.webhooks()
	if k.next != nil {
		problem = k.handover.advance(k.next, webhooks, now)
	}
	k.storeState(publishedByUs(webhooks), problem, now)
	if err := k.publish(ctx, publishedByUs(webhooks), now); err != nil {
		problem = err
	}
	k.logOnce(problem)
}

// refresh loads the source's certificate into next. If that fails, it sets next to nil and returns the error.
func (k *Keeper) refresh(ctx context.Context) error {
	m, err := k.source.read(ctx)
	if now := time.Now(); err != nil {
		k.next = nil
	} else if k.next == nil || m != k.loaded || k.next.CheckTime(now) != nil {
		k.loaded = m
		k.next, err = certificate.Load(m, k.dnsName, now)
	}
	return err
}

// storeState makes the result of a sync visible to handshakes, probes and metrics.
func (k *Keeper) storeState(webhooks []webhook, problem error, now time.Time) {
	s := &state{serving: k.handover.serving, unready: cmp.Or(problem, errSettling)}
	if s.serving != nil {
		s.unready = cmp.Or(s.serving.CheckTime(now), checkTrusted(s.serving, webhooks, now))
	}
	if before := k.state.Swap(s); before.serving != s.serving {
		k.expiry.WithLabelValues().Set(float64(s.serving.NotAfter.Unix()))
		k.log.Info("Serving a new certificate", "expires", s.serving.NotAfter)
	}
}

var errSettling = errors.New("the API servers are being given time to see the new CA")

// publish updates the caBundles. A replica that has no CA leaves them unchanged.
func (k *Keeper) publish(ctx context.Context, webhooks []webhook, now time.Time) error {
	used := k.handover.used(k.next)
	if len(used) == 0 {
		return nil
	}
	have := make([]certificate.Bundle, len(webhooks))
	for i, hook := range webhooks {
		have[i] = hook.bundle
	}
	byResource, stale := map[string][]webhook{}, map[string]bool{}
	for i, want := range k.overlap.wanted(have, used, now) {
		hook := webhooks[i]
		stale[hook.resource] = stale[hook.resource] || !want.Equal(hook.bundle)
		hook.bundle = want
		byResource[hook.resource] = append(byResource[hook.resource], hook)
	}
	var failures []error
	for _, resource := range []string{validatingResource, mutatingResource} {
		if !stale[resource] {
			continue
		}
		// After a conflict or a deletion, the watch starts another sync.
		if err := k.configurations.write(ctx, byResource[resource]); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// logOnce logs a problem unless the last sync had the same one.
func (k *Keeper) logOnce(problem error) {
	if problem == nil {
		k.lastProblem = ""
		return
	}
	if problem.Error() == k.lastProblem {
		return
	}
	k.lastProblem = problem.Error()
	untrusted, _ := errors.AsType[untrustedError](problem)
	switch {
	case untrusted.expected || errors.Is(problem, errNotIssued):
		k.log.Info("Waiting", "reason", k.lastProblem)
	case k.handover.serving == nil:
		k.log.Error(problem, "There is no certificate to serve, so this replica is not ready")
	default:
		k.log.Error(problem, "Keeping the last good certificate")
	}
}
