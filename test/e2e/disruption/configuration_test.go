package disruption

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func awaitMetric(t *testing.T, c *cluster.Cluster, want float64, family string, labels ...string) {
	t.Helper()
	leader, err := c.Leader(t.Context())
	e2e.Must(t, err)
	e2e.Eventually(t, fmt.Sprint(family, labels), func() error {
		metrics, err := leader.Metrics(t.Context())
		got, found := metrics.Sum(family, labels...)
		return errors.Join(err, e2e.Equal(found, true), e2e.Equal(got, want))
	})
}

func TestConfigurationSummarizesNamespaceProblems(t *testing.T) {
	c := exclusive(t)
	unchecked := e2e.Unchecked(t, c)
	inCycle := []string{"Condition=ActivitiesHalted", "Reason=InCycle"}
	awaitMetric(t, c, 0, "hnc_namespace_conditions", inCycle...)
	var names []string
	for range 5 {
		name := e2e.Root(t, c)
		e2e.Must(t, e2e.EditHierarchy(t, unchecked, name, func(spec *api.HierarchyConfigurationSpec) {
			spec.Parent, spec.Labels = name, []api.MetaKVP{{Key: "stray"}}
		}))
		names = append(names, name)
	}

	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		return errors.Join(
			e2e.Condition(config.Status.Conditions, api.ConditionNamespace, api.ConditionActivitiesHalted,
				`5 namespaces are affected by "InCycle"; see`),
			e2e.Condition(config.Status.Conditions, api.ConditionNamespace, api.ConditionBadConfiguration, api.ReasonIllegalManagedLabel))
	})
	awaitMetric(t, c, 5, "hnc_namespace_conditions", inCycle...)
	awaitMetric(t, c, 5, "hnc_namespace_conditions", "Reason=IllegalManagedLabel")

	for _, name := range names {
		e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Hierarchy(name)))
	}
	awaitMetric(t, c, 0, "hnc_namespace_conditions", inCycle...)
}

func TestStoredBadConfigurationIsReportedAndSkipped(t *testing.T) {
	c := exclusive(t)
	good := e2e.Get(t, c.Admin, e2e.Configuration()).Spec.Resources
	defer e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) { spec.Resources = good })
	e2e.Must(t, e2e.Edit(t, e2e.Unchecked(t, c), e2e.Configuration(), func(config *api.HNCConfiguration) {
		config.Spec.Resources = append(config.Spec.Resources,
			api.ResourceSpec{Resource: "nonesuch"}, api.ResourceSpec{Resource: "nodes"}, api.ResourceSpec{Resource: "configmap", Mode: api.Remove})
	}))
	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		return errors.Join(
			e2e.Condition(config.Status.Conditions, api.ConditionBadConfiguration, api.ReasonResourceNotFound, "nonesuch"),
			e2e.Condition(config.Status.Conditions, api.ConditionBadConfiguration, api.ReasonResourceNotNamespaced, "nodes"),
			e2e.Condition(config.Status.Conditions, api.ConditionBadConfiguration, api.ReasonMultipleConfigurations, "configmap"))
	})
	root := e2e.Root(t, c)
	e2e.Flush(t, c, root, e2e.Subnamespace(t, c.Admin, root))
}

func TestRolesCanBeMadeToOptIn(t *testing.T) {
	c := exclusive(t)
	root := e2e.Root(t, c)
	local, shared := &rbacv1.Role{ObjectMeta: e2e.Meta(root, "local")}, &rbacv1.Role{ObjectMeta: e2e.Meta(root, "shared")}
	shared.Annotations = map[string]string{api.AnnotationAll: "true"}
	e2e.Create(t, c.Admin, local, shared)
	sub := e2e.Subnamespace(t, c.Admin, root)
	going, staying := e2e.AwaitCopy(t, c, local, sub), e2e.AwaitCopy(t, c, shared, sub)

	e2e.Configure(t, c, api.ResourceSpec{Group: rbacv1.GroupName, Resource: "roles", Mode: api.AllowPropagate})
	e2e.AwaitGone(t, c.Admin, going)
	e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) {
		spec.Resources = slices.DeleteFunc(spec.Resources, func(entry api.ResourceSpec) bool { return entry.Resource == "roles" })
	})
	e2e.AwaitCopy(t, c, local, sub)
	e2e.Must(t, e2e.Unchanged(t, c, staying))
}
