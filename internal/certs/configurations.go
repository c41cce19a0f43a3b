package certs

import (
	"context"
	"encoding/json"
	"fmt"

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
}

// injected reports whether cert-manager publishes this webhook's bundle.
func (h hook) injected() bool { return h.configuration.Annotations[injectorAnnotation] != "" }

// configurations are our two webhook configurations. Either may be absent, and is then left so.
type configurations struct {
	client     rest.Interface
	validating *watched[*admissionv1.ValidatingWebhookConfiguration]
	mutating   *watched[*admissionv1.MutatingWebhookConfiguration]
}

func newConfigurations(clients kubernetes.Interface, changed func()) *configurations {
	client := clients.AdmissionregistrationV1().RESTClient()
	return &configurations{
		client:     client,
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
	if config, exists := c.validating.get(); exists {
		for _, w := range config.Webhooks {
			hooks = append(hooks, hook{validatingResource, &config.ObjectMeta, w.Name, parseBundle(w.ClientConfig.CABundle)})
		}
	}
	if config, exists := c.mutating.get(); exists {
		for _, w := range config.Webhooks {
			hooks = append(hooks, hook{mutatingResource, &config.ObjectMeta, w.Name, parseBundle(w.ClientConfig.CABundle)})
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
		patch.Webhooks = append(patch.Webhooks, hookPatch{h.name, admissionv1.WebhookClientConfig{CABundle: pem}})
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
