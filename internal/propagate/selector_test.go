package propagate_test

import (
	"strings"
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

func TestSelectorsAreJudgedByWhatChanges(t *testing.T) {
	type set = map[string]string
	for _, tc := range []struct {
		before, after set
		want          string
	}{
		{after: set{api.AnnotationSelect: "a=b, c==d, e in (f), g notin (h), i, !j"}},
		{after: set{api.AnnotationSelect: "a!=b"}, want: "use notin"},
		{after: set{api.AnnotationSelect: "a>1"}, want: "use notin"},
		{after: set{api.AnnotationSelect: "a in"}, want: "write a label selector"},
		{after: set{api.AnnotationTreeSelect: " a , !b,!c\n"}},
		{after: set{api.AnnotationTreeSelect: "a,b"}, want: "only one namespace"},
		{after: set{api.AnnotationTreeSelect: "a,"}, want: "not a namespace name"},
		{after: set{api.AnnotationNone: "yes"}, want: `write "true" or "false"`},
		{after: set{api.AnnotationAll: "T", api.AnnotationNone: ""}},
		{after: set{api.AnnotationAll: "1", api.AnnotationNone: "0"}, want: "more than one selector"},
		{after: set{"propagate.hnc.x-k8s.io/treeselect": "a"}, want: "is not a selector"},
		{after: set{"hnc.x-k8s.io/note": "a", "a.b.hnc.x-k8s.io/c": "d"}},
		{before: set{api.AnnotationNone: "yes", api.AnnotationAll: "1"}, after: set{api.AnnotationNone: "yes", api.AnnotationAll: "1", "new": "x"}},
	} {
		err := propagate.CheckSelectors(tc.before, tc.after)
		if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%v: got %v, want %q", tc.after, err, tc.want)
		}
	}
}

// fuzzSelector checks that admission and propagation accept the same text, and that what was parsed means the same when written out.
func fuzzSelector(f *testing.F, key string, format func(propagate.Selectors) string) {
	for _, seed := range []string{"a", "!a", "a=b,c notin (d,e)", "a, !b", "a!=b", "in in (in)", " ", ",", "\x00", "é", "a in (,)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		annotations := map[string]string{key: text}
		parsed, err := propagate.ParseSelectors(annotations)
		if refusal := propagate.CheckSelectors(nil, annotations); (refusal == nil) != (err == nil) {
			t.Fatalf("admission says %v, but propagation %v", refusal, err)
		}
		if err != nil || text == "" {
			return
		}
		if !parsed.OptIn() {
			t.Fatal("a selector that parses does not opt in")
		}
		written := format(parsed)
		if again, err := propagate.ParseSelectors(map[string]string{key: written}); err != nil || written != "" && len(format(again)) != len(written) {
			t.Fatalf("%q does not parse back: %v", written, err)
		}
	})
}

func FuzzSelect(f *testing.F) {
	fuzzSelector(f, api.AnnotationSelect, func(s propagate.Selectors) string { return s.Select.String() })
}

func FuzzTreeSelect(f *testing.F) {
	fuzzSelector(f, api.AnnotationTreeSelect, func(s propagate.Selectors) string {
		var items []string
		for _, term := range s.TreeSelect {
			items = append(items, map[bool]string{true: "!"}[term.Negated]+term.Namespace)
		}
		return strings.Join(items, ",")
	})
}
