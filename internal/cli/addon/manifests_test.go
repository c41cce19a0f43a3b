package addon

import (
	"fmt"
	"strings"
	"testing"
)

func TestManifestsMustBeWellFormedAddons(t *testing.T) {
	addon := func(rest string) string { return "apiVersion: hnc.x-k8s.io/v1alpha2\nkind: Addon\n" + rest + "\n---\n" }
	a := addon("metadata: {name: a}")
	for input, want := range map[string]string{
		a + addon("metadata: {name: b, namespace: x}\nspec: {objects: [{kind: Secret}]}"): "2 <nil>",

		a + a:                                "given twice",
		"":                                   "the input is empty",
		"a: [":                               "reading the Addons",
		a + "apiVersion: v1\nkind: Secret\n": "holds a Secret of v1",
		addon("spec: {}"):                    "set metadata.name",
		addon("metadata: {name: a}\nspec: {targets: {exlude: [a]}}"): `unknown field "spec.targets.exlude"`,
		addon("metadata: {name: a}\nspec: {rules: get}"):             "is malformed",
	} {
		manifests, err := readManifests([]string{"-"}, strings.NewReader(input))
		if got := fmt.Sprint(len(manifests), err); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
	if _, err := readManifests([]string{"absent.yaml"}, nil); !strings.Contains(fmt.Sprint(err), "does not exist") {
		t.Errorf("got %v for a missing file", err)
	}
	if shipped, err := readManifests([]string{"../../../config/addons"}, nil); len(shipped) < 5 {
		t.Errorf("got %d shipped add-ons: %v", len(shipped), err)
	}
}
