package addon_test

import (
	"fmt"
	"strings"
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func TestWhatACopyFromHomeBecomes(t *testing.T) {
	own := func(namespace, exception string) *propagate.Object {
		return &propagate.Object{Identity: propagate.Identity{Namespace: namespace, Name: "token"}, Digest: propagate.Digest{1}, Source: &propagate.Source{Exception: exception}}
	}
	type objects = []*propagate.Object
	source, copied := own("home", ""), placedBy("a", "shop", "token")
	for _, test := range []struct {
		name, home, in string
		objects        objects
		step           propagate.Action
		refused        bool
		reason         string
	}{
		{name: "new", home: "home", in: "shop", objects: objects{source}, step: propagate.Create},
		{name: "rotated", home: "home", in: "shop", objects: objects{source, copied}, step: propagate.Update},
		{name: "the target's own", home: "home", in: "shop", objects: objects{source, own("shop", "")}, step: propagate.Collide},
		{name: "the home is a target", home: "home", in: "home", objects: objects{source}},
		{name: "no target", home: "home", in: "other", objects: objects{source, placedBy("a", "other", "token")}, step: propagate.Delete},
		{name: "missing", home: "home", in: "shop", objects: objects{copied}, reason: api.ReasonSourceMissing},
		{name: "missing, and never copied", home: "home", in: "shop", refused: true, reason: api.ReasonSourceMissing},
		{name: "a token", home: "home", in: "shop", objects: objects{own("home", "it is a token"), copied}, reason: api.ReasonSourceRefused},
		{name: "another add-on's", home: "home", in: "shop", objects: objects{placedBy("b", "home", "token")}, refused: true, reason: api.ReasonSourceRefused},
		{name: "a former target is the home", home: "home", in: "home", objects: objects{placedBy("a", "home", "token")}, step: propagate.Delete, reason: api.ReasonSourceRefused},
		{name: "a tenant has the home", home: "other/home", in: "shop", objects: objects{source, copied}, reason: api.ReasonHomeHasParent},
	} {
		t.Run(test.name, func(t *testing.T) {
			w, stored := newWorld(t, "shop", "other", test.home), propagate.Objects{}
			w.objects[propagate.Secrets()] = test.objects
			for _, object := range test.objects {
				stored.Add(object)
			}
			a := compile(t, "a", "{targets: {subtrees: [shop, home]}, home: {namespace: home}, copyFromHome: [{kind: Secret, name: token}]}")
			supply := w.place(test.in, a).Supply
			var step propagate.Action
			for _, planned := range propagate.Plan(propagate.To(w.settings.Trace(w, test.in)), propagate.DefaultRule(propagate.Secrets()), stored, supply) {
				step = planned.Action
			}
			var reason string
			if problem := a.ReadyProblem(w); problem != nil {
				reason = problem.Reason
			}
			if step != test.step || (len(supply.Refused) > 0) != test.refused || reason != test.reason {
				t.Errorf("got the step %q, the refusals %v and the reason %q", step, supply.Refused, reason)
			}
		})
	}
}

func TestBadSourcesAndPullSecretsAreProblems(t *testing.T) {
	copies := func(entries string) string {
		return "{home: {namespace: h}, objects: [" + note + "], copyFromHome: [" + entries + "]}"
	}
	annotated := func(kind, secretType, section, text string) string {
		return fmt.Sprintf("objects: [{apiVersion: v1, kind: %s, type: %s, metadata: {name: x, %s: {%s: %q}}}]", kind, secretType, section, api.AnnotationImagePullSecret, text)
	}
	const login = "kubernetes.io/dockerconfigjson"
	for spec, want := range map[string]string{
		copies("{kind: Secret, name: note}"):                       "",
		copies("{kind: ConfigMap, name: note}"):                    "a duplicate of the ConfigMap at spec.objects[0]",
		copies("{kind: Secret, name: x}, {kind: Secret, name: x}"): "a duplicate of the Secret at spec.copyFromHome[0]",
		copies("{kind: Role, name: x}"):                            "spec.copyFromHome[0].kind: Unsupported",
		copies("{kind: Secret, name: $(NAMESPACE)}"):               "spec.copyFromHome[0].name: Invalid",
		"copyFromHome: [{kind: Secret, name: x}]":                  "spec.home: Required",
		annotated("Secret", login, "annotations", "true"):          "",
		annotated("Secret", login, "annotations", "yes"):           `write "true" or "false"`,
		annotated("Secret", login, "labels", "true"):               "Espalier's own",
		annotated("Secret", "Opaque", "annotations", "true"):       "only for a Secret of the type",
		annotated("ConfigMap", login, "annotations", "true"):       "only for a Secret of the type",
	} {
		if problems := compile(t, "a", spec).Problems; (len(problems) == 0) != (want == "") || !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("%s: got %v, want %q", spec, problems, want)
		}
	}
}
