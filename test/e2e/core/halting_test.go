package core

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// orphan points a namespace at a parent that does not exist, and returns that name.
func orphan(t *testing.T, c *cluster.Cluster, namespace string) string {
	t.Helper()
	lost := e2e.Name("lost")
	e2e.Must(t, e2e.SetParent(t, e2e.Unchecked(t, c), namespace, lost))
	e2e.AwaitProblem(t, c, namespace, api.ConditionActivitiesHalted, api.ReasonParentMissing, fmt.Sprintf("Parent %q does not exist", lost))
	return lost
}

func TestHaltedSubtreeIsFrozenAndCatchesUp(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	middle := e2e.Child(t, c, root)
	leaf := e2e.Subnamespace(t, c.Admin, middle)
	inherited, changed, deleted := e2e.ConfigMap(root, "inherited", ""), e2e.ConfigMap(middle, "changed", "old"), e2e.ConfigMap(middle, "deleted", "")
	e2e.Create(t, c.Admin, inherited, changed, deleted)
	e2e.Must(t, declareLabels(t, c.Admin, root, "example.com/env", "prod"))
	awaitManaged(t, c, leaf, map[string]string{"example.com/env": "prod"}, nil)
	frozen := []client.Object{e2e.AwaitCopy(t, c, inherited, leaf), e2e.AwaitCopy(t, c, changed, leaf), e2e.AwaitCopy(t, c, deleted, leaf)}

	lost := orphan(t, c, middle)
	e2e.AwaitProblem(t, c, leaf, api.ConditionActivitiesHalted, api.ReasonAncestorHalted, middle)
	awaitDepths(t, c, middle, depths{middle: "0"})
	awaitDepths(t, c, leaf, depths{leaf: "0", middle: "1"})
	added := e2e.ConfigMap(middle, "added", "")
	e2e.Create(t, c.Admin, added)
	e2e.Must(t, errors.Join(setValue(t, c.Admin, changed, "new"), c.Admin.Delete(t.Context(), deleted)))
	e2e.Flush(t, c, root, e2e.Child(t, c, root))
	e2e.Must(t, errors.Join(e2e.Unchanged(t, c, frozen...), e2e.Absent(t, c.Admin, e2e.In(leaf, added))))
	awaitManaged(t, c, leaf, map[string]string{"example.com/env": "prod"}, nil)

	e2e.Create(t, c.Admin, e2e.Namespace(lost))
	e2e.AwaitHealthy(t, c, middle)
	e2e.AwaitHealthy(t, c, leaf)
	awaitDepths(t, c, leaf, depths{leaf: "0", middle: "1", lost: "2"})
	awaitManaged(t, c, leaf, nil, nil)
	e2e.AwaitCopy(t, c, added, leaf)
	e2e.AwaitCopy(t, c, changed, leaf, e2e.Holds("new"))
	e2e.AwaitGone(t, c.Admin, e2e.In(leaf, deleted), e2e.In(leaf, inherited))
}

func TestOnlyAnOperatorRepairsAHaltedNamespace(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	middle := e2e.Child(t, c, tenant.Root)
	e2e.GrantAdmin(t, c, tenant.User, middle)
	leaf := e2e.Subnamespace(t, tenant, middle)
	source := e2e.ConfigMap(tenant.Root, "policy", "")
	e2e.Create(t, tenant, source)
	stranded := e2e.AwaitCopy(t, c, source, middle)
	orphan(t, c, middle)

	e2e.Refused(t, tenant.Create(t.Context(), e2e.Anchor(middle, e2e.Name("sub"))), 403, "halted")
	e2e.Refused(t, tenant.Create(t.Context(), e2e.Anchor(leaf, e2e.Name("sub"))), 403, "halted")
	e2e.Refused(t, e2e.EditHierarchy(t, tenant, leaf, func(spec *api.HierarchyConfigurationSpec) { spec.AllowCascadingDeletion = true }), 403, middle)
	e2e.Refused(t, e2e.SetParent(t, tenant, middle, tenant.Root), 403, "operator")
	e2e.Refused(t, e2e.SetParent(t, tenant, middle, ""), 403, "operator")
	e2e.Refused(t, tenant.Delete(t.Context(), e2e.Hierarchy(middle)), 403, "operator")
	e2e.Refused(t, tenant.Delete(t.Context(), stranded), 403)
	allowCascade(t, tenant, middle)

	e2e.Eventually(t, "an operator to delete a halted copy", func() error { return c.Admin.Delete(t.Context(), stranded) })
	e2e.Must(t, e2e.SetParent(t, c.Admin, middle, tenant.Root))
	e2e.AwaitHealthy(t, c, leaf)
	e2e.AwaitCopy(t, c, source, middle)
}

