package install

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func rendered(t *testing.T, values string, flags ...string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := cluster.ReadObjects(chart.Manifest(t, values, flags...))
	e2e.Must(t, err)
	return objects
}

func TestEveryWebhookConfigurationTurnsTheEnforcerOfAKSOff(t *testing.T) {
	for _, values := range []string{"{}", "certificates: {mode: certManager}"} {
		var disabled []string
		for _, object := range rendered(t, values) {
			if strings.HasSuffix(object.GetKind(), "WebhookConfiguration") {
				disabled = append(disabled, object.GetAnnotations()["admissions.enforcer/disabled"])
			}
		}
		e2e.Must(t, e2e.Equal(disabled, []string{"true", "true"}))
	}
}

func TestManagerMayFillRancherProjectsOnlyIfTheValuesAskForIt(t *testing.T) {
	const always, both = "updatepsa", "updatepsa manage-namespaces"
	for values, want := range map[string]string{
		`{}`: always,
		`managedNamespaceAnnotations: [cattle, field.cattle.io/project]`:                always,
		`managedNamespaceAnnotations: [a, 'b|field\.cattle\.io/.*']`:                    both,
		`managedNamespaceLabels: [field.cattle.io/projectId]`:                           both,
		`addons: {a: {enabled: true, namespaceLabels: {field.cattle.io/projectId: p}}}`: both,
	} {
		var role rbacv1.ClusterRole
		e2e.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(rendered(t, values, "--show-only=templates/rbac-manager.yaml")[0].Object, &role))
		var verbs []string
		for _, rule := range role.Rules {
			if slices.Contains(rule.APIGroups, "management.cattle.io") && slices.Contains(rule.Resources, "projects") {
				verbs = append(verbs, rule.Verbs...)
			}
		}
		if got := strings.Join(verbs, " "); got != want {
			t.Errorf("%s: got %q, want %q", values, got, want)
		}
	}
}
