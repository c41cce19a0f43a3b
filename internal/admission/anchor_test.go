package admission_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
)

const (
	finalizer   = `{metadata: {finalizers: [hnc.x-k8s.io]}}`
	terminating = `metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}`
	retain      = `{spec: {deletionPolicy: Retain}}`
	prod        = `labels: [{key: example.com/env, value: prod}]`
	dev         = `labels: [{key: example.com/env, value: dev}]`
)

// anchor is a write to the anchor of name in parent. Either version is YAML, or "" for none.
func anchor(parent, name, before, after string) rule {
	return func(w *world) admission.Verdict {
		version := func(text string) *api.SubnamespaceAnchor {
			object := parse[api.SubnamespaceAnchor](w, text)
			if object != nil {
				object.Namespace, object.Name = parent, name
			}
			return object
		}
		facts, written := w.facts(), version(after)
		// The mutating webhook comes first.
		if before == "" && !metav1.HasAnnotation(written.ObjectMeta, api.AnnotationCreatedBy) {
			metav1.SetMetaDataAnnotation(&written.ObjectMeta, api.AnnotationCreatedBy, facts.User)
		}
		return admission.Anchor(facts, version(before), written)
	}
}

func retained(parent, name string) func(*world) {
	return func(w *world) {
		w.SetAnchor(parent, name, parse[api.SubnamespaceAnchor](w, `{metadata: {namespace: `+parent+`}, spec: {deletionPolicy: Retain}}`))
	}
}

func TestAnchorCreation(t *testing.T) {
	const quick = "near a,b; read configuration"
	create := anchor("a", "b", "", "{}")
	run(t, []testCase{
		{name: "ordinary", forest: "a", ask: create, reads: quick},
		{name: "repair in a halted tree", forest: "a<gone b<<a", ask: create},
		{name: "bad name", forest: "a", ask: anchor("a", "b.c", "", "{}"), status: 422, message: "valid namespace name", reads: "none"},
		{name: "unmanaged key", forest: "a", ask: anchor("a", "b", "", `{spec: {labels: [{key: k}]}}`), status: 422, message: "not a managed key", reads: "none"},
		{name: "unmanaged parent", forest: "out", ask: anchor("out", "b", "", "{}"), status: 403, code: api.RefusalUnmanaged, message: "cannot have subnamespaces"},
		{name: "unmanaged name", forest: "a", ask: anchor("a", "out", "", "{}"), status: 403, code: api.RefusalUnmanaged, message: "name of an unmanaged"},
		{name: "name taken", forest: "a<gone b", ask: create, status: 409, code: api.RefusalNameTaken, message: "existing namespace", reads: quick + "; ancestry a,b"},
		{name: "halted parent", forest: "a<gone", ask: create, holds: []string{operator}, status: 403, code: api.RefusalHalted, message: "takes no new subnamespace"},
		{name: "a stale refusal is not given", forest: "a<gone", setup: with(stale("ancestry a,b", spec("a", "{}"))), ask: create},
		{name: "ancestor of an external namespace", forest: "a e", setup: with(external, labelled("e", api.TreeLabel("b"), "1")), ask: create,
			status: 409, code: api.RefusalNameTaken, message: "an external namespace; choose"},
		{name: "orphans", forest: "a o<b", ask: create, status: 403, code: api.RefusalOrphansWaiting, message: `orphans still name "b"`,
			reads: quick + "; may operator; ancestry a,b; may operator"},
		{name: "orphans, by an operator", forest: "a o<b", ask: create, holds: []string{operator}, warnings: []string{`"b" becomes the parent of o`}, reads: quick + "; may operator"},
		{name: "name pattern", forest: "a", setup: with(stale("read configuration", clusterRules(`namePattern: "a-.*"`))), ask: create, holds: []string{operator},
			status: 403, code: api.RefusalPlacement, message: "breaks namePattern"},
		{name: "overridden label", forest: "a", setup: with(spec("a", prod)), ask: anchor("a", "b", "", "spec: {"+dev+"}"), warnings: []string{"example.com/env"}},
		{name: "retain", forest: "a", ask: anchor("a", "b", "", retain), status: 403, code: api.RefusalFullNamespace, message: "right to create namespaces"},
		{name: "retain, with the right", forest: "a", ask: anchor("a", "b", "", retain), holds: []string{"create namespaces"}},
		{name: "forged adoption of orphans", forest: "a", ask: anchor("a", "b", "", `metadata: {annotations: {hnc.x-k8s.io/adopt-orphans: ""}}`),
			status: 403, code: api.RefusalOperatorOnly, message: "adopt-orphans"},
		{name: "a failed read is no refusal", forest: "a", ask: anchor("a", "unreachable", finalizer, "{}"), status: 500, message: "is down"},
	})
}

