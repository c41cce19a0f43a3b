package policy_test

import (
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/test/treetest"
)

func TestANamePatternCanMeanTheTeam(t *testing.T) {
	const byTeam = "$(ROOT+1)-.*"
	for _, tc := range []struct{ name, pattern, forest, placed, want string }{
		{"in the team", byTeam, "dept web<dept web-a<<web", "web-a", ""},
		{"further down", byTeam, "dept web<dept web-a<<web web-b<<web-a", "web-b", ""},
		{"another team's prefix", byTeam, "dept web<dept db<dept db-a<<web", "db-a", `must match "web-.*"`},
		{"the department's prefix", byTeam, "dept web<dept dept-a<<web", "dept-a", `must match "web-.*"`},
		{"a full namespace in the team is no team", byTeam, "dept web<dept old<web old-a<<old", "old-a", `must match "web-.*"`},
		{"a team in its new department", byTeam, "other web<other web-a<<web web-b<<web-a", "web", ""},
		{"a namespace in another team", byTeam, "dept db<dept web-a<<db", "web-a", `must match "db-.*"`},
		{"a subnamespace at the level takes its parent's name", byTeam, "dept dept-web<<dept", "dept-web", ""},
		{"and cannot vouch for itself", "$(ROOT+1)(-.*)?", "dept web<<dept", "web", `must match "dept(-.*)?"`},
		{"and is the team of those below it", byTeam, "dept dept-web<<dept dept-a<<dept-web", "dept-a", `must match "dept-web-.*"`},
		{"two levels", "$(ROOT)-$(ROOT+1)-$(ROOT+2)-$(ROOT+1)", "co dept<co web<dept x<web y<<x", "y", `must match "co-dept-web-dept"`},
		{"above the level", "$(ROOT+100)-.*", "co dept<co y<<dept", "y", `must match "dept-.*"`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			world, rules := treetest.Parse(t, tc.forest), &api.SubnamespaceRules{NamePattern: tc.pattern}
			expectError(t, policy.CheckPattern(rules), "")
			expectError(t, policy.CheckPlacement(world.Settings, world, tc.placed, rules), tc.want)
		})
	}
}

func TestAMistypedLevelIsExplained(t *testing.T) {
	for _, variable := range []string{
		"$(ROOT+0)", "$(ROOT+01)", "$(ROOT+101)", "$(ROOT+99999999999999999999)", "$(ROOT+)", "$(ROOT+N)", "$(ROOT-1)", "$(ROOT1)",
		"$(ROOT + 1)", "$(root+1)", "${ROOT+1}", "$(TEAM)", "$(LEVEL1)",
	} {
		expectError(t, policy.CheckPattern(&api.SubnamespaceRules{NamePattern: variable + "-.*"}), variable+" is not replaced; write $(ROOT+1)")
	}
	for pattern, want := range map[string]string{"$(PARENT+1)-.*": "levels such as $(ROOT+1)", "$(ROOT+1-.*": "missing closing )", "($(ROOT+1)){40}": "2000 steps"} {
		expectError(t, policy.CheckPattern(&api.SubnamespaceRules{NamePattern: pattern}), want)
	}
}
