package upkeep

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

const (
	selfSignedSecret = "hnc-webhook-ca"
	expiryNotice     = 14 * 24 * time.Hour
)

// bundles are the CAs that the API server trusts.
type bundles struct {
	// webhooks lists the webhooks' names by their bundle.
	webhooks map[string][]string
	injected bool
}

func (c *Cluster) bundles(ctx context.Context) (bundles, error) {
	b := bundles{webhooks: map[string][]string{}}
	add := func(name string, config admissionv1.WebhookClientConfig, annotations map[string]string) {
		b.webhooks[string(config.CABundle)] = append(b.webhooks[string(config.CABundle)], name)
		b.injected = b.injected || annotations[injectorAnnotation] != ""
	}
	validating, validatingErr := c.validatingWebhooks(ctx)
	if validating != nil {
		for _, webhook := range validating.Webhooks {
			add(webhook.Name, webhook.ClientConfig, validating.Annotations)
		}
	}
	mutating, mutatingErr := find[admissionv1.MutatingWebhookConfiguration](ctx, c, "", api.MutatingWebhooksName)
	if mutating != nil {
		for _, webhook := range mutating.Webhooks {
			add(webhook.Name, webhook.ClientConfig, mutating.Annotations)
		}
	}
	return b, cmp.Or(validatingErr, mutatingErr)
}

func (d *doctor) checkCertificates(ctx context.Context) (string, error) {
	if d.flags.on("no-webhooks", false) {
		return "none is needed, since the webhooks are turned off", nil
	}
	trusted, err := d.bundles(ctx)
	if err != nil {
		return "", err
	}
	secretName := d.flags.last("cert-secret-name")
	remedy := fmt.Sprintf("put a valid certificate for %s, with its key and ca.crt, into that Secret; with cert-manager, see: kubectl describe certificates -n %s",
		d.serviceHost(), d.namespace)
	switch {
	case secretName != "":
	case d.flags.last("cert-dir") != "" || !d.flags.on("enable-internal-cert-management", true):
		d.checkBundles(trusted, nil)
		return "each webhook has a CA; the certificate is in a file, which only the admission check tries", nil
	case trusted.injected:
		d.report(Fault, "remove that annotation from both webhook configurations, or set the value certificates.mode=certManager",
			"the certificate is self-signed, but the annotation %s has cert-manager publish another CA", injectorAnnotation)
		return "", nil
	default:
		secretName = selfSignedSecret
		remedy = fmt.Sprintf("a running manager issues a new one after: kubectl delete secret %s -n %s --ignore-not-found", secretName, d.namespace)
	}

	secret, err := find[corev1.Secret](ctx, d.Cluster, d.namespace, secretName)
	if err != nil {
		return "", err
	}
	chain, err := d.chainIn(secret)
	if err != nil {
		d.report(Fault, remedy, "the Secret %s/%s cannot be served: %v", d.namespace, secretName, err)
		return "", nil
	}
	leaf := chain[0]
	end := leaf.NotAfter.UTC().Format(time.RFC3339)
	if leaf.NotAfter.Sub(d.now) < min(expiryNotice, leaf.NotAfter.Sub(leaf.NotBefore)/10) {
		d.report(Warning, remedy, "the certificate in the Secret %s/%s expires at %s", d.namespace, secretName, end)
	}
	d.checkBundles(trusted, chain)
	return fmt.Sprintf("the one in the Secret %s is valid until %s, and every webhook trusts it", secretName, end), nil
}

func (c *Cluster) serviceHost() string { return "hnc-webhook-service." + c.namespace + ".svc" }

// chainIn returns a Secret's certificates, the leaf first, if a replica would serve them now.
func (d *doctor) chainIn(secret *corev1.Secret) ([]*x509.Certificate, error) {
	if secret == nil {
		return nil, errors.New("it does not exist")
	}
	if _, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err != nil {
		return nil, err
	}
	chain, err := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	if err != nil {
		return nil, err
	}
	_, err = chain[0].Verify(x509.VerifyOptions{DNSName: d.serviceHost(), Roots: pool(chain[:1]), CurrentTime: d.now})
	return chain, err
}

func (d *doctor) checkBundles(trusted bundles, chain []*x509.Certificate) {
	published, remedy := d.flags.on("inject-ca", true), "a running manager publishes its ca.crt; "+d.readLogs()
	if trusted.injected {
		remedy = "check that cert-manager's cainjector runs, and that the Certificate is ready: kubectl get certificates -n " + d.namespace
	} else if !published {
		remedy = "put the certificate's CA into caBundle, or set the value certificates.injectCA=true"
	}
	for _, bundle := range slices.Sorted(maps.Keys(trusted.webhooks)) {
		if bundle == "" && !published && !trusted.injected {
			continue // The API server's own roots apply, and only the admission check can try them.
		}
		roots, err := cert.ParseCertsPEM([]byte(bundle))
		if err == nil && len(chain) > 0 {
			_, err = chain[0].Verify(x509.VerifyOptions{Roots: pool(roots), Intermediates: pool(chain[1:]), CurrentTime: d.now})
		}
		if err != nil {
			d.report(Fault, remedy, "the caBundle of %s does not vouch for the certificate: %v", some(trusted.webhooks[bundle]), err)
		}
	}
}

func pool(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
