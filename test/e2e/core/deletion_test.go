package core

import (
	"errors"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const pin = "example.com/pin"

func terminating(ns *corev1.Namespace) error {
	return e2e.Equal(ns.Status.Phase, corev1.NamespaceTerminating)
}

func TestAnchorOutlastsItsNamespace(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	anchor := e2e.Anchor(tenant.Root, e2e.Subnamespace(t, tenant, tenant.Root))
	ns := e2e.Namespace(anchor.Name)
	setFinalizers(t, c.Admin, ns, pin)

	e2e.Must(t, tenant.Delete(t.Context(), anchor))
	e2e.Await(t, c.Admin, ns, terminating, func(ns *corev1.Namespace) error { return e2e.Equal(ns.Spec.Finalizers, nil) })
	e2e.Await(t, tenant, anchor, notReady(), inState(api.AnchorOk))

	setFinalizers(t, c.Admin, ns)
	e2e.AwaitGone(t, c.Admin, anchor, ns)
	e2e.Await(t, tenant, e2e.Hierarchy(tenant.Root), hasChildren(), withFinalizers[*api.HierarchyConfiguration]())
}

func TestDeletionNeedsCascadingToBeAllowedAbove(t *testing.T) {
	c := parallel(t)
	tenant := namespaceWriter(t, c, "delete")
	sub, withFullChild := e2e.Subnamespace(t, tenant, tenant.Root), e2e.Subnamespace(t, tenant, tenant.Root)
	leaf := e2e.Subnamespace(t, tenant, sub)
	e2e.Child(t, c, withFullChild)
	allowCascade(t, tenant, leaf)

	e2e.Refused(t, tenant.Delete(t.Context(), e2e.Anchor(tenant.Root, sub)), 403, "not a leaf", "allowCascadingDeletion")
	e2e.Refused(t, c.Admin.Delete(t.Context(), e2e.Anchor(tenant.Root, withFullChild)), 403, "not a leaf", "allowCascadingDeletion")
	e2e.Refused(t, tenant.DeleteAllOf(t.Context(), &api.SubnamespaceAnchor{}, client.InNamespace(tenant.Root)), 403, "not a leaf")
	e2e.Refused(t, tenant.Delete(t.Context(), e2e.Namespace(tenant.Root)), 403, "contains subnamespaces")
	e2e.Refused(t, tenant.Delete(t.Context(), e2e.Namespace(leaf)), 403, "is a subnamespace")

	allowCascade(t, tenant, sub)
	e2e.Must(t, tenant.Delete(t.Context(), e2e.Anchor(tenant.Root, sub)))
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(leaf), e2e.Namespace(sub), e2e.Anchor(tenant.Root, sub))
	e2e.Must(t, alive(t, c, withFullChild))
}

func TestDeletingARootCascades(t *testing.T) {
	c := parallel(t)
	tenant := namespaceWriter(t, c, "delete")
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	leaf := e2e.Subnamespace(t, tenant, sub)
	allowCascade(t, tenant, tenant.Root)

	e2e.Must(t, tenant.Delete(t.Context(), e2e.Namespace(tenant.Root)))
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(leaf), e2e.Namespace(sub), e2e.Namespace(tenant.Root))
}

func TestATenantCannotStopACascadeHalfway(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	deep := e2e.Subnamespace(t, tenant, sub)
	leaf := e2e.Subnamespace(t, tenant, deep)
	allowCascade(t, tenant, tenant.Root)
	// Recent versions of Kubernetes delete nothing else in a namespace while a pod is left.
	pod := &corev1.Pod{ObjectMeta: e2e.Meta(sub, "pinned"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}}
	pod.Finalizers = []string{pin}
	e2e.Eventually(t, "a pod", func() error { return c.Admin.Create(t.Context(), pod) })
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Delete, Resource: "namespaces", Message: "held", When: "request.name == '" + deep + "'",
		Probe: func() error { return c.Admin.Delete(t.Context(), e2e.Namespace(deep), client.DryRunAll) },
	})

	e2e.Must(t, tenant.Delete(t.Context(), e2e.Anchor(tenant.Root, sub)))
	forbid := func(spec *api.HierarchyConfigurationSpec) { spec.AllowCascadingDeletion = false }
	e2e.Refused(t, e2e.EditHierarchy(t, tenant, tenant.Root, forbid), 403, "must stay set", sub)
	e2e.Refused(t, tenant.Delete(t.Context(), e2e.Hierarchy(tenant.Root)), 403, "must stay set")

	lift()
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(leaf))
	e2e.Must(t, e2e.EditHierarchy(t, tenant, tenant.Root, forbid))
	setFinalizers(t, c.Admin, pod)
}

func TestACascadeOutlivesTheHierarchyThatAllowedIt(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	deep := e2e.Subnamespace(t, tenant, sub)
	leaf := e2e.Subnamespace(t, tenant, deep)
	allowCascade(t, tenant, sub)
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Delete, Resource: "namespaces", Message: "held", When: "request.name == '" + deep + "'",
		Probe: func() error { return c.Admin.Delete(t.Context(), e2e.Namespace(deep), client.DryRunAll) },
	})

	e2e.Must(t, tenant.Delete(t.Context(), e2e.Anchor(tenant.Root, sub)))
	e2e.Await(t, c.Admin, e2e.Namespace(sub), terminating)
	setFinalizers(t, tenant, e2e.Anchor(tenant.Root, sub))
	e2e.Must(t, client.IgnoreNotFound(tenant.Delete(t.Context(), e2e.Hierarchy(sub))))
	setFinalizers(t, tenant, e2e.Hierarchy(sub))
	e2e.AwaitGone(t, c.Admin, e2e.Hierarchy(sub))

	lift()
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(leaf), e2e.Namespace(deep), e2e.Namespace(sub))
}

