package addon_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
)

func TestTargets(t *testing.T) {
	w := newWorld(t, "shop", "shop/cart", "shop/legacy", "legacy/old", "blog", "kube-system", "lost/orphan")
	for _, name := range []string{"blog", "old", "kube-system", "orphan"} {
		w.Node(name).Namespace.Labels["edge"] = "yes"
	}
	for targets, want := range map[string]string{
		"{}":                                    "",
		"{subtrees: [shop]}":                    "cart legacy old shop",
		"{subtrees: [shop], exclude: [legacy]}": "cart shop",
		"{subtrees: [old], exclude: [shop]}":    "",
		"{subtrees: [kube-system, orphan]}":     "",
		"{namespaceSelector: {}}":               "blog cart legacy old shop",
		"{subtrees: [cart], namespaceSelector: {matchLabels: {edge: 'yes'}}}":     "blog cart old",
		"{namespaceSelector: {matchLabels: {shop.tree.hnc.x-k8s.io/depth: '1'}}}": "cart legacy",
	} {
		a := compile(t, "tool", "targets: "+targets)
		got := slices.DeleteFunc(w.Names(), func(name string) bool { return len(w.place(name, a).Targeting) == 0 })
		if strings.Join(got, " ") != want {
			t.Errorf("%s chose %v, want %s", targets, got, want)
		}
	}
}

func TestDefaultLabelSettlesAndSparesAnOwnValue(t *testing.T) {
	a := compile(t, "tool", "{targets: {namespaceSelector: {matchExpressions: [{key: level, operator: DoesNotExist}]}}, namespaceLabels: {level: usual}}")
	w := newWorld(t, "plain", "own")
	w.Node("own").Namespace.Labels["level"] = "strict"
	w.settings.LabelSource = addon.NewSet(a)
	for name, want := range map[string]string{"plain": "usual", "own": "strict"} {
		for round := range 3 {
			namespace, metadata := w.Node(name).Namespace, w.settings.Trace(w, name).Metadata()
			namespace.Labels, namespace.Annotations = metadata.Labels, metadata.Annotations
			if got, targeted := namespace.Labels["level"], len(w.place(name, a).Targeting) > 0; got != want || targeted != (want == "usual") {
				t.Errorf("round %d: %s has %q, want %q; targeted: %t", round, name, got, want, targeted)
			}
		}
	}
}

func TestWhatIsPlaced(t *testing.T) {
	const (
		everywhere = "targets: {namespaceSelector: {}}\n"
		role       = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}}"
		binding    = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, roleRef: {kind: Role, name: r}}"
		full       = everywhere + "rules: [" + readPods + "]\nobjects: [" + binding + "," + role + "]\n"
	)
	w := newWorld(t, "shop", "shop/held", "edge", "kube-system")
	for name, test := range map[string]struct {
		in        string
		specs     []string
		want      []string
		conflicts int
	}{
		"in a target": {"shop", []string{full + "home: {namespace: edge}"},
			[]string{"Role hnc-addon:a of a", "Role r of a", "RoleBinding b of a", "RoleBinding hnc-addon:a of a"}, 0},
		"no binding while a tenant holds the home": {"shop", []string{full + "home: {namespace: held}"}, []string{"Role r of a"}, 0},
		"in the home": {"edge", []string{"home: {namespace: edge, rules: [" + readPods + "]}"},
			[]string{"Role hnc-addon:a:home of a", "RoleBinding hnc-addon:a:home of a", "ServiceAccount a of a"}, 0},
		"nothing in an excluded home": {"kube-system", []string{"home: {namespace: kube-system}"}, nil, 0},
		"never the default account":   {"edge", []string{"home: {namespace: edge, serviceAccount: {name: default}}"}, nil, 0},
		"a shared account":            {"edge", []string{"home: {namespace: edge}", "home: {namespace: edge, serviceAccount: {name: a}}"}, []string{"ServiceAccount a of a"}, 0},
		"an account in dispute": {"edge", []string{"home: {namespace: edge}", "home: {namespace: edge, serviceAccount: {name: a, annotations: {x: z}}}"},
			[]string{"ServiceAccount a of a"}, 1},
		"no binding to a Role that an older add-on keeps": {"shop",
			[]string{everywhere + "objects: [" + role + "]", everywhere + "objects: [" + binding + "," + role + "]"}, []string{"Role r of a"}, 1},
		"a disabled add-on claims nothing": {"shop",
			[]string{everywhere + "enabled: false\nobjects: [" + note + "]", everywhere + "objects: [" + note + "]"}, []string{"ConfigMap note of b"}, 0},
	} {
		var addons []*addon.Addon
		for i, spec := range test.specs {
			addons = append(addons, compile(t, string(rune('a'+i)), spec))
		}
		got := w.place(test.in, addons...)
		if diff := cmp.Diff(test.want, wants(got)); diff != "" || len(got.Conflicts) != test.conflicts {
			t.Errorf("%s: conflicts %v\n%s", name, got.Conflicts, diff)
		}
	}
}

func TestKindThatCannotBePlacedKeepsItsObjects(t *testing.T) {
	w, a := newWorld(t, "shop"), compile(t, "tool", "{targets: {subtrees: [shop]}, objects: ["+note+"]}")
	for _, trouble := range []error{addon.ErrPending, errors.New("no grant")} {
		w.trouble["ConfigMap"] = trouble
		supply, pending := w.place("shop", a).Supply, errors.Is(trouble, addon.ErrPending)
		if len(supply.Wants) > 0 || (supply.Wait != "") != pending || (len(supply.Refused) > 0) == pending {
			t.Errorf("%v: got %+v", trouble, supply)
		}
		if !supply.Keep(propagate.ConfigMaps(), placedBy("tool", "shop", "note")) || supply.Keep(propagate.ConfigMaps(), placedBy("tool", "shop", "dropped")) {
			t.Errorf("%v: the wrong objects are kept", trouble)
		}
	}
}

