package admission_test

import (
	"fmt"
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
)

func TestLabelModes(t *testing.T) {
	env := func(value, mode string) string {
		return fmt.Sprintf("labels: [{key: example.com/env, value: %s, mode: '%s'}]", value, mode)
	}
	const twoModes = "labels: [{key: example.com/env, value: x}, {key: example.com/env, value: x, mode: Local}]"
	below := spec("c", "{parent: b, "+env("own", "Local")+"}")
	cases := []testCase{
		{name: "a key with two modes", ask: hierarchy("a", "{}", twoModes), status: 422, message: "listed again with another mode"},
		{name: "a stored pair blocks no other edit", ask: hierarchy("a", twoModes, "{allowCascadingDeletion: true, "+twoModes+"}")},
		{name: "local below enforced", setup: with(spec("a", env("x", ""))), ask: anchor("b", "new", "", "spec: {"+env("own", "Local")+"}"),
			warnings: []string{`overridden by ancestor "a"`}},
		{name: "enforced below a default", setup: with(spec("a", env("x", "Default"))), ask: anchor("b", "new", "", "spec: {"+env("own", "")+"}")},
		{name: "enforcing above a value", setup: with(spec("a", env("x", "Default")), below), ask: hierarchy("a", env("x", "Default"), env("x", "Enforced")),
			warnings: []string{`is enforced by "a", and overrides the value declared in c; to let that stand, give it the mode Default in "a"`}},
		{name: "enforcing the same value", setup: with(below), ask: hierarchy("a", "{}", env("own", ""))},
		{name: "a default above a value", setup: with(below), ask: hierarchy("a", "{}", env("x", "Default"))},
		{name: "what was enforced before", setup: with(spec("a", env("x", "")), below), ask: hierarchy("a", env("x", ""), env("x", "Enforced"))},
		{name: "moving below an enforced value", setup: with(spec("other", env("x", "")), below), ask: hierarchy("a", "{}", "parent: other"),
			holds: []string{"admin other", "admin a"}, warnings: []string{`enforced by "other", and overrides the value declared in c`}},
	}
	for i := range cases {
		cases[i].forest = "a b<a c<b other"
	}
	run(t, cases)
}

func TestAValueThatLosesToAnAddonDrawsAWarning(t *testing.T) {
	setup := with(installed("env", "{targets: {subtrees: [a]}, namespaceLabels: {example.com/env: prod}}"))
	run(t, []testCase{
		{name: "another value", forest: "a", setup: setup, ask: hierarchy("a", "{}", dev), warnings: []string{`overridden by the add-on "env"`}},
		{name: "on a new anchor", forest: "a", setup: setup, ask: anchor("a", "b", "", "spec: {"+dev+"}"), warnings: []string{`overridden by the add-on "env"`}},
		{name: "the same value", forest: "a", setup: setup, ask: hierarchy("a", "{}", prod)},
	})
}

func TestSubtreeLabelsReserveTheirNames(t *testing.T) {
	const key = "pod-security.kubernetes.io/enforce"
	levels := func(entries string) string {
		return "{targets: {subtrees: [a], exclude: [exempt]}, namespaceLabels: {" + key + ": baseline}, subtreeLabels: {" + entries + "}}"
	}
	full := func(w *world) admission.Verdict { return admission.Namespace(w.facts(), nil, namespace("loose")) }
	cases := []testCase{
		{name: "a subnamespace", ask: anchor("a", "loose", "", "{}"), status: 403, code: api.RefusalOperatorOnly, message: `reserved, because the add-on "levels"`},
		{name: "a full namespace", ask: full, status: 403, code: api.RefusalOperatorOnly, message: "is reserved"},
		{name: "an excluded name", ask: anchor("a", "exempt", "", "{}"), status: 403, code: api.RefusalOperatorOnly, message: "is reserved"},
		{name: "an operator", ask: anchor("a", "loose", "", "{}"), holds: []string{operator}},
		{name: "the strictest level", ask: anchor("a", "strict", "", "{}")},
		{name: "entries that reach nothing", ask: writeAddon(levels("old: {}"), levels("a: {}, gone: {}, old: {}, other: {}")), holds: []string{escalate},
			warnings: []string{`no namespace "exempt"`, "[gone]: there is no such namespace", "[other]: the namespace is not a target", "keeps the label"}},
	}
	for i := range cases {
		cases[i].forest, cases[i].setup = "a other", with(installed("levels", levels("loose: {"+key+": privileged}, strict: {"+key+": restricted}")))
	}
	run(t, cases)
}
