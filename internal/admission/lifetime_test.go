package admission_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
)

const (
	protected = "deletionProtection: true"
	oneDay    = "subnamespaces: {maxTTL: 1d}"
)

func ttl(length string) string { return "spec: {ttl: " + length + "}" }

// livesAnHour gives a subnamespace's stored anchor a ttl.
func livesAnHour(name string) func(*world) {
	return func(w *world) { w.Node(name).Anchor.Spec.TTL = "1h" }
}

func protect(name string) func(*world) {
	return func(w *world) {
		w.EditSpec(name, func(s *api.HierarchyConfigurationSpec) { s.DeletionProtection = true })
	}
}

func TestATenantCannotShedAMaxTTL(t *testing.T) {
	limited, recorded := spec("a", oneDay), annotated("b", api.AnnotationMaxTTL, "1d")
	mayDelete, admin := []string{"delete subnamespaceanchors a b"}, []string{"admin a", "admin x"}
	moveOut := func(more string) rule {
		return anchor("x", "b", "", "spec: {claim: {uid: uid-b, fromParent: a}"+more+"}")
	}
	run(t, []testCase{
		{name: "no unit", forest: "a", ask: anchor("a", "b", "", ttl(`"60"`)), status: 422, message: "such as 90m", reads: "none"},
		{name: "too short", forest: "a", ask: anchor("a", "b", "", ttl("5s")), status: 422, message: "at least 10s"},
		{name: "bad rule", forest: "a", ask: hierarchy("a", "{}", "subnamespaces: {maxTTL: 1w}"), status: 422, message: "spec.subnamespaces.maxTTL"},
		{name: "the default", forest: "a", setup: with(limited), ask: anchor("a", "b", "", "{}"), reads: "near a,b; read configuration"},
		{name: "the most", forest: "a", setup: with(limited), ask: anchor("a", "b", "", ttl("24h"))},
		{name: "longer", forest: "a m<a", setup: with(limited, spec("m", "{parent: a, subnamespaces: {maxTTL: 9d}}")), ask: anchor("m", "b", "", ttl("25h")),
			holds: []string{operator}, status: 403, code: api.RefusalMaxTTL, message: `maxTTL is 1d in the HierarchyConfiguration of "a"`},
		{name: "longer than the cluster's", forest: "a", setup: with(limited, clusterRules("maxTTL: 1h")), ask: anchor("a", "b", "", ttl("2h")),
			status: 403, code: api.RefusalMaxTTL, message: "maxTTL is 1h in the HNCConfiguration"},
		{name: "by a claim on nothing", forest: "a", setup: with(limited), ask: anchor("a", "b", "", "spec: {ttl: 2d, claim: {uid: x}}"), status: 403, code: api.RefusalMaxTTL},
		{name: "by an edit", forest: "a b<<a", setup: with(limited, recorded), ask: anchor("a", "b", "{}", ttl("2d")), status: 403, code: api.RefusalMaxTTL, message: `of "a"`},
		{name: "after the rule has gone", forest: "a b<<a", setup: with(recorded), ask: anchor("a", "b", "{}", ttl("2d")), status: 403, code: api.RefusalMaxTTL, message: "max-ttl"},
		{name: "back to the default", forest: "a b<<a", setup: with(limited, recorded), ask: anchor("a", "b", ttl("1h"), "{}")},
		{name: "removed where there is no default", forest: "a b<<a", setup: with(limited), ask: anchor("a", "b", ttl("1h"), "{}"), status: 403, code: api.RefusalMaxTTL},
		{name: "removed under no rule", forest: "a b<<a", ask: anchor("a", "b", ttl("1h"), "{}")},
		{name: "by a move", forest: "a b<<a x", setup: with(limited, recorded), ask: moveOut(", ttl: 2d"), holds: admin, status: 403, code: api.RefusalMaxTTL},
		{name: "a move that keeps it", forest: "a b<<a x", setup: with(limited, recorded), ask: moveOut(""), holds: admin},
		{name: "by a restore", forest: "a b<<a", setup: with(recorded, noAnchor), ask: anchor("a", "b", "", ttl("2d")), holds: mayDelete, status: 403, code: api.RefusalMaxTTL},
		{name: "a restore that keeps it", forest: "a b<<a", setup: with(recorded, noAnchor), ask: anchor("a", "b", "", "{}")},
		{name: "restored from before the rule", forest: "a b<<a", setup: with(limited, noAnchor), ask: anchor("a", "b", "", ttl("2d")), holds: mayDelete},
		{name: "other edits from before the rule", forest: "a b<<a", setup: with(limited), ask: anchor("a", "b", ttl("2d"), "spec: {ttl: 2d, "+prod+"}")},
		{name: "the record", forest: "a b<<a", setup: with(recorded), status: 403, code: api.RefusalOperatorOnly, ask: func(w *world) admission.Verdict {
			after := w.Node("b").Namespace.DeepCopy()
			delete(after.Annotations, api.AnnotationMaxTTL)
			return admission.Namespace(w.facts(), w.Node("b").Namespace, after)
		}},
	})
}

