package admission_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/policy"
)

// hierarchy is a write to a namespace's HierarchyConfiguration. Either spec is YAML, or "" for no object.
func hierarchy(namespace, before, after string) rule {
	return func(w *world) admission.Verdict {
		version := func(text string) *api.HierarchyConfiguration {
			if text == "" {
				return nil
			}
			return &api.HierarchyConfiguration{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: *parse[api.HierarchyConfigurationSpec](w, text)}
		}
		return admission.Hierarchy(w.facts(), version(before), version(after))
	}
}

func TestHierarchyEdits(t *testing.T) {
	const badPattern = `subnamespaces: {namePattern: "("}`
	dropFinalizer := func(w *world) admission.Verdict {
		return admission.Hierarchy(w.facts(), parse[api.HierarchyConfiguration](w, finalizer), &api.HierarchyConfiguration{})
	}
	run(t, []testCase{
		{name: "finalizers", ask: dropFinalizer, reads: "none"},
		{name: "unmanaged", forest: "out", ask: hierarchy("out", "", "{}"), status: 403, code: api.RefusalUnmanaged},
		{name: "unmanaged, same spec", forest: "out", ask: hierarchy("out", "{}", "{}")},
		{name: "unmanaged, deleted", forest: "out", ask: hierarchy("out", "parent: a", "")},
		{name: "bad label", forest: "a", ask: hierarchy("a", "{}", "labels: [{key: k}]"), status: 422, message: "spec.labels", reads: "ancestry a"},
		{name: "bad pattern", forest: "a", ask: hierarchy("a", "{}", badPattern), status: 422, message: "spec.subnamespaces.namePattern"},
		{name: "a stored bad pattern", forest: "a", ask: hierarchy("a", badPattern, "{"+cascade+", "+badPattern+"}")},
		{name: "below a halt", forest: "a<gone b<a", ask: hierarchy("b", "parent: a", "{parent: a, "+cascade+"}"), holds: []string{operator},
			status: 403, code: api.RefusalHalted, message: `its ancestor "a" is halted (ParentMissing)`, reads: "ancestry b"},
		{name: "moved out of a halt", forest: "a<gone b<a", ask: hierarchy("b", "parent: a", "{}"), holds: []string{"admin a"}, status: 403, code: api.RefusalHalted, message: "ask an operator"},
		{name: "moved out of a halt, by an operator", forest: "a<gone b<a", ask: hierarchy("b", "parent: a", "{}"), holds: []string{operator, "admin a", "create namespaces"}},
		{name: "external", forest: "a e", setup: with(external), ask: hierarchy("e", "{}", "parent: a"), status: 403, code: api.RefusalIllegalParent, message: `managed by "other"`},
		{name: "subnamespace's parent", forest: "a b<<a x", ask: hierarchy("b", "parent: a", "parent: x"), status: 409, code: api.RefusalIllegalParent, message: "kubectl hns move"},
		{name: "subnamespace's mirror", forest: "a b<<a", ask: hierarchy("b", "", "parent: a"), reads: "ancestry b"},
		{name: "subnamespace's labels", forest: "a b<<a", ask: hierarchy("b", "parent: a", "{parent: a, "+prod+"}"), warnings: []string{"will be reset"}},
		{name: "overridden label", forest: "a b<a", setup: with(spec("a", prod)), ask: hierarchy("b", "parent: a", "{parent: a, "+dev+"}"), warnings: []string{"example.com/env"}},
		{name: "deleted", forest: "a b<a", ask: hierarchy("b", "parent: a", ""), status: 403, code: api.RefusalNotAdmin, message: "subtree of a"},
		{name: "deleted in a subnamespace", forest: "a b<<a", ask: hierarchy("b", "parent: a", ""), status: 403, code: api.RefusalNotAdmin},
		{name: "deleted with its namespace", forest: "a b<a!", ask: hierarchy("b", "parent: a", "")},
		{name: "deleted in a root", forest: "a", ask: hierarchy("a", "{}", ""), reads: "ancestry a"},
	})
}

