package admission_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func TestSlipsInSources(t *testing.T) {
	x := func(annotations ...string) *unstructured.Unstructured {
		return body(propagate.ConfigMaps(), "b", annotations...)
	}
	write := func(before, after *unstructured.Unstructured) rule {
		return func(w *world) admission.Verdict { return admission.Source(w.facts(), before, after) }
	}
	asLabel, empty := x(), x(api.AnnotationTreeSelect, "")
	asLabel.SetLabels(map[string]string{api.AnnotationNone: "true"})
	cases := []testCase{
		{name: "an unquoted exclusion", ask: write(nil, empty), status: 400, code: api.RefusalBadSelector, message: "quote the value"},
		{name: "an unquoted label", ask: write(x(), x(api.AnnotationSelect, "")), status: 400, code: api.RefusalBadSelector, message: "quote the value"},
		{name: "a stored empty one", ask: write(empty, empty)},
		{name: "an empty switch", ask: write(nil, x(api.AnnotationNone, "")), warnings: []string{"is empty"}},
		{name: "above and below", ask: write(nil, x(api.AnnotationTreeSelect, "a, !c"))},
		{name: "everything left out", ask: write(nil, x(api.AnnotationTreeSelect, "!b")), warnings: []string{"leaves out every"}},
		{name: "a namespace as a key", ask: write(nil, x(api.AnnotationSelect, "!c, !other, env")), warnings: []string{`reads "c" as the key`}},
		{name: "missing, or in another tree", ask: write(nil, x(api.AnnotationTreeSelect, "!cc, !other")),
			warnings: []string{`"cc", but there is no such namespace`, `"other", but there is no such namespace`}},
		{name: "just moved in", setup: with(stale("ancestry other", spec("other", "parent: b"))), ask: write(nil, x(api.AnnotationTreeSelect, "other"))},
		{name: "a tree label", ask: write(nil, x(api.AnnotationSelect, "!"+api.TreeLabel("cc"))), warnings: []string{`"cc"`}},
		{name: "a label", ask: write(nil, asLabel), warnings: []string{"must be an annotation"}},
		{name: "another prefix", ask: write(nil, x("hnc.x-k8s.io/treeSelect", "c")), warnings: []string{"selectors start with"}},
	}
	for i := range cases {
		cases[i].forest = "a b<a c<b other"
	}
	run(t, cases)
}