func TestClaims(t *testing.T) {
	const fromA = `claim: {uid: uid-b, fromParent: a}`
	claim, adopt := anchor("x", "b", "", "spec: {"+fromA+"}"), anchor("x", "b", "", `spec: {claim: {uid: uid-b}}`)
	both, keep := []string{"admin a", "admin x"}, anchor("x", "b", "", "spec: {deletionPolicy: Retain, "+fromA+"}")
	run(t, []testCase{
		{name: "move", forest: "a b<<a x", ask: claim, holds: both,
			reads: "ancestry x,b; ancestry x; may admin a; may admin x; subtree b; read configuration; prefetch configmaps/b,configmaps/x"},
		{name: "without the old tree", forest: "a b<<a x", ask: claim, holds: []string{"admin x"}, status: 403, code: api.RefusalNotAdmin, message: "the tree that it leaves"},
		{name: "adoption", forest: "b x", ask: adopt, holds: []string{"admin x", "admin b"}},
		{name: "adoption without the namespace", forest: "b x", ask: adopt, holds: []string{"admin x"}, status: 403, code: api.RefusalNotAdmin, message: "the namespace itself"},
		{name: "moved since", forest: "c b<<c x", ask: claim, holds: both, status: 409, code: api.RefusalClaimMismatch, message: "now has another parent"},
		{name: "missing", forest: "x", ask: claim},
		{name: "terminating", forest: "a b<<a! x", ask: claim, holds: both, status: 409, code: api.RefusalClaimMismatch, message: "being deleted"},
		{name: "not selected", forest: "b x", setup: with(unselected("b")), ask: adopt, status: 403, code: api.RefusalUnmanaged, message: "cannot be claimed"},
		{name: "halted parent", forest: "a b<<a x<gone", ask: claim, holds: append(both, operator), status: 403, code: api.RefusalHalted, message: "no new subnamespace"},
		{name: "retain is carried over", forest: "a b<<a x", setup: with(retained("a", "b")), ask: keep, holds: both},
		{name: "retain is added", forest: "a b<<a x", ask: keep, holds: both, status: 403, code: api.RefusalFullNamespace},
	})
}

func TestAnchorUpdate(t *testing.T) {
	run(t, []testCase{
		{name: "nothing that matters", forest: "a b<<a", ask: anchor("a", "b", retain, retain), reads: "none"},
		{name: "finalizer", forest: "a b<<a", ask: anchor("a", "b", finalizer, "{}"), status: 403, code: api.RefusalOperatorOnly, message: "outlive its anchor"},
		{name: "finalizer, by an operator", forest: "a b<<a", ask: anchor("a", "b", finalizer, "{}"), holds: []string{operator}},
		{name: "finalizer of an anchor in conflict", forest: "a b", ask: anchor("a", "b", finalizer, "{}")},
		{name: "finalizer of a terminating subnamespace", forest: "a b<<a!", ask: anchor("a", "b", finalizer, "{}")},
		{name: "lapse is undone", forest: "a", ask: anchor("a", "b", `metadata: {annotations: {hnc.x-k8s.io/claim-lapsed: x}}`, "{}"), status: 403, code: api.RefusalOperatorOnly},
		{name: "label brings a source", forest: "a b<<a", setup: with(configMap("a", api.AnnotationSelect, "example.com/env=prod"), configMap("b")),
			ask: anchor("a", "b", "{}", "spec: {"+prod+"}"), status: 409, code: api.RefusalCollision},
		{name: "annotations bring nothing", forest: "a b<<a", ask: anchor("a", "b", "{}", `spec: {annotations: [{key: example.com/k}]}`), reads: "ancestry b"},
	})
}

