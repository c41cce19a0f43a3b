package chartaddons

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

const (
	release      = `meta.helm.sh/release-name: hnc, meta.helm.sh/release-namespace: hnc-system`
	otherRelease = `meta.helm.sh/release-name: mine, meta.helm.sh/release-namespace: hnc-system`
	hook         = `helm.sh/hook: post-install, hnc.x-k8s.io/hook-revision: "1", hnc.x-k8s.io/hook-spec: abc`
	helmLabels   = `labels: {app.kubernetes.io/name: espalier, app.kubernetes.io/managed-by: Helm}`
	ownedMarks   = `labels: {app.kubernetes.io/name: espalier}, annotations: {hnc.x-k8s.io/chart-addon: a}`
)

func parse[T any](t *testing.T, format string, args ...any) *T {
	t.Helper()
	parsed := new(T)
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func source(t *testing.T, annotations, specs string) *corev1.ConfigMap {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(specs))
	if err != nil {
		t.Fatal(err)
	}
	return parse[corev1.ConfigMap](t, `{metadata: {annotations: {%s}}, data: {addons.json: %q}}`, annotations, text)
}

// plan sums up each change in a few words.
func plan(t *testing.T, source *corev1.ConfigMap, stored ...api.Addon) string {
	t.Helper()
	changes, err := Plan(source, stored)
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, c := range changes {
		switch {
		case c.Err != nil:
			words = append(words, "refuse "+c.Name)
		case c.Before == nil:
			words = append(words, "create "+c.Name)
		case c.After == nil:
			words = append(words, "delete "+c.Name)
		default:
			words = append(words, "update "+c.Name)
		}
	}
	return strings.Join(words, ", ")
}

func TestOnlyTheChartsAddonsAreTouched(t *testing.T) {
	for name, test := range map[string]struct{ installer, marks, inValues, takenOut string }{
		"the chart's":                       {"", ownedMarks, "update a", "delete a"},
		"a user's":                          {"", "", "refuse a", ""},
		"a copy under another name":         {"", helmLabels + `, annotations: {hnc.x-k8s.io/chart-addon: b}`, "refuse a", ""},
		"one that a user took over":         {release, `annotations: {hnc.x-k8s.io/chart-addon: a, ` + release + `}`, "refuse a", ""},
		"one that is being deleted":         {"", ownedMarks + `, deletionTimestamp: "2020-01-01T00:00:00Z"`, "refuse a", ""},
		"release 1's hook":                  {release, helmLabels + `, annotations: {` + release + `, ` + hook + `}`, "update a", "delete a"},
		"release 1's, which Helm deletes":   {release, helmLabels + `, annotations: {` + release + `}`, "update a", ""},
		"release 1's hook, through kubectl": {"", helmLabels + `, annotations: {` + release + `, ` + hook + `}`, "update a", ""},
		"release 1's, through Argo CD":      {"", helmLabels, "update a", ""},
		"another release's":                 {release, helmLabels + `, annotations: {` + otherRelease + `}`, "refuse a", ""},
		"another release's hook":            {release, helmLabels + `, annotations: {` + otherRelease + `, ` + hook + `}`, "refuse a", ""},
		"a release's, beside kubectl":       {"", helmLabels + `, annotations: {` + otherRelease + `}`, "refuse a", ""},
		"an umbrella chart's own":           {release, `labels: {app.kubernetes.io/managed-by: Helm}, annotations: {` + release + `}`, "refuse a", ""},
	} {
		stored := *parse[api.Addon](t, `metadata: {name: a, %s}`, test.marks)
		got := []string{plan(t, source(t, test.installer, `a: {namespaceLabels: {b: c}}`), stored), plan(t, source(t, test.installer, `{}`), stored)}
		if diff := cmp.Diff([]string{test.inValues, test.takenOut}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAnAdoptedAddonKeepsItsSwitchAndComesToRest(t *testing.T) {
	values := source(t, release, `a: {home: {namespace: h}, rules: [], targets: {exclude: []}, namespaceLabels: {x: z, gone: null},
    objects: [{kind: ConfigMap, metadata: {name: b, creationTimestamp: null}}]}`)
	stored := parse[api.Addon](t, `{spec: {enabled: false, namespaceLabels: {old: x}},
    metadata: {name: a, %s, annotations: {%s, %s, argocd.argoproj.io/tracking-id: x, note: mine}}}`, helmLabels, release, hook)
	// The first change adopts it, even if the values are bad. The second gives it the spec.
	for _, version := range []*corev1.ConfigMap{source(t, release, `a: {misspelt: true}`), values} {
		changes, err := Plan(version, []api.Addon{*stored})
		if err != nil || len(changes) != 1 || changes[0].After == nil {
			t.Fatal(changes, err)
		}
		stored = changes[0].After
	}
	want := parse[api.Addon](t, `{metadata: {name: a, %s, annotations: {%s, helm.sh/resource-policy: keep, hnc.x-k8s.io/chart-addon: a, note: mine}},
    spec: {enabled: false, home: {namespace: h, create: true}, rules: [], targets: {exclude: []}, namespaceLabels: {x: z}, objects: [{kind: ConfigMap, metadata: {name: b}}]}}`,
		helmLabels, release)
	if diff := cmp.Diff(want, stored); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	want.Spec.Rules, want.Spec.Targets.Exclude = nil, nil
	want.Spec.Objects[0].Raw = []byte(`{"metadata": {"name": "b"}, "kind": "ConfigMap"}`)
	if got := plan(t, values, *want); got != "" {
		t.Errorf("the Addon as the API server stores it needs: %s", got)
	}
}

func TestABadAddonIsNamedAndBlocksNoOther(t *testing.T) {
	stored := *parse[api.Addon](t, `metadata: {name: a, %s}`, ownedMarks)
	for spec, cause := range map[string]string{
		`{targets: {exlude: [x]}}`:     "spec.targets.exlude",
		`{targets: {Exclude: [x]}}`:    "spec.targets.Exclude",
		`{targets: {subtrees: x}}`:     "spec.targets.subtrees",
		`{namespaceLabels: {b: true}}`: "spec.namespaceLabels",
		`null`:                         "not a map",
	} {
		values := source(t, "", `{a: `+spec+`, b: {}}`)
		if got := plan(t, values, stored); got != "refuse a, create b" {
			t.Fatalf("%s: got %s", spec, got)
		}
		if changes, _ := Plan(values, nil); !strings.Contains(changes[0].Err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", spec, changes[0].Err, cause)
		}
	}
}

func TestARenamedAddonIsMadeBeforeTheOldOneGoes(t *testing.T) {
	if got := plan(t, source(t, "", `b: {}`), *parse[api.Addon](t, `metadata: {name: a, %s}`, ownedMarks)); got != "create b, delete a" {
		t.Error(got)
	}
}

func TestAnUnreadableConfigMapDoesNotMeanNone(t *testing.T) {
	stored := []api.Addon{*parse[api.Addon](t, `metadata: {name: a, %s}`, ownedMarks)}
	for _, data := range []map[string]string{nil, {"other": "{}"}, {dataKey: ""}, {dataKey: "null"}, {dataKey: "[]"}, {dataKey: `{"a": `}} {
		if changes, err := Plan(&corev1.ConfigMap{Data: data}, stored); err == nil || len(changes) > 0 {
			t.Errorf("%q: got %v, %v", data, changes, err)
		}
	}
}
