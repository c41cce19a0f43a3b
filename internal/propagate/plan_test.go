package propagate_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/test/treetest"
)

// model holds the objects of one kind, by "namespace/name", and carries out plans on them.
type model struct {
	*treetest.World

	rule   propagate.Rule
	bodies map[string]*unstructured.Unstructured
}

func newModel(t interface{ Fatal(...any) }, world *treetest.World, kind propagate.Kind, spec api.ResourceSpec) *model {
	rule, err := propagate.NewRule(kind, spec)
	if err != nil {
		t.Fatal(err)
	}
	return &model{World: world, rule: rule, bodies: map[string]*unstructured.Unstructured{}}
}

func (m *model) put(path string, body *unstructured.Unstructured) {
	namespace, name, _ := strings.Cut(path, "/")
	body.SetNamespace(namespace)
	body.SetName(name)
	m.bodies[path] = body
}

func (m *model) objects() propagate.Objects {
	objects := propagate.Objects{}
	for _, body := range m.bodies {
		objects.Add(propagate.Copier{}.Summarize(m.rule.Kind, body))
	}
	return objects
}

func (m *model) plan(namespace string) []propagate.Step {
	return propagate.Plan(propagate.To(m.Trace(namespace)), m.rule, m.objects())
}

func (m *model) take(namespace string, step propagate.Step) {
	switch path := namespace + "/" + step.Name; step.Action {
	case propagate.Collide:
	case propagate.Delete:
		delete(m.bodies, path)
	case propagate.Create, propagate.Update, propagate.Overwrite:
		source := m.bodies[step.Want.Source.Namespace+"/"+step.Name]
		m.put(path, propagate.Copier{}.Copy(m.rule.Kind, source))
	}
}

// settle gives each namespace one turn, and then another if a displaced source has changed the picture.
func (m *model) settle(t *rapid.T) {
	order := rapid.Permutation(m.Names()).Draw(t, "order")
	for range len(order) + 1 {
		wrote := false
		for _, namespace := range order {
			for _, step := range m.plan(namespace) {
				wrote = wrote || step.Action != propagate.Collide
				m.take(namespace, step)
			}
		}
		if !wrote {
			return
		}
	}
	t.Fatal("the plan reaches no fixed point")
}

func randomModel(t *rapid.T) *model {
	world := treetest.Random(t)
	m := newModel(t, world, rapid.SampledFrom([]propagate.Kind{propagate.RoleBindings(), propagate.ConfigMaps()}).Draw(t, "kind"), api.ResourceSpec{
		Mode: rapid.SampledFrom([]api.SynchronizationMode{api.Propagate, api.Propagate, api.AllowPropagate, api.Remove, api.Ignore}).Draw(t, "mode"),
	})
	someName := rapid.SampledFrom(world.Names())
	for range rapid.IntRange(0, 10).Draw(t, "objects") {
		body := parse(t, fmt.Sprintf(`{subjects: [{kind: User, name: u%d}]}`, rapid.IntRange(0, 2).Draw(t, "subject")))
		switch rapid.IntRange(0, 9).Draw(t, "trait") {
		case 1:
			body.SetAnnotations(map[string]string{api.AnnotationSelect: "example.com/env=dev"})
		case 2:
			body.SetAnnotations(map[string]string{api.AnnotationTreeSelect: someName.Draw(t, "in")})
		case 3:
			body.SetAnnotations(map[string]string{api.AnnotationTreeSelect: "!" + someName.Draw(t, "not in")})
		case 4:
			body.SetAnnotations(map[string]string{api.AnnotationNone: rapid.SampledFrom([]string{"true", "false", "bad"}).Draw(t, "none")})
		case 5:
			body.SetFinalizers([]string{"a/b"})
		case 6, 7:
			body.SetLabels(map[string]string{api.LabelInheritedFrom: someName.Draw(t, "from")})
		}
		m.put(someName.Draw(t, "namespace")+"/"+rapid.SampledFrom([]string{"x", "y"}).Draw(t, "name"), body)
	}
	return m
}

func TestThePlanReachesAFixedPointAndLosesNoData(t *testing.T) {
	treetest.Check(t, func(t *rapid.T) {
		m := randomModel(t)
		before := maps.Clone(m.bodies)
		m.settle(t)
		for path, body := range before {
			lineage := m.Trace(body.GetNamespace())
			_, isCopy := body.GetLabels()[api.LabelInheritedFrom]
			usersData := !isCopy && !m.rule.Kind.AncestorWins()
			frozen := lineage.Halted() && (!isCopy || m.rule.Kind != propagate.RoleBindings())
			if (usersData || frozen || m.rule.Spec.Mode == api.Ignore) && m.bodies[path] != body {
				t.Fatalf("%s was touched", path)
			}
		}
		for path, body := range m.bodies {
			from, isCopy := body.GetLabels()[api.LabelInheritedFrom]
			if lineage := m.Trace(body.GetNamespace()); isCopy && !lineage.Halted() && m.rule.Spec.Mode != api.Ignore {
				source := m.bodies[from+"/"+body.GetName()]
				if source == nil || lineage.Distance(from) < 1 || !cmp.Equal(source.Object["subjects"], body.Object["subjects"]) {
					t.Fatalf("%s is no copy of a source in an ancestor", path)
				}
			}
		}
	})
}

