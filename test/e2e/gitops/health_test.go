package gitops

import (
	"errors"
	"slices"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func ours(kind, namespace, name string) object {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(api.GroupVersion().WithKind(kind))
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

func flux(want status.Status) func(object) error {
	return func(o object) error {
		result, err := status.Compute(o)
		if err != nil {
			return err
		}
		return e2e.Equal(result.Status, want)
	}
}

func TestFluxAndArgoWaitForTheManager(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root, argo := plant(t, c), newArgo(t, c)
	inProgress := func(o object) error {
		return errors.Join(flux(status.InProgressStatus)(o), argo.is(t, "Progressing")(o))
	}
	// The answer to a dry run is the object as it is before the manager has seen the write.
	for _, test := range []struct {
		object object
		edit   string
	}{
		{ours("HNCConfiguration", "", api.ConfigurationName), `{"spec":{"subnamespaces":{"maxDepth":9}}}`},
		{ours("HierarchyConfiguration", root, api.HierarchyName), `{"spec":{"allowCascadingDeletion":false}}`},
		{ours("SubnamespaceAnchor", root, root+"-web"), `{"spec":{"deletionPolicy":"Retain"}}`},
		{ours("HierarchicalResourceQuota", root, "budget"), `{"spec":{"hard":{"services":"11"}}}`},
		{ours("Addon", "", root), `{"spec":{"enabled":false}}`},
	} {
		t.Run(test.object.GetKind(), func(t *testing.T) {
			live := e2e.Await(t, c.Admin, test.object, current, observed, argo.is(t, "Healthy"))
			e2e.Must(t, c.Admin.Patch(t.Context(), live, client.RawPatch(types.MergePatchType, []byte(test.edit)), client.DryRunAll))
			e2e.Must(t, inProgress(live))

			if singleton := slices.Contains([]string{api.ConfigurationName, api.HierarchyName}, live.GetName()); !singleton {
				fresh := ours(live.GetKind(), live.GetNamespace(), root+"-new")
				e2e.Must(t, c.Admin.Create(t.Context(), fresh, client.DryRunAll))
				e2e.Must(t, inProgress(fresh))
			}
		})
	}
	t.Run("a subnamespace's unedited HierarchyConfiguration", func(t *testing.T) {
		e2e.Await(t, c.Admin, ours("HierarchyConfiguration", root+"-web-dev", api.HierarchyName), current, argo.is(t, "Healthy"))
	})
}

func TestArgoShowsTheCauseOfALastingFailure(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	root, argo, unchecked := e2e.Root(t, c), newArgo(t, c), e2e.Unchecked(t, c)
	orphan, taken := e2e.Root(t, c), e2e.Root(t, c)
	for _, test := range []struct {
		object object
		spec   map[string]any
		cause  string
		flux   status.Status
	}{
		{ours("SubnamespaceAnchor", root, taken), nil, "is not a subnamespace", status.InProgressStatus},
		{ours("HierarchicalResourceQuota", root, "bad"), map[string]any{"hard": map[string]any{"pods": "plenty"}}, "plenty", status.InProgressStatus},
		{ours("Addon", "", root), map[string]any{"home": map[string]any{"namespace": "nowhere", "create": false}}, "nowhere", status.InProgressStatus},
		// It has no Ready condition, and kstatus does not know its others.
		{ours("HierarchyConfiguration", orphan, api.HierarchyName), map[string]any{"parent": "nowhere"}, api.ReasonParentMissing, status.CurrentStatus},
	} {
		t.Run(test.object.GetKind(), func(t *testing.T) {
			test.object.Object["spec"] = test.spec
			e2e.Create(t, unchecked, test.object)
			e2e.Await(t, c.Admin, test.object, argo.is(t, "Degraded", test.cause), flux(test.flux))
		})
	}
	t.Run("HNCConfiguration", func(t *testing.T) {
		config := ours("HNCConfiguration", "", api.ConfigurationName)
		e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
			return e2e.Condition(config.Status.Conditions, api.ConditionNamespace, api.ConditionActivitiesHalted)
		})
		e2e.Await(t, c.Admin, config, argo.is(t, "Healthy"))

		e2e.Configure(t, c, api.ResourceSpec{Resource: "podtemplates"})
		e2e.Await(t, c.Admin, config, argo.is(t, "Degraded", api.ReasonMissingGrant))
		e2e.Configure(t, c, api.ResourceSpec{Resource: "podtemplates", Mode: api.Ignore})
		e2e.Await(t, c.Admin, config, argo.is(t, "Healthy"))
	})
}