func noAnchor(w *world) { w.SetAnchor("a", "b", nil) }

func TestAMoveNeverGivesAnEndNorAvoidsOne(t *testing.T) {
	admin, limited := []string{"admin a", "admin x"}, spec("x", oneDay)
	moveIn := anchor("x", "b", "", "spec: {claim: {uid: uid-b, fromParent: a}}")
	moveShortLived := anchor("x", "b", "", "spec: {ttl: 1h, claim: {uid: uid-b, fromParent: a}}")
	run(t, []testCase{
		{name: "no ttl", forest: "a b<<a x", setup: with(limited), ask: moveIn, holds: admin, status: 403, code: api.RefusalMaxTTL, message: `"b" would live longer`},
		{name: "no ttl, by an operator", forest: "a b<<a x", setup: with(limited), ask: moveIn, holds: append(admin, operator), warnings: []string{"maxTTL is 1d"}},
		{name: "a short one", forest: "a b<<a x", setup: with(limited, livesAnHour("b")), ask: moveShortLived, holds: admin},
		{name: "a descendant has none", forest: "a b<<a c<<b x", setup: with(limited, livesAnHour("b")), ask: moveShortLived, holds: admin,
			status: 403, code: api.RefusalMaxTTL, message: `"c" would live longer`},
		{name: "protected", forest: "a b<<a x", setup: with(limited, livesAnHour("b"), protect("b")), ask: moveShortLived, holds: admin, status: 403, code: api.RefusalMaxTTL},
		{name: "within the rule", forest: "a b<<a x<<a", setup: with(spec("a", oneDay)), ask: moveIn, holds: admin},
		{name: "protected, below one that must expire", forest: "a b<<a x<<a", setup: with(annotated("x", api.AnnotationMaxTTL, "1d"), protect("b")), ask: moveIn,
			holds: admin, status: 403, code: api.RefusalMaxTTL, message: `would keep "x" from expiring`},
		{name: "no ttl, below one that must expire", forest: "a b<<a x<<a", setup: with(spec("a", oneDay), livesAnHour("x")), ask: moveIn, holds: admin, status: 403, code: api.RefusalMaxTTL},
		{name: "a full namespace, below one that must expire", forest: "a b<a x<<a", setup: with(annotated("x", api.AnnotationMaxTTL, "1d")), ask: hierarchy("b", "parent: a", "parent: x"),
			holds: admin, status: 403, code: api.RefusalMaxTTL},
		{name: "a long-lived child of one that has moved out", forest: "a x<<a", setup: with(annotated("x", api.AnnotationMaxTTL, "1d")), ask: anchor("x", "b", "", ttl("2d")),
			status: 403, code: api.RefusalMaxTTL},
		{name: "an adoption", forest: "b x", setup: with(limited), ask: anchor("x", "b", "", "spec: {claim: {uid: uid-b}}"), holds: []string{"admin x", "admin b"}},
		{name: "into a cascade that expires", forest: "a b<<a x<<a", setup: with(spec("a", cascade), livesAnHour("x")), ask: moveIn, holds: admin,
			warnings: []string{`"b" will be deleted when "x" expires`}},
	})
}

