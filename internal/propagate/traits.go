package propagate

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// class says what the objects of a kind do to the tenants of a namespace. All but data are policy.
type class int

const (
	data class = iota
	identity
	restriction
	access
)

// traits are all that is special about a kind. A kind that is not in the table has the zero value.
type traits struct {
	class class
	// grantsField lists the rights that the object gives.
	grantsField string
	// sharedField is a list of references, by name, that other controllers may add to. The chart's guards allow the same.
	sharedField string
	// neverCopied says why a source stays where it is, or returns "".
	neverCopied func(source *unstructured.Unstructured) string
	// leftOff returns the fields of the spec that a copy does not get.
	leftOff func(spec fields) []string
	// mustReplace reports whether the API server would refuse the update, and deleting the object first is safe.
	mustReplace func(update, actual *unstructured.Unstructured) bool
	// madeByCluster is the name of an object that Kubernetes puts into every namespace.
	madeByCluster string
}

// traits is the table of special kinds. No other code tells one kind's content from another's.
func (k Kind) traits() traits {
	switch k {
	case Roles():
		return traits{class: access, grantsField: "rules"}
	case RoleBindings():
		return traits{class: access, grantsField: "subjects", mustReplace: roleRefChanges}
	case ServiceAccounts():
		return traits{class: identity, sharedField: "secrets", madeByCluster: "default"}
	case networkPolicies(), limitRanges():
		return traits{class: restriction}
	case ResourceQuotas():
		return traits{class: restriction, mustReplace: backingScopesChange}
	case Secrets():
		return traits{neverCopied: localSecret, mustReplace: immutableDataChanges}
	case ConfigMaps():
		return traits{neverCopied: localConfigMap, mustReplace: immutableDataChanges}
	case services():
		return traits{leftOff: clusterIPs}
	}
	return traits{}
}

// GivesAccess reports whether the kind is Roles or RoleBindings.
func (k Kind) GivesAccess() bool { return k.traits().class == access }

// Restricts reports whether the kind limits what tenants can do, so that a namespace without it is unsafe.
func (k Kind) Restricts() bool { return k.traits().class == restriction }

// AncestorWins reports whether a user's own object gives way in a collision. That is so for policy, which a tenant
// must not escape by taking its name first. An object of any other kind may hold data, and is kept.
func (k Kind) AncestorWins() bool { return k.traits().class != data }

// GrantsField names the field of a Role or RoleBinding that lists what it grants.
func (k Kind) GrantsField() string { return k.traits().grantsField }

// SharedField names the field of a copy that other controllers may write, or is "".
func (k Kind) SharedField() string { return k.traits().sharedField }

// MustReplace reports whether the object must be deleted and created again, because the update is impossible.
func MustReplace(kind Kind, update, actual *unstructured.Unstructured) bool {
	mustReplace := kind.traits().mustReplace
	return mustReplace != nil && mustReplace(update, actual)
}

func differ(a, b *unstructured.Unstructured, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return !reflect.DeepEqual(a.Object[key], b.Object[key]) })
}

func roleRefChanges(update, actual *unstructured.Unstructured) bool {
	return differ(update, actual, "roleRef")
}

func immutableDataChanges(update, actual *unstructured.Unstructured) bool {
	immutable, _ := actual.Object["immutable"].(bool)
	return differ(update, actual, "type") || immutable && differ(update, actual, "immutable", "data", "binaryData")
}

// backingScopesChange applies only to a backing quota. A tenant could otherwise block it by creating
// a quota of the same name with other scopes, which cannot be edited.
func backingScopesChange(update, actual *unstructured.Unstructured) bool {
	scopes := func(body *unstructured.Unstructured) []string {
		list, _, _ := unstructured.NestedStringSlice(body.Object, "spec", "scopes")
		return slices.Sorted(slices.Values(list))
	}
	return originOf(ResourceQuotas(), update.GetLabels()).Mark == MarkQuota && !slices.Equal(scopes(update), scopes(actual))
}

func localSecret(source *unstructured.Unstructured) string {
	switch source.Object["type"] {
	case string(corev1.SecretTypeServiceAccountToken):
		return "it is a ServiceAccount token"
	case "helm.sh/release.v1":
		return "it is a Helm release record"
	}
	return ""
}

func localConfigMap(source *unstructured.Unstructured) string {
	if name := source.GetName(); name == "kube-root-ca.crt" || name == "istio-ca-root-cert" {
		return "every namespace gets its own from the cluster"
	}
	return ""
}

// clusterIPs are left off, because an address belongs to one Service. A headless Service has none.
func clusterIPs(spec fields) []string {
	if spec["clusterIP"] == corev1.ClusterIPNone {
		return nil
	}
	return []string{"clusterIP", "clusterIPs"}
}
