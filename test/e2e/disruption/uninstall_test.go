package disruption

import (
	"errors"
	"slices"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func crd(resource string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: e2e.Meta("", resource+"."+api.Group)}
}

func reinstall(t *testing.T, c *cluster.Cluster, resources ...string) {
	t.Helper()
	args := []string{"create"}
	for _, resource := range resources {
		args = append(args, "-f", "config/chart/files/crds/"+api.Group+"_"+resource+".yaml")
	}
	e2e.Must(t, c.Admin.Kubectl(t.Context(), args...).Err)
}

func TestDeletingTheCRDsDeletesNothingElse(t *testing.T) {
	c := exclusive(t)
	root := e2e.Root(t, c)
	e2e.Must(t, e2e.EditHierarchy(t, c.Admin, root, func(spec *api.HierarchyConfigurationSpec) { spec.AllowCascadingDeletion = true }))
	source, grant := e2e.ConfigMap(root, "policy", ""), e2e.Binding(root, "guest", "view", "guest")
	e2e.Create(t, c.Admin, source, grant)
	sub, full := e2e.Subnamespace(t, c.Admin, root), e2e.Child(t, c, root)
	leaf := e2e.Subnamespace(t, c.Admin, sub)
	leafCopies := []client.Object{e2e.AwaitCopy(t, c, source, leaf), e2e.AwaitCopy(t, c, grant, leaf)}
	fullCopies := []client.Object{e2e.AwaitCopy(t, c, source, full), e2e.AwaitCopy(t, c, grant, full)}
	setFinalizers := func(finalizers ...string) error {
		return e2e.Edit(t, c.Admin, e2e.Hierarchy(full), func(hc *api.HierarchyConfiguration) { hc.Finalizers = finalizers })
	}
	e2e.Must(t, setFinalizers("example.com/pin"))
	earlier := len(e2e.Writes(t, c))

	crds := []client.Object{crd(api.ResourceHierarchies), crd(api.ResourceAnchors), crd(api.ResourceConfigurations)}
	for _, definition := range crds {
		e2e.Must(t, c.Admin.Delete(t.Context(), definition))
	}
	e2e.AwaitProblem(t, c, full, api.ConditionActivitiesHalted, api.ReasonDeletingCRD)
	e2e.Must(t, setFinalizers())
	e2e.AwaitGone(t, c.Admin, crds...)
	e2e.Consistently(t, 2*time.Second, "nothing is deleted", func() error {
		deletions := slices.DeleteFunc(e2e.Writes(t, c)[earlier:], func(w cluster.Write) bool { return w.Verb != "delete" })
		return errors.Join(e2e.Equal(deletions, nil), e2e.Unchanged(t, c, fullCopies...))
	})

	reinstall(t, c, api.ResourceHierarchies, api.ResourceAnchors, api.ResourceConfigurations)
	e2e.Must(t, e2e.Equal(e2e.Await(t, c.Admin, e2e.Configuration()).Spec, api.HNCConfigurationSpec{}))
	propagateData(t, c)
	for name, parent := range map[string]string{sub: root, leaf: sub} {
		hc := e2e.AwaitProblem(t, c, name, api.ConditionBadConfiguration, api.ReasonAnchorMissing)
		e2e.Must(t, e2e.Equal(hc.Spec.Parent, parent))
		e2e.Create(t, c.Admin, e2e.Anchor(parent, name))
		e2e.Await(t, c.Admin, e2e.Anchor(parent, name), e2e.AnchorReady)
		e2e.AwaitHealthy(t, c, name)
	}
	e2e.Flush(t, c, root, leaf)
	e2e.Must(t, e2e.Unchanged(t, c, leafCopies...))
}

func TestDeletionOlderThanItsCRDOnlyReleasesTheAnchor(t *testing.T) {
	c := exclusive(t)
	root := e2e.Root(t, c)
	anchor := e2e.Anchor(root, e2e.Subnamespace(t, c.Admin, root))
	ns := e2e.Get(t, c.Admin, e2e.Namespace(anchor.Name))

	// An uninstall that sticks is forced, which leaves the anchors in storage, and they return with the CRD.
	whileDown(t, c, func() {
		anchors := crd(api.ResourceAnchors)
		e2e.Must(t, c.Admin.Delete(t.Context(), anchors))
		deleting := func(stored *api.SubnamespaceAnchor) error { return e2e.Equal(stored.DeletionTimestamp != nil, true) }
		e2e.Eventually(t, "every anchor to be deleted", func() error {
			var list api.SubnamespaceAnchorList
			err := c.Admin.List(t.Context(), &list)
			for i := range list.Items {
				err = errors.Join(err, deleting(&list.Items[i]))
			}
			return err
		})
		e2e.Must(t, c.Admin.Patch(t.Context(), anchors, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
		e2e.AwaitGone(t, c.Admin, anchors)
		e2e.AwaitNextSecond(t)
		reinstall(t, c, api.ResourceAnchors)
		e2e.Await(t, c.Admin, anchor, deleting)
	})
	e2e.AwaitGone(t, c.Admin, anchor)
	e2e.AwaitProblem(t, c, ns.Name, api.ConditionBadConfiguration, api.ReasonAnchorMissing)
	e2e.Must(t, e2e.Unchanged(t, c, ns))
}
