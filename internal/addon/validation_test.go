package addon_test

import (
	"strings"
	"testing"
)

func TestProblemsNameTheField(t *testing.T) {
	configMap := func(metadata string) string {
		return "objects: [" + note + ", {apiVersion: v1, kind: ConfigMap, metadata: {" + metadata + "}}]"
	}
	access := func(kind, rest string) string {
		return "objects: [{apiVersion: rbac.authorization.k8s.io/v1, kind: " + kind + ", metadata: {name: x}, " + rest + "}]"
	}
	const housed = "home: {namespace: edge}\n"
	for spec, want := range map[string]string{
		"objects: [{}]": "spec.objects[0].apiVersion: Required",
		"objects: [{apiVersion: a/b/c, kind: K, metadata: {name: x}}]": "spec.objects[0].apiVersion: Invalid",
		configMap("name: 123"):                                                           "spec.objects[1].metadata.name: Required value: give it, as a string",
		configMap("name: a/b"):                                                           "spec.objects[1].metadata.name: Invalid",
		configMap("name: note"):                                                          "duplicate of the ConfigMap at spec.objects[0]",
		configMap("name: 'hnc-addon:x'"):                                                 "are kept for the rules",
		configMap("name: x, namespace: shop"):                                            "spec.objects[1].metadata.namespace",
		configMap("name: x, finalizers: [a]"):                                            "spec.objects[1].metadata.finalizers: Forbidden",
		configMap("name: x, labels: {a: 1}"):                                             "spec.objects[1].metadata.labels[a]: Invalid value: 1: must be a string",
		configMap("name: x, labels: [a]"):                                                "must be a map of strings",
		configMap("name: x, labels: {a: $(other)}"):                                      "spec.objects[1].metadata.labels: Invalid",
		configMap("name: x, labels: {hnc.x-k8s.io/addon: other}"):                        "Espalier's own",
		configMap("name: $(HOME)"):                                                       "spec.objects[1]: Invalid value: \"$(HOME)\": the add-on has no home",
		access("Role", "$(ROOT): []"):                                                    "no variable in the name of a field",
		access("RoleBinding", "roleRef: {$(NAMESPACE): x}"):                              "no variable in the name of a field",
		"namespaceLabels: {a: $(HOME)}":                                                  "spec.namespaceLabels[a]: Invalid value: \"$(HOME)\"",
		"namespaceLabels: {a: two words}":                                                "spec.namespaceLabels[a]: Invalid",
		"namespaceLabels: {$(ROOT).tree.hnc.x-k8s.io/depth: '1'}":                        "Forbidden",
		"namespaceLabels: {kubernetes.io/metadata.name: x}":                              "Forbidden",
		"targets: {exclude: [ok, Shop]}":                                                 "spec.targets.exclude[1]",
		"targets: {namespaceSelector: {matchExpressions: [{key: a, operator: Is}]}}":     "spec.targets.namespaceSelector",
		"{targets: {namespaceSelector: {matchLabels: {a: b}}}, namespaceLabels: {a: b}}": "sets this label itself",
		"home: {namespace: ''}":                                                          "spec.home.namespace",
		"home: {namespace: edge, serviceAccount: {name: My_Own}}":                        "spec.home.serviceAccount.name",
		housed + "rules: [{resources: [pods], verbs: [get]}]":                            "spec.rules[0].apiGroups: Required",
		housed + "rules: [{nonResourceURLs: [/x], verbs: [get]}]":                        "nothing cluster-wide",
	} {
		if problems := compile(t, "tool", spec).Problems.ToAggregate(); problems == nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", spec, problems, want)
		}
	}
}

func TestUnusualSpecsAreAccepted(t *testing.T) {
	for _, spec := range []string{
		"{}",
		"objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: x, labels: null, namespace: ''}, data: {a: $$(HOME)}}]",
		"objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(ROOT)}}, {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAMESPACE)}}]",
		"objects: [" + note + ", {apiVersion: v1, kind: Secret, metadata: {name: note}}]",
		"{targets: {namespaceSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}}, namespaceLabels: {a: b}}",
	} {
		if problems := compile(t, "tool", spec).Problems; len(problems) > 0 {
			t.Errorf("%s: %v", spec, problems)
		}
	}
}