func TestAnchorMutation(t *testing.T) {
	type result struct {
		Finalizer, Adopts bool
		Creator           string
	}
	const byBob = `metadata: {annotations: {hnc.x-k8s.io/created-by: bob}}`
	for _, tc := range []struct {
		name, forest, anchor, fieldManager string
		before, after                      string
		byOperator                         bool
		want                               result
	}{
		{name: "new", forest: "a", anchor: "b", after: "{}", want: result{Finalizer: true, Creator: "ann"}},
		{name: "new, by kubectl", forest: "a", anchor: "b", fieldManager: "kubectl-create", after: "{}", want: result{Creator: "ann"}},
		{name: "updated by kubectl", forest: "a o<b", anchor: "b", fieldManager: "kubectl-edit", before: "{}", after: "{}", want: result{Finalizer: true}},
		{name: "orphans", forest: "a o<b", anchor: "b", after: "{}", want: result{true, true, "ann"}},
		{name: "children of an existing namespace", forest: "a b o<b", anchor: "b", after: "{}", want: result{Finalizer: true, Creator: "ann"}},
		{name: "unmanaged", forest: "a", anchor: "out", after: "{}", want: result{Creator: "ann"}},
		{name: "terminating", forest: "a", anchor: "b", before: "{}", after: terminating},
		{name: "another creator", forest: "a", anchor: "b", after: byBob, want: result{Finalizer: true, Creator: "ann"}},
		{name: "restored by an operator", forest: "a", anchor: "b", after: byBob, byOperator: true, want: result{Finalizer: true, Creator: "bob"}},
		{name: "replaced", forest: "a", anchor: "b", before: byBob, after: "{}", want: result{Finalizer: true, Creator: "bob"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := newWorld(t, tc.forest)
			write := admission.AnchorWrite{
				Before: parse[api.SubnamespaceAnchor](w, tc.before), After: parse[api.SubnamespaceAnchor](w, tc.after), FieldManager: tc.fieldManager, ByOperator: tc.byOperator,
			}
			write.After.Namespace, write.After.Name = "a", tc.anchor
			meta := admission.MutateAnchor(w.facts(), write)
			equal(t, result{len(meta.Finalizers) == 1, meta.Annotations[api.AnnotationAdoptOrphans] == "true", meta.Annotations[api.AnnotationCreatedBy]}, tc.want)
		})
	}
}

func TestTheCreatorCannotBeForged(t *testing.T) {
	by := func(user string) string { return `metadata: {annotations: {hnc.x-k8s.io/created-by: ` + user + `}}` }
	run(t, []testCase{
		{name: "her own name", forest: "a", ask: anchor("a", "b", "", by("ann"))},
		{name: "nobody's", forest: "a", holds: []string{operator}, status: 503, code: api.RefusalCreatorMissing, message: "try again",
			ask: func(w *world) admission.Verdict {
				return admission.Anchor(w.facts(), nil, parse[api.SubnamespaceAnchor](w, "metadata: {namespace: a, name: b}"))
			}},
		{name: "stored with none", forest: "a b<<a", ask: anchor("a", "b", "{}", "metadata: {labels: {a: b}}")},
		{name: "another's", forest: "a", ask: anchor("a", "b", "", by("bob")), status: 403, code: api.RefusalOperatorOnly, message: "created-by"},
		{name: "changed to hers", forest: "a b<<a", ask: anchor("a", "b", by("bob"), by("ann")), status: 403, code: api.RefusalOperatorOnly},
		{name: "added later", forest: "a b<<a", ask: anchor("a", "b", "{}", by("ann")), status: 403, code: api.RefusalOperatorOnly},
		{name: "removed", forest: "a b<<a", ask: anchor("a", "b", by("ann"), "{}"), status: 403, code: api.RefusalOperatorOnly},
		{name: "changed by an operator", forest: "a b<<a", ask: anchor("a", "b", by("bob"), by("cy")), holds: []string{operator}},
	})
}
