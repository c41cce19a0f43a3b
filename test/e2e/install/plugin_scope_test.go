package install

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/explain"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestThePluginAndTheManagerAgreeOnWhatIsManaged(t *testing.T) {
	c := install(t, chart.Manifest(t, scopeValues))
	nothing := func(*testing.T, string) {}
	for name, test := range map[string]struct {
		prefix string
		// use runs while the selector still matches the namespace.
		use             func(t *testing.T, namespace string)
		legacy, managed bool
	}{
		"selected":     {"team", nothing, false, true},
		"not included": {"other", nothing, false, false},
		"excluded":     {"team-5", nothing, false, false},
		"not selected": {"team", nothing, true, false},
		"kept by a parent": {"team", func(t *testing.T, namespace string) {
			e2e.Must(t, e2e.SetParent(t, c.Admin, namespace, e2e.Root(t, c)))
		}, true, true},
		"kept by a child": {"team", func(t *testing.T, namespace string) { e2e.Child(t, c, namespace) }, true, true},
		"kept by a quota": {"team", func(t *testing.T, namespace string) {
			quota := &api.HierarchicalResourceQuota{ObjectMeta: e2e.Meta(namespace, "budget"), Spec: api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{"pods": "1"}}}
			e2e.Create(t, c.Admin, quota)
			e2e.Await(t, c.Admin, quota, func(q *api.HierarchicalResourceQuota) error {
				return e2e.Condition(q.Status.Conditions, api.ConditionReady, api.ReasonReady)
			})
		}, true, true},
		"kept by an add-on's object": {"team", func(t *testing.T, namespace string) {
			addon := &api.Addon{ObjectMeta: e2e.Meta("", namespace), Spec: api.AddonSpec{
				Targets: api.AddonTargets{Subtrees: []string{namespace}},
				Objects: []runtime.RawExtension{{Raw: []byte(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "note"}}`)}},
			}}
			e2e.Create(t, c.Admin, addon)
			t.Cleanup(func() { e2e.Must(t, c.Admin.Delete(context.Background(), addon)) })
			e2e.Await(t, c.Admin, e2e.ConfigMap(namespace, "note", ""))
		}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			namespace := e2e.Name(test.prefix)
			e2e.Create(t, c.Admin, e2e.Namespace(namespace))
			test.use(t, namespace)
			if test.legacy {
				e2e.Must(t, e2e.Edit(t, c.Admin, e2e.Namespace(namespace), func(ns *corev1.Namespace) { ns.Labels["legacy"] = "true" }))
			}
			e2e.Eventually(t, "the two to agree", func() error {
				result := c.Admin.HNS(t.Context(), "explain", "-n", namespace, "-o", "json")
				var said explain.Explanation
				return errors.Join(result.Err, json.Unmarshal([]byte(result.Stdout), &said), e2e.Equal(said.Managed, test.managed),
					e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(namespace)).Labels[api.LabelIncludedNamespace] == "true", test.managed))
			})
		})
	}
}