func TestSlipsInOurKinds(t *testing.T) {
	pattern := func(text string) rule { return hierarchy("a", "{}", "subnamespaces: {namePattern: '"+text+"'}") }
	configure := func(entry string) rule {
		return func(w *world) admission.Verdict {
			return admission.Configuration(w.facts(), nil, parse[api.HNCConfiguration](w, "spec: {resources: [{resource: secrets, "+entry+"}]}"))
		}
	}
	limit := func(hard string) rule {
		return func(w *world) admission.Verdict { return admission.Quota(w.facts(), nil, hrq(w, "a", hard)) }
	}
	rules := func(rule string) rule { return writeAddon("", "{home: {namespace: h}, rules: [{"+rule+"}]}") }
	psa := func(key, value string) rule {
		return writeAddon("", everywhere("namespaceLabels: {pod-security.kubernetes.io/"+key+": '"+value+"'}"))
	}
	cases := []testCase{
		{name: "a shell's variable", ask: pattern("${ROOT}-.*"), status: 422, message: "write $(ROOT)"},
		{name: "a template's variable", ask: pattern("{{ .PARENT }}-.*"), status: 422, message: "write $(PARENT)"},
		{name: "a glob as a pattern", ask: pattern("$(ROOT)-*"), warnings: []string{"write .*"}},
		{name: "a glob after a level", ask: pattern("$(ROOT+1)*"), warnings: []string{"write .*"}},
		{name: "a team's prefix", ask: pattern("$(ROOT+1)-.*")},
		{name: "a guess at the team", ask: pattern("$(TEAM)-.*"), status: 422, message: "write $(ROOT+1)"},
		{name: "a mistyped level in a label", ask: writeAddon("", everywhere("namespaceLabels: {team: $(ROOT-1)}")), status: 422, message: "write $(ROOT+1)"},
		{name: "a mistyped level in an object", ask: writeAddon("", placing("{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {a: $(ROOT+0)}}")),
			warnings: []string{"write $(ROOT+1)"}},
		{name: "an underscore", ask: pattern("$(ROOT)_.*"), warnings: []string{"no name can match"}},
		{name: "only a prefix", ask: pattern("$(ROOT)-"), warnings: []string{"no name can match"}},
		{name: "a count with no group", ask: limit("count/deployments: 1, count/secrets: 1, count/widgets.example.com: 1"), warnings: []string{"count/deployments names no"}},
		{name: "a device", ask: limit("limits.example.com/gpu: 1, requests.example.com/tpu: 1"), warnings: []string{"write requests.example.com/gpu"}},
		{name: "no targets", ask: writeAddon("", "{targets: {exclude: [a]}}"), warnings: []string{"chooses no namespace"}},
		{name: "chosen and excluded", ask: writeAddon("", "{targets: {subtrees: [a], exclude: [a]}}"), warnings: []string{"exclude wins"}},
		{name: "a misspelt prefix", ask: writeAddon("", everywhere("namespaceLabels: {podsecurity.kubernetes.io/enforce: baseline}")), warnings: []string{"no effect on Pod Security"}},
		{name: "a pattern", ask: pattern(`$(ROOT)-[a-z]*\w*.*`)},
		{name: "a managed label on an anchor", ask: anchor("a", "b", "", "metadata: {labels: {example.com/env: x, app: y}}"), warnings: []string{"list it in spec.labels"}},
		{name: "and in its spec", ask: anchor("a", "b", "", "{metadata: {labels: {example.com/env: x}}, spec: {"+prod+"}}")},
		{name: "a key twice", ask: hierarchy("a", "{}", "labels: [{key: example.com/a, value: b}, {key: example.com/a, value: c}]"), warnings: []string{"twice"}},
		{name: "no such subtree", ask: configure("subtrees: [a, b]"), warnings: []string{`no namespace "b"`}},
		{name: "a pattern as a glob", ask: configure("excludeNames: ['.*-tls', '*.crt', 'tls.*']"), warnings: []string{`".*-tls" is read as one glob`}},
		{name: "an empty exclusion", ask: configure("excludeSelector: {}"), warnings: []string{"excludes every source"}},
		{name: "units", ask: limit("limits.memory: 512m, requests.cpu: 500M, requests.storage: 0, memory: 1Gi"), warnings: []string{"limits.memory: 512m", "requests.cpu: 500M"}},

		{name: "a level", ask: psa("enforce", "Restricted"), status: 422, message: `"Restricted": Pod Security takes`},
		{name: "a version", ask: psa("warn-version", "1.30"), status: 422, message: "such as v1.30"},
		{name: "a mode", ask: psa("enforced", "baseline"), status: 422, message: "only the keys"},
		{name: "a good version", ask: psa("enforce-version", "v1.30")},
		{name: "a variable in a label", ask: writeAddon("", everywhere("namespaceLabels: {team: '${ROOT}'}")), status: 422, message: "write $(ROOT)"},
		{name: "a variable in an object", ask: writeAddon("", placing("{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {a: '${NAMESPACE}'}}")),
			warnings: []string{"write $(NAMESPACE)"}},
		{name: "subtrees and everything", ask: writeAddon("", "{targets: {subtrees: [a], namespaceSelector: {}}}"), warnings: []string{"not only those in subtrees"}},
		{name: "a kind as a resource", ask: rules("apiGroups: [''], resources: [Secret], verbs: [GET]"), warnings: []string{`the verb "GET"`}},
		{name: "a singular", ask: rules("apiGroups: [''], resources: [secret], verbs: [get]"), warnings: []string{`the resource "secret"`}},
		{name: "a version in the group", ask: rules("apiGroups: [apps/v1], resources: [deployments], verbs: [get]"), warnings: []string{`the group "apps/v1"`}},
		{name: "a glob as a name", ask: rules("apiGroups: [''], resources: [secrets], resourceNames: ['a-*'], verbs: [get]"), warnings: []string{"whole names"}},
		{name: "a CRD that comes later", ask: rules("apiGroups: [example.com], resources: [widgets/status], verbs: [use]")},
	}
	for i := range cases {
		cases[i].forest, cases[i].holds = "a h", []string{"update resourcequotas a", "escalate roles"}
	}
	run(t, cases)
}

func TestSlipsInNamespaces(t *testing.T) {
	w := newWorld(t, "a", spec("a", prod))
	for name, tc := range map[string]struct {
		edit func(*corev1.Namespace)
		want []string
	}{
		"an ordinary label":        {label("app", "x"), nil},
		"the declared value":       {label("example.com/env", "prod"), nil},
		"an undeclared label":      {label("example.com/tier", "x"), []string{"spec.labels"}},
		"an undeclared annotation": {annotate("example.com/tier", "x"), []string{"spec.annotations"}},
		"a parent as a label":      {label(api.AnnotationSubnamespaceOf, "x"), []string{"must be an annotation"}},
	} {
		if got := admission.NamespaceSlips(w.facts(), namespace("a"), namespace("a", tc.edit)); !slices.EqualFunc(got, tc.want, strings.Contains) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
