package propagate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/test/treetest"
)

// account reads entries such as "own *added". One with a star is in the record, and one with two is only there.
func account(t interface{ Fatal(...any) }, entries string, metadata ...string) *unstructured.Unstructured {
	body := parse(t, "metadata: {name: default, namespace: shop, "+strings.Join(metadata, ", ")+"}")
	var list []any
	var record []string
	for word := range strings.FieldsSeq(entries) {
		name := strings.TrimLeft(word, "*")
		if name != word {
			record = append(record, name)
		}
		if !strings.HasPrefix(word, "**") {
			list = append(list, map[string]any{"name": name})
		}
	}
	if list != nil {
		body.Object["imagePullSecrets"] = list
	}
	if slices.Sort(record); record != nil {
		_ = unstructured.SetNestedField(body.Object, strings.Join(record, ","), "metadata", "annotations", api.AnnotationAddedPullSecrets)
	}
	return body
}

func TestSetPullSecrets(t *testing.T) {
	const (
		applies   = `{manager: helm, operation: Apply, fieldsV1: {"f:imagePullSecrets": {}}}`
		byHelm    = "managedFields: [" + applies + "]"
		alsoEdits = "managedFields: [" + applies + `, {manager: helm, operation: Update, fieldsV1: {"f:metadata": {}}}]`
		byKubectl = `annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"imagePullSecrets": [{"name": "a"}]}'}`
	)
	crowd := strings.Repeat("x ", api.MaxOwnPullSecrets+1)
	for _, test := range []struct{ name, stored, sent, metadata, applier, secrets, want string }{
		{name: "nothing"},
		{name: "after the user's", sent: "own", secrets: "a b", want: "own *a *b"},
		{name: "the user's of the same name", sent: "a", secrets: "a", want: "a"},
		{name: "only ours go", stored: "*a own b", sent: "*a own b", want: "own b"},
		{name: "ours keep their place", stored: "*a own", sent: "*a own", secrets: "a", want: "*a own"},
		{name: "put back in their order", stored: "own *b *a", sent: "own", secrets: "a b", want: "own *b *a"},
		{name: "a removed record", stored: "*a", sent: "a", secrets: "a", want: "*a"},
		{name: "a forged record", stored: "own", sent: "*own", want: "own"},
		{name: "a record with no entry", stored: "**a", sent: "*a", want: "a"},
		{name: "the user adds the name again", stored: "*a", sent: "a *a", secrets: "a", want: "a"},
		{name: "the user drops hers", stored: "a", secrets: "a", want: "*a"},
		{name: "applied server-side", stored: "*a *b", sent: "*a **b", metadata: byHelm, applier: "helm", secrets: "a b", want: "a *b"},
		{name: "another writer", stored: "*a", sent: "*a", metadata: byHelm, applier: "kubectl", secrets: "a", want: "*a"},
		{name: "the applier patches", stored: "*a", sent: "*a", metadata: alsoEdits, applier: "helm", secrets: "a", want: "*a"},
		{name: "applied client-side", stored: "*a", sent: "*a", metadata: byKubectl, want: "a"},
		{name: "too many of its own", stored: "*a", sent: crowd + "*a", secrets: "a", want: crowd},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := account(t, test.sent, test.metadata)
			propagate.SetPullSecrets(got, account(t, test.stored), test.applier, strings.Fields(test.secrets))
			if diff := cmp.Diff(account(t, test.want, test.metadata), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTheSummaryKnowsWhenAnAccountNeedsAWrite(t *testing.T) {
	treetest.Check(t, func(t *rapid.T) {
		entries := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "*a", "*b", "**c"}), 0, 5).Draw(t, "entries")
		secrets := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.ID).Draw(t, "secrets")
		before := account(t, strings.Join(entries, " "))
		after := before.DeepCopy()
		propagate.SetPullSecrets(after, before, "", secrets)
		was, is := propagate.Copier{}.Summarize(propagate.ServiceAccounts(), before), propagate.Copier{}.Summarize(propagate.ServiceAccounts(), after)
		if was.Entries().Current(secrets) != cmp.Equal(before, after) || !is.Entries().Current(secrets) {
			t.Fatalf("%v became %v", before, after)
		}
		if !slices.Equal(was.Entries().Own, is.Entries().Own) || was.Digest != is.Digest || was.Empty != is.Empty {
			t.Fatalf("the user's part of %v changed: %v", before, after)
		}
	})
}

func TestAnUpdateKeepsTheAddedEntriesOfACopy(t *testing.T) {
	for wanted, want := range map[string]string{"new": "new *a", "a": "a", "": "*a"} {
		actual := account(t, "old *a")
		for how, got := range map[string]*unstructured.Unstructured{
			"merged":    propagate.Copier{}.Merge(propagate.ServiceAccounts(), account(t, wanted), actual),
			"displaced": propagate.Displace(propagate.ServiceAccounts(), account(t, wanted), actual),
		} {
			if diff := cmp.Diff(propagate.AccountOf(account(t, want)), propagate.AccountOf(got)); diff != "" {
				t.Errorf("%s with %q: %s", how, wanted, diff)
			}
		}
	}
}

func TestOnlyAPullSecretsCopyHasTheAnnotation(t *testing.T) {
	copyOf := func(secretType, text string) *unstructured.Unstructured {
		source := parse(t, fmt.Sprintf("{type: %s, metadata: {name: x, namespace: shop, annotations: {%s: %q}}}", secretType, api.AnnotationImagePullSecret, text))
		return propagate.Copier{}.Copy(propagate.Secrets(), source)
	}
	on, off := copyOf("kubernetes.io/dockercfg", "true"), copyOf("kubernetes.io/dockercfg", "false")
	if !propagate.AsksToPull(on) || off.GetAnnotations() != nil || copyOf("Opaque", "true").GetAnnotations() != nil {
		t.Errorf("got %v and %v", on, off)
	}
	if propagate.Same(propagate.Secrets(), on, off) || !propagate.Same(propagate.Secrets(), propagate.Copier{}.Merge(propagate.Secrets(), off, on), off) {
		t.Error("a copy does not lose the annotation with its source")
	}
}

func TestThePlatformsPullSecretsComeFirst(t *testing.T) {
	world := treetest.Parse(t, "org shop<org cart<shop out")
	secret := func(name string, mark propagate.Mark, from string) *propagate.Object {
		return &propagate.Object{Identity: propagate.Identity{Name: name}, Origin: propagate.Origin{Mark: mark, Name: from}, PullSecret: true}
	}
	secrets := []*propagate.Object{
		secret("x", propagate.MarkCopy, "shop"), secret("y", propagate.MarkCopy, "org"), secret("z", propagate.MarkAddon, "agent"),
		{Identity: propagate.Identity{Name: "going"}, PullSecret: true, Terminating: true}, {Identity: propagate.Identity{Name: "plain"}},
	}
	for i := range api.MaxPullSecrets - 2 {
		secrets = append(secrets, secret(fmt.Sprintf("own-%02d", i), "", ""))
	}
	chosen, leftOut := propagate.ChoosePullSecrets(world.Trace("cart"), secrets)
	if !slices.Equal(chosen[:4], []string{"z", "y", "x", "own-00"}) || !slices.Equal(leftOut, []string{"own-13"}) {
		t.Errorf("chose %v, and left out %v", chosen, leftOut)
	}
	if chosen, _ := propagate.ChoosePullSecrets(world.Trace("out"), secrets); chosen != nil {
		t.Errorf("an unmanaged namespace gets %v", chosen)
	}
}
