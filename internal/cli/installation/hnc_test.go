package installation

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestHNCIsKnownByItsWebhooks(t *testing.T) {
	const (
		named   = `{name: objects.hnc.x-k8s.io, clientConfig: {service: {name: s, namespace: ns}}}`
		renamed = `{name: a.vendor.example, clientConfig: {service: {name: s, namespace: ns, path: /validate-hnc-x-k8s-io-v1alpha2-hrq}}}`
		sibling = `{name: b.vendor.example, clientConfig: {service: {name: s, namespace: ns, path: /validate-objects}}}`
		engine  = `{name: c.vendor.example, clientConfig: {service: {name: other, namespace: ns}}, rules: [{apiGroups: [hnc.x-k8s.io]}]}`
	)
	type found struct{ Configurations, Shared, Services int }
	for config, want := range map[string]found{
		`webhooks: [` + named + `]`:                                                            {1, 0, 1},
		`webhooks: [` + sibling + `, ` + renamed + `]`:                                         {1, 0, 1},
		`webhooks: [` + named + `, ` + renamed + `, ` + engine + `]`:                           {1, 1, 1},
		`webhooks: [{name: objects.hnc.x-k8s.io, clientConfig: {url: u}}]`:                     {1, 0, 0},
		`webhooks: [` + engine + `]`:                                                           {},
		`webhooks: [{name: objects.hnc.x-k8s.io, matchConditions: [{name: not-the-manager}]}]`: {},
		`{metadata: {labels: {app.kubernetes.io/name: espalier}}, webhooks: [` + named + `]}`:  {},
	} {
		var hnc HNC
		o := Object{&unstructured.Unstructured{}}
		if err := yaml.Unmarshal([]byte(config), &o.Object); err != nil {
			t.Fatal(err)
		}
		if err := hnc.add(o); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, found{len(hnc.Configurations), len(hnc.Shared), len(hnc.Services)}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", config, diff)
		}
	}
}

func TestHNCsDeploymentsAreFoundUnderAnyName(t *testing.T) {
	// deployment takes the pods' label, and for each container its image and command line.
	deployment := func(name, app string, containers ...string) (d appsv1.Deployment) {
		d.Name, d.Spec.Template.Labels = name, map[string]string{"app": app}
		for _, line := range containers {
			words := strings.Fields(line)
			d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, corev1.Container{Image: words[0], Command: words[1:]})
		}
		return d
	}
	const manager = "hnc /manager --excluded-namespace=a"
	ours := deployment("ours", "hooks", manager)
	ours.Labels = map[string]string{ChartLabel: ChartName}
	for name, test := range map[string]struct {
		all  []appsv1.Deployment
		want string
	}{
		"the only one that is selected": {[]appsv1.Deployment{deployment("a", "hooks", "hnc /manager"), deployment("b", "other", manager)}, "a"},
		"not another operator":          {[]appsv1.Deployment{deployment("a", "hooks", "other /manager"), deployment("b", "hooks", "proxy /proxy", manager)}, "b"},
		"not Espalier":                  {[]appsv1.Deployment{ours}, ""},
		"the controllers before the other parts": {[]appsv1.Deployment{
			deployment("api", "api", "hnc /apiextension"), deployment("ha", "hooks", manager+" --webhooks-only"),
			deployment("main", "main", manager+" --no-webhooks"), deployment("other", "other", "other /manager --no-webhooks"),
		}, "main api ha"},
	} {
		var names []string
		for _, d := range deploymentsBehind(map[string]string{"app": "hooks"}, test.all) {
			names = append(names, d.Name)
		}
		if got := strings.Join(names, " "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		if found := deploymentsBehind(nil, test.all); len(found) > 0 {
			t.Errorf("%s: a Service with no selector leads to %s", name, found[0].Name)
		}
	}
}
