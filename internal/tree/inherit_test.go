package tree_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/test/treetest"
)

const centre = "example.com/centre"

// declareModes gives a namespace a label and an annotation for each word, which is VALUE or VALUE:MODE.
func declareModes(w *treetest.World, name, words string) {
	var entries []api.MetaKVP
	for word := range strings.FieldsSeq(words) {
		value, mode, _ := strings.Cut(word, ":")
		entries = append(entries, api.MetaKVP{Key: centre, Value: value, Mode: api.MetaMode(mode)})
	}
	w.EditSpec(name, func(spec *api.HierarchyConfigurationSpec) { spec.Labels, spec.Annotations = entries, entries })
}

// settle writes a namespace's metadata, as the manager would.
func settle(w *treetest.World, name string) tree.Metadata {
	m := w.Trace(name).Metadata()
	w.EditNamespace(name, func(n *corev1.Namespace) { n.Labels, n.Annotations = m.Labels, m.Annotations })
	return m
}

func TestModes(t *testing.T) {
	for name, tc := range map[string]struct {
		// declared and want are for a, its child b, and b's child c. A "!" marks a namespace whose own value loses.
		declared, want [3]string
		external       bool
	}{
		"no mode is enforced":              {declared: [3]string{"x", "y", ""}, want: [3]string{"x", "x!", "x"}},
		"enforced wins over any mode":      {declared: [3]string{"x:Enforced", "y:Local", "z:Default"}, want: [3]string{"x", "x!", "x!"}},
		"repeating does not loosen it":     {declared: [3]string{"x", "x:Default", "z"}, want: [3]string{"x", "x", "x!"}},
		"nor does it end it":               {declared: [3]string{"x", "x:Local", ""}, want: [3]string{"x", "x", "x"}},
		"a default flows down":             {declared: [3]string{"x:Default", "", ""}, want: [3]string{"x", "x", "x"}},
		"the nearest default wins":         {declared: [3]string{"x:Default", "y:Default", ""}, want: [3]string{"x", "y", "y"}},
		"a child enforces its own":         {declared: [3]string{"x:Default", "y", "z"}, want: [3]string{"x", "y", "y!"}},
		"a default passes a local value":   {declared: [3]string{"x:Default", "y:Local", ""}, want: [3]string{"x", "y", "x"}},
		"a local value stays":              {declared: [3]string{"x:Local", "", "z"}, want: [3]string{"x", "", "z"}},
		"the last of a stored pair counts": {declared: [3]string{"x y:Local", "z:Local z", ""}, want: [3]string{"y", "z", "z"}},
		"an external root keeps it local":  {declared: [3]string{"x:Local", "", ""}, want: [3]string{"x", "", ""}, external: true},
		"or makes it a default":            {declared: [3]string{"x:Default", "", "z"}, want: [3]string{"x", "x", "z"}, external: true},
	} {
		t.Run(name, func(t *testing.T) {
			w, names := treetest.Parse(t, "a b<a c<b"), []string{"a", "b", "c"}
			if tc.external {
				w.EditNamespace("a", func(n *corev1.Namespace) {
					n.Annotations[api.AnnotationManagedBy], n.Annotations[centre] = "other", "x"
				})
			}
			var got [3]string
			for i, name := range names {
				declareModes(w, name, tc.declared[i])
				m := settle(w, name)
				if got[i] = m.Labels[centre]; m.Annotations[centre] != got[i] {
					t.Errorf("%s has the label %q, but the annotation %q", name, got[i], m.Annotations[centre])
				}
				if len(w.Trace(name).Overrides()) > 0 {
					got[i] += "!"
				}
			}
			if got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAHaltedNamespaceKeepsItsValueInEveryMode(t *testing.T) {
	for _, above := range []string{"x", "x:Default"} {
		w := treetest.Parse(t, "a b<a")
		declareModes(w, "a", above)
		before := settle(w, "b")
		w.SetNamespace("a", nil)
		declareModes(w, "b", "y:Local")
		after := settle(w, "b")
		if after.Labels[centre] != "x" || after.Annotations[api.AnnotationInheritedValues] != before.Annotations[api.AnnotationInheritedValues] {
			t.Errorf("below %s: got %v", above, after)
		}
	}
}

func TestTheRecordIsBoundedAndAbsentWithoutDefaults(t *testing.T) {
	w := treetest.Parse(t, "a b<a")
	w.EditSpec("a", func(spec *api.HierarchyConfigurationSpec) {
		for i := range api.MaxManagedEntries {
			spec.Labels = append(spec.Labels, api.MetaKVP{Key: fmt.Sprint(centre, i), Mode: api.MetaDefault})
		}
	})
	if size := len(settle(w, "b").Annotations[api.AnnotationInheritedValues]); size < 8000 || size > 8<<10 {
		t.Errorf("the record has %d bytes", size)
	}
	declareModes(w, "a", "x")
	if record, found := settle(w, "b").Annotations[api.AnnotationInheritedValues]; found {
		t.Errorf("got the record %s", record)
	}
}

// A tenant sees c and d. Whatever she then declares there, what she works out from c alone is what the manager does.
func TestANamespaceTellsWhatItsAncestorsHandDown(t *testing.T) {
	words := rapid.SampledFrom([]string{"", "x", "y", "x:Default", "y:Default", "x:Local", "y:Local"})
	treetest.Check(t, func(t *rapid.T) {
		actual, guessed := treetest.Parse(t, "a b<a c<b d<c"), treetest.Parse(t, "b c<b d<c")
		for _, name := range []string{"a", "b", "c"} {
			declareModes(actual, name, words.Draw(t, name))
		}
		settle(actual, "c")
		labels, annotations := actual.Settings.HandedDown(actual.Node("c"))
		if diff := cmp.Diff(labels, annotations); diff != "" {
			t.Fatal(diff)
		}
		if value, found := labels[centre]; found {
			declareModes(guessed, "b", value.Value+":"+string(value.Mode))
		}
		for _, name := range []string{"c", "d"} {
			declared := words.Draw(t, "later in "+name)
			declareModes(actual, name, declared)
			declareModes(guessed, name, declared)
			want, got := actual.Trace(name).ManagedLabels()[centre], guessed.Trace(name).ManagedLabels()[centre]
			if from := labels[centre].From; got.From == "b" && (from != "" || got.Mode == api.MetaDefault) {
				got.From = from
			} else if got.From == "b" && slices.Contains([]string{"a", "b"}, want.From) {
				got.From = want.From
			}
			if got != want {
				t.Fatalf("%s: got %v, want %v", name, got, want)
			}
		}
	})
}
