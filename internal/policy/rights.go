package policy

import (
	authorizationv1 "k8s.io/api/authorization/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// OperatorRight returns the right that makes someone an operator.
func OperatorRight() authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{Verb: "update", Group: api.Group, Version: "*", Resource: api.ResourceConfigurations, Name: api.ConfigurationName}
}

// AdminRight returns the right that makes someone a namespace's admin in the hierarchy.
func AdminRight(namespace string) authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "update", Group: api.Group, Version: "*", Resource: api.ResourceHierarchies}
}

// IsGarbageCollector reports whether a user's rights must be ignored. The garbage collector may update and delete
// anything, and a tenant can make it do so with an owner reference.
func IsGarbageCollector(user string) bool {
	return user == "system:serviceaccount:kube-system:generic-garbage-collector" || user == "system:kube-controller-manager"
}

// Side says why a namespace's admin must agree to a move.
type Side string

// Sides of a move.
const (
	SideLeft   Side = "the tree that it leaves"
	SideJoined Side = "its new parent"
	SideBoth   Side = "the nearest namespace above both its old and its new parent"
	SideItself Side = "the namespace itself"
)

// Consent is a namespace whose admin must make the request.
type Consent struct {
	Namespace string
	Side      Side
}

// Consents lists who must agree before the namespace gets a new parent. A nil parent makes it a root.
// For a halted namespace the list is incomplete, so the caller must also require an operator.
func Consents(moved tree.Lineage, parent *tree.Lineage) (consents []Consent) {
	for _, ancestor := range moved.Ancestors() {
		if parent != nil && parent.Distance(ancestor.Name) >= 0 {
			return []Consent{{Namespace: ancestor.Name, Side: SideBoth}}
		}
	}
	if moved.Depth() > 0 {
		consents = append(consents, Consent{Namespace: moved.Root().Name, Side: SideLeft})
	}
	if parent != nil {
		consents = append(consents, Consent{Namespace: parent.Self().Name, Side: SideJoined})
	}
	return consents
}
