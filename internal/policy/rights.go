package policy

import (
	authorizationv1 "k8s.io/api/authorization/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// OperatorRight is what makes someone an operator.
func OperatorRight() authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{Verb: "update", Group: api.Group, Version: "*", Resource: api.ResourceConfigurations, Name: api.ConfigurationName}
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
// A halted namespace has no tree to ask, so the caller must ask for an operator instead.
func Consents(moved tree.Lineage, parent *tree.Lineage) []Consent {
	var consents []Consent
	if moved.Depth() > 0 {
		if parent != nil {
			for _, ancestor := range moved.Ancestors() {
				if parent.Distance(ancestor.Name) >= 0 {
					return []Consent{{Namespace: ancestor.Name, Side: SideBoth}}
				}
			}
		}
		consents = append(consents, Consent{Namespace: moved.Root().Name, Side: SideLeft})
	}
	if parent != nil {
		consents = append(consents, Consent{Namespace: parent.Self().Name, Side: SideJoined})
	}
	return consents
}
