package admission_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/policy"
)

// unselected sets a namespace selector that leaves out one namespace.
func unselected(name string) func(*world) {
	return func(w *world) {
		settings, err := policy.Compile(api.ManagerSettings{NamespaceSelector: corev1.LabelMetadataName + "!=" + name})
		if err != nil {
			w.t.Fatal(err)
		}
		w.Settings.Scope = settings.Scope
	}
}

func namespace(name string, edits ...func(*corev1.Namespace)) *corev1.Namespace {
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	for _, edit := range edits {
		edit(object)
	}
	return object
}

func createNamespace(name string, edits ...func(*corev1.Namespace)) rule {
	return func(w *world) admission.Verdict {
		return admission.Namespace(w.facts(), nil, namespace(name, edits...))
	}
}

func editNamespace(name string, edit func(*corev1.Namespace)) rule {
	return func(w *world) admission.Verdict {
		before := w.Node(name).Namespace
		after := before.DeepCopy()
		edit(after)
		return admission.Namespace(w.facts(), before, after)
	}
}

func remove(key string) func(*corev1.Namespace) {
	return func(n *corev1.Namespace) {
		delete(n.Labels, key)
		delete(n.Annotations, key)
	}
}

func TestNamespaceCreation(t *testing.T) {
	underA, tooDeep := annotate(api.AnnotationSubnamespaceOf, "a"), with(clusterRules("maxDepth: 0"))
	run(t, []testCase{
		{name: "root", ask: createNamespace("a", label(api.TreeLabel("a"), "0")), reads: "ancestry a"},
		{name: "exists", forest: "a", ask: createNamespace("a"), status: 409, code: api.RefusalNameTaken, message: "already exists"},
		{name: "forged tree label", ask: createNamespace("a", label(api.TreeLabel("x"), "1")), status: 403, code: api.RefusalGuardedKey, message: "does not match"},
		{name: "tree label on an unmanaged one", ask: createNamespace("out", label(api.TreeLabel("out"), "0")), status: 403, code: api.RefusalGuardedKey},
		{name: "included label on an unmanaged one", ask: createNamespace("out", label(api.LabelIncludedNamespace, "true")), status: 403, code: api.RefusalGuardedKey, message: "leave it out"},
		{name: "orphans", forest: "o<a", ask: createNamespace("a"), status: 403, code: api.RefusalOrphansWaiting},
		{name: "external", ask: createNamespace("e", annotate(api.AnnotationManagedBy, "x")), status: 403, code: api.RefusalOperatorOnly},
		{name: "external, by an operator", ask: createNamespace("e", annotate(api.AnnotationManagedBy, "x"), label(api.TreeLabel("x"), "1")), holds: []string{operator}},
		{name: "subnamespace", forest: "a", ask: createNamespace("b", underA), status: 403, code: api.RefusalNotAdmin},
		{name: "tree labels are checked against live ancestors", forest: "r a", setup: with(stale("ancestry a", spec("a", "parent: r"))),
			ask: createNamespace("b", underA, label(api.TreeLabel("r"), "2")), holds: []string{"admin a"},
			reads: "ancestry b; ancestry a; may admin a; read configuration; prefetch configmaps/b,configmaps/a,configmaps/r"},
		{name: "against a rule", forest: "a", setup: tooDeep, ask: createNamespace("b", underA), holds: []string{"admin a"}, status: 403, code: api.RefusalPlacement},
		{name: "against a rule, by an operator", forest: "a", setup: tooDeep, ask: createNamespace("b", underA), holds: []string{"admin a", operator}, warnings: []string{"maxDepth is 0"}},
	})
}