func TestMoves(t *testing.T) {
	join, restore, admin := hierarchy("b", "{}", "parent: a"), hierarchy("b", "", "parent: a"), []string{"admin a"}
	run(t, []testCase{
		{name: "a root joins", forest: "a b c<b", ask: join, holds: admin,
			reads: "ancestry b; ancestry a; may admin a; quotas b; subtree b; read configuration; prefetch configmaps/b,configmaps/c,configmaps/a; reserve b,a"},
		{name: "racing", forest: "a b", setup: with(func(w *world) { w.racing = true }), ask: join, holds: admin, status: 409, code: api.RefusalRacingMove},
		{name: "too deep if a move in flight is stored", forest: "r a b c<<b", ask: join, holds: admin, status: 403, code: api.RefusalPlacement, message: "maxDepth is 2",
			setup: with(spec("r", "subnamespaces: {maxDepth: 2}"), func(w *world) { w.related = policy.PendingMoves{{Child: "a", Parent: "r"}} })},
		{name: "too deep after a move that was just stored", forest: "r a b c<<b", ask: join, holds: admin, status: 403, code: api.RefusalPlacement,
			setup: with(spec("r", "subnamespaces: {maxDepth: 2}"), stale("reserve b,a", spec("a", "parent: r")))},
		{name: "not an admin of the parent", forest: "a b", ask: join, status: 403, code: api.RefusalNotAdmin, message: `user "ann" is not authorized to modify the subtree of a`,
			reads: "ancestry b; ancestry a; may admin a"},
		{name: "within a tree", forest: "r a<r x<r b<x", ask: hierarchy("b", "parent: x", "parent: a"), holds: []string{"admin a", "admin x"},
			status: 403, code: api.RefusalNotAdmin, message: "subtree of r"},
		{name: "becomes a root", forest: "a b<a", ask: hierarchy("b", "parent: a", "{}"), holds: []string{"admin a", "create namespaces"},
			reads: "ancestry b; may admin a; may create namespaces; reserve b"},
		{name: "a tenant makes a root", forest: "a b<a", ask: hierarchy("b", "parent: a", "{}"), holds: admin, status: 403, code: api.RefusalFullNamespace, message: `makes "b" a root`},
		{name: "a tenant makes a root by a deletion", forest: "a b<a", ask: hierarchy("b", "parent: a", ""), holds: admin, status: 403, code: api.RefusalFullNamespace},
		{name: "a subnamespace keeps its parent without the object", forest: "a b<<a", ask: hierarchy("b", "parent: a", ""), holds: admin},
		{name: "unmanaged parent", forest: "out b", ask: hierarchy("b", "{}", "parent: out"), status: 403, code: api.RefusalUnmanaged, message: "cannot be a parent"},
		{name: "parent that is not selected", forest: "a b", setup: with(unselected("a")), ask: join, holds: admin, status: 403, code: api.RefusalUnmanaged},
		{name: "cycle", forest: "b a<b", ask: join, holds: admin, status: 409, code: api.RefusalIllegalParent, message: "cycle"},
		{name: "missing parent", forest: "b", ask: join, holds: []string{operator}, status: 403, code: api.RefusalParentMissing},
		{name: "restored before its parent", forest: "b", ask: restore, status: 403, code: api.RefusalParentMissing},
		{name: "restored before its parent, by an operator", forest: "b", ask: restore, holds: []string{operator}, warnings: []string{"does not exist yet"}},
		{name: "restored under a terminating parent", forest: "a! b", ask: restore, holds: []string{operator}, status: 403, code: api.RefusalParentMissing},
		{name: "halted parent", forest: "a<gone b", ask: join, holds: admin, status: 403, code: api.RefusalHalted, message: "takes no new child"},
		{name: "orphan", forest: "a b<gone", ask: hierarchy("b", "parent: gone", "parent: a"), holds: admin, status: 403, code: api.RefusalHalted, message: "nobody in its tree"},
		{name: "a descendant is too deep", forest: "a b c<<b", setup: with(spec("a", "subnamespaces: {maxDepth: 1}")), ask: join, holds: []string{"admin a", operator},
			status: 403, code: api.RefusalPlacement, message: "maxDepth is 1"},
		{name: "a root with a quota", forest: "a b", setup: with(limited("b")), ask: join, holds: admin, status: 403, code: api.RefusalQuotaGuarded, message: `the budget "q" of "b"`},
		{name: "a root with a quota, with the right", forest: "a b", setup: with(limited("b")), ask: join, holds: []string{"admin a", "update resourcequotas b"}},
		{name: "under a quota", forest: "a b", setup: with(limited("a")), ask: join, holds: admin, warnings: []string{"may take hierarchical quota"}},
		{name: "collision", forest: "a b c<b", setup: with(configMap("a"), configMap("c")), ask: join, holds: admin,
			status: 409, code: api.RefusalCollision, message: `ConfigMap "x" from "a" would overwrite the one in "c"`},
		{name: "a collision that was there before", forest: "a b c<b", setup: with(configMap("b"), configMap("c")), ask: join, holds: admin},
		{name: "a collision that is gone", forest: "a b", setup: with(configMap("a"), configMap("b"), stale("get configmaps/b/x,configmaps/a/x", noConfigMap("b"))), ask: join, holds: admin},
		{name: "collision with an add-on", forest: "a b", setup: with(installed("tool", "{targets: {subtrees: [a]}, objects: ["+mapX+"]}"), configMap("b")), ask: join, holds: admin,
			status: 409, code: api.RefusalCollision, message: `of add-on "tool" would overwrite the one in "b"`},
	})
}
