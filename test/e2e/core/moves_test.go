package core

import (
	"cmp"
	"errors"
	"sync"
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const notAuthorized = "not authorized to modify the subtree of "

func TestImpossibleParentsAreRefused(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	sibling := e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.Await(t, tenant, e2e.Hierarchy(sub))

	e2e.Refused(t, e2e.SetParent(t, tenant, sub, sibling), 409, "illegal parent")
	e2e.Refused(t, e2e.SetParent(t, tenant, sub, ""), 409, "illegal parent")
	e2e.Refused(t, e2e.SetParent(t, tenant, tenant.Root, tenant.Root), 409, "illegal parent")
	e2e.Refused(t, e2e.SetParent(t, tenant, tenant.Root, sub), 409, "illegal parent")
	e2e.Refused(t, e2e.SetParent(t, tenant, tenant.Root, e2e.Name("absent")), 403, "does not exist")
}

func TestJoiningNeedsTheNewParent(t *testing.T) {
	c := parallel(t)
	tenant, other := e2e.NewTenant(t, c), e2e.Root(t, c)
	e2e.Refused(t, e2e.SetParent(t, tenant, tenant.Root, other), 403, notAuthorized+other)

	// The review carries the requester's groups.
	group := e2e.Name("group")
	member := e2e.NewUser(t, c, group)
	binding := e2e.Binding(other, "group", "admin", group)
	binding.Subjects[0].Kind = "Group"
	e2e.Create(t, c.Admin, binding)
	e2e.AwaitAdmin(t, member, other)
	e2e.GrantAdmin(t, c, member, tenant.Root)
	e2e.Must(t, e2e.SetParent(t, member, tenant.Root, other))
}

func TestLeavingNeedsTheOldRoot(t *testing.T) {
	c := parallel(t)
	tenant, root := e2e.NewTenant(t, c), e2e.Root(t, c)
	middle := e2e.Child(t, c, root)
	leaf := e2e.Child(t, c, middle)
	e2e.GrantAdmin(t, c, tenant.User, middle)
	e2e.AwaitAdmin(t, tenant.User, leaf)

	e2e.Refused(t, e2e.SetParent(t, tenant, leaf, ""), 403, notAuthorized+root)
	e2e.Refused(t, e2e.SetParent(t, tenant, leaf, tenant.Root), 403, notAuthorized+root)
	e2e.Must(t, e2e.EditHierarchy(t, tenant, leaf, func(spec *api.HierarchyConfigurationSpec) {
		spec.AllowCascadingDeletion, spec.Labels = true, entries("team", "cart")
	}))

	e2e.GrantAdmin(t, c, tenant.User, root)
	foreign := e2e.Root(t, c)
	e2e.Refused(t, e2e.SetParent(t, tenant, leaf, foreign), 403, notAuthorized+foreign)
	e2e.Must(t, e2e.SetParent(t, tenant, leaf, tenant.Root))
}

func TestMovingInsideATreeNeedsTheCommonAncestor(t *testing.T) {
	c := parallel(t)
	user, root := e2e.NewUser(t, c), e2e.Root(t, c)
	fork := e2e.Child(t, c, root)
	left, right := e2e.Child(t, c, fork), e2e.Child(t, c, fork)
	leaf := e2e.Child(t, c, left)
	e2e.GrantAdmin(t, c, user, left)
	e2e.GrantAdmin(t, c, user, right)
	e2e.AwaitAdmin(t, user, leaf)
	e2e.Refused(t, e2e.SetParent(t, user, leaf, right), 403, notAuthorized+fork)

	e2e.GrantAdmin(t, c, user, fork)
	e2e.Refused(t, e2e.SetParent(t, user, leaf, root), 403, notAuthorized+root)
	e2e.Must(t, e2e.SetParent(t, user, leaf, right))
	awaitDepths(t, c, leaf, depths{leaf: "0", right: "1", fork: "2", root: "3"})
}

func TestAdmissionIsNeverBehindTheLastRequest(t *testing.T) {
	c := parallel(t)
	for range 10 {
		parent, child := e2e.Name("root"), e2e.Name("full")
		hc := e2e.Hierarchy(child)
		hc.Spec.Parent = parent
		e2e.Create(t, c.Admin, e2e.Namespace(parent), e2e.Namespace(child), hc)
		e2e.Refused(t, e2e.SetParent(t, c.Admin, parent, child), 409, "illegal parent")
	}
}

func TestRacingParentsCloseNoCycle(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	pair := []string{e2e.Child(t, c, tenant.Root), e2e.Child(t, c, tenant.Root)}
	setParent := func(namespace, parent string) error {
		return tenant.Patch(t.Context(), e2e.Hierarchy(namespace), mergePatch(`{"spec":{"parent":%q}}`, parent))
	}
	for _, namespace := range pair {
		e2e.AwaitAdmin(t, tenant.User, namespace)
	}
	for range 10 {
		var (
			racers sync.WaitGroup
			errs   [2]error
		)
		for i := range pair {
			racers.Go(func() { errs[i] = setParent(pair[i], pair[1-i]) })
		}
		racers.Wait()
		if (errs[0] == nil) == (errs[1] == nil) {
			t.Fatalf("exactly one must be admitted, but the answers are %v", errs)
		}
		e2e.Refused(t, cmp.Or(errs[0], errs[1]), 409, "cycle")
		e2e.Must(t, errors.Join(setParent(pair[0], tenant.Root), setParent(pair[1], tenant.Root)))
	}
}
