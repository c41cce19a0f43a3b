package core

import (
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func hasChildren(children ...string) func(*api.HierarchyConfiguration) error {
	return func(hc *api.HierarchyConfiguration) error {
		return e2e.Equal(hc.Status.Children, slices.Sorted(slices.Values(children)))
	}
}

func observed(hc *api.HierarchyConfiguration) error {
	return e2e.Equal(hc.Status.ObservedGeneration, hc.Generation)
}

func TestLoneRootHasLabelsButNoHierarchy(t *testing.T) {
	c := parallel(t)
	root := e2e.Namespace(e2e.Name("root"))
	e2e.Create(t, c.Admin, root)
	e2e.Must(t, e2e.Equal(root.Labels[api.LabelIncludedNamespace], "true"))
	awaitDepths(t, c, root.Name, depths{root.Name: "0"})

	e2e.Subnamespace(t, c.Admin, e2e.Root(t, c))
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.Hierarchy(root.Name)))
}

func TestChildrenAndTreeLabelsFollowMoves(t *testing.T) {
	c := parallel(t)
	east, west := e2e.Root(t, c), e2e.Root(t, c)
	sub, full := e2e.Subnamespace(t, c.Admin, east), e2e.Child(t, c, east)
	leaf := e2e.Subnamespace(t, c.Admin, full)
	e2e.Await(t, c.Admin, e2e.Hierarchy(east), hasChildren(sub, full), observed)
	awaitDepths(t, c, leaf, depths{leaf: "0", full: "1", east: "2"})

	e2e.Must(t, e2e.SetParent(t, c.Admin, full, west))
	awaitDepths(t, c, leaf, depths{leaf: "0", full: "1", west: "2"})
	e2e.Await(t, c.Admin, e2e.Hierarchy(east), hasChildren(sub))
	e2e.Await(t, c.Admin, e2e.Hierarchy(west), hasChildren(full))
	e2e.Await(t, c.Admin, e2e.Hierarchy(full), hasChildren(leaf), observed)

	e2e.Must(t, e2e.SetParent(t, c.Admin, full, ""))
	awaitDepths(t, c, leaf, depths{leaf: "0", full: "1"})
	e2e.Await(t, c.Admin, e2e.Hierarchy(west), hasChildren())
	e2e.AwaitHealthy(t, c, full)
}

func TestSubnamespaceHierarchyMirrorsItsAnchor(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	anchor.Spec.Labels, anchor.Spec.Annotations = entries("example.com/a", "1"), entries("example.com/b", "2")
	e2e.Create(t, tenant, anchor)
	e2e.Await(t, tenant, anchor, e2e.AnchorReady)
	mirrors := func(hc *api.HierarchyConfiguration) error {
		return e2e.Equal(hc.Spec, api.HierarchyConfigurationSpec{
			Parent: tenant.Root, Labels: anchor.Spec.Labels, Annotations: anchor.Spec.Annotations,
		})
	}
	first := e2e.Await(t, tenant, e2e.Hierarchy(anchor.Name), mirrors)
	e2e.Must(t, e2e.Equal(first.Status, api.HierarchyConfigurationStatus{}))

	e2e.Must(t, e2e.EditHierarchy(t, e2e.Unchecked(t, c), anchor.Name, func(spec *api.HierarchyConfigurationSpec) {
		*spec = api.HierarchyConfigurationSpec{Parent: "elsewhere", Labels: entries("example.com/c", "3")}
	}))
	e2e.Await(t, tenant, first, mirrors, observed)

	e2e.Must(t, tenant.Delete(t.Context(), e2e.Hierarchy(anchor.Name)))
	if fresh := e2e.Await(t, tenant, first, mirrors); fresh.UID == first.UID {
		t.Error("the HierarchyConfiguration was not deleted")
	}
	awaitDepths(t, c, anchor.Name, depths{anchor.Name: "0", tenant.Root: "1"})
}

func TestDeletingAHierarchyMakesARoot(t *testing.T) {
	c := parallel(t)
	middle := e2e.Child(t, c, e2e.Root(t, c))
	leaf := e2e.Subnamespace(t, c.Admin, middle)
	allowCascade(t, c.Admin, middle)
	e2e.Must(t, declareLabels(t, c.Admin, middle, "example.com/a", "1"))
	awaitManaged(t, c, leaf, map[string]string{"example.com/a": "1"}, nil)
	e2e.Await(t, c.Admin, e2e.Hierarchy(middle), withFinalizers[*api.HierarchyConfiguration](api.FinalizerHasSubnamespace))

	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Hierarchy(middle)))
	e2e.Await(t, c.Admin, e2e.Hierarchy(middle), hasChildren(leaf), func(hc *api.HierarchyConfiguration) error {
		return e2e.Equal(hc.Spec, api.HierarchyConfigurationSpec{})
	})
	awaitDepths(t, c, leaf, depths{leaf: "0", middle: "1"})
	awaitManaged(t, c, leaf, nil, nil)
}

func TestStoredTreeLabelsAreCorrected(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	e2e.Must(t, e2e.Edit(t, e2e.Unchecked(t, c), e2e.Namespace(child), func(ns *corev1.Namespace) {
		ns.Labels = map[string]string{api.TreeLabel("stray"): "1", api.TreeLabel(root): "7"}
	}))
	awaitDepths(t, c, child, depths{child: "0", root: "1"})
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(child)).Labels[api.LabelIncludedNamespace], "true"))
}

func TestSingletonsHaveOneName(t *testing.T) {
	c := parallel(t)
	hc := &api.HierarchyConfiguration{ObjectMeta: e2e.Meta(e2e.Root(t, c), "other")}
	e2e.Refused(t, c.Admin.Create(t.Context(), hc), 422, "hierarchy")
	e2e.Refused(t, c.Admin.Create(t.Context(), &api.HNCConfiguration{ObjectMeta: e2e.Meta("", "other")}), 422, "config")
}

func TestTreesEndAtDepth100(t *testing.T) {
	c := parallel(t)
	unchecked := e2e.Unchecked(t, c)
	chain := []string{e2e.Root(t, c)}
	for depth := 1; depth <= 100; depth++ {
		hc := e2e.Hierarchy(chain[0] + "-" + strconv.Itoa(depth))
		hc.Spec.Parent = chain[depth-1]
		e2e.Create(t, unchecked, e2e.Namespace(hc.Namespace), hc)
		chain = append(chain, hc.Namespace)
	}
	e2e.AwaitBelow(t, c, chain[100], chain[0])

	e2e.Must(t, c.Admin.Create(t.Context(), e2e.Anchor(chain[99], e2e.Name("sub")), client.DryRunAll))
	e2e.Refused(t, c.Admin.Create(t.Context(), e2e.Anchor(chain[100], e2e.Name("sub"))), 403, "100")
	twoLevels := e2e.Root(t, c)
	e2e.Subnamespace(t, c.Admin, twoLevels)
	e2e.Refused(t, e2e.SetParent(t, c.Admin, twoLevels, chain[99]), 403, "100")
}
