package admission_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
)

const cascade = "allowCascadingDeletion: true"

func TestAnchorDeletion(t *testing.T) {
	remove, claimed := anchor("a", "b", "{}", ""), anchor("a", "b", `spec: {claim: {uid: uid-b}}`, "")
	run(t, []testCase{
		{name: "leaf", forest: "a b<<a going<<b!", ask: remove, reads: "ancestry b; subtree b; reserve b"},
		{name: "a move is in flight", forest: "a b<<a", setup: with(func(w *world) { w.racing = true }), ask: remove, status: 409, code: api.RefusalRacingMove},
		{name: "a child has just arrived", forest: "a b<<a c<a", setup: with(spec("a", cascade), stale("reserve b", spec("c", "parent: b"))), ask: remove,
			status: 403, code: api.RefusalWouldOrphan},
		{name: "not a leaf", forest: "a b<<a c<b", ask: remove, holds: []string{operator}, status: 403, code: api.RefusalCascadeNotAllowed,
			message: `the subnamespace "b" is not a leaf (it holds c), and allowCascadingDeletion is set neither on it nor above; ` +
				"remove its children first, or run: kubectl hns set b --allowCascadingDeletion"},
		{name: "a child that the cache has missed", forest: "a b<<a c", setup: with(stale("subtree b", spec("c", "parent: b"))), ask: remove,
			status: 403, code: api.RefusalCascadeNotAllowed},
		{name: "cascade", forest: "a b<<a c<<b", setup: with(spec("a", cascade)), ask: remove},
		{name: "orphans", forest: "a b<<a c<<b d<c", setup: with(spec("a", cascade)), ask: remove, status: 403, code: api.RefusalWouldOrphan, message: "would orphan d"},
		{name: "orphans, by an operator", forest: "a b<<a c<b", setup: with(spec("a", cascade)), ask: remove, holds: []string{operator}, warnings: []string{`deleting "b" orphans c`}},
		{name: "retained", forest: "a b<<a c<b", ask: anchor("a", "b", retain, ""), reads: "ancestry b; reserve b"},
		{name: "terminating", forest: "a b<<a c<b", ask: anchor("a", "b", terminating, ""), reads: "none"},
		{name: "with its parent", forest: "a! b<<a c<b", ask: remove},
		{name: "in conflict", forest: "a b c<b", ask: remove},
		{name: "pending claim", forest: "a b", ask: claimed, status: 403, code: api.RefusalClaimPending, message: "about to act"},
		{name: "claim that no longer matches", forest: "a x b<x", ask: claimed},
	})
}

func TestNamespaceDeletion(t *testing.T) {
	remove := func(name string) rule {
		return func(w *world) admission.Verdict { return admission.Namespace(w.facts(), w.Node(name).Namespace, nil) }
	}
	run(t, []testCase{
		{name: "leaf", forest: "a", ask: remove("a"), reads: "ancestry a; subtree a; reserve a"},
		{name: "unmanaged", forest: "out b<<out", ask: remove("out"), reads: "ancestry out"},
		{name: "terminating", forest: "a! b<<a", ask: remove("a")},
		{name: "subnamespace", forest: "a b<<a", ask: remove("b"), status: 403, code: api.RefusalUndeletable, message: "kubectl delete subns b -n a"},
		{name: "subnamespaces", forest: "a b<<a c<a", ask: remove("a"), status: 403, code: api.RefusalCascadeNotAllowed,
			message: `"a" contains subnamespaces (b); delete their anchors first, or run: kubectl hns set a --allowCascadingDeletion`},
		{name: "cascade", forest: "a b<<a", setup: with(spec("a", cascade)), ask: remove("a")},
		{name: "a retained subnamespace is orphaned", forest: "a b<<a", setup: with(spec("a", cascade), retained("a", "b")), ask: remove("a"), status: 403, code: api.RefusalWouldOrphan},
		{name: "many orphans", forest: wide() + " d<a e<a f<a", ask: remove("a"), status: 403, code: api.RefusalWouldOrphan, message: "c8, d and 2 more;"},
	})
}

func TestStoppingACascade(t *testing.T) {
	const deleting = "a b<<a! c<<b"
	recorded := func(w *world) {
		anchor := w.anchor("a", "b")
		anchor.UID, anchor.DeletionTimestamp = "first", new(metav1.Unix(1, 0))
		w.EditNamespace("b", annotate(api.AnnotationCascade, "first"))
	}
	run(t, []testCase{
		{name: "none is under way", forest: "a b<<a c<<b", ask: hierarchy("a", cascade, "{}"), reads: "ancestry a; subtree a"},
		{name: "by an edit", forest: deleting, ask: hierarchy("a", cascade, "{}"), status: 403, code: api.RefusalCascadeInProgress, message: "the deletion of b"},
		{name: "by a deletion", forest: deleting, ask: hierarchy("a", cascade, ""), status: 403, code: api.RefusalCascadeInProgress},
		{name: "in the namespace that is being deleted", forest: "a! b<<a c<<b", ask: hierarchy("a", cascade, ""), status: 403, code: api.RefusalCascadeInProgress},
		{name: "after it has reached every subnamespace", forest: "a! b<<a!", ask: hierarchy("a", cascade, "")},
		{name: "after the manager has recorded it", forest: deleting, setup: with(recorded), ask: hierarchy("b", cascade, ""), reads: "ancestry b"},
		{name: "by an operator", forest: deleting, ask: hierarchy("a", cascade, "{}"), holds: []string{operator}},
	})
}
