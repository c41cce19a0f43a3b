package propagate_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func parse(t interface{ Fatal(...any) }, text string) *unstructured.Unstructured {
	body := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &body.Object); err != nil {
		t.Fatal(err)
	}
	return body
}

func expectBody(t *testing.T, got *unstructured.Unstructured, want string) {
	t.Helper()
	if diff := cmp.Diff(parse(t, want).Object, got.Object); diff != "" {
		t.Error(diff)
	}
}

func TestWhatACopyLooksLike(t *testing.T) {
	copier, err := propagate.NewCopier(api.ManagerSettings{UnpropagatedLabels: []string{"local"}, UnpropagatedAnnotations: []string{"private"}})
	if err != nil {
		t.Fatal(err)
	}
	service := propagate.Kind{Version: "v1", Resource: "services", Name: "Service"}
	source := parse(t, `
metadata:
  name: web
  namespace: shop
  uid: "1"
  finalizers: [a/b]
  labels: {app: web, local: x, app.kubernetes.io/managed-by: Helm, argocd.argoproj.io/instance: x, kustomize.toolkit.fluxcd.io/name: x}
  annotations: {note: x, private: x, propagate.hnc.x-k8s.io/all: "true", meta.helm.sh/release-name: x, kubectl.kubernetes.io/last-applied-configuration: x}
spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], type: ClusterIP}
status: {ready: true}`)
	copied := propagate.InNamespace(copier.Copy(service, source), "cart")
	expectBody(t, copied, `
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: cart
  labels: {app: web, app.kubernetes.io/managed-by: hnc.x-k8s.io, hnc.x-k8s.io/inherited-from: shop}
  annotations: {note: x}
spec: {type: ClusterIP}`)
	if copier.Summarize(service, source).Digest != copier.Summarize(service, copied).Digest {
		t.Error("a fresh copy does not match its source")
	}
}

func TestAStopLabelNeedsOneEqualsSign(t *testing.T) {
	for pair, valid := range map[string]bool{"a=b": true, "a=": true, "a": false, "=b": false, "a=b=c": false} {
		if _, err := propagate.NewCopier(api.ManagerSettings{NoPropagationLabels: []string{pair}}); (err == nil) != valid {
			t.Errorf("%q: %v", pair, err)
		}
	}
}

func TestAnUpdateKeepsWhatOthersFilledIn(t *testing.T) {
	wanted := parse(t, `{metadata: {labels: {hnc.x-k8s.io/inherited-from: new}}, data: {changed: new}, secrets: [{name: shared}]}`)
	actual := parse(t, `
metadata:
  finalizers: [a/b]
  labels: {hnc.x-k8s.io/addon: old, injected: x, dropped: x}
  annotations: {hnc.x-k8s.io/note: x}
  managedFields:
  - manager: espalier
    fieldsV1:
      f:metadata: {f:labels: {f:dropped: {}}}
      f:data: {f:changed: {}, f:removed: {}}
      f:atomic: {}
      f:secrets: {'k:{"name":"withdrawn"}': {}}
  - {manager: kubectl-edit, fieldsV1: {f:data: {f:drift: {}}}}
data: {changed: old, removed: x, drift: x, injected: x}
atomic: {whole: x}
allocated: x
secrets: [{name: withdrawn}, {name: token}]`)
	expectBody(t, propagate.Copier{}.Merge(propagate.ServiceAccounts(), wanted, actual), `
metadata:
  finalizers: [a/b]
  labels: {hnc.x-k8s.io/inherited-from: new, injected: x}
  annotations: {hnc.x-k8s.io/note: x}
data: {changed: new, injected: x}
allocated: x
secrets: [{name: shared}, {name: token}]`)

	actual.SetManagedFields(nil)
	expectBody(t, propagate.Copier{}.Merge(propagate.ConfigMaps(), wanted, actual), `
metadata: {finalizers: [a/b], labels: {hnc.x-k8s.io/inherited-from: new}, annotations: {hnc.x-k8s.io/note: x}}
data: {changed: new}
secrets: [{name: shared}]`)
}

func TestAnUpdateKeepsNoAccessThatIsUnaccountedFor(t *testing.T) {
	const unattributed = `metadata: {managedFields: [{manager: m, fieldsV1: {f:metadata: {}}}]}`
	for kind, access := range map[propagate.Kind]string{
		propagate.Roles():        `rules: [{verbs: ["*"]}]`,
		propagate.RoleBindings(): `subjects: [{kind: User, name: mallory}]`,
	} {
		merged := propagate.Copier{}.Merge(kind, parse(t, `{metadata: {name: x}}`), parse(t, "{"+unattributed+", "+access+"}"))
		expectBody(t, merged, `metadata: {labels: {}, annotations: {}}`)
	}
}

func TestOnlyAnImpossibleUpdateReplaces(t *testing.T) {
	for _, tc := range []struct {
		kind           propagate.Kind
		actual, update string
		want           bool
	}{
		{propagate.RoleBindings(), `{roleRef: {name: a}}`, `{roleRef: {name: b}}`, true},
		{propagate.RoleBindings(), `{roleRef: {name: a}}`, `{roleRef: {name: a}, subjects: []}`, false},
		{propagate.Secrets(), `{type: a}`, `{type: b}`, true},
		{propagate.ConfigMaps(), `{immutable: true, data: {a: b}}`, `{immutable: true, data: {a: c}}`, true},
		{propagate.ConfigMaps(), `{immutable: true, data: {a: b}}`, `{immutable: true, data: {a: b}, metadata: {labels: {a: b}}}`, false},
		{propagate.ResourceQuotas(), `{spec: {scopes: [a]}}`, `{spec: {scopes: [b]}}`, false},
	} {
		if got := propagate.MustReplace(tc.kind, parse(t, tc.update), parse(t, tc.actual)); got != tc.want {
			t.Errorf("%s from %s to %s: got %v", tc.kind, tc.actual, tc.update, got)
		}
	}
}
