package e2e

import (
	"fmt"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
)

// Tenant is a user whose only right is the admin role in one root namespace.
type Tenant struct {
	*cluster.User

	Root string
}

// NewTenant makes a root and its admin.
func NewTenant(t testing.TB, c *cluster.Cluster) Tenant {
	t.Helper()
	tenant := Tenant{User: NewUser(t, c), Root: Root(t, c)}
	GrantAdmin(t, c, tenant.User, tenant.Root)
	return tenant
}

// NewUser makes a user with a name of its own and no rights.
func NewUser(t testing.TB, c *cluster.Cluster, groups ...string) *cluster.User {
	t.Helper()
	user, err := c.NewUser(Name("user"), groups...)
	Must(t, err)
	return user
}

// Binding is a RoleBinding that gives a user a ClusterRole in a namespace.
func Binding(namespace, name, clusterRole, user string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: Meta(namespace, name),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: clusterRole},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user}},
	}
}

// GrantAdmin makes a user admin of a namespace, and so of all below it. It waits until that holds in the namespace.
func GrantAdmin(t testing.TB, c *cluster.Cluster, user *cluster.User, namespace string) *rbacv1.RoleBinding {
	t.Helper()
	binding := Binding(namespace, Name("admin"), "admin", user.Name)
	Create(t, c.Admin, binding)
	AwaitAdmin(t, user, namespace)
	return binding
}

// AwaitAdmin waits until the user is admin of the namespace.
func AwaitAdmin(t testing.TB, user *cluster.User, namespace string) {
	t.Helper()
	for _, right := range []authorizationv1.ResourceAttributes{
		{Namespace: namespace, Verb: "update", Group: api.Group, Resource: api.ResourceHierarchies},
		{Namespace: namespace, Verb: "create", Resource: "secrets"},
	} {
		Eventually(t, "admin rights", func() error { return May(t, user, right) })
	}
}

// GrantEverywhere gives a user rules across the cluster, and waits until they hold.
func GrantEverywhere(t testing.TB, c *cluster.Cluster, user *cluster.User, rules ...rbacv1.PolicyRule) {
	t.Helper()
	role := &rbacv1.ClusterRole{ObjectMeta: Meta("", Name("grant")), Rules: rules}
	binding := Binding("", role.Name, role.Name, user.Name)
	Create(t, c.Admin, role,
		&rbacv1.ClusterRoleBinding{ObjectMeta: binding.ObjectMeta, RoleRef: binding.RoleRef, Subjects: binding.Subjects})
	for _, rule := range rules {
		right := authorizationv1.ResourceAttributes{Verb: rule.Verbs[0], Group: rule.APIGroups[0], Resource: rule.Resources[0]}
		if len(rule.ResourceNames) > 0 {
			right.Name = rule.ResourceNames[0]
		}
		Eventually(t, "a cluster-wide grant", func() error { return May(t, user, right) })
	}
}

// Rule allows verbs on one resource.
func Rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

// May returns an error unless RBAC gives the user this right.
func May(t testing.TB, user *cluster.User, right authorizationv1.ResourceAttributes) error {
	t.Helper()
	review := &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right},
	}
	Create(t, user, review)
	if !review.Status.Allowed {
		return fmt.Errorf("%s may not %s %s in %q", user.Name, right.Verb, right.Resource, right.Namespace)
	}
	return nil
}
