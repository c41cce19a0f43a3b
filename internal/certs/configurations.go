package certs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applyv1 "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/certificate"
)

const (
	validatingResource = "validatingwebhookconfigurations"
	mutatingResource   = "mutatingwebhookconfigurations"
)

// webhook is one entry of a webhook configuration.
type webhook struct {
	resource      string
	configuration *metav1.ObjectMeta
	name          string
	bundle        certificate.Bundle
	// external is true if something other than the manager publishes the caBundle.
	external bool
}

func (hook webhook) trusts(c *certificate.Certificate, now time.Time) bool {
	if c == nil {
		return false
	}
	_, err := c.Verify(hook.bundle, now)
	return err == nil
}

func publishedByUs(webhooks []webhook) []webhook {
	return slices.DeleteFunc(slices.Clone(webhooks), func(hook webhook) bool { return hook.external })
}

// injected reports whether cert-manager publishes this webhook's bundle.
func (hook webhook) injected() bool {
	return hook.configuration.Annotations[certificate.InjectorAnnotation] != ""
}

// usesSystemCAs reports whether the caBundle is empty and nobody is about to put this certificate's CA there.
// The API servers then go by their own CAs, which the manager cannot see.
func (hook webhook) usesSystemCAs(c *certificate.Certificate) bool {
	return hook.external && len(hook.bundle) == 0 && (!hook.injected() || len(c.CAs) == 0)
}

// configurations watches the manager's two webhook configurations. It does not create one that is missing.
type configurations struct {
	client     rest.Interface
	injectCA   bool
	validating *watched[*admissionv1.ValidatingWebhookConfiguration]
	mutating   *watched[*admissionv1.MutatingWebhookConfiguration]
}

func newConfigurations(clients kubernetes.Interface, injectCA bool, changed func()) *configurations {
	client := clients.AdmissionregistrationV1().RESTClient()
	return &configurations{
		client:     client,
		injectCA:   injectCA,
		validating: watch(client, validatingResource, "", api.ValidatingWebhooksName, &admissionv1.ValidatingWebhookConfiguration{}, changed),
		mutating:   watch(client, mutatingResource, "", api.MutatingWebhooksName, &admissionv1.MutatingWebhookConfiguration{}, changed),
	}
}

func (c *configurations) start(ctx context.Context) {
	c.validating.start(ctx)
	c.mutating.start(ctx)
}

func (c *configurations) webhooks() []webhook {
	var webhooks []webhook
	add := func(resource string, configuration *metav1.ObjectMeta, name string, caBundle []byte) {
		// A caBundle that does not parse counts as empty, so it is replaced.
		bundle, _ := certificate.ParseBundle(caBundle)
		hook := webhook{resource: resource, configuration: configuration, name: name, bundle: bundle}
		hook.external = !c.injectCA || hook.injected()
		webhooks = append(webhooks, hook)
	}
	if config, exists := c.validating.get(); exists {
		for _, w := range config.Webhooks {
			add(validatingResource, &config.ObjectMeta, w.Name, w.ClientConfig.CABundle)
		}
	}
	if config, exists := c.mutating.get(); exists {
		for _, w := range config.Webhooks {
			add(mutatingResource, &config.ObjectMeta, w.Name, w.ClientConfig.CABundle)
		}
	}
	return webhooks
}

// write patches the caBundles of one configuration. The resourceVersion keeps it from dropping a CA that another
// replica has just added. Pass all the configuration's webhooks, since patching only some would reorder them.
func (c *configurations) write(ctx context.Context, webhooks []webhook) error {
	// The patch names no kind, so it fits the mutating configuration too.
	patch := new(applyv1.ValidatingWebhookConfigurationApplyConfiguration).WithResourceVersion(webhooks[0].configuration.ResourceVersion)
	for _, hook := range webhooks {
		pem, err := cert.EncodeCertificates(hook.bundle...)
		if err != nil {
			return err
		}
		patch.WithWebhooks(applyv1.ValidatingWebhook().WithName(hook.name).WithClientConfig(applyv1.WebhookClientConfig().WithCABundle(pem...)))
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	name := webhooks[0].configuration.Name
	if err := c.client.Patch(types.StrategicMergePatchType).Resource(webhooks[0].resource).Name(name).Body(body).Do(ctx).Error(); err != nil {
		return fmt.Errorf("cannot publish the CA in %s: %w", name, err)
	}
	return nil
}