func TestANewSubnamespaceIsToldOfAnAncestorsEnd(t *testing.T) {
	ending, told := with(spec("a", cascade), livesAnHour("x")), []string{`"b" will be deleted when "x" expires`}
	run(t, []testCase{
		{name: "a child", forest: "a x<<a", setup: ending, ask: anchor("x", "b", "", "{}"), warnings: told},
		{name: "with a longer ttl", forest: "a x<<a", setup: ending, ask: anchor("x", "b", "", ttl("7d")), warnings: told},
		{name: "a grandchild", forest: "a x<<a y<<x", setup: ending, ask: anchor("y", "b", "", "{}"), warnings: told},
		{name: "no cascade", forest: "a x<<a", setup: with(livesAnHour("x")), ask: anchor("x", "b", "", "{}")},
		{name: "no end", forest: "a x<<a", setup: with(spec("a", cascade)), ask: anchor("x", "b", "", "{}")},
		{name: "a sibling", forest: "a x<<a", setup: ending, ask: anchor("a", "b", "", "{}")},
	})
}

func TestATTLIsADeletion(t *testing.T) {
	const renewed = `metadata: {deletionTimestamp: "2020-01-01T00:00:00Z", annotations: {hnc.x-k8s.io/renew: now}}`
	run(t, []testCase{
		{name: "added", forest: "a b<<a", ask: anchor("a", "b", "{}", ttl("1h")), status: 403, code: api.RefusalCannotDelete},
		{name: "shortened", forest: "a b<<a", ask: anchor("a", "b", ttl("2h"), ttl("1h")), status: 403, code: api.RefusalCannotDelete},
		{name: "by whoever may delete", forest: "a b<<a", ask: anchor("a", "b", "{}", ttl("1h")), holds: []string{"delete subnamespaceanchors a b"}},
		{name: "no longer retained", forest: "a b<<a", ask: anchor("a", "b", "spec: {ttl: 1h, deletionPolicy: Retain}", ttl("1h")), status: 403, code: api.RefusalCannotDelete},
		{name: "no longer retained, and longer", forest: "a b<<a", ask: anchor("a", "b", "spec: {ttl: 1h, deletionPolicy: Retain}", ttl("2h")), status: 403, code: api.RefusalCannotDelete},
		{name: "no longer retained, with no ttl", forest: "a b<<a", ask: anchor("a", "b", retain, "{}")},
		{name: "an owner", forest: "a b<<a", ask: anchor("a", "b", "{}", "metadata: {ownerReferences: [{uid: gone}]}"), status: 403, code: api.RefusalCannotDelete},
		{name: "an owner is removed", forest: "a b<<a", ask: anchor("a", "b", "metadata: {ownerReferences: [{uid: gone}]}", "{}")},
		{name: "lengthened", forest: "a b<<a", ask: anchor("a", "b", ttl("1h"), ttl("2h"))},
		{name: "renewed too late", forest: "a b<<a", ask: anchor("a", "b", terminating, renewed), status: 409, code: api.RefusalAlreadyDeleted},
		{name: "other edits of a deleted anchor", forest: "a b<<a", ask: anchor("a", "b", renewed, renewed)},
	})
}

