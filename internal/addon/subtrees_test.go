package addon_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/espalier-k8s/espalier/internal/addon"
)

const enforce = "pod-security.kubernetes.io/enforce"

func TestTheNearestSubtreeGivesEachLabel(t *testing.T) {
	w := newWorld(t, "web", "shop", "shop/gpu", "gpu/train", "gpu/demo", "demo/old", "shop/typo", "shop/cart")
	a := compile(t, "levels", strings.ReplaceAll(`
targets: {namespaceSelector: {}, exclude: [old]}
namespaceLabels: {KEY: restricted, team: $(ROOT)}
subtreeLabels:
  shop: {KEY: baseline}
  gpu: {KEY: privileged, team: $(NAMESPACE)}
  demo: {KEY: restricted}
  old: {KEY: privileged}
  typo: {KEY: Privileged}`, "KEY", enforce))
	for namespace, want := range map[string]string{
		"web": "restricted web", "shop": "baseline shop", "cart": "baseline shop", "gpu": "privileged gpu", "train": "privileged train",
		"demo": "restricted demo", "old": " ", "typo": "baseline shop",
	} {
		labels := addon.NewSet(a).LabelsFor(w.settings.Trace(w, namespace), nil)
		if got := labels[enforce] + " " + labels["team"]; got != want || w.place(namespace, a).Labels[enforce].Value != labels[enforce] {
			t.Errorf("%s: got %q, want %q", namespace, got, want)
		}
	}
}

func TestBadSubtreeLabelsAreProblems(t *testing.T) {
	for entry, want := range map[string]string{
		"a: {team: x}":                   "[]",
		"'a-*': {team: x}":               `spec.subtreeLabels[a-*]: Invalid value`,
		"a: {other: x}":                  "spec.namespaceLabels does not have this key",
		"a: {team: $(HOME)}":             "the add-on has no home",
		"a: {" + enforce + ": unlocked}": "spec.subtreeLabels[a][" + enforce + `]: Invalid value: "unlocked"`,
	} {
		a := compile(t, "levels", "{namespaceLabels: {team: t, "+enforce+": baseline}, subtreeLabels: {"+entry+"}}")
		if got := fmt.Sprint(a.Problems); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", entry, got, want)
		}
	}
}
