package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/certificate"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/installation"
)

// expiryNotice is the earliest that doctor warns before a certificate expires.
const expiryNotice = 14 * 24 * time.Hour

// bundles are the CAs that the API server trusts.
type bundles struct {
	// webhooks maps each caBundle to the names of the webhooks that have it.
	webhooks map[string][]string
	injected bool
}

func (d *doctor) bundles(ctx context.Context) (bundles, error) {
	b := bundles{webhooks: map[string][]string{}}
	add := func(name string, config admissionv1.WebhookClientConfig, annotations map[string]string) {
		b.webhooks[string(config.CABundle)] = append(b.webhooks[string(config.CABundle)], name)
		b.injected = b.injected || annotations[certificate.InjectorAnnotation] != ""
	}
	validating, validatingErr := d.ValidatingWebhooks(ctx)
	if validating != nil {
		for _, webhook := range validating.Webhooks {
			add(webhook.Name, webhook.ClientConfig, validating.Annotations)
		}
	}
	mutating, mutatingErr := installation.Get[admissionv1.MutatingWebhookConfiguration](ctx, d.Client, "", api.MutatingWebhooksName)
	if mutating != nil {
		for _, webhook := range mutating.Webhooks {
			add(webhook.Name, webhook.ClientConfig, mutating.Annotations)
		}
	}
	return b, cmp.Or(validatingErr, mutatingErr)
}

func (d *doctor) checkCertificates(ctx context.Context) (string, error) {
	if d.Flags.On("no-webhooks", false) {
		return "none is needed, since the webhooks are turned off", nil
	}
	trusted, err := d.bundles(ctx)
	if err != nil {
		return "", err
	}
	secretName := d.Flags.Last("cert-secret-name")
	remedy := fmt.Sprintf("put a valid certificate for %s, with its key and ca.crt, into that Secret; with cert-manager, see: kubectl describe certificates -n %s",
		certificate.ServiceHost(d.Namespace), d.Namespace)
	switch {
	case secretName != "":
	case d.Flags.Last("cert-dir") != "" || !d.Flags.On("enable-internal-cert-management", true):
		d.checkBundles(trusted, nil)
		return "each webhook has a CA; the certificate is in a file, which only the admission check tries", nil
	case trusted.injected:
		d.report(severityFault, "remove that annotation from both webhook configurations, or set the value certificates.mode=certManager",
			"the certificate is self-signed, but the annotation %s has cert-manager publish another CA", certificate.InjectorAnnotation)
		return "", nil
	default:
		secretName = certificate.SelfSignedSecret
		remedy = fmt.Sprintf("a running manager issues a new one after: kubectl delete secret %s -n %s --ignore-not-found", secretName, d.Namespace)
	}

	secret, err := installation.Get[corev1.Secret](ctx, d.Client, d.Namespace, secretName)
	if err != nil {
		return "", err
	}
	var served *certificate.Certificate
	if err = errors.New("it does not exist"); secret != nil {
		served, err = certificate.Load(certificate.SecretFiles(secret), certificate.ServiceHost(d.Namespace), d.now)
	}
	if err != nil {
		d.report(severityFault, remedy, "the Secret %s/%s cannot be served: %v", d.Namespace, secretName, err)
		return "", nil
	}
	end := served.NotAfter.UTC().Format(time.RFC3339)
	if served.NotAfter.Sub(d.now) < min(expiryNotice, served.NotAfter.Sub(served.NotBefore)/10) {
		d.report(severityWarning, remedy, "the certificate in the Secret %s/%s expires at %s", d.Namespace, secretName, end)
	}
	d.checkBundles(trusted, served)
	return fmt.Sprintf("the one in the Secret %s is valid until %s, and every webhook trusts it", secretName, end), nil
}

// checkBundles checks that each caBundle is valid, and that it trusts the served certificate unless that is nil.
func (d *doctor) checkBundles(trusted bundles, served *certificate.Certificate) {
	published, remedy := d.Flags.On("inject-ca", true), "a running manager publishes its ca.crt; "+d.logsRemedy()
	if trusted.injected {
		remedy = "check that cert-manager's cainjector runs, and that the Certificate is ready: kubectl get certificates -n " + d.Namespace
	} else if !published {
		remedy = "put the certificate's CA into caBundle, or set the value certificates.injectCA=true"
	}
	for _, bundle := range slices.Sorted(maps.Keys(trusted.webhooks)) {
		if bundle == "" && !published && !trusted.injected {
			continue // The API server uses its system roots, which only the admission check can test.
		}
		roots, err := certificate.ParseBundle([]byte(bundle))
		if err == nil && served != nil {
			_, err = served.Verify(roots, d.now)
		}
		if err != nil {
			d.report(severityFault, remedy, "the caBundle of %s does not vouch for the certificate: %v", cmdutil.FirstFew(trusted.webhooks[bundle]), err)
		}
	}
}
