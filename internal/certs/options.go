// Package certs serves the webhooks' certificate, renews it if it is self-signed, and publishes its CA to the API servers.
package certs

import (
	"cmp"
	"flag"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	// hncCertDir is where HNC reads its certificate.
	hncCertDir = "/tmp/k8s-webhook-server/serving-certs"

	// settleTime is how long the keeper waits for the API servers to see a changed caBundle.
	settleTime = 2 * time.Second
	// minInterval is the shortest time in which a certificate can be issued, published and served.
	minInterval = 5 * time.Second
)

// Options choose where the certificate comes from.
type Options struct {
	SecretName string
	Dir        string
	Internal   bool
	InjectCA   bool
	CAOverlap  time.Duration

	Duration    time.Duration
	CADuration  time.Duration
	RenewBefore time.Duration
}

// AddFlags binds the options to flags.
func (o *Options) AddFlags(f *flag.FlagSet) {
	const year = 365 * 24 * time.Hour
	f.StringVar(&o.SecretName, "cert-secret-name", "", "Serve tls.crt and tls.key from this Secret in the manager's namespace, and never write to it.")
	f.StringVar(&o.Dir, "cert-dir", "", "Serve tls.crt and tls.key from this folder. It is ignored if you set --cert-secret-name.")
	f.BoolVar(&o.Internal, "enable-internal-cert-management", true,
		"Issue and renew a self-signed certificate, unless --cert-secret-name or --cert-dir is given. If false, read "+hncCertDir+".")
	f.BoolVar(&o.InjectCA, "inject-ca", true, "Publish the ca.crt of your Secret or folder in the webhook configurations.")
	f.DurationVar(&o.CAOverlap, "ca-overlap", 10*time.Minute, "How long a replaced CA stays in the webhook configurations, for replicas that still use it.")
	f.DurationVar(&o.Duration, "cert-duration", year, "The lifetime of a self-signed certificate.")
	f.DurationVar(&o.CADuration, "ca-duration", 10*year, "The lifetime of the self-signed CA.")
	f.DurationVar(&o.RenewBefore, "cert-renew-before", 0, "How long before its end the self-signed certificate, or its CA, is renewed. 0 means a third of --cert-duration.")
}

func (o *Options) selfSigned() bool { return o.SecretName == "" && o.Dir == "" && o.Internal }

func (o *Options) renewBefore() time.Duration { return cmp.Or(o.RenewBefore, o.Duration/3) }

// Validate refuses settings that would make requests fail, or make the manager issue certificates in a loop.
func (o *Options) Validate() error {
	switch {
	case o.SecretName != "" && len(validation.IsDNS1123Subdomain(o.SecretName)) > 0:
		return fmt.Errorf("--cert-secret-name=%q is not a Secret's name; give the bare name of a Secret in the manager's namespace", o.SecretName)
	case o.CAOverlap < minInterval:
		return fmt.Errorf("--ca-overlap=%s would drop a CA that replicas still use; give at least %s", o.CAOverlap, minInterval)
	case !o.selfSigned():
		return nil
	case !o.InjectCA:
		return fmt.Errorf("with --inject-ca=false nobody would trust a self-signed certificate; drop the flag, or give --cert-secret-name or --cert-dir")
	case o.renewBefore() < minInterval:
		return fmt.Errorf("renewing %s before the end leaves no time to publish a new CA; set --cert-renew-before to at least %s, and --cert-duration to at least %s",
			o.renewBefore(), minInterval, 2*minInterval)
	case o.Duration < o.renewBefore()+minInterval:
		return fmt.Errorf("a certificate would be due for renewal as soon as it is issued; make --cert-duration (%s) at least %s longer than --cert-renew-before (%s)",
			o.Duration, minInterval, o.renewBefore())
	case o.CADuration < o.Duration:
		return fmt.Errorf("a certificate cannot outlive its CA; make --ca-duration (%s) at least --cert-duration (%s)", o.CADuration, o.Duration)
	}
	return nil
}
