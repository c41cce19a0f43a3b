package admission_test

import (
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

const (
	mapX     = `{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}`
	secretX  = `{apiVersion: v1, kind: Secret, metadata: {name: x}}`
	widget   = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: x}}`
	readPods = `{apiGroups: [""], resources: [pods], verbs: [get, list]}`
	escalate = "escalate addons tool"
)

func addonOf(w *world, name, spec string) *api.Addon {
	if spec == "" {
		return nil
	}
	return parse[api.Addon](w, fmt.Sprintf(`{metadata: {name: %s, creationTimestamp: "1970-01-01T00:00:01Z"}, spec: %s}`, name, spec))
}

func installed(name, spec string) func(*world) {
	return func(w *world) { w.addons = w.addons.With(addon.Compile(addonOf(w, name, spec))) }
}

// writeAddon is a write to the Addon "tool". Either spec is YAML, or "" for no object.
func writeAddon(before, after string) rule {
	return func(w *world) admission.Verdict {
		return admission.Addon(w.facts(), addonOf(w, "tool", before), addonOf(w, "tool", after))
	}
}

// everywhere is a spec that targets every namespace.
func everywhere(fields string) string { return "{targets: {namespaceSelector: {}}, " + fields + "}" }

func placing(objects string) string { return everywhere("objects: [" + objects + "]") }

func TestAddonSpec(t *testing.T) {
	create, may := writeAddon("", placing(mapX)), []string{escalate}
	run(t, []testCase{
		{name: "valid", forest: "a long", ask: create, holds: may, reads: "read catalog; may " + escalate + "; dry run in a; list configmaps/a,configmaps/long"},
		{name: "deleted", ask: writeAddon(placing(widget), ""), reads: "none"},
		{name: "disabled", ask: writeAddon(placing(widget), everywhere("enabled: false, objects: ["+widget+"]")), reads: "none"},
		{name: "rules without a home", ask: writeAddon("", everywhere("rules: ["+readPods+"]")), status: 422, message: "spec.home", reads: "none"},
		{name: "unknown kind", ask: writeAddon("", placing(widget)), status: 422, message: "spec.objects[0].kind"},
		{name: "other version", ask: writeAddon("", placing(strings.Replace(mapX, "v1", "v2", 1))), status: 422, message: "spec.objects[0].apiVersion"},
		{name: "a stored unknown kind", forest: "a", ask: writeAddon(placing(widget), placing(widget+","+mapX)), holds: may,
			reads: "read catalog; may " + escalate + "; dry run in a; list configmaps/a"},
		{name: "malformed object", forest: "a", setup: with(dryRunFails(invalidAt("data"))), ask: create, holds: may, status: 422, message: `spec.objects[0].data: Invalid value: "v": is wrong`},
		{name: "unknown field", forest: "a", setup: with(dryRunFails(apierrors.NewBadRequest("unknown field"))), ask: create, holds: may, status: 422, message: "spec.objects[0]: Invalid value: unknown field"},
		{name: "the name exists", forest: "a", setup: with(dryRunFails(apierrors.NewAlreadyExists(propagate.ConfigMaps().GroupResource(), "x"))), ask: create, holds: may},
		{name: "a policy refuses", forest: "a", setup: with(dryRunFails(apierrors.NewBadRequest("admission webhook says no"))), ask: create, holds: may, warnings: []string{`could not be created in "a"`}},
		{name: "not granted yet", forest: "a", setup: with(dryRunFails(forbiddenAnswer("cannot create resource"))), ask: create, holds: may, warnings: []string{"To grant it"}},
		{name: "no target", forest: "a default", ask: writeAddon("", "{targets: {subtrees: [z]}, objects: ["+mapX+"]}"), holds: may, warnings: []string{`no namespace "z"`},
			reads: "read catalog; ancestry z; may " + escalate + "; dry run in default"},
		{name: "no namespace", forest: "out", ask: create, holds: may, warnings: []string{"were not checked"}},
	})
}

func TestAddonWriter(t *testing.T) {
	const asked = "may " + escalate + "; may escalate roles; "
	grant := writeAddon("", everywhere("home: {namespace: h}, rules: ["+readPods+","+readPods+"]"))
	bind := writeAddon("", placing(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: x}, roleRef: {kind: ClusterRole, name: view}}`))
	view := func(w *world) { w.clusterRoles["view"] = parse[rbacv1.ClusterRole](w, "rules: ["+readPods+"]") }
	andBindings := func(rights ...string) []string { return append(rights, "create rolebindings", "update rolebindings") }
	huge := fmt.Sprintf(`home: {namespace: h}, rules: [{apiGroups: [%[1]sx], resources: [%[1]sx], verbs: [%[1]sx]}]`, strings.Repeat("x,", 12))
	run(t, []testCase{
		{name: "holds the rules", forest: "h", ask: grant, holds: []string{"get pods", "list pods"}, reads: "read catalog; ancestry h; " + asked + "may get pods,list pods; list serviceaccounts/h"},
		{name: "lacks one", forest: "h", ask: grant, holds: []string{"get pods"}, status: 403, code: api.RefusalEscalation, message: "does not hold: list pods in the whole cluster (spec.rules[0]);"},
		{name: "may escalate roles", forest: "h", ask: grant, holds: []string{"escalate roles"}},
		{name: "no dry run for one who is refused", forest: "a", ask: writeAddon("", placing(mapX)), status: 403, code: api.RefusalEscalation, reads: "read catalog; " + asked + "may create configmaps"},
		{name: "may bind", forest: "a", ask: bind, holds: andBindings("bind clusterroles view")},
		{name: "holds the ClusterRole's rules", forest: "a", setup: with(view), ask: bind, holds: andBindings("get pods", "list pods")},
		{name: "lacks one of them", forest: "a", setup: with(view), ask: bind, holds: andBindings("get pods"), status: 403, code: api.RefusalEscalation, message: "list pods"},
		{name: "missing ClusterRole", forest: "a", ask: bind, holds: andBindings(), status: 403, code: api.RefusalEscalation, message: "bind clusterroles"},
		{name: "too many", forest: "h", ask: writeAddon("", everywhere(huge)), status: 403, code: api.RefusalEscalation, message: "more than 2000"},
	})
}