func TestDeletionProtection(t *testing.T) {
	everything, cascading := []string{operator, "create namespaces", "admin a"}, spec("a", cascade)
	remove := func(name string) rule {
		return func(w *world) admission.Verdict { return admission.Namespace(w.facts(), w.Node(name).Namespace, nil) }
	}
	refused := func(name, forest string, ask rule, setup ...func(*world)) testCase {
		return testCase{name: name, forest: forest, setup: setup, ask: ask, holds: everything, status: 403, code: api.RefusalProtected, message: "set b --unprotect"}
	}
	turnOn := hierarchy("b", "parent: a", "{parent: a, "+protected+"}")
	run(t, []testCase{
		refused("a root", "b", remove("b"), protect("b")),
		refused("a root that the selector has lost", "b", remove("b"), protect("b"), unselected("b")),
		refused("a subnamespace", "a b<<a", remove("b"), protect("b")),
		refused("its anchor", "a b<<a", anchor("a", "b", "{}", ""), protect("b")),
		refused("its retaining anchor", "a b<<a", anchor("a", "b", retain, ""), protect("b")),
		refused("its hierarchy", "b", hierarchy("b", protected, ""), protect("b")),
		refused("a cascade from a root", "a m<<a b<<m", remove("a"), cascading, protect("b")),
		refused("a cascade from an anchor", "a m<<a b<<m", anchor("a", "m", "{}", ""), cascading, stale("subtree m", protect("b"))),
		refused("its parent", "a b<a", remove("a"), protect("b")),
		{name: "not inherited", forest: "a b<<a", setup: with(protect("a")), ask: anchor("a", "b", "{}", "")},
		{name: "another's anchor", forest: "a x b<<x", setup: with(protect("b")), ask: anchor("a", "b", "{}", "")},
		{name: "turned on", forest: "a b<<a", setup: with(livesAnHour("b")), ask: turnOn},
		{name: "from before a rule", forest: "a b<<a", setup: with(spec("a", oneDay)), ask: turnOn},
		{name: "to outlive a rule", forest: "a b<<a", setup: with(annotated("b", api.AnnotationMaxTTL, "1d")), ask: turnOn, holds: []string{"admin a"}, status: 403, code: api.RefusalMaxTTL},
		{name: "to hold an ancestor", forest: "r a<<r b<a", setup: with(spec("r", oneDay), livesAnHour("a")), ask: turnOn, status: 403, code: api.RefusalMaxTTL, message: `keep "a"`},
		{name: "too late", forest: "a b<<a", setup: with(func(w *world) { w.Node("b").Anchor.DeletionTimestamp = new(metav1.Unix(1, 0)) }), ask: turnOn,
			status: 409, code: api.RefusalAlreadyDeleted},
		{name: "lifted in a halted tree", forest: "a<gone b<a", ask: hierarchy("b", "{parent: a, "+protected+"}", "parent: a"), reads: "none"},
	})
}

func TestReorganisation(t *testing.T) {
	const claim = "spec: {claim: {uid: uid-b, fromParent: a}}"
	const marked = "{metadata: {annotations: {hnc.x-k8s.io/operator-claim: 'true'}}, " + claim + "}"
	admin, prefix := []string{"admin a", "admin x"}, clusterRules(`namePattern: "$(ROOT)-.*"`)
	byOperator, misnamed := []string{"admin a", "admin x", operator}, []string{"breaks namePattern"}
	run(t, []testCase{
		{name: "a tenant's claim", forest: "a b<<a x", setup: with(prefix), ask: anchor("x", "b", "", claim), holds: admin, status: 403, code: api.RefusalPlacement},
		{name: "a forged mark", forest: "a b<<a x", ask: anchor("x", "b", "", marked), holds: admin, status: 403, code: api.RefusalOperatorOnly},
		{name: "an operator's claim", forest: "a b<<a x", setup: with(prefix), ask: anchor("x", "b", "", marked), holds: byOperator, warnings: misnamed},
		{name: "a tenant's new parent", forest: "a m<a b<<m x", setup: with(prefix), ask: hierarchy("m", "parent: a", "parent: x"), holds: admin, status: 403, code: api.RefusalPlacement},
		{name: "an operator's", forest: "a m<a b<<m x", setup: with(prefix), ask: hierarchy("m", "parent: a", "parent: x"), holds: byOperator, warnings: misnamed},
		{name: "depth still binds her", forest: "a b<<a c<<b x", setup: with(clusterRules(`{namePattern: "x-.*", maxDepth: 1}`)), ask: anchor("x", "b", "", marked),
			holds: byOperator, status: 403, code: api.RefusalPlacement, message: "maxDepth"},
		{name: "a used claim is removed", forest: "a x b<<x", ask: anchor("x", "b", marked, "{}")},
		{name: "a pending one is not", forest: "a x b<<a", ask: anchor("x", "b", claim, "{}"), status: 403, code: api.RefusalClaimPending},
		{name: "a claim on nothing obeys the rules", forest: "x", setup: with(prefix), ask: anchor("x", "b", "", claim), status: 403, code: api.RefusalPlacement},
	})
}
