package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
)

// CustomKind is a kind of one test's own, whose mode that test can change while others run.
type CustomKind struct {
	Group, Kind, Resource string
}

// NewCustomKind names a kind. It installs nothing.
func NewCustomKind() CustomKind {
	singular := strings.ReplaceAll(Name("widget"), "-", "")
	return CustomKind{Group: singular + ".example.com", Kind: "W" + singular[1:], Resource: singular + "s"}
}

// CRD defines the kind: any content, and a status subresource.
func (k CustomKind) CRD() *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: Meta("", k.Resource+"."+k.Group),
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: k.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: k.Resource, Kind: k.Kind},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
}

// Install creates a CRD for the kind, and waits until it is served.
func (k CustomKind) Install(t testing.TB, c *cluster.Cluster, crd *apiextensionsv1.CustomResourceDefinition) {
	t.Helper()
	Create(t, c.Admin, crd)
	Eventually(t, "a custom kind to be served", func() error {
		return c.Admin.Create(t.Context(), k.New("default", "probe", ""), client.DryRunAll)
	})
}

// Grant lets the manager handle the kind, and waits until that holds. Deleting the role takes it back.
func (k CustomKind) Grant(t testing.TB, c *cluster.Cluster) *rbacv1.ClusterRole {
	t.Helper()
	role := &rbacv1.ClusterRole{
		ObjectMeta: Meta("", Name("grant")),
		Rules:      []rbacv1.PolicyRule{Rule(k.Group, k.Resource, "get", "list", "watch", "create", "update", "patch", "delete")},
	}
	role.Labels = map[string]string{api.LabelAggregateToManager: "true"}
	Create(t, c.Admin, role)
	manager, err := c.ManagerUser(t.Context())
	Must(t, err)
	Eventually(t, "the manager's grant", func() error {
		return May(t, manager, authorizationv1.ResourceAttributes{Verb: "list", Group: k.Group, Resource: k.Resource})
	})
	return role
}

// New is an object of the kind that holds one value.
func (k CustomKind) New(namespace, name, value string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"value": value}}}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: k.Group, Version: "v1", Kind: k.Kind})
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// Entry is the kind's line in the HNCConfiguration.
func (k CustomKind) Entry(mode api.SynchronizationMode) api.ResourceSpec {
	return api.ResourceSpec{Group: k.Group, Resource: k.Resource, Mode: mode}
}

// ResourceStatus finds what the HNCConfiguration reports for a resource.
func ResourceStatus(config *api.HNCConfiguration, resource string) (api.ResourceStatus, error) {
	index := slices.IndexFunc(config.Status.Resources, func(r api.ResourceStatus) bool { return r.Resource == resource })
	if index < 0 {
		return api.ResourceStatus{}, fmt.Errorf("%s is not in the status: %+v", resource, config.Status)
	}
	return config.Status.Resources[index], nil
}
