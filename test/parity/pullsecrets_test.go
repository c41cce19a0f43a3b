package parity

import (
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// An Addon's Secret is judged in Go, and any other by the policy.
func TestThePullSecretAnnotation(t *testing.T) {
	in, admitted := render(t, ""), 0
	for _, secretType := range append(propagate.PullSecretTypes(), "Opaque", "kubernetes.io/tls") {
		for _, annotations := range []keys{nil, {api.AnnotationImagePullSecret: "true"}, {api.AnnotationImagePullSecret: "false"}, {api.AnnotationImagePullSecret: "True"}, {api.AnnotationImagePullSecret: ""}} {
			create := creation(propagate.Secrets(), nil)
			create.after.Object["type"] = secretType
			annotate, edit := create, create
			annotate.before, edit.before = create.after.DeepCopy(), create.after
			create.after.SetAnnotations(annotations)
			invalid := propagate.CheckPullSecret(propagate.Secrets().GroupKind(), create.after) != nil
			got := [3]bool{in.refuses(t, "hnc-pull-secrets", create), in.refuses(t, "hnc-pull-secrets", annotate), in.refuses(t, "hnc-pull-secrets", edit)}
			if got != [3]bool{invalid, invalid, false} {
				t.Errorf("%v on %s: a create, an annotate and another edit are refused: %v", annotations, secretType, got)
			} else if !invalid {
				admitted++
			}
		}
	}
	e2e.Must(t, e2e.Equal(admitted, 8))
}

func TestAMisspeltPullSecretAnnotation(t *testing.T) {
	in := render(t, "")
	for _, test := range []struct {
		labels, annotations keys
		refused             bool
	}{
		{labels: keys{api.AnnotationImagePullSecret: "true"}, refused: true},
		{annotations: keys{"hnc.x-k8s.io/image-pull-secrets": "true"}, refused: true},
		{annotations: keys{"hnc.x-k8s.io/imagePullSecret": "true"}, refused: true},
		{annotations: keys{"hnc.k8s.io/pull-secret": "true"}, refused: true},
		{annotations: keys{"propagate.hnc.x-k8s.io/image-pull-secret": "true"}, refused: true},
		{labels: keys{"example.com/pull-secret": "true"}, annotations: keys{"example.com/image-pull-secret": "yes"}},
	} {
		create := creation(propagate.Secrets(), nil)
		create.after.Object["type"] = propagate.PullSecretTypes()[0]
		annotate, edit := create, create
		annotate.before, edit.before = create.after.DeepCopy(), create.after
		create.after.SetLabels(test.labels)
		create.after.SetAnnotations(test.annotations)
		got := [3]bool{in.refuses(t, "hnc-pull-secrets", create), in.refuses(t, "hnc-pull-secrets", annotate), in.refuses(t, "hnc-pull-secrets", edit)}
		if got != [3]bool{test.refused, test.refused, false} {
			t.Errorf("%+v: a create, an annotate and another edit are refused: %v", test, got)
		}
	}
}

func TestWhichWritesOfAnAccountCallTheWebhook(t *testing.T) {
	in := render(t, "")
	plain := creation(propagate.ServiceAccounts(), nil).after
	added := plain.DeepCopy()
	propagate.SetPullSecrets(added, added, "", []string{"registry"})
	listed := added.DeepCopy()
	listed.SetAnnotations(nil)
	for name, test := range map[string]struct {
		user          string
		before, after *unstructured.Unstructured
		calls         bool
	}{
		"a new one":                {"ana", nil, plain, true},
		"the default account":      {"system:serviceaccount:kube-system:service-account-controller", nil, plain, false},
		"a copy":                   {managerUser, nil, added, false},
		"an unrelated edit":        {"ana", listed, listed, false},
		"a change of entries":      {"ana", listed, plain, true},
		"an edit with our entries": {"ana", added, added, true},
		"a removed record":         {"ana", added, listed, true},
		"a forged record":          {"ana", listed, added, true},
	} {
		r := creation(propagate.ServiceAccounts(), nil)
		if r.user, r.before, r.after = test.user, test.before, test.after; in.calls(t, "pull-secrets.hnc.x-k8s.io", r) != test.calls {
			t.Errorf("%s: want a call: %t", name, test.calls)
		}
	}
}

func TestTheValuesTakeCopyFromHome(t *testing.T) {
	manifest, err := os.ReadFile(chart.Manifest(t, "addons: {agent: {enabled: true, home: {namespace: agent}, copyFromHome: [{kind: Secret, name: token}]}}"))
	e2e.Must(t, err)
	e2e.Must(t, e2e.Contains(string(manifest), `\"copyFromHome\":[{\"kind\":\"Secret\",\"name\":\"token\"}]`))
}
