package core

import (
	"net/http"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The manager's webhooks and the chart's policies each decide who is an operator. One table runs against both.
func TestWebhooksAndPoliciesAgreeOnWhoIsAnOperator(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	onConfiguration := func(verb string, names ...string) rbacv1.PolicyRule {
		rule := e2e.Rule(api.Group, api.ResourceConfigurations, verb)
		rule.ResourceNames = names
		return rule
	}
	for _, test := range []struct {
		name     string
		rule     rbacv1.PolicyRule
		operator bool
	}{
		{"update on the kind", onConfiguration("update"), true},
		{"update on the one object", onConfiguration("update", api.ConfigurationName), true},
		{"every right in the group", e2e.Rule(api.Group, "*", "*"), true},
		{"update on another name", onConfiguration("update", "other"), false},
		{"other verbs", e2e.Rule(api.Group, api.ResourceConfigurations, "get", "create", "patch", "delete"), false},
		{"update on the status", e2e.Rule(api.Group, api.ResourceConfigurations+"/status", "update"), false},
		{"update on another kind", e2e.Rule(api.Group, api.ResourceHierarchies, "update"), false},
		{"update in another group", e2e.Rule("example.com", api.ResourceConfigurations, "update"), false},
	} {
		t.Run(test.name, func(t *testing.T) {
			user := e2e.NewUser(t, c)
			e2e.GrantEverywhere(t, c, user, test.rule, e2e.Rule("", "namespaces", "create"), e2e.Rule("", "configmaps", "create"),
				e2e.Rule(rbacv1.GroupName, "rolebindings", "create"), e2e.Rule(rbacv1.GroupName, "roles", "bind"))
			expectOperator(t, user, root, test.operator)
		})
	}
	// These have every right, but the garbage collector runs under the first two names.
	for name, operator := range map[string]bool{
		"system:serviceaccount:kube-system:generic-garbage-collector": false,
		"system:kube-controller-manager":                              false,
		"system:serviceaccount:kube-system:installer":                 true,
	} {
		t.Run(name, func(t *testing.T) {
			user, err := c.NewUser(name, "system:masters")
			e2e.Must(t, err)
			expectOperator(t, user, root, operator)
		})
	}
}

// expectOperator sends, as dry runs, a request that only an operator may make to each place that asks.
func expectOperator(t *testing.T, user *cluster.User, namespace string, operator bool) {
	t.Helper()
	external := e2e.Namespace(e2e.Name("external"))
	external.Annotations = map[string]string{api.AnnotationManagedBy: "example.com"}
	restored := e2e.ConfigMap(namespace, "restored", "")
	restored.Labels = map[string]string{api.LabelInheritedFrom: "elsewhere"}
	borrowed := e2e.Binding(namespace, "borrowed", "hnc-addon:agent", "anyone")
	borrowed.RoleRef.Kind = "Role"
	for judge, object := range map[string]client.Object{
		"namespaces.hnc.x-k8s.io": external, "hnc-copies": restored, "hnc-addon-roles": borrowed,
	} {
		if err := user.Create(t.Context(), object, client.DryRunAll); operator {
			e2e.Must(t, err)
		} else {
			e2e.Refused(t, err, http.StatusForbidden, judge)
		}
	}
}
