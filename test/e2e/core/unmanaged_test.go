package core

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestIncludedPatternMatchesWholeNames(t *testing.T) {
	c := parallel(t)
	// Anchored without a group, "[^z].*|zebra" would take any name that ends in zebra.
	outside := e2e.Namespace(e2e.Name("z") + "-zebra")
	e2e.Create(t, c.Admin, outside)
	e2e.Root(t, c)
	for _, name := range []string{outside.Name, "kube-system", c.Namespace()} {
		ns := e2e.Get(t, c.Admin, e2e.Namespace(name))
		if metav1.HasLabel(ns.ObjectMeta, api.LabelIncludedNamespace) || len(treeLabels(ns)) > 0 {
			t.Errorf("%s is labelled as managed: %v", name, ns.Labels)
		}
	}
}

func TestUnmanagedNamespacesCannotJoinATree(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	for _, outside := range []string{unmanaged(t, c), "kube-public"} {
		e2e.Refused(t, e2e.SetParent(t, c.Admin, root, outside), 403, "not managed by HNC")
		e2e.Refused(t, e2e.SetParent(t, c.Admin, outside, root), 403, "not managed by HNC")
		e2e.Refused(t, c.Admin.Create(t.Context(), e2e.Anchor(outside, e2e.Name("sub"))), 403, "unmanaged namespace")
	}
	e2e.Refused(t, c.Admin.Create(t.Context(), e2e.Anchor(root, e2e.Name("z"))), 403, "unmanaged namespace")
}

func TestNamespaceThatIsNoLongerManagedIsReleased(t *testing.T) {
	c := parallel(t)
	unchecked, root, name := e2e.Unchecked(t, c), e2e.Root(t, c), e2e.Name("z")
	ns := labelled(labelled(e2e.Namespace(name), api.LabelIncludedNamespace, "true"), api.TreeLabel(root), "1")
	hc, anchor := e2e.Hierarchy(name), e2e.Anchor(name, e2e.Name("sub"))
	hc.Spec.Parent, hc.Finalizers, anchor.Finalizers = root, []string{api.FinalizerHasSubnamespace}, []string{api.FinalizerAnchor}
	oldCopy := posingAsCopy(e2e.ConfigMap(name, "old", "kept"), root)
	e2e.Create(t, unchecked, ns, hc, anchor, oldCopy)
	e2e.Must(t, unchecked.Status().Patch(t.Context(), hc, mergePatch(`{"status":{"children":["gone"]}}`)))
	source := e2e.ConfigMap(root, "new", "")
	e2e.Create(t, c.Admin, source)

	e2e.Await(t, c.Admin, hc, withFinalizers[*api.HierarchyConfiguration](), hasChildren())
	e2e.Await(t, c.Admin, anchor, withFinalizers[*api.SubnamespaceAnchor](), inState(""))
	e2e.Await(t, c.Admin, ns, func(ns *corev1.Namespace) error { return e2e.Equal(ns.Labels[api.LabelIncludedNamespace], "") })
	e2e.Flush(t, c, root, e2e.Child(t, c, root))
	awaitDepths(t, c, name, depths{root: "1"})
	e2e.Must(t, e2e.Unchanged(t, c, oldCopy))
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(name, source)))
	e2e.Must(t, e2e.Absent(t, c.Admin, e2e.Namespace(anchor.Name)))

	// Nothing there is guarded any more.
	e2e.Must(t, setValue(t, c.Admin, oldCopy, "mine"))
	e2e.Create(t, c.Admin, annotated(e2e.ConfigMap(name, "odd", ""), api.AnnotationSelect, "!!"))
}

func TestIncludedLabelIsGuarded(t *testing.T) {
	c := parallel(t)
	root := e2e.Namespace(e2e.Root(t, c))
	const key = api.LabelIncludedNamespace
	e2e.Refused(t, c.Admin.Create(t.Context(), labelled(e2e.Namespace(e2e.Name("z")), key, "true")), 403, key)
	e2e.Refused(t, c.Admin.Create(t.Context(), labelled(e2e.Namespace(e2e.Name("root")), key, "false")), 403, key)
	e2e.Refused(t, setLabel(t, c.Admin, e2e.Namespace(unmanaged(t, c)), key, "true"), 403, key)
	e2e.Refused(t, setLabel(t, c.Admin, root, key, "false"), 403, key)

	// A manifest that lacks the label still applies: it is put back on the way in.
	e2e.Must(t, c.Admin.Patch(t.Context(), root, mergePatch(`{"metadata":{"labels":{%q:null}}}`, key)))
	e2e.Must(t, e2e.Equal(root.Labels[key], "true"))
}
