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
	// unfit says why no object of the kind can be copied, and what to do instead.
	unfit string
	// neverCopied says why a source stays where it is, or returns "".
	neverCopied func(source *unstructured.Unstructured) string
	// leaveOff removes from a copy's content what belongs to the source alone. It must not change the source's maps or lists.
	leaveOff func(name string, content fields)
	// localAnnotations are written by a controller on each object. A copy does not get the source's, and keeps its own.
	// The chart's guards let others write them.
	localAnnotations []string
	// keepLocal adds to an update the content that a controller has written into the object. The chart's guards allow the same.
	keepLocal func(update, actual *unstructured.Unstructured)
	// mustReplace reports whether the API server would refuse the update, and deleting the object first is safe.
	mustReplace func(update, actual *unstructured.Unstructured) bool
	// keepsOmitted says that the API server fills a field that an update leaves out from the stored object, instead of refusing the update.
	keepsOmitted bool
	// untouched reports whether a platform puts such an object into every namespace, and nobody has edited this one.
	untouched func(object *unstructured.Unstructured) bool
	// perNamespace reports whether each namespace gets its own from the platform, so that it needs no copy.
	perNamespace func(source *unstructured.Unstructured) bool
}

// traits is the table of special kinds. No other code tells one kind's content from another's.
func (k Kind) traits() traits {
	switch k.String() {
	case "roles.rbac.authorization.k8s.io":
		return traits{class: access, grantsField: "rules"}
	case "rolebindings.rbac.authorization.k8s.io":
		return traits{class: access, grantsField: "subjects", mustReplace: roleRefChanges, perNamespace: rancherBinding}
	case "serviceaccounts":
		return traits{
			class: identity, leaveOff: leaveOffTokens, keepLocal: keepTokens, localAnnotations: []string{openShiftPullSecret},
			untouched: untouchedAccount, perNamespace: platformAccount,
		}
	case "networkpolicies.networking.k8s.io", "limitranges":
		return traits{class: restriction}
	case "resourcequotas":
		return traits{class: restriction, mustReplace: backingScopesChange, neverCopied: fromPlatform("gke-resource-quotas")}
	case "secrets":
		return traits{neverCopied: localSecret, mustReplace: immutableDataChanges}
	case "configmaps":
		return traits{neverCopied: fromPlatform("kube-root-ca.crt", "istio-ca-root-cert", "openshift-service-ca.crt"), mustReplace: immutableDataChanges}
	case "services":
		return traits{leaveOff: leaveOffAddresses, mustReplace: headlessChanges, keepsOmitted: true, localAnnotations: []string{"cloud.google.com/neg-status"}}
	case "deployments.apps":
		return traits{localAnnotations: []string{"deployment.kubernetes.io/revision"}}
	case "daemonsets.apps":
		return traits{localAnnotations: []string{"deprecated.daemonset.template.generation"}}
	case "resourceclaimtemplates.resource.k8s.io":
		return traits{mustReplace: specChanges}

	case "pods", "replicasets.apps", "controllerrevisions.apps":
		return traits{unfit: "Kubernetes makes, edits and deletes them for a workload; propagate its Deployment, StatefulSet or DaemonSet"}
	case "jobs.batch":
		return traits{unfit: "a Job runs once, and cannot follow a change to its source; propagate a CronJob"}
	case "endpoints", "endpointslices.discovery.k8s.io":
		return traits{unfit: "Kubernetes keeps them for each Service; propagate the Service, with the type ExternalName for an outside host"}
	case "persistentvolumeclaims":
		return traits{unfit: "Kubernetes must edit a claim to bind it, and deleting a copy would delete its data; make one in each namespace"}
	case "resourceclaims.resource.k8s.io":
		return traits{unfit: "Kubernetes allocates devices to each claim; propagate a ResourceClaimTemplate"}
	case "events", "events.events.k8s.io", "leases.coordination.k8s.io", "leasecandidates.coordination.k8s.io",
		"csistoragecapacities.storage.k8s.io", "podcertificaterequests.certificates.k8s.io":
		return traits{unfit: "they are a controller's records of one namespace, which a copy would falsify; remove the entry"}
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

// Unfit says why the kind cannot propagate and what to do instead, or returns "".
func (k Kind) Unfit() string { return k.traits().unfit }

// MustReadFirst reports whether an update has to start from the stored object, because others put content there.
func (k Kind) MustReadFirst() bool { return k.traits().keepLocal != nil || k.traits().keepsOmitted }

// LocalAnnotations lists the annotations that a controller writes on each object of the kind.
func (k Kind) LocalAnnotations() []string { return k.traits().localAnnotations }

// MayScale reports whether the kind can have the subresource scale. Discovery does not list subresources with their kinds.
func (k Kind) MayScale() bool {
	return k.Resource == "replicationcontrollers" || k.Group != corev1.GroupName && k.traits().class == data
}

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
	return OriginOf(ResourceQuotas(), update.GetLabels()).Mark == MarkQuota && !slices.Equal(scopes(update), scopes(actual))
}

func specChanges(update, actual *unstructured.Unstructured) bool {
	return differ(update, actual, "spec")
}

func headlessChanges(update, actual *unstructured.Unstructured) bool {
	return headless(update.Object) != headless(actual.Object)
}

func headless(service fields) bool {
	address, _, _ := unstructured.NestedString(service, "spec", "clusterIP")
	return address == corev1.ClusterIPNone
}

// leaveOffAddresses removes the addresses and node ports, because each belongs to one Service. A headless Service has no address.
func leaveOffAddresses(_ string, service fields) {
	spec, _ := service["spec"].(fields)
	spec = without(spec, func(key string) bool {
		return key == "healthCheckNodePort" || (key == "clusterIP" || key == "clusterIPs") && !headless(service)
	})
	var ports []value
	for _, port := range mapsIn(spec["ports"]) {
		ports = append(ports, without(port, func(key string) bool { return key == "nodePort" }))
	}
	if ports != nil {
		spec["ports"] = ports
	}
	service["spec"] = spec
}
