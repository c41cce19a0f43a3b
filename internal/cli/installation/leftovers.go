package installation

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/certificate"
)

// HNC's aggregated API.
const (
	APIServiceKind = Kind("APIService.apiregistration.k8s.io")
	APIServiceName = "v1alpha2.resources.hnc.x-k8s.io"
)

// scaffoldSecret is kubebuilder's default name, so another controller in the namespace may use it too.
const scaffoldSecret = "webhook-server-cert"

// Leftovers lists the objects that HNC installed and Espalier does not use, in the order to delete them. hnc is the result of FindHNC.
func (in *Installation) Leftovers(ctx context.Context, hnc HNC) ([]Object, error) {
	if in.Manager == nil {
		return nil, fmt.Errorf("there is no Deployment %s/%s, so nothing shows what is still in use; check the context, or install Espalier first",
			in.Namespace, ManagerName)
	}
	if in.RunsHNC() {
		return nil, errors.New("HNC still runs here, and needs all that it installed; install Espalier first, with the values that kubectl hns migrate prints")
	}
	var leftovers []Object
	// Mounted Secrets count as used. HNC's volume may have survived the apply, and no pod would start without its Secret.
	used := in.MountedSecrets()
	if name := in.Flags.Last("cert-secret-name"); name != "" {
		used = append(used, name)
	}
	// An object comes after those that can refer to it.
	for _, candidate := range []struct {
		kind Kind
		name string
	}{
		// The APIService goes first. Without its Deployment it is unavailable, which blocks the deletion of every namespace.
		{APIServiceKind, APIServiceName},
		{"Deployment.apps", "hnc-resourcelist-apiextension"},
		{"Deployment.apps", ManagerName + "-ha"},
		{"Service", "hnc-resourcelist"},
		{"ClusterRoleBinding.rbac.authorization.k8s.io", "hnc-resourcelist"},
		{"ClusterRole.rbac.authorization.k8s.io", "hnc-resourcelist"},
		{"ClusterRole.rbac.authorization.k8s.io", "hnc-admin-role"},
		{"Certificate.cert-manager.io", "hnc-resourcelist"},
		{"Certificate.cert-manager.io", "hnc-serving-cert"},
		{"Issuer.cert-manager.io", "hnc-selfsigned-issuer"},
		{"Secret", "hnc-webhook-server-cert"},
		{"Secret", scaffoldSecret},
		{"Secret", "hnc-resourcelist"},
	} {
		o, found, err := in.GetObject(ctx, candidate.kind, candidate.name)
		switch {
		case err != nil:
			return nil, err
		case !found, candidate.name == scaffoldSecret && !in.certifiesService(o):
		case fromChart(o) || slices.Contains(used, candidate.name) || slices.Contains(used, o.Field("spec", "secretName")):
			if issuer := o.Field("spec", "issuerRef", "name"); issuer != "" {
				used = append(used, issuer)
			}
		default:
			leftovers = append(leftovers, o)
		}
	}
	renamed, err := in.renamedLeftovers(ctx, hnc)
	leftovers = slices.DeleteFunc(leftovers, func(o Object) bool {
		return slices.ContainsFunc(renamed, func(other Object) bool { return other.GetUID() == o.GetUID() })
	})
	afterAPIService := slices.IndexFunc(leftovers, func(o Object) bool { return o.GroupVersionKind() == APIServiceKind.V1() }) + 1
	return slices.Insert(leftovers, afterAPIService, renamed...), err
}

// certifiesService reports whether a Secret's certificate names the webhook Service. A wildcard does not count.
func (in *Installation) certifiesService(secret Object) bool {
	encoded, err := base64.StdEncoding.DecodeString(secret.Field("data", corev1.TLSCertKey))
	if err != nil {
		return false
	}
	chain, err := certificate.ParseChain(string(encoded))
	return err == nil && slices.Contains(chain[0].DNSNames, certificate.ServiceHost(in.Namespace))
}

// address names an object of any kind.
type address struct {
	kind Kind
	key  client.ObjectKey
}

// renamedLeftovers lists what the webhooks of a renamed HNC lead to, the configurations first, since they refuse requests once its pods are gone.
func (in *Installation) renamedLeftovers(ctx context.Context, hnc HNC) ([]Object, error) {
	var bindings rbacv1.ClusterRoleBindingList
	if len(hnc.Deployments) > 0 {
		if err := in.List(ctx, &bindings); err != nil {
			return nil, err
		}
	}
	var addresses []address
	for _, binding := range bindings.Items {
		if slices.ContainsFunc(hnc.Deployments, func(d appsv1.Deployment) bool { return bindsHNC(binding, d) }) {
			addresses = append(addresses, address{"ClusterRoleBinding.rbac.authorization.k8s.io", client.ObjectKeyFromObject(&binding)})
		}
	}
	for _, deployment := range hnc.Deployments {
		addresses = append(addresses, address{"Deployment.apps", client.ObjectKeyFromObject(&deployment)})
	}
	for _, service := range hnc.Services {
		addresses = append(addresses, address{"Service", service})
	}
	leftovers := slices.Clone(hnc.Configurations)
	for _, at := range addresses {
		o, found, err := in.getAt(ctx, at.kind, at.key)
		if err != nil {
			return nil, err
		}
		if found && !fromChart(o) {
			leftovers = append(leftovers, o)
		}
	}
	return leftovers, nil
}

// bindsHNC reports whether a binding is named after HNC, and is for its account alone. Other workloads may share the account.
func bindsHNC(binding rbacv1.ClusterRoleBinding, d appsv1.Deployment) bool {
	account := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: d.Namespace, Name: cmp.Or(d.Spec.Template.Spec.ServiceAccountName, "default")}
	return slices.Equal(binding.Subjects, []rbacv1.Subject{account}) &&
		(slices.Contains(strings.Split(binding.Name, "-"), "hnc") || strings.Contains(binding.Name, "hierarchical-namespace"))
}
