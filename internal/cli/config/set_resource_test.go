package config

import (
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/espalier-k8s/espalier/internal/propagate"
)

func TestAGrantNeedsTheVerbsThatTheManagerUses(t *testing.T) {
	kind := propagate.Kind{Group: "apps", Resource: "daemonsets"}
	rule := func(group, resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
	}
	named := rule("apps", "daemonsets", "*")
	named.ResourceNames = []string{"agent"}
	type rules = []rbacv1.PolicyRule
	for name, test := range map[string]struct {
		rules rules
		want  bool
	}{
		"what the plugin grants": {rules{rule("apps", "daemonsets", propagate.GrantVerbs()...)}, true},
		"no patch":               {rules{rule("apps", "daemonsets", "get", "list", "watch", "create", "update", "delete")}, true},
		"no delete":              {rules{rule("apps", "daemonsets", "get", "list", "watch", "create", "update", "patch")}, false},
		"two rules":              {rules{rule("apps", "*", "get", "list", "watch"), rule("*", "daemonsets", "create", "update", "delete")}, true},
		"wildcards":              {rules{rule("*", "*", "*")}, true},
		"another group":          {rules{rule("", "daemonsets", "*")}, false},
		"another resource":       {rules{rule("apps", "deployments", "*")}, false},
		"one name only":          {rules{named}, false},
		"no rule":                {nil, false},
	} {
		if got := covers(test.rules, kind); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}
