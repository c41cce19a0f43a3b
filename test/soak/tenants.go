package soak

import (
	"context"
	"slices"
	"strings"

	"github.com/espalier-k8s/espalier/test/soak/model"
)

// operator names the cluster's admin among the users.
const operator = "operator"

// admins lists the tenants of each root. Being admin there is their only right. Two of them hold two roots each,
// and so can move namespaces between trees.
func admins() map[string][]string {
	return map[string][]string{"north": {"ann", "ned"}, "south": {"ann", "bob", "sue"}, "west": {"bob", "wes"}}
}

func rootsOf(tenant string) []string {
	var roots []string
	for root, tenants := range admins() {
		if slices.Contains(tenants, tenant) {
			roots = append(roots, root)
		}
	}
	return roots
}

// adminsOf lists the tenants who hold the tree of each of these namespaces.
func (r *run) adminsOf(namespaces ...string) []string {
	tenants := admins()[r.world.Root(namespaces[0])]
	for _, name := range namespaces[1:] {
		others := admins()[r.world.Root(name)]
		tenants = slices.DeleteFunc(tenants, func(tenant string) bool { return !slices.Contains(others, tenant) })
	}
	return tenants
}

// actor is a tenant who holds all of these namespaces, or else the operator.
func (r *run) actor(namespaces ...string) string {
	if tenant, found := pick(r, r.adminsOf(namespaces...)); found {
		return tenant
	}
	return operator
}

// ownersRef names the binding that makes a root's tenants its admins. It has the same name in every root,
// so that a move between trees changes a copy's hands.
func ownersRef(namespace string) model.Ref {
	return model.Ref{Resource: model.RoleBindings, Namespace: namespace, Name: "owners"}
}

// plant makes a root, its tenants, a quota and the first subnamespaces.
func (r *run) plant(ctx context.Context, root string) (err error) {
	for _, tenant := range admins()[root] {
		if r.users[tenant], err = r.local.NewUser(tenant); err != nil {
			return err
		}
	}
	if err := r.insist(ctx, "prepare",
		createNamespace(root),
		putSource(operator, ownersRef(root), model.Source{Value: strings.Join(admins()[root], ",")}),
		putQuota(model.Ref{Resource: model.Quotas, Namespace: root, Name: "budget"}, model.Usage{Pods: 4, MilliCPU: 1000}),
	); err != nil {
		return err
	}
	for range 3 {
		name, _ := r.freeName()
		if err := r.insist(ctx, "prepare", createSubnamespace(admins()[root][0], name, model.Namespace{Parent: root, Sub: true})); err != nil {
			return err
		}
	}
	return nil
}
