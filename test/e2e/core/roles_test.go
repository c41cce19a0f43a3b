package core

import (
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestOnlyAdminWritesAndNobodyWritesStatus(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	for clusterRole, writes := range map[string]bool{"admin": true, "edit": false, "view": false} {
		user := e2e.NewUser(t, c)
		e2e.Create(t, c.Admin, e2e.Binding(root, clusterRole, clusterRole, user.Name))
		for _, resource := range []string{api.ResourceAnchors, api.ResourceHierarchies, api.ResourceQuotas} {
			may := func(verb, subresource string) error {
				return e2e.May(t, user, authorizationv1.ResourceAttributes{
					Namespace: root, Verb: verb, Group: api.Group, Resource: resource, Subresource: subresource,
				})
			}
			e2e.Eventually(t, clusterRole+" to read", func() error { return may("list", "") })
			for _, verb := range []string{"create", "update", "patch", "delete"} {
				if allowed := may(verb, "") == nil; allowed != writes {
					t.Errorf("%s may %s %s: %t", clusterRole, verb, resource, allowed)
				}
				if may(verb, "status") == nil {
					t.Errorf("%s may %s %s/status", clusterRole, verb, resource)
				}
			}
		}
	}
}
