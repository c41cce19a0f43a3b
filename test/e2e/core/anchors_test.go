package core

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// notReady checks that Ready is false, with a message that has the fragments.
func notReady(fragments ...string) func(*api.SubnamespaceAnchor) error {
	return func(anchor *api.SubnamespaceAnchor) error {
		if !meta.IsStatusConditionFalse(anchor.Status.Conditions, api.ConditionReady) {
			return fmt.Errorf("want Ready to be false: %+v", anchor.Status)
		}
		return e2e.Contains(meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionReady).Message, fragments...)
	}
}

func TestAnchorMakesASubnamespace(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	anchor := annotated(labelled(e2e.Anchor(tenant.Root, e2e.Name("sub")), "own", "label"), "own", "note")
	e2e.Create(t, tenant, anchor)
	anchor = e2e.Await(t, tenant, anchor, e2e.AnchorReady, inState(api.AnchorOk), withFinalizers[*api.SubnamespaceAnchor]("hnc.x-k8s.io/subnamespace"))
	e2e.Must(t, e2e.Equal(anchor.Status.ObservedGeneration, anchor.Generation))

	ns := e2e.Get(t, tenant, e2e.Namespace(anchor.Name))
	e2e.Must(t, e2e.Equal(ns.Annotations["hnc.x-k8s.io/subnamespace-of"], tenant.Root))
	if ns.Labels["own"] != "" || ns.Annotations["own"] != "" || len(ns.OwnerReferences)+len(ns.Finalizers) > 0 {
		t.Errorf("the namespace has more than it should: %+v", ns.ObjectMeta)
	}
	e2e.Await(t, tenant, e2e.Hierarchy(tenant.Root), withFinalizers[*api.HierarchyConfiguration]("hnc.x-k8s.io/hasSubnamespace"))

	table := tenant.Kubectl(t.Context(), "get", "subns", "-n", tenant.Root)
	e2e.Must(t, table.Err)
	e2e.Must(t, e2e.Contains(strings.Join(strings.Fields(table.Stdout), " "), "NAME STATUS READY", anchor.Name+" Ok True"))
}

func TestAnchorNamesAreChecked(t *testing.T) {
	c := parallel(t)
	tenant, other := e2e.NewTenant(t, c), e2e.Root(t, c)
	for _, name := range []string{"has.dot", strings.Repeat("a", 64)} {
		e2e.Refused(t, tenant.Create(t.Context(), e2e.Anchor(tenant.Root, name)), 422, "metadata.name")
	}
	for _, name := range []string{other, tenant.Root, e2e.Child(t, c, tenant.Root), e2e.Subnamespace(t, c.Admin, other)} {
		e2e.Refused(t, tenant.Create(t.Context(), e2e.Anchor(tenant.Root, name)), 409, "existing namespace")
	}
}

func TestStoredBadAnchorsTouchNothing(t *testing.T) {
	c := parallel(t)
	tenant, other := e2e.NewTenant(t, c), e2e.Root(t, c)
	taken, excluded, malformed := e2e.Anchor(tenant.Root, other), e2e.Anchor(tenant.Root, e2e.Name("z")), e2e.Anchor(tenant.Root, "has.dot")
	excluded.Finalizers = []string{api.FinalizerAnchor}
	before := e2e.Get(t, c.Admin, e2e.Namespace(other))
	e2e.Create(t, e2e.Unchecked(t, c), taken, excluded, malformed)

	e2e.Await(t, tenant, taken, inState(api.AnchorConflict), notReady(other), withFinalizers[*api.SubnamespaceAnchor](api.FinalizerAnchor))
	e2e.Await(t, tenant, excluded, inState(api.AnchorForbidden), notReady(), withFinalizers[*api.SubnamespaceAnchor]())
	e2e.Await(t, tenant, malformed, notReady())
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.Namespace(excluded.Name)))
	e2e.Subnamespace(t, tenant, tenant.Root)

	for _, anchor := range []*api.SubnamespaceAnchor{taken, excluded, malformed} {
		e2e.Must(t, tenant.Delete(t.Context(), anchor))
		e2e.AwaitGone(t, tenant, anchor)
	}
	e2e.Must(t, e2e.Unchanged(t, c, before))
}

func TestVanishedSubnamespaceIsMadeAgain(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	first := e2e.Get(t, c.Admin, e2e.Namespace(e2e.Subnamespace(t, c.Admin, root)))
	e2e.Must(t, e2e.Unchecked(t, c).Delete(t.Context(), first))
	e2e.Await(t, c.Admin, first, func(ns *corev1.Namespace) error { return e2e.Equal(ns.UID == first.UID, false) })
	e2e.Await(t, c.Admin, e2e.Anchor(root, first.Name), e2e.AnchorReady)
}

func TestSubnamespaceBecomesFullAndBack(t *testing.T) {
	c := parallel(t)
	root, other := e2e.Root(t, c), e2e.Root(t, c)
	name := e2e.Subnamespace(t, c.Admin, root)
	ns := e2e.Get(t, c.Admin, e2e.Namespace(name))

	e2e.Must(t, removeAnnotation(t, c.Admin, ns, api.AnnotationSubnamespaceOf))
	e2e.Await(t, c.Admin, e2e.Anchor(root, name), inState(api.AnchorConflict))
	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Anchor(root, name)))
	e2e.AwaitGone(t, c.Admin, e2e.Anchor(root, name))
	e2e.Await(t, c.Admin, e2e.Hierarchy(root), hasChildren(name), withFinalizers[*api.HierarchyConfiguration]())
	e2e.Must(t, e2e.SetParent(t, c.Admin, name, other))
	e2e.AwaitBelow(t, c, name, other)

	e2e.Must(t, setAnnotation(t, c.Admin, ns, api.AnnotationSubnamespaceOf, root))
	e2e.AwaitProblem(t, c, name, api.ConditionBadConfiguration, api.ReasonAnchorMissing)
	e2e.Flush(t, c, root, name)
	e2e.Must(t, c.Admin.Delete(t.Context(), ns, client.DryRunAll))
	e2e.Create(t, c.Admin, e2e.Anchor(root, name))
	e2e.Await(t, c.Admin, e2e.Anchor(root, name), e2e.AnchorReady, inState(api.AnchorOk))
	e2e.AwaitHealthy(t, c, name)
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, ns).UID, ns.UID))
}
