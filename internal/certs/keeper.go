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
)

const (
	// passInterval is how often the files and the clock are looked at. Changes in the cluster start a pass at once.
	passInterval = 500 * time.Millisecond
	// passTimeout keeps a request that hangs from holding up a renewal.
	passTimeout = 5 * time.Second
)

// Keeper serves the certificate, and keeps its CA in the webhook configurations. Every replica runs one.
type Keeper struct {
	options   Options
	namespace string
	dnsName   string
	wake      chan struct{}
	state     atomic.Pointer[state]

	// These belong to the loop.
	log            logr.Logger
	source         source
	configurations *configurations
	expiry         *prometheus.GaugeVec
	handover       handover
	overlap        overlap
	loaded         material
	next           *credential
	lastProblem    string
}

// state is what a pass leaves for handshakes and probes.
type state struct {
	serving *credential
	unready error
}

// NewKeeper returns a keeper for the webhook Service in a namespace.
func NewKeeper(options Options, namespace string) *Keeper {
	k := &Keeper{
		options:   options,
		namespace: namespace,
		dnsName:   serviceName + "." + namespace + ".svc",
		wake:      make(chan struct{}, 1),
		overlap:   overlap{period: options.CAOverlap},
		// A vector, so that a replica with no certificate reports nothing rather than 1970.
		expiry: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "hnc_certificate_expiry_timestamp_seconds",
			Help: "When the certificate that this replica serves, or a CA that it depends on, expires.",
		}, nil),
	}
	k.state.Store(&state{unready: errors.New("no certificate has been read yet")})
	return k
}

// AddTo has the manager run the keeper, and the rotator if the certificate is self-signed.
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
		k.source = selfSignedSource{newSecretSource(client, k.namespace, selfSignedSecret, k.changed), client}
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
		return &s.serving.pair, nil
	}
}

// Ready is a readiness check: the certificate is valid, and trusted by each bundle that we publish.
func (k *Keeper) Ready(*http.Request) error { return k.state.Load().unready }

// NeedLeaderElection is false, since every replica serves.
func (*Keeper) NeedLeaderElection() bool { return false }

// Start runs until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	k.configurations.start(ctx)
	for _, h := range k.configurations.hooks() {
		if h.injected() && k.options.selfSigned() {
			return fmt.Errorf("%s has the annotation %s, so cert-manager would overwrite the self-signed CA; "+
				"remove the annotation, or use cert-manager's Secret with --cert-secret-name and --inject-ca=false", h.configuration.Name, injectorAnnotation)
		}
	}
	k.source.start(ctx)
	for ctx.Err() == nil {
		k.pass(ctx)
		select {
		case <-ctx.Done():
		case <-k.wake:
		case <-time.After(passInterval):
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

func (k *Keeper) pass(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	problem := k.refresh(ctx)
	now := time.Now()
	hooks := k.configurations.hooks()
	if k.next != nil {
		problem = k.handover.advance(k.next, hooks, now)
	}
	k.announce(published(hooks), problem, now)
	if err := k.publish(ctx, published(hooks), now); err != nil {
		problem = err
	}
	k.report(problem)
}

// refresh sets next to the source's credential, or to nil with the reason.
func (k *Keeper) refresh(ctx context.Context) error {
	m, err := k.source.read(ctx)
	if now := time.Now(); err != nil {
		k.next = nil
	} else if k.next == nil || m != k.loaded || k.next.current(now) != nil {
		k.loaded = m
		k.next, err = load(m, k.dnsName, now)
	}
	return err
}

// announce hands the outcome of a pass to handshakes, probes and metrics.
func (k *Keeper) announce(hooks []hook, problem error, now time.Time) {
	s := &state{serving: k.handover.serving, unready: cmp.Or(problem, errSettling)}
	if s.serving != nil {
		s.unready = cmp.Or(s.serving.current(now), trusted(s.serving, hooks, now))
	}
	if before := k.state.Swap(s); before.serving != s.serving {
		k.expiry.WithLabelValues().Set(float64(s.serving.notAfter.Unix()))
		k.log.Info("Serving a new certificate", "expires", s.serving.notAfter)
	}
}

var errSettling = errors.New("the API servers are being given time to see the new CA")

// publish brings the bundles up to date. A replica with no CA of its own leaves them alone.
func (k *Keeper) publish(ctx context.Context, hooks []hook, now time.Time) error {
	used := k.handover.used(k.next)
	if len(used) == 0 {
		return nil
	}
	have := make([]bundle, len(hooks))
	for i, h := range hooks {
		have[i] = h.bundle
	}
	byResource, stale := map[string][]hook{}, map[string]bool{}
	for i, want := range k.overlap.wanted(have, used, now) {
		h := hooks[i]
		stale[h.resource] = stale[h.resource] || !want.equal(h.bundle)
		h.bundle = want
		byResource[h.resource] = append(byResource[h.resource], h)
	}
	var failures []error
	for _, resource := range []string{validatingResource, mutatingResource} {
		if !stale[resource] {
			continue
		}
		// After a conflict or a deletion, the watch brings another pass.
		if err := k.configurations.write(ctx, byResource[resource]); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// report logs a problem once, when it starts.
func (k *Keeper) report(problem error) {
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
	case untrusted.coming || errors.Is(problem, errNotIssued):
		k.log.Info("Waiting", "reason", k.lastProblem)
	case k.handover.serving == nil:
		k.log.Error(problem, "There is no certificate to serve, so this replica is not ready")
	default:
		k.log.Error(problem, "Keeping the last good certificate")
	}
}
