package admission_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/admission"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func TestSources(t *testing.T) {
	x := func(namespace string, annotations ...string) *unstructured.Unstructured {
		return body(propagate.ConfigMaps(), namespace, annotations...)
	}
	write := func(before, after *unstructured.Unstructured) rule {
		return func(w *world) admission.Verdict { return admission.Source(w.facts(), before, after) }
	}
	terminating, stays, bad := x("a"), x("a", api.AnnotationNone, "true"), x("a", api.AnnotationSelect, "a in")
	terminating.SetDeletionTimestamp(new(metav1.Unix(1, 0)))
	copied := x("a", api.AnnotationSelect, "a in")
	copied.SetLabels(map[string]string{api.LabelInheritedFrom: "r"})
	long, labelled := x("a", api.AnnotationSelect, strings.Repeat("a,", api.MaxSelectorItems)+"a"), x("a")
	labelled.SetLabels(map[string]string{"a": strings.Repeat("x", api.MaxMetadataBytes)})
	const confirm = "get configmaps/b/x,configmaps/a/x"
	run(t, []testCase{
		{name: "in a leaf", forest: "a", ask: write(nil, x("a")), reads: "none"},
		{name: "deleted", forest: "a b<a", ask: write(x("a"), nil), reads: "none"},
		{name: "a kind that is not watched", forest: "a b<a", ask: write(nil, body(propagate.Secrets(), "a", api.AnnotationSelect, "a in")), reads: "none"},
		{name: "unmanaged", forest: "out", ask: write(nil, x("out", api.AnnotationSelect, "a in")), reads: "none"},
		{name: "a copy", forest: "a b<a", ask: write(nil, copied), reads: "none"},
		{name: "bad selector", forest: "a", ask: write(nil, bad), status: 400, code: api.RefusalBadSelector, message: api.AnnotationSelect},
		{name: "a long selector", forest: "a", ask: write(nil, long), status: 403, code: api.RefusalTooLarge, message: "at most 128 items", reads: "none"},
		{name: "a stored long selector", forest: "a", ask: write(long, long)},
		{name: "large labels", forest: "a", ask: write(x("a"), labelled), status: 403, code: api.RefusalTooLarge, message: "of 8 KiB together"},
		{name: "data asks to overwrite", forest: "a", ask: write(nil, x("a", api.AnnotationOverwrite, "true")), status: 400, code: api.RefusalBadSelector, message: "may hold data"},
		{name: "a stored bad selector", forest: "a", ask: write(bad, bad)},
		{name: "a small subtree is read live", forest: "a b<a", setup: with(stale("prefetch configmaps/b/x", configMap("b"))), ask: write(nil, x("a")), holds: []string{operator},
			status: 409, code: api.RefusalCollision, message: `from "a" would overwrite the one in "b"`, reads: "prefetch configmaps/b/x; " + confirm},
		{name: "a large subtree is not", forest: wide() + " other", setup: with(configMap("c8"), configMap("other")), ask: write(nil, x("a")),
			status: 409, code: api.RefusalCollision, reads: "get configmaps/c8/x,configmaps/a/x"},
		{name: "the other object is gone", forest: "a b<a", setup: with(configMap("b"), stale(confirm, noConfigMap("b"))), ask: write(nil, x("a"))},
		{name: "kept away", forest: "a b<a", setup: with(configMap("b")), ask: write(nil, stays)},
		{name: "no longer kept away", forest: "a b<a", setup: with(configMap("a", api.AnnotationNone, "true"), configMap("b")), ask: write(stays, x("a")), status: 409, code: api.RefusalCollision},
		{name: "same reach", forest: "a b<a", setup: with(configMap("a"), configMap("b")), ask: write(x("a"), x("a", "note", "x")), reads: "none"},
		{name: "terminating", forest: "a b<a", setup: with(configMap("b")), ask: write(stays, terminating), reads: "none"},
		{name: "below a source", forest: "a b<a", setup: with(configMap("a")), ask: write(nil, x("b")), status: 409, code: api.RefusalCollision, reads: confirm + "; may operator"},
		{name: "below a source, by an operator", forest: "a b<a", setup: with(configMap("a")), ask: write(nil, x("b")), holds: []string{operator}, warnings: []string{"would overwrite"}},
		{name: "below a source, halted", forest: "a<gone b<a", setup: with(configMap("a")), ask: write(nil, x("b"))},
	})
}

func TestPolicyThatAsksToOverwrite(t *testing.T) {
	kind := propagate.Roles()
	create := func(namespace string, stored *unstructured.Unstructured, annotations ...string) rule {
		return func(w *world) admission.Verdict {
			f, roles := w.facts(), cache{propagate.Objects{}}
			roles.Add(f.Copier.Summarize(kind, stored))
			f.Watched = []admission.WatchedKind{{Rule: propagate.DefaultRule(kind), Cache: roles}}
			return admission.Source(f, nil, body(kind, namespace, annotations...))
		}
	}
	const family = "a b<a"
	run(t, []testCase{
		{name: "the refusal names it", forest: family, ask: create("a", body(kind, "b")), status: 409, code: api.RefusalCollision, message: api.AnnotationOverwrite},
		{name: "false", forest: family, ask: create("a", body(kind, "b"), api.AnnotationOverwrite, "false"), status: 409, code: api.RefusalCollision},
		{name: "neither true nor false", forest: family, ask: create("a", body(kind, "b"), api.AnnotationOverwrite, "yes"), status: 400, code: api.RefusalBadSelector},
		{name: "true", forest: family, ask: create("a", body(kind, "b"), api.AnnotationOverwrite, "true"), warnings: []string{`would overwrite the one in "b"`}},
		{name: "beside a selector", forest: family, ask: create("a", body(kind, "b"), api.AnnotationOverwrite, "true", api.AnnotationTreeSelect, "b"), warnings: []string{"would overwrite"}},
		{name: "an object below it", forest: family, ask: create("b", body(kind, "a", api.AnnotationOverwrite, "true")), status: 409, code: api.RefusalCollision},
	})
}