func TestNamespaceUpdate(t *testing.T) {
	const env = "example.com/env"
	depth, asOperator := api.TreeLabel("x"), []string{operator}
	guarded := func(name string, edit func(*corev1.Namespace), setup ...func(*world)) testCase {
		return testCase{name: name, forest: "a", setup: setup, ask: editNamespace("a", edit), holds: asOperator, status: 403, code: api.RefusalGuardedKey}
	}
	run(t, []testCase{
		{name: "own label", forest: "a", ask: editNamespace("a", label(env, "dev")), reads: "ancestry a"},
		guarded("included label", label(api.LabelIncludedNamespace, "false")),
		guarded("included label removed", remove(api.LabelIncludedNamespace), labelled("a", api.LabelIncludedNamespace, "true")),
		guarded("record of labels", annotate(api.AnnotationManagedLabels, "")),
		guarded("record of a halt", annotate(api.AnnotationHalted, "x")),
		guarded("record of claims", remove(api.AnnotationClaims), annotated("a", api.AnnotationClaims, "x>y=1")),
		guarded("managed label", label(env, "dev"), annotated("a", api.AnnotationManagedLabels, env)),
		guarded("tree label added", label(depth, "1")),
		guarded("tree label removed", remove(depth), labelled("a", depth, "1")),
		{name: "tree label left on an unmanaged one", forest: "out", setup: with(labelled("out", depth, "1")), ask: editNamespace("out", remove(depth))},
		{name: "external tree label", forest: "e", setup: with(external), ask: editNamespace("e", label(depth, "1")), status: 403, code: api.RefusalGuardedKey, message: "ask an operator"},
		{name: "external tree label, by an operator", forest: "e", setup: with(external), ask: editNamespace("e", label(depth, "1")), holds: asOperator},
		{name: "a child becomes external", forest: "a b<a", ask: editNamespace("b", annotate(api.AnnotationManagedBy, "x")), holds: asOperator, status: 403, code: api.RefusalIllegalParent},
		{name: "stops being external", forest: "e", setup: with(external), ask: editNamespace("e", remove(api.AnnotationManagedBy)), status: 403, code: api.RefusalOperatorOnly},
		{name: "another parent", forest: "a b<<a x", ask: editNamespace("b", annotate(api.AnnotationSubnamespaceOf, "x")), holds: []string{"admin x"}, status: 403, code: api.RefusalNotAdmin},
		{name: "a parent for one that is not selected", forest: "a b", setup: with(unselected("b")), ask: editNamespace("b", annotate(api.AnnotationSubnamespaceOf, "a")),
			status: 403, code: api.RefusalUnmanaged},
		{name: "becomes full", forest: "a b<<a", ask: editNamespace("b", remove(api.AnnotationSubnamespaceOf)), status: 403, code: api.RefusalFullNamespace},
		{name: "becomes full, with the right", forest: "a b<<a", ask: editNamespace("b", remove(api.AnnotationSubnamespaceOf)), holds: []string{"create namespaces"},
			reads: "ancestry b; may create namespaces; reserve b"},
		{name: "becomes full and a root", forest: "a b<<a", setup: with(spec("b", "{}")), ask: editNamespace("b", remove(api.AnnotationSubnamespaceOf)), holds: []string{"create namespaces"},
			status: 403, code: api.RefusalNotAdmin},
	})
}

func TestNamespaceMutation(t *testing.T) {
	const included = api.LabelIncludedNamespace
	forged := label(api.TreeLabel("x"), "1")
	for _, tc := range []struct {
		name      string
		namespace *corev1.Namespace
		isNew     bool
		// want is nil if nothing is to change.
		want map[string]string
	}{
		{"new subnamespace", namespace("b", annotate(api.AnnotationSubnamespaceOf, "a"), forged), true,
			map[string]string{included: "true", api.TreeLabel("a"): "1", api.TreeLabel("b"): "0", "example.com/env": "prod"}},
		{"a wrong value is left for validation", namespace("b", label(included, "no")), true, map[string]string{included: "no", api.TreeLabel("b"): "0"}},
		{"new and unmanaged", namespace("out", forged, label("k", "v")), true, map[string]string{"k": "v"}},
		{"label put back", namespace("a"), false, map[string]string{included: "true"}},
		{"labelled", namespace("a", label(included, "no")), false, nil},
		{"unmanaged", namespace("out"), false, nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got map[string]string
			if meta := admission.MutateNamespace(newWorld(t, "a", spec("a", prod)).facts(), tc.namespace, tc.isNew); meta != nil {
				got = meta.Labels
			}
			equal(t, got, tc.want)
		})
	}
}