func TestAdmissionAndPropagationAgreeOnWhereASourceGoes(t *testing.T) {
	treetest.Check(t, func(t *rapid.T) {
		m := randomModel(t)
		for _, namespace := range m.Names() {
			if m.Trace(namespace).Halted() {
				continue
			}
			var foreseen, planned []string
			for _, collision := range propagate.Collisions(propagate.To(m.Trace(namespace)), m.rule, m.objects()) {
				foreseen = append(foreseen, collision.From+"/"+collision.Name)
			}
			for _, step := range m.plan(namespace) {
				if step.Action == propagate.Collide || step.Action == propagate.Overwrite {
					planned = append(planned, step.Want.Origin.Name+"/"+step.Name)
				}
			}
			if !slices.Equal(foreseen, planned) {
				t.Fatalf("in %s admission foresees %v, but propagation meets %v", namespace, foreseen, planned)
			}
		}
	})
}

func TestPlan(t *testing.T) {
	const (
		ann     = `subjects: [{kind: User, name: ann}]`
		both    = `subjects: [{kind: User, name: ann}, {kind: User, name: bob}]`
		bob     = `subjects: [{kind: User, name: bob}]`
		fromA   = `labels: {hnc.x-k8s.io/inherited-from: a, app.kubernetes.io/managed-by: hnc.x-k8s.io}`
		fromOld = `labels: {hnc.x-k8s.io/inherited-from: old}`
		going   = `finalizers: [a/b], deletionTimestamp: "2026-01-01T00:00:00Z"`
	)
	object := func(metadata, content string) string { return "metadata: {" + metadata + "}\n" + content }
	type objects = map[string]string
	for _, tc := range []struct {
		name, forest string
		spec         api.ResourceSpec
		objects      objects
		want         []string
	}{
		{name: "nearest the root wins", objects: objects{"a/x": ann, "b/x": bob}, want: []string{"create x a"}},
		{name: "one that does not reach is passed over", objects: objects{"a/x": object(`annotations: {propagate.hnc.x-k8s.io/treeSelect: "!b"}`, ann), "b/x": bob}, want: []string{"create x b"}},
		{name: "a copy with no source goes", objects: objects{"a/x": ann, "c/y": object(fromA, ann)}, want: []string{"create x a", "delete y"}},
		{name: "a copy follows its source", objects: objects{"a/x": ann, "c/x": object(fromA, both)}, want: []string{"update x a"}},
		{name: "a copy changes its source", objects: objects{"a/x": ann, "c/x": object(fromOld, bob)}, want: []string{"update x a"}},
		{name: "finalizers stop a new copy", objects: objects{"a/x": object(`finalizers: [a/b]`, ann)}},
		{name: "unless the source is annotated all", objects: objects{"a/x": object(`finalizers: [a/b], annotations: {propagate.hnc.x-k8s.io/all: "true"}`, ann)}, want: []string{"create x a"}},
		{name: "finalizers stop no update", objects: objects{"a/x": object(going, both), "c/x": object(fromA, ann)}, want: []string{"update x a"}},
		{name: "a pinned copy is emptied", objects: objects{"c/x": object(fromA+", "+going, ann), "c/y": object(fromA+", "+going, "")}, want: []string{"delete x"}},
		{name: "an orphan loses only what came from above", forest: "b<gone c<b", objects: objects{"b/z": ann, "c/x": object(fromOld, ann), "c/y": object("labels: {hnc.x-k8s.io/inherited-from: b}", ann)}, want: []string{"delete x"}},
		{name: "a cycle freezes all", forest: "b<c c<b", objects: objects{"c/x": object(fromOld, ann)}},
		{name: "subtrees go by the source", spec: api.ResourceSpec{Subtrees: []string{"b"}}, objects: objects{"a/x": ann, "b/y": ann}, want: []string{"create y b"}},
		{
			name: "all overrides exclusions", spec: api.ResourceSpec{ExcludeNames: []string{"*-own"}, ExcludeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"a": "b"}}},
			objects: objects{"a/x-own": ann, "a/y": object("labels: {a: b}", ann), "a/z-own": object(`labels: {a: b}, annotations: {propagate.hnc.x-k8s.io/all: "true"}`, ann)},
			want:    []string{"create z-own a"},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if tc.forest == "" {
				tc.forest = "a b<a c<b"
			}
			m := newModel(t, treetest.Parse(t, tc.forest), propagate.RoleBindings(), tc.spec)
			for path, text := range tc.objects {
				m.put(path, parse(t, text))
			}
			var got []string
			for _, step := range m.plan("c") {
				line := fmt.Sprintf("%s %s", step.Action, step.Name)
				if step.Want != nil {
					line += " " + step.Want.Origin.Name
				}
				got = append(got, line)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
