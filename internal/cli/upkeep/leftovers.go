package upkeep

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/cert"
)

const (
	apiServiceName = "v1alpha2.resources.hnc.x-k8s.io"
	// scaffoldSecret is kubebuilder's default name, so another operator in the namespace may use it too.
	scaffoldSecret = "webhook-server-cert"
)

func apiService() schema.GroupVersionKind { return v1("apiregistration.k8s.io", "APIService") }

// Leftovers lists what HNC installed and Espalier does not use, in the order to delete it.
func (c *Cluster) Leftovers(ctx context.Context) ([]Object, error) {
	if c.manager == nil {
		return nil, fmt.Errorf("there is no Deployment %s/%s, so nothing shows what is still in use; check the context, or install Espalier first",
			c.namespace, managerName)
	}
	if c.runsHNC() {
		return nil, errors.New("HNC still runs here, and needs all that it installed; install Espalier first, with the values that kubectl hns migrate prints")
	}
	var leftovers []Object
	used := c.secretsInUse()
	// Each comes after whatever can refer to it.
	for _, candidate := range []struct {
		kind schema.GroupVersionKind
		name string
	}{
		// Once its Deployment is gone it is unavailable, and no namespace can finish being deleted.
		{apiService(), apiServiceName},
		{apps("Deployment"), "hnc-resourcelist-apiextension"},
		{apps("Deployment"), managerName + "-ha"},
		{core("Service"), "hnc-resourcelist"},
		{rbac("ClusterRoleBinding"), "hnc-resourcelist"},
		{rbac("ClusterRole"), "hnc-resourcelist"},
		{rbac("ClusterRole"), "hnc-admin-role"},
		{certManager("Certificate"), "hnc-resourcelist"},
		{certManager("Certificate"), "hnc-serving-cert"},
		{certManager("Issuer"), "hnc-selfsigned-issuer"},
		{core("Secret"), "hnc-webhook-server-cert"},
		{core("Secret"), scaffoldSecret},
		{core("Secret"), "hnc-resourcelist"},
	} {
		o, found, err := c.object(ctx, candidate.kind, candidate.name)
		switch {
		case err != nil:
			return nil, err
		case !found, candidate.name == scaffoldSecret && !c.certifiesService(o):
		case fromChart(o.body) || slices.Contains(used, candidate.name) || slices.Contains(used, o.field("spec", "secretName")):
			if issuer := o.field("spec", "issuerRef", "name"); issuer != "" {
				used = append(used, issuer)
			}
		default:
			leftovers = append(leftovers, o)
		}
	}
	return leftovers, nil
}

// certifiesService reports whether a Secret's certificate names the webhook Service. A wildcard proves nothing.
func (c *Cluster) certifiesService(secret Object) bool {
	encoded, err := base64.StdEncoding.DecodeString(secret.field("data", corev1.TLSCertKey))
	if err != nil {
		return false
	}
	chain, err := cert.ParseCertsPEM(encoded)
	return err == nil && slices.Contains(chain[0].DNSNames, c.serviceHost())
}

// secretsInUse includes HNC's own volume where the apply could not prune it: no pod would start without that Secret.
func (c *Cluster) secretsInUse() []string {
	var names []string
	if name := c.flags.last("cert-secret-name"); name != "" {
		names = append(names, name)
	}
	return append(names, mountedSecrets(c.manager.Spec.Template.Spec)...)
}

func mountedSecrets(pod corev1.PodSpec) []string {
	var names []string
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
	}
	return names
}
