package soak

import (
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/soak/model"
)

// budgets hold that no new pod takes a subtree over its quota. Lowering a limit, or moving a namespace in, may do so.
// So each quota is held to the highest limit that it has had since the last rest, over the namespaces that have been
// under it since then or since their birth.
type budgets struct {
	limits  map[model.Ref]model.Usage
	members map[model.Ref][]string
	// erased is, for each namespace that Kubernetes has recounted since the last rest, the most that its count has
	// fallen short. A recount can erase a charge in flight, and then a native quota overshoots too.
	erased map[string]model.Usage
}

func newBudgets(world *model.World) budgets {
	b := budgets{limits: maps.Clone(world.Quotas), members: map[model.Ref][]string{}, erased: map[string]model.Usage{}}
	for quota := range b.limits {
		b.members[quota] = world.Subtree(quota.Namespace)
	}
	return b
}

func (b budgets) expect(before, after *model.World) {
	for quota, limit := range b.limits {
		next, kept := after.Quotas[quota]
		if !kept {
			delete(b.limits, quota)
			continue
		}
		members := b.members[quota]
		b.limits[quota] = limit.Max(next)
		b.members[quota] = slices.DeleteFunc(after.Subtree(quota.Namespace), func(name string) bool {
			if _, existed := before.Namespaces[name]; !existed {
				name = after.Namespaces[name].Parent
			}
			return !slices.Contains(members, name)
		})
	}
}

func (b budgets) check(c change, before client.Object, objects snapshot) error {
	if len(b.limits) == 0 || c.after == nil || c.ref.Resource != model.Pods && c.ref.Resource != model.BackingQuotas {
		return nil
	}
	used := map[string]model.Usage{}
	for ref, object := range objects {
		if ref.Resource == model.Pods && live(object) {
			used[ref.Namespace] = used[ref.Namespace].Plus(factOf(object).Used)
		}
	}
	name := c.ref.Namespace
	erased, recounted := b.erased[name]
	recounted = recounted || c.ref.Resource == model.BackingQuotas && before != nil && factOf(before).Used.Exceeds(factOf(c.after).Used)
	if backing := objects[model.BackingRef(name)]; recounted && backing != nil {
		b.erased[name] = erased.Max(used[name].Minus(factOf(backing).Used))
	}
	if c.ref.Resource != model.Pods || before != nil {
		return nil
	}
	for quota, limit := range b.limits {
		var sum model.Usage
		for _, member := range b.members[quota] {
			sum = sum.Plus(used[member].Minus(b.erased[member]).Max(model.Usage{}))
		}
		if slices.Contains(b.members[quota], name) && sum.Exceeds(limit) {
			return fmt.Errorf("%s overshot %s: %v hold at least %s, against a limit of %s", c.ref, quota, b.members[quota], sum, limit)
		}
	}
	return nil
}
