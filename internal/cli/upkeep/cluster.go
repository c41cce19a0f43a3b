// Package upkeep looks after an install from outside: it plans the takeover from HNC, finds faults, and removes
// Espalier. Nothing in it needs the manager to be running.
package upkeep

import (
	"context"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Names that HNC's manifests and ours share.
const (
	defaultNamespace = "hnc-system"
	managerName      = "hnc-controller-manager"
	managerBinding   = "hnc-manager-rolebinding"
	// injectorAnnotation has cert-manager publish the CA of the Certificate that it names.
	injectorAnnotation = "cert-manager.io/inject-ca-from"
)

// The label on all that the chart installs.
const (
	chartLabel = "app.kubernetes.io/name"
	chartName  = "espalier"
)

// Cluster is a connection to a cluster, with what is installed there.
type Cluster struct {
	client    client.Client
	discovery discovery.DiscoveryInterface

	// namespace is the manager's.
	namespace string
	// manager is HNC's Deployment or ours; nil if there is none.
	manager *appsv1.Deployment
	flags   flags
}

// Open connects to a cluster and finds the manager.
func Open(ctx context.Context, config *rest.Config) (*Cluster, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, api.AddToScheme)
	err := kinds.AddToScheme(scheme)
	if err != nil {
		return nil, err
	}
	c := &Cluster{namespace: defaultNamespace}
	if c.client, err = client.New(config, client.Options{Scheme: scheme, FieldOwner: "kubectl-hns"}); err != nil {
		return nil, err
	}
	if c.discovery, err = discovery.NewDiscoveryClientForConfig(config); err != nil {
		return nil, err
	}
	err = c.findManager(ctx)
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("%w; this command is for an admin of the cluster", err)
	}
	return c, err
}

// findManager goes by the cluster-wide binding, since any tenant can give a Deployment the manager's name.
func (c *Cluster) findManager(ctx context.Context) error {
	binding, err := find[rbacv1.ClusterRoleBinding](ctx, c, "", managerBinding)
	if err != nil {
		return err
	}
	if binding != nil && len(binding.Subjects) > 0 && binding.Subjects[0].Kind == rbacv1.ServiceAccountKind {
		c.namespace = binding.Subjects[0].Namespace
	}
	if c.manager, err = find[appsv1.Deployment](ctx, c, c.namespace, managerName); c.manager != nil {
		c.flags = readFlags(managerContainer(c.manager))
	}
	return err
}

func (c *Cluster) runsHNC() bool { return c.manager != nil && !fromChart(c.manager) }

func fromChart(object metav1.Object) bool { return object.GetLabels()[chartLabel] == chartName }

// managerContainer passes over sidecars.
func managerContainer(deployment *appsv1.Deployment) corev1.Container {
	containers := deployment.Spec.Template.Spec.Containers
	for _, container := range containers {
		if container.Name == "manager" {
			return container
		}
	}
	return containers[0]
}

// helmRelease gives the arguments that name the manager's release to Helm, or "".
func (c *Cluster) helmRelease() string {
	if c.manager == nil || c.manager.Annotations["meta.helm.sh/release-name"] == "" {
		return ""
	}
	return c.manager.Annotations["meta.helm.sh/release-name"] + " --namespace " + c.manager.Annotations["meta.helm.sh/release-namespace"]
}

// absent reports whether an error says that there is no such object, or no such kind.
func absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// find returns nil for an object that is absent.
func find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c *Cluster, namespace, name string) (P, error) {
	object := P(new(T))
	switch err := c.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); {
	case absent(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return object, nil
}

// list leaves the list empty for a kind that is absent.
func (c *Cluster) list(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := c.client.List(ctx, list, options...); !absent(err) {
		return err
	}
	return nil
}

func (c *Cluster) validatingWebhooks(ctx context.Context) (*admissionv1.ValidatingWebhookConfiguration, error) {
	return find[admissionv1.ValidatingWebhookConfiguration](ctx, c, "", api.ValidatingWebhooksName)
}

// rules resolves the HNCConfiguration's entries as the manager does.
func (c *Cluster) rules(ctx context.Context) ([]propagate.Rule, []propagate.Rejection, error) {
	config, err := find[api.HNCConfiguration](ctx, c, "", api.ConfigurationName)
	if err != nil {
		return nil, nil, err
	}
	if config == nil {
		config = &api.HNCConfiguration{}
	}
	// HNC's own APIService is often down, and the other groups are enough.
	lists, err := c.discovery.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, nil, err
	}
	rules, rejections := propagate.Resolve(config.Spec.Resources, propagate.Catalog{Lists: lists, Err: err})
	return rules, rejections, nil
}

// hierarchy is all the objects that make up the trees.
type hierarchy struct {
	namespaces     corev1.NamespaceList
	configurations api.HierarchyConfigurationList
	anchors        api.SubnamespaceAnchorList
	quotas         api.HierarchicalResourceQuotaList
}

func (c *Cluster) hierarchy(ctx context.Context) (*hierarchy, error) {
	h := &hierarchy{}
	// Namespaces last, so that nothing seems to lack the namespace that was made for it a moment later.
	for _, list := range []client.ObjectList{&h.anchors, &h.configurations, &h.quotas, &h.namespaces} {
		if err := c.list(ctx, list); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// lineages traces each namespace that is not being deleted, in order of name.
func (h *hierarchy) lineages(settings tree.Settings) []tree.Lineage {
	forest := tree.NewForest(settings.Scope)
	for i, namespace := range h.namespaces.Items {
		forest.SetNamespace(namespace.Name, &h.namespaces.Items[i])
	}
	for i, configuration := range h.configurations.Items {
		forest.SetHierarchy(configuration.Namespace, &h.configurations.Items[i])
	}
	for i, anchor := range h.anchors.Items {
		forest.SetAnchor(anchor.Namespace, anchor.Name, &h.anchors.Items[i])
	}
	var lineages []tree.Lineage
	for _, name := range forest.Names() {
		if lineage := settings.Trace(forest, name); lineage.Self().Active() {
			lineages = append(lineages, lineage)
		}
	}
	return lineages
}

// some joins the first few items, and counts the rest.
func some(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