func TestPolicyStaysWhilePodsRun(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	closed := &networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta(tenant.Root, "closed")}
	e2e.Create(t, c.Admin, closed)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.AwaitAdmin(t, tenant.User, sub)
	pod := &corev1.Pod{ObjectMeta: e2e.Meta(sub, "pinned"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}}
	pod.Finalizers = []string{pin}
	e2e.Eventually(t, "a pod", func() error { return tenant.Create(t.Context(), pod) })

	e2e.Must(t, tenant.Delete(t.Context(), e2e.Anchor(tenant.Root, sub)))
	e2e.Await(t, c.Admin, e2e.Namespace(sub), terminating)
	e2e.Refused(t, tenant.Delete(t.Context(), e2e.In(sub, closed)), 403)
	// The namespace controller sets conditions when it has been through the namespace. Before 1.33 it tries to delete the policy.
	e2e.Await(t, c.Admin, e2e.Namespace(sub), func(ns *corev1.Namespace) error { return e2e.Equal(len(ns.Status.Conditions) > 0, true) })
	e2e.Get(t, c.Admin, e2e.In(sub, closed))

	setFinalizers(t, c.Admin, pod)
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(sub))
}

func TestAccessIsStillTakenFromATerminatingNamespace(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	full := e2e.Child(t, c, root)
	grant := e2e.Binding(root, "grant", "view", "bob")
	grant.Subjects = append(grant.Subjects, e2e.Binding(root, "grant", "view", "carol").Subjects...)
	e2e.Create(t, c.Admin, grant)
	pinned := e2e.AwaitCopy(t, c, grant, full)
	setFinalizers(t, c.Admin, pinned, pin)
	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Namespace(full)))
	e2e.Await(t, c.Admin, pinned, func(b *rbacv1.RoleBinding) error { return e2e.Equal(b.DeletionTimestamp != nil, true) })

	e2e.Must(t, e2e.Edit(t, c.Admin, grant, func(b *rbacv1.RoleBinding) { b.Subjects = b.Subjects[:1] }))
	e2e.Await(t, c.Admin, pinned, func(b *rbacv1.RoleBinding) error { return e2e.Equal(len(b.Subjects) < 2, true) })
	setFinalizers(t, c.Admin, pinned)
}

func TestSubtreeSurvivesAnAnchorDeletedPastAdmission(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	sub := e2e.Subnamespace(t, c.Admin, root)
	leaf := e2e.Subnamespace(t, c.Admin, sub)

	e2e.Must(t, e2e.Unchecked(t, c).Delete(t.Context(), e2e.Anchor(root, sub)))
	e2e.AwaitGone(t, c.Admin, e2e.Anchor(root, sub))
	e2e.AwaitProblem(t, c, sub, api.ConditionBadConfiguration, api.ReasonAnchorMissing)
	e2e.Flush(t, c, root, leaf)
	e2e.Must(t, errors.Join(alive(t, c, sub), alive(t, c, leaf)))
}

func TestOnlyAnOperatorMakesOrphans(t *testing.T) {
	c := parallel(t)
	tenant, operator := namespaceWriter(t, c, "delete"), newOperator(t, c)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	deep := e2e.Subnamespace(t, tenant, sub)
	full := e2e.Child(t, c, deep)
	allowCascade(t, tenant, tenant.Root)

	for _, target := range []client.Object{e2e.Namespace(tenant.Root), e2e.Anchor(tenant.Root, sub), e2e.Anchor(sub, deep)} {
		e2e.Refused(t, tenant.Delete(t.Context(), target), 403, full, "operator")
		e2e.Must(t, operator.Delete(t.Context(), target, client.DryRunAll))
		warned(t, operator, full)
	}
}

func TestOrphanLosesAccessButKeepsPolicy(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	full := e2e.Child(t, c, tenant.Root)
	source, grant, own := e2e.ConfigMap(tenant.Root, "policy", ""), e2e.Binding(tenant.Root, "grant", "view", "bob"), e2e.Binding(full, "own", "view", "bob")
	e2e.Create(t, c.Admin, source, grant, own)
	kept := e2e.AwaitCopy(t, c, source, full)
	e2e.AwaitCopy(t, c, grant, full)

	// The pin holds the parent in Terminating.
	parent := e2e.Namespace(tenant.Root)
	setFinalizers(t, c.Admin, parent, pin)
	e2e.Must(t, c.Admin.Delete(t.Context(), parent))
	e2e.AwaitProblem(t, c, full, api.ConditionActivitiesHalted, api.ReasonParentMissing, tenant.Root)
	e2e.AwaitGone(t, c.Admin, e2e.In(full, grant), source)

	setFinalizers(t, c.Admin, parent)
	e2e.AwaitGone(t, c.Admin, parent)
	e2e.AwaitProblem(t, c, full, api.ConditionActivitiesHalted, api.ReasonParentMissing, "does not exist")
	e2e.Must(t, errors.Join(alive(t, c, full), e2e.Unchanged(t, c, kept, own)))
}
