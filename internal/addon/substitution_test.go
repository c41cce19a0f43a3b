package addon_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/espalier-k8s/espalier/internal/addon"
)

func TestOnlyKnownVariablesAreReplaced(t *testing.T) {
	variables := addon.Variables{Namespace: "cart", Root: "shop", Home: "edge"}
	for text, want := range map[string]string{
		"$(NAMESPACE).$(ROOT)@$(HOME)": "cart.shop@edge",
		"$$(ROOT)":                     "$(ROOT)",
		"$$$(ROOT)":                    "$$(ROOT)",
		"$(date) $(root) ${ROOT} $$ $": "$(date) $(root) ${ROOT} $$ $",
		"$(echo $(ROOT))":              "$(echo shop)",
		"$(ROOT":                       "$(ROOT",
	} {
		if got := variables.Expand(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestAnyTextCanBeEscaped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"$", "(", ")", "$(", "ROOT", "$(HOME)", "NAMESPACE", "é\n"}))
		text := strings.Join(pieces.Draw(t, "pieces"), "")
		if got := (addon.Variables{Root: "r"}).Expand(strings.ReplaceAll(text, "$(", "$$(")); got != text {
			t.Fatalf("%q came back as %q", text, got)
		}
	})
}

func TestRenderingKeepsTypesAndCompletesWhatIsImmutable(t *testing.T) {
	a := compile(t, "tool", `
objects:
- apiVersion: example.com/v1
  kind: Widget
  metadata: {name: $(ROOT), namespace: $(NAMESPACE), uid: old, creationTimestamp: null}
  spec: {$(ROOT): [$(NAMESPACE), 9007199254740993, 1.5, true]}
  status: {old: true}
- {apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: YQ==}, stringData: {b: $(ROOT)}}`)
	type object = map[string]any
	marked := object{"hnc.x-k8s.io/addon": "tool"}
	want := []object{
		{
			"apiVersion": "example.com/v1", "kind": "Widget", "metadata": object{"name": "123", "labels": marked},
			"spec": object{"123": []any{"true", int64(9007199254740993), 1.5, true}},
		},
		{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": "s", "labels": marked}, "type": "Opaque", "data": object{"a": "YQ==", "b": "MTIz"}},
	}
	var got []object
	for _, template := range a.Objects() {
		// One namespace's result must leave nothing behind for the next.
		template.Render(addon.Variables{Namespace: "other", Root: "other"})
		got = append(got, template.Render(addon.Variables{Namespace: "true", Root: "123"}).Object)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
