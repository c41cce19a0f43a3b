// Package installation finds the manager and its objects for doctor, migrate and uninstall. The manager need not be running.
package installation

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Names that HNC's manifests and Espalier's share.
const (
	ManagerName      = "hnc-controller-manager"
	managerBinding   = "hnc-manager-rolebinding"
	defaultNamespace = "hnc-system"
)

// The label on every object that the chart installs.
const (
	ChartLabel = "app.kubernetes.io/name"
	ChartName  = "espalier"
)

// Installation is the HNC or Espalier that a cluster runs.
type Installation struct {
	Client client.Client
	// Namespace is the manager's namespace.
	Namespace string
	// Manager is HNC's Deployment or Espalier's. It is nil if there is none.
	Manager *appsv1.Deployment
	Flags   Flags
	// HNC is what HNC's webhooks lead to. It is empty if the manager is Espalier's.
	HNC HNC
}

// RunE returns a RunE that connects, finds the installation and calls run.
func RunE(s *cmdutil.Session, run func(context.Context, *Installation) error) func(*cobra.Command, []string) error {
	return s.Connected(func(ctx context.Context, _ []string) error {
		in := &Installation{Client: s.Client, Namespace: defaultNamespace}
		if err := in.findManager(ctx); apierrors.IsForbidden(err) {
			return fmt.Errorf("%w; this command is for an admin of the cluster", err)
		} else if err != nil {
			return err
		}
		return run(ctx, in)
	})
}

// findManager takes the namespace from the ClusterRoleBinding, since any tenant can give a Deployment the manager's name.
// If that finds no Espalier, it follows HNC's webhooks.
func (in *Installation) findManager(ctx context.Context) error {
	binding, err := Get[rbacv1.ClusterRoleBinding](ctx, in.Client, "", managerBinding)
	if err != nil {
		return err
	}
	if binding != nil && len(binding.Subjects) > 0 && binding.Subjects[0].Kind == rbacv1.ServiceAccountKind {
		in.Namespace = binding.Subjects[0].Namespace
	}
	if in.Manager, err = Get[appsv1.Deployment](ctx, in.Client, in.Namespace, ManagerName); err != nil {
		return err
	}
	if in.Manager == nil || in.RunsHNC() {
		if in.HNC, err = in.FindHNC(ctx); len(in.HNC.Deployments) > 0 {
			in.Manager = &in.HNC.Deployments[0]
			in.Namespace = in.Manager.Namespace
		}
	}
	if in.Manager != nil {
		in.Flags = readFlags(in.Container())
	}
	return err
}

// RunsHNC reports whether the manager is HNC's.
func (in *Installation) RunsHNC() bool { return in.Manager != nil && !fromChart(in.Manager) }

func fromChart(object metav1.Object) bool { return object.GetLabels()[ChartLabel] == ChartName }

// Container returns the manager's container, as opposed to any sidecar.
func (in *Installation) Container() corev1.Container { return managerContainer(in.Manager) }

// MountedSecrets returns the names of the Secrets that the manager's pods mount.
func (in *Installation) MountedSecrets() (names []string) {
	for _, volume := range in.Manager.Spec.Template.Spec.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
	}
	return names
}

// GrantedByChart reports whether the manager's own ClusterRole covers a kind, so that it needs no grant.
func GrantedByChart(kind propagate.Kind) bool {
	return kind.AncestorWins() || kind == propagate.Secrets() || kind == propagate.ConfigMaps()
}

// HelmRelease returns the arguments that identify the manager's release to Helm, or "" if Helm did not install it.
func (in *Installation) HelmRelease() string {
	if in.Manager == nil || in.Manager.Annotations["meta.helm.sh/release-name"] == "" {
		return ""
	}
	return in.Manager.Annotations["meta.helm.sh/release-name"] + " --namespace " + in.Manager.Annotations["meta.helm.sh/release-namespace"]
}

// Get reads an object. It returns nil if the object or its kind does not exist.
func Get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, namespace, name string) (P, error) {
	object := P(new(T))
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
		return nil, snapshot.IgnoreAbsent(err)
	}
	return object, nil
}

// List lists objects. It leaves the list empty if the kind does not exist.
func (in *Installation) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return snapshot.IgnoreAbsent(in.Client.List(ctx, list, options...))
}

// ValidatingWebhooks returns the manager's ValidatingWebhookConfiguration, or nil.
func (in *Installation) ValidatingWebhooks(ctx context.Context) (*admissionv1.ValidatingWebhookConfiguration, error) {
	return Get[admissionv1.ValidatingWebhookConfiguration](ctx, in.Client, "", api.ValidatingWebhooksName)
}
