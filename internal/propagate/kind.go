// Package propagate decides where a source goes, what its copy looks like, and which writes bring
// a namespace from what it has to what it should have.
package propagate

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Kind is a namespaced resource, at the version in use.
type Kind struct {
	Group    string
	Version  string
	Resource string
	// Name is the kind's own name, such as "RoleBinding".
	Name string
}

// Roles is the kind of RBAC Roles.
func Roles() Kind { return Kind{rbacv1.GroupName, "v1", "roles", "Role"} }

// RoleBindings is the kind of RBAC RoleBindings.
func RoleBindings() Kind { return Kind{rbacv1.GroupName, "v1", "rolebindings", "RoleBinding"} }

// Secrets is the kind of Secrets.
func Secrets() Kind { return Kind{corev1.GroupName, "v1", "secrets", "Secret"} }

// ConfigMaps is the kind of ConfigMaps.
func ConfigMaps() Kind { return Kind{corev1.GroupName, "v1", "configmaps", "ConfigMap"} }

// ServiceAccounts is the kind of ServiceAccounts.
func ServiceAccounts() Kind { return Kind{corev1.GroupName, "v1", "serviceaccounts", "ServiceAccount"} }

// ResourceQuotas is the kind of ResourceQuotas.
func ResourceQuotas() Kind { return Kind{corev1.GroupName, "v1", "resourcequotas", "ResourceQuota"} }

func limitRanges() Kind { return Kind{corev1.GroupName, "v1", "limitranges", "LimitRange"} }

func networkPolicies() Kind {
	return Kind{networkingv1.GroupName, "v1", "networkpolicies", "NetworkPolicy"}
}

// Restrictions lists the kinds that limit what tenants can do. Every cluster serves them.
func Restrictions() []Kind { return []Kind{networkPolicies(), limitRanges(), ResourceQuotas()} }

// PolicyKinds lists the kinds whose objects are policy, and not data.
func PolicyKinds() []Kind { return append(Restrictions(), Roles(), RoleBindings(), ServiceAccounts()) }

// GroupResource names the kind whatever its version.
func (k Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

// GroupVersionResource is the kind as a URL names it.
func (k Kind) GroupVersionResource() schema.GroupVersionResource {
	return k.GroupResource().WithVersion(k.Version)
}

// GroupVersionKind is the kind as an object names it.
func (k Kind) GroupVersionKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.Group, Version: k.Version, Kind: k.Name}
}

// GroupKind is GroupVersionKind without the version.
func (k Kind) GroupKind() schema.GroupKind { return k.GroupVersionKind().GroupKind() }

// String is the kind as kubectl takes it, such as "roles.rbac.authorization.k8s.io".
func (k Kind) String() string { return k.GroupResource().String() }

// GrantName is the name of the ClusterRole that lets the manager write the kind.
func (k Kind) GrantName() string { return "hnc-manager-" + k.String() }

// GrantVerbs are the verbs in that ClusterRole.
func GrantVerbs() []string {
	return []string{"get", "list", "watch", "create", "update", "patch", "delete"}
}

// MissingVerbs lists the verbs that the manager needs in order to propagate a kind, and that allowed denies.
func MissingVerbs(allowed func(verb string) (bool, error)) (missing []string, err error) {
	for _, verb := range []string{"get", "list", "watch", "create", "update", "delete"} {
		if held, err := allowed(verb); err != nil {
			return nil, err
		} else if !held {
			missing = append(missing, verb)
		}
	}
	return missing, nil
}

// GrantCommand is the shell command that makes that role.
func (k Kind) GrantCommand() string {
	return fmt.Sprintf("kubectl create clusterrole %[1]s --verb=%[2]s --resource=%[3]s && kubectl label clusterrole %[1]s %[4]s=true",
		k.GrantName(), strings.Join(GrantVerbs(), ","), k, api.LabelAggregateToManager)
}
