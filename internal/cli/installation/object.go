package installation

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/internal/certificate"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// Kind is a kind followed by its group, such as Deployment.apps.
type Kind string

// V1 returns the kind at version v1.
func (k Kind) V1() schema.GroupVersionKind { return schema.ParseGroupKind(string(k)).WithVersion("v1") }

// Object is a stored object of any kind.
type Object struct{ *unstructured.Unstructured }

func (o Object) String() string {
	return o.GetKind() + " " + strings.TrimPrefix(client.ObjectKeyFromObject(o).String(), "/")
}

// Field returns a string field, or "".
func (o Object) Field(path ...string) string {
	text, _, _ := unstructured.NestedString(o.Object, path...)
	return text
}

// GetObject reads an object that is cluster-scoped or in the manager's namespace.
func (in *Installation) GetObject(ctx context.Context, kind Kind, name string) (o Object, found bool, err error) {
	o.Unstructured = &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind.V1())
	err = in.Client.Get(ctx, client.ObjectKey{Namespace: in.Namespace, Name: name}, o.Unstructured)
	return o, err == nil, snapshot.IgnoreAbsent(err)
}

// Delete deletes the objects in order, and prints a line for each. It first tries them all in a dry run,
// so that a missing right does not leave the job half done.
func (in *Installation) Delete(ctx context.Context, out *terminal.Stream, objects []Object, dryRun bool) error {
	remove := func(o Object, options ...client.DeleteOption) error {
		sameObject := client.Preconditions{UID: new(o.GetUID())}
		return client.IgnoreNotFound(in.Client.Delete(ctx, o.DeepCopy(), append(options, sameObject)...))
	}
	for _, o := range objects {
		if err := remove(o, client.DryRunAll); err != nil {
			return fmt.Errorf("cannot delete %s, so nothing was removed: %w", o, err)
		}
	}
	for _, o := range objects {
		if dryRun {
			out.Linef("Would delete %s", o.String())
			continue
		}
		if err := remove(o); err != nil {
			return fmt.Errorf("cannot delete %s; run the command again to go on: %w", o, err)
		}
		out.Linef("Deleted %s", o.String())
	}
	return nil
}

// HNC's aggregated API.
const (
	APIServiceKind = Kind("APIService.apiregistration.k8s.io")
	APIServiceName = "v1alpha2.resources.hnc.x-k8s.io"
)

// scaffoldSecret is kubebuilder's default name, so another controller in the namespace may use it too.
const scaffoldSecret = "webhook-server-cert"

// Leftovers lists the objects that HNC installed and Espalier does not use, in the order to delete them.
func (in *Installation) Leftovers(ctx context.Context) ([]Object, error) {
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
	return leftovers, nil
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