func TestWhatAHaltedNamespaceKeeps(t *testing.T) {
	w := newWorld(t, "lost/orphan", "edge", "edge/held")
	for spec, want := range map[string][]string{
		"home: {namespace: edge}":   {"ConfigMap", "RoleBinding"},
		"home: {namespace: held}":   {"ConfigMap"},
		"home: {namespace: absent}": {"ConfigMap"},
		"enabled: false":            nil,
	} {
		var kept []string
		for _, kind := range []propagate.Kind{propagate.ConfigMaps(), propagate.RoleBindings()} {
			if w.place("orphan", compile(t, "tool", spec)).Supply.Keep(kind, placedBy("tool", "orphan", "x")) {
				kept = append(kept, kind.Name)
			}
		}
		if diff := cmp.Diff(want, kept); diff != "" {
			t.Errorf("%s: %s", spec, diff)
		}
	}
}

func TestLabelThatComesOutTooLongFailsAlone(t *testing.T) {
	long := strings.Repeat("n", 63)
	got := newWorld(t, long).place(long, compile(t, "tool", "{targets: {namespaceSelector: {}}, namespaceLabels: {a: x-$(NAMESPACE), b: $(NAMESPACE)}}"))
	if diff := cmp.Diff(map[string]addon.Label{"b": {Value: long, Addon: "tool"}}, got.Labels); diff != "" {
		t.Error(diff)
	}
	if refused := got.Supply.Refused; len(refused) != 1 || !strings.Contains(refused[0].Message, "spec.namespaceLabels[a]") {
		t.Errorf("refused: %v", refused)
	}
}

func TestVariableInARuleStandsForAnything(t *testing.T) {
	a := compile(t, "tool", `objects: [{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r},
  rules: [{apiGroups: [""], resources: [secrets], verbs: [get], resourceNames: [$(ROOT)]}, {apiGroups: [$(ROOT).io], resources: [a/b], verbs: [get], resourceNames: [c]}]}]`)
	var got []string
	for _, need := range a.Needs(newWorld(t)) {
		for right := range need.Rights() {
			got = append(got, strings.TrimSuffix(addon.DescribeRight(right), " in the whole cluster"))
		}
	}
	want := []string{"create roles.rbac.authorization.k8s.io", "update roles.rbac.authorization.k8s.io", "get secrets", `get a.*/b "c"`}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAccessWaitsOnlyForARestrictionThatCannotBePlaced(t *testing.T) {
	w := newWorld(t, "shop")
	for object, restricts := range map[string]bool{
		"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed}}": true,
		"{apiVersion: example.com/v1, kind: NetworkPolicy, metadata: {name: closed}}":       false,
	} {
		refused := w.place("shop", compile(t, "tool", "{targets: {subtrees: [shop]}, objects: ["+object+"]}")).Supply.Refused
		if len(refused) != 1 || refused[0].Restricts != restricts {
			t.Errorf("%s: got %+v", object, refused)
		}
	}
}

func TestAChangeToAnAddonsRoleIsOrderedByWhatItGrants(t *testing.T) {
	const listPods = `{apiGroups: [""], resources: [pods], verbs: [list]}`
	w := newWorld(t, "shop", "edge")
	for _, spec := range []string{
		"{targets: {subtrees: [shop]}, home: {namespace: edge}, rules: [%s]}",
		"{targets: {subtrees: [shop]}, objects: [{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: $(ROOT)}, rules: [%s]}]}",
	} {
		role := func(rules string) *propagate.Want {
			return &w.place("shop", compile(t, "tool", fmt.Sprintf(spec, rules))).Supply.Wants[0]
		}
		for _, test := range []struct {
			before, after string
			want          rollout.Phase
		}{
			{readPods, readPods + "," + listPods, rollout.ChangeRoles},
			{readPods + "," + listPods, readPods, rollout.Revoke},
		} {
			have := propagate.Copier{}.Summarize(propagate.Roles(), role(test.before).Body)
			if got := rollout.PhaseOf(propagate.Step{Action: propagate.Update, Kind: propagate.Roles(), Have: have, Want: role(test.after)}); got != test.want {
				t.Errorf("%s from %s to %s: phase %d, want %d", spec, test.before, test.after, got, test.want)
			}
		}
	}
}

func TestOnlyPolicyCanAskToOverwrite(t *testing.T) {
	const spec = `{targets: {subtrees: [shop]}, objects: [{apiVersion: %s, kind: %s, metadata: {name: r, annotations: {propagate.hnc.x-k8s.io/overwrite: "true"}}}]}`
	want := newWorld(t, "shop").place("shop", compile(t, "tool", fmt.Sprintf(spec, "rbac.authorization.k8s.io/v1", "Role"))).Supply.Wants[0]
	if !want.Overwrite || len(want.Body.GetAnnotations()) > 0 {
		t.Errorf("got %+v", want)
	}
	if problems := compile(t, "tool", fmt.Sprintf(spec, "v1", "Secret")).Problems; !strings.Contains(fmt.Sprint(problems), "may hold data") {
		t.Errorf("got %v", problems)
	}
}
