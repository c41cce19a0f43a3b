package addon_test

import "testing"

func TestALevelStandsForTheAncestorThereOrTheTarget(t *testing.T) {
	w := newWorld(t, "dept", "dept/web", "web/dev", "dev/pr")
	for _, tc := range []struct{ target, text, want string }{
		{"pr", "$(ROOT) $(ROOT+1) $(ROOT+2) $(ROOT+3) $(ROOT+1)", "dept web dev pr web"},
		{"web", "$(ROOT+1) $(ROOT+2) $(ROOT+100)", "web web web"},
		{"dept", "$(ROOT+1)", "dept"},
		{"pr", "$$(ROOT+1) $(ROOT+1) $(ROOT+$(ROOT+2))", "$(ROOT+1) web $(ROOT+dev)"},
		{"pr", "echo $((ROOT+1))", "echo $((ROOT+1))"},
		{"pr", "$(ROOT+0) $(ROOT+01) $(ROOT++1) $(ROOT+101) $(TEAM) $(ROOT+1", "$(ROOT+0) $(ROOT+01) $(ROOT++1) $(ROOT+101) $(TEAM) $(ROOT+1"},
	} {
		if got := compile(t, "tool", "{}").VariablesIn(w.settings.Trace(w, tc.target)).Expand(tc.text); got != tc.want {
			t.Errorf("in %s, %q became %q, want %q", tc.target, tc.text, got, tc.want)
		}
	}
}

func TestLevelsAreValidInLabelsAndNames(t *testing.T) {
	a := compile(t, "tool", `
targets: {namespaceSelector: {}}
namespaceLabels: {team: $(ROOT+1)}
objects:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: $(ROOT+1)}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: $(ROOT+2)}}`)
	placed := newWorld(t, "dept", "dept/web", "web/dev").place("dev", a)
	if len(a.Problems) > 0 || placed.Labels["team"].Value != "web" || len(wants(placed)) != 2 {
		t.Errorf("got the problems %v, the labels %v and the objects %v", a.Problems, placed.Labels, wants(placed))
	}
}
