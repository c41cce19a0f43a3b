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
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

const (
	injectorAnnotation = "cert-manager.io/inject-ca-from"
	validatingResource = "validatingwebhookconfigurations"
	mutatingResource   = "mutatingwebhookconfigurations"
)

// hook is one webhook of a configuration.
type hook struct {
	resource      string
	configuration *metav1.ObjectMeta
	name          string
	bundle        bundle
	// foreign is true if the bundle is somebody else's to publish.
	foreign bool
}

func (h hook) trusts(c *credential, now time.Time) bool {
	if c == nil {
		return false
	}
	_, err := c.verify(h.bundle, now)
	return err == nil
}

func published(hooks []hook) []hook {
	return slices.DeleteFunc(slices.Clone(hooks), func(h hook) bool { return h.foreign })
}

// injected reports whether cert-manager publishes this webhook's bundle.
func (h hook) injected() bool { return h.configuration.Annotations[injectorAnnotation] != "" }

// configurations are our two webhook configurations. Either may be absent, and is then left so.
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

func (c *configurations) hooks() []hook {
	var hooks []hook
	add := func(resource string, configuration *metav1.ObjectMeta, name string, caBundle []byte) {
		h := hook{resource: resource, configuration: configuration, name: name, bundle: parseBundle(caBundle)}
		h.foreign = !c.injectCA || h.injected()
		hooks = append(hooks, h)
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
	return hooks
}

// bundlePatch is a strategic merge patch that fits both kinds of configuration.
type bundlePatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Webhooks []hookPatch `json:"webhooks"`
}

type hookPatch struct {
	Name         string                          `json:"name"`
	ClientConfig admissionv1.WebhookClientConfig `json:"clientConfig"`
}

// write stores the bundles of one configuration's hooks, unless it has changed since they were read:
// another replica's CA must not be lost. It takes all the hooks, since a patch of some would reorder them.
func (c *configurations) write(ctx context.Context, hooks []hook) error {
	var patch bundlePatch
	patch.Metadata.ResourceVersion = hooks[0].configuration.ResourceVersion
	for _, h := range hooks {
		pem, err := cert.EncodeCertificates(h.bundle...)
		if err != nil {
			return err
		}
		patch.Webhooks = append(patch.Webhooks, hookPatch{Name: h.name, ClientConfig: admissionv1.WebhookClientConfig{CABundle: pem}})
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	name := hooks[0].configuration.Name
	if err := c.client.Patch(types.StrategicMergePatchType).Resource(hooks[0].resource).Name(name).Body(body).Do(ctx).Error(); err != nil {
		return fmt.Errorf("cannot publish the CA in %s: %w", name, err)
	}
	return nil
}
