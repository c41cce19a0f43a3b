package core

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestExternalNamespaceHandsDownItsOwnAncestry(t *testing.T) {
	c := parallel(t)
	name, folder, org := e2e.Name("external"), e2e.Name("folder"), e2e.Name("org")
	external := annotated(labelled(e2e.Namespace(name), api.TreeLabel(folder), "1"), api.AnnotationManagedBy, "other")
	e2e.Create(t, c.Admin, external)
	e2e.Must(t, setLabel(t, c.Admin, external, api.TreeLabel(org), "2"))
	awaitDepths(t, c, name, depths{name: "0", folder: "1", org: "2"})

	source := e2e.ConfigMap(name, "settings", "")
	e2e.Create(t, c.Admin, source)
	sub := e2e.Subnamespace(t, c.Admin, name)
	awaitDepths(t, c, sub, depths{sub: "0", name: "1", folder: "2", org: "3"})
	e2e.AwaitCopy(t, c, source, sub)
	e2e.EventuallyRefused(t, func() error { return c.Admin.Create(t.Context(), e2e.Namespace(folder), client.DryRunAll) }, 409, folder)

	e2e.Must(t, removeAnnotation(t, c.Admin, external, api.AnnotationManagedBy))
	awaitDepths(t, c, name, depths{name: "0"})
	awaitDepths(t, c, sub, depths{sub: "0", name: "1"})
}

func TestExternalNamespaceIsAlwaysARoot(t *testing.T) {
	c := parallel(t)
	root, external := e2e.Root(t, c), e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	e2e.Must(t, setAnnotation(t, c.Admin, e2e.Namespace(external), api.AnnotationManagedBy, "other"))
	e2e.Refused(t, e2e.SetParent(t, c.Admin, external, root), 403, "other")
	e2e.Refused(t, setAnnotation(t, c.Admin, e2e.Namespace(child), api.AnnotationManagedBy, "other"), 403, root)
	e2e.Must(t, setAnnotation(t, c.Admin, e2e.Namespace(child), api.AnnotationManagedBy, "hnc.x-k8s.io"))
	e2e.Flush(t, c, root, child)

	e2e.Must(t, setAnnotation(t, e2e.Unchecked(t, c), e2e.Namespace(child), api.AnnotationManagedBy, "other"))
	e2e.Await(t, c.Admin, e2e.Hierarchy(root), hasChildren())
}

func TestExternalNamespaceKeepsItsOwnManagedKeys(t *testing.T) {
	c := parallel(t)
	external := annotated(e2e.Namespace(e2e.Name("external")), api.AnnotationManagedBy, "other")
	e2e.Create(t, c.Admin, annotated(labelled(external, "example.com/own", "direct"), "example.com/note", "direct"))
	e2e.Must(t, e2e.EditHierarchy(t, c.Admin, external.Name, func(spec *api.HierarchyConfigurationSpec) {
		spec.Labels = entries("example.com/own", "declared", "example.com/extra", "declared")
		spec.Annotations = entries("example.com/below", "declared")
	}))
	wantLabels := map[string]string{"example.com/own": "direct", "example.com/extra": "declared"}
	awaitManaged(t, c, e2e.Child(t, c, external.Name), wantLabels, map[string]string{"example.com/note": "direct", "example.com/below": "declared"})
	awaitManaged(t, c, external.Name, wantLabels, map[string]string{"example.com/note": "direct"})
}

func TestOnlyAnOperatorDealsInExternalNamespaces(t *testing.T) {
	c := parallel(t)
	tenant := namespaceWriter(t, c, "create")
	own := e2e.Namespace(tenant.Root)
	e2e.Refused(t, setAnnotation(t, tenant, own, api.AnnotationManagedBy, "me"), 403, "operator")
	e2e.Refused(t, tenant.Create(t.Context(), annotated(e2e.Namespace(e2e.Name("external")), api.AnnotationManagedBy, "me")), 403, "operator")

	e2e.Must(t, setAnnotation(t, c.Admin, own, api.AnnotationManagedBy, "other"))
	e2e.Refused(t, setLabel(t, tenant, own, api.TreeLabel("victim"), "1"), 403, "tree label")
}
