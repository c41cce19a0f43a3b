package certs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	eventsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/espalier-k8s/espalier/internal/certificate"
)

// errNotIssued is expected at the first start, until the rotator has filled the Secret.
var errNotIssued = errors.New("the self-signed certificate is being issued")

// selfSignedSource is the Secret that the rotator fills. The rotator does not create the Secret, so read does.
type selfSignedSource struct {
	secretSource
	client kubernetes.Interface
}

func (s selfSignedSource) read(ctx context.Context) (certificate.Files, error) {
	m, err := s.secretSource.read(ctx)
	if errors.Is(err, errNoSecret) {
		empty := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Type: corev1.SecretTypeOpaque}
		if _, err := s.client.CoreV1().Secrets(s.namespace).Create(ctx, empty, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return m, fmt.Errorf("the Secret is missing, and cannot be created: %w", err)
		}
	}
	if m == (certificate.Files{}) {
		return m, errNotIssued
	}
	return m, nil
}

// addRotator makes cert-controller issue and renew the certificate on every replica. It is not given the webhook
// configurations, because it would replace their CA without an overlap.
func addRotator(mgr manager.Manager, o Options, namespace, dnsName string) error {
	secret := types.NamespacedName{Namespace: namespace, Name: certificate.SelfSignedSecret}
	return rotator.AddRotator(rotatorHost{Manager: mgr, secret: secret, period: min(o.renewBefore()/10, time.Hour)}, &rotator.CertRotator{
		SecretKey:          secret,
		CAName:             certificate.SelfSignedSecret,
		CAOrganization:     "Espalier",
		DNSName:            dnsName,
		CaCertDuration:     o.CADuration,
		ServerCertDuration: o.Duration,
		LookaheadInterval:  o.renewBefore(),
	})
}

// rotatorHost runs the rotator without its main loop, which exits the process unless a certificate appears on disk.
// The rotator's controller renews certificates too, so a timer triggers that instead.
type rotatorHost struct {
	manager.Manager
	secret types.NamespacedName
	period time.Duration
}

func (h rotatorHost) Add(runnable manager.Runnable) error {
	switch part := runnable.(type) {
	case *rotator.CertRotator:
		return nil
	case controller.Controller:
		if err := part.Watch(eventsource.Func(h.tick)); err != nil {
			return err
		}
		runnable = detached{part}
	}
	return h.Manager.Add(runnable)
}

// detached is a Runnable that shutdown does not wait for. A renewal ignores its context, and can retry for longer
// than the pod's grace period. It is a single write, so stopping it leaves nothing half done.
type detached struct{ manager.Runnable }

func (detached) NeedLeaderElection() bool { return false }

func (a detached) Start(ctx context.Context) error {
	ended := make(chan error, 1)
	go func() { ended <- a.Runnable.Start(ctx) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (h rotatorHost) tick(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	go wait.JitterUntilWithContext(ctx, func(context.Context) { queue.Add(reconcile.Request{NamespacedName: h.secret}) }, h.period, 1, true)
	return nil
}