func TestStoredCycleHaltsItsMembers(t *testing.T) {
	c := parallel(t)
	unchecked := e2e.Unchecked(t, c)
	ring := []string{e2e.Root(t, c), e2e.Root(t, c), e2e.Root(t, c)}
	slices.Sort(ring)
	leaf, selfish := e2e.Subnamespace(t, c.Admin, ring[1]), e2e.Root(t, c)
	for i, name := range ring {
		e2e.Must(t, e2e.SetParent(t, unchecked, name, ring[(i+2)%3]))
	}
	e2e.Must(t, e2e.SetParent(t, unchecked, selfish, selfish))

	for _, name := range ring {
		e2e.AwaitProblem(t, c, name, api.ConditionActivitiesHalted, api.ReasonInCycle, "cycle: "+strings.Join(ring, " <- ")+" <- "+ring[0])
		awaitDepths(t, c, name, depths{name: "0"})
	}
	e2e.AwaitProblem(t, c, selfish, api.ConditionActivitiesHalted, api.ReasonInCycle, "cycle: "+selfish+" <- "+selfish)
	e2e.AwaitProblem(t, c, leaf, api.ConditionActivitiesHalted, api.ReasonAncestorHalted, leaf, ring[1])
	awaitDepths(t, c, leaf, depths{leaf: "0", ring[1]: "1"})

	e2e.Must(t, e2e.SetParent(t, c.Admin, ring[0], ""))
	awaitDepths(t, c, leaf, depths{leaf: "0", ring[1]: "1", ring[0]: "2"})
	e2e.AwaitHealthy(t, c, ring[2])
}

func TestStoredUnmanagedParentHalts(t *testing.T) {
	c := parallel(t)
	name, outside := e2e.Root(t, c), unmanaged(t, c)
	source := e2e.ConfigMap(outside, "private", "")
	e2e.Create(t, c.Admin, source)
	e2e.Must(t, e2e.SetParent(t, e2e.Unchecked(t, c), name, outside))
	e2e.AwaitProblem(t, c, name, api.ConditionActivitiesHalted, api.ReasonIllegalParent, fmt.Sprintf("Parent %q is an unmanaged namespace", outside))
	awaitDepths(t, c, name, depths{name: "0"})
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(name, source)))

	e2e.Must(t, e2e.SetParent(t, c.Admin, name, ""))
	e2e.AwaitHealthy(t, c, name)
}

func TestTransitionTimesAreTrue(t *testing.T) {
	c := parallel(t)
	name := e2e.Root(t, c)
	leaf := e2e.Child(t, c, name)
	before := time.Now().Truncate(time.Second)
	orphan(t, c, name)
	since := func(hc *api.HierarchyConfiguration) time.Time {
		return meta.FindStatusCondition(hc.Status.Conditions, api.ConditionActivitiesHalted).LastTransitionTime.Time
	}
	if below := since(e2e.AwaitProblem(t, c, leaf, api.ConditionActivitiesHalted, api.ReasonAncestorHalted)); below.Before(before) {
		t.Errorf("halted since %s, before it was orphaned", below)
	}
	first := since(e2e.Get(t, c.Admin, e2e.Hierarchy(name)))
	e2e.AwaitNextSecond(t)

	allowCascade(t, c.Admin, name)
	e2e.Must(t, e2e.Equal(since(e2e.Await(t, c.Admin, e2e.Hierarchy(name), observed)), first))
}
