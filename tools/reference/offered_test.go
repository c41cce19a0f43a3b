package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const release1 = "tools/reference/offered/release-1.txt"

// Each case adds a line to release 1's list, as if the release had offered something that the code has since lost.
func TestCheckNamesWhatIsNoLongerOffered(t *testing.T) {
	t.Chdir("../..")
	text, err := os.ReadFile(release1)
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]string{
		"API v1alpha2 Addon spec.colour = string":                       "spec.colour: no longer offered",
		"API v1alpha2 Addon spec.enabled = string":                      "spec.enabled: changed from [string] to [boolean]",
		"API v1alpha2 Addon spec.home.namespace may be omitted":         "may be omitted: no longer offered",
		`Go v1alpha2.HierarchyName = const untyped string "tree"`:       `to [const untyped string "hierarchy"]`,
		"Go v1alpha2.Claim.Repeat = int64":                              "Claim.Repeat: changed from [int64] to [int32]",
		"Go v1alpha2.TreeLabel = func() string":                         "to [func(string) string]",
		"manager flag --restore-grace = takes a value, default 1s":      "to [takes a value, default 20s]",
		"chart value hrq.enabled as string":                             "hrq.enabled as string: no longer offered",
		"kubectl hns tree alias forest":                                 "alias forest: no longer offered",
		"kubectl hns -n = --name":                                       "changed from [--name] to [--namespace]",
		"metric hnc_queue_depth = counter":                              "changed from [counter] to [gauge]",
		"metric hnc_admission_duration_seconds label colour_of_request": "colour_of_request: no longer offered",
	}
	for line := range cases {
		text = append(text, line+"\n"...)
	}
	path := filepath.Join(t.TempDir(), "list.txt")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}

	err = run([]string{"check", path})
	if err == nil {
		t.Fatal("the check passed")
	}
	for line, want := range cases {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("for the line %q, want %q in: %v", line, want, err)
		}
	}
	if got := strings.Count(err.Error(), path); got != len(cases) || !strings.Contains(err.Error(), "Put each back") {
		t.Errorf("got %d findings, want %d and the remedy: %v", got, len(cases), err)
	}
}

func TestAdditionsPass(t *testing.T) {
	today := offered{"metric a": "gauge", "metric a label old": "", "metric a label new": "", "metric b": "counter"}
	if err := today.covers("list.txt", listHeader+"metric a = gauge\nmetric a label old\n"); err != nil {
		t.Error(err)
	}
}