func TestAddonEffects(t *testing.T) {
	const tried = "read catalog; may " + escalate + "; dry run in a; "
	create, may := writeAddon("", placing(mapX)), []string{escalate}
	run(t, []testCase{
		{name: "collision", forest: wide(), setup: with(configMap("c1"), configMap("c2")), ask: create, holds: may, status: 409, code: api.RefusalCollision,
			message: `the one in "c1", ConfigMap "x" of add-on "tool" would overwrite the one in "c2"; rename`, reads: tried + "get configmaps/c1/x"},
		{name: "a collision that is gone", forest: wide(), setup: with(configMap("c1"), stale("get configmaps/c1/x", noConfigMap("c1"))), ask: create, holds: may},
		{name: "only the first is gone", forest: wide(), setup: with(configMap("c1"), configMap("c2"), stale("get configmaps/c1/x", noConfigMap("c1"))), ask: create, holds: may,
			status: 409, code: api.RefusalCollision, message: `"c2"`},
		{name: "a kind that is not watched is listed", forest: wide(), setup: with(secret("c1")), ask: writeAddon("", placing(secretX)), holds: may,
			status: 409, code: api.RefusalCollision, message: `Secret "x"`},
		{name: "a collision that was there before", forest: "a", setup: with(configMap("a")), ask: writeAddon(placing(mapX), placing(mapX+","+secretX)), holds: may},
		{name: "created disabled", forest: "a", setup: with(configMap("a")), ask: writeAddon("", everywhere("enabled: false, objects: ["+mapX+"]")), holds: may},
		{name: "a restored one is the youngest", forest: "a", setup: with(installed("zed", placing(mapX))), ask: create, holds: may, warnings: []string{`The older add-on "zed" keeps`}},
		{name: "replaced label", forest: "a", setup: with(labelled("a", "k", "old")), ask: writeAddon("", everywhere("namespaceLabels: {k: new}")), holds: may, warnings: []string{`"k" in: a (old)`}},
		{name: "home with a parent", forest: "a h<a", ask: writeAddon("", everywhere("home: {namespace: h}")), warnings: []string{`has the parent "a"`}},
		{name: "home yet to be created", forest: "a", ask: writeAddon("", everywhere("home: {namespace: h}")), holds: []string{"create namespaces"}},
		{name: "annotations on the default account", forest: "h", ask: writeAddon("", everywhere("home: {namespace: h, serviceAccount: {name: default, annotations: {k: v}}}")), holds: may,
			warnings: []string{"every pod in the home", "set its annotations yourself"}},
	})
}
