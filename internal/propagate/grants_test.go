package propagate_test

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/test/treetest"
)

func TestWhichChangesMayRevoke(t *testing.T) {
	const (
		ann  = "subjects: [{kind: User, name: ann}]"
		pods = "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}"
	)
	for _, tc := range []struct {
		name          string
		kind          propagate.Kind
		before, after string
		want          bool
	}{
		{"a subject is added", propagate.RoleBindings(), ann, "subjects: [{kind: User, name: bob}, {kind: User, name: ann}]", false},
		{"a subject is swapped", propagate.RoleBindings(), ann, "subjects: [{kind: User, name: bob}]", true},
		{"one leaves and two join", propagate.RoleBindings(), ann, "subjects: [{kind: User, name: bob}, {kind: Group, name: ann}]", true},
		{"the role changes", propagate.RoleBindings(), ann, ann + "\nroleRef: {name: other}", true},
		{"a selector is set", propagate.RoleBindings(), ann, ann + "\nmetadata: {annotations: {propagate.hnc.x-k8s.io/treeSelect: a}}", true},
		{"a label may match an exclusion", propagate.RoleBindings(), ann, ann + "\nmetadata: {labels: {a: b}}", true},
		{"an annotation is set", propagate.RoleBindings(), ann, ann + "\nmetadata: {annotations: {a: b}}", false},
		{"a rule is added", propagate.Roles(), pods + "]", pods + ", {apiGroups: [apps], resources: ['*'], verbs: [get]}]", false},
		{"a rule is narrowed", propagate.Roles(), pods + "]", strings.Replace(pods, "verbs", "resourceNames: [a], verbs", 1) + "]", true},
	} {
		summarize := func(text string) *propagate.Object {
			if !strings.Contains(text, "roleRef") && tc.kind == propagate.RoleBindings() {
				text += "\nroleRef: {name: view}"
			}
			return propagate.Copier{}.Summarize(tc.kind, parse(t, text))
		}
		if got := propagate.MayRevoke(summarize(tc.before), summarize(tc.after)); got != tc.want {
			t.Errorf("%s: got %t", tc.name, got)
		}
	}
}

func TestANarrowedBindingKeepsOnlyTheSubjectsThatStay(t *testing.T) {
	actual := parse(t, "{roleRef: {name: view}, subjects: [{kind: User, name: ann}, {kind: User, name: bob}]}")
	expectBody(t, propagate.Narrow(propagate.RoleBindings(), parse(t, "{roleRef: {name: view}, subjects: [{kind: User, name: bob}, {kind: User, name: cy}]}"), actual),
		"{roleRef: {name: view}, subjects: [{kind: User, name: bob}]}")
	expectBody(t, propagate.Narrow(propagate.RoleBindings(), parse(t, "{roleRef: {name: edit}, subjects: [{kind: User, name: bob}]}"), actual), "{roleRef: {name: view}}")
}

// allows follows the RBAC authorizer.
func allows(t *rapid.T, body *unstructured.Unstructured, group, resource, name, verb string) bool {
	var role rbacv1.Role
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(body.Object, &role); err != nil {
		t.Fatal(err)
	}
	has := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	return slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return has(rule.APIGroups, group) && has(rule.Verbs, verb) && (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, name)) &&
			(has(rule.Resources, resource) || strings.HasSuffix(resource, "/scale") && slices.Contains(rule.Resources, "*/scale"))
	})
}

func TestANarrowedRoleAllowsExactlyWhatBothVersionsAllow(t *testing.T) {
	some := func(least int, items ...string) *rapid.Generator[[]string] {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(items), least, 2, rapid.ID)
	}
	roles := rapid.Custom(func(t *rapid.T) *unstructured.Unstructured {
		var role rbacv1.Role
		for range rapid.IntRange(0, 3).Draw(t, "rules") {
			role.Rules = append(role.Rules, rbacv1.PolicyRule{
				APIGroups: some(1, "", "apps", "*").Draw(t, "groups"), Resources: some(1, "pods", "pods/scale", "*/scale", "*").Draw(t, "resources"),
				ResourceNames: some(0, "a", "b", "*").Draw(t, "names"), Verbs: some(1, "get", "list", "*").Draw(t, "verbs"),
			})
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&role)
		if err != nil {
			t.Fatal(err)
		}
		return &unstructured.Unstructured{Object: content}
	})
	treetest.Check(t, func(t *rapid.T) {
		wanted, actual := roles.Draw(t, "wanted"), roles.Draw(t, "actual")
		narrowed := propagate.Narrow(propagate.Roles(), wanted, actual)
		if !propagate.Same(propagate.Roles(), narrowed, propagate.Narrow(propagate.Roles(), wanted, narrowed)) {
			t.Fatalf("narrowing %v again changes it", narrowed)
		}
		for i := range 2 * 3 * 2 * 2 {
			group, resource := []string{"", "batch"}[i%2], []string{"pods", "pods/scale", "jobs/scale"}[i/2%3]
			name, verb := []string{"a", "c"}[i/6%2], []string{"get", "delete"}[i/12]
			want := allows(t, wanted, group, resource, name, verb) && allows(t, actual, group, resource, name, verb)
			if allows(t, narrowed, group, resource, name, verb) != want {
				t.Fatalf("%v: allowing %s on %s/%s %q must be %t", narrowed, verb, group, resource, name, want)
			}
		}
	})
}
