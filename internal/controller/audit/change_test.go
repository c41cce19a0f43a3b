package audit

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/espalier-k8s/espalier/test/treetest"
)

func TestEachChangeGetsItsEvents(t *testing.T) {
	for _, tc := range []struct {
		before, after string
		action        action
		// events are the namespace, the object and the message of each.
		events []string
	}{
		{"a", "a n<<a", created, []string{`a n: Namespace "n" was created by ann`}},
		{"a", "a n", "", nil},
		{"a", "a n<a", moved, []string{`a hierarchy: Namespace "n" was moved by ann, from no parent to a`}},
		{"a n<<a", "a n<<a", "", nil},
		{"a b n<<a", "a b n<<b", moved, []string{`b n: Namespace "n" was moved by ann, from a to b`, `a n: Namespace "n" was moved by ann, from a to b`}},
		{"a n<a", "a n", moved, []string{`a hierarchy: Namespace "n" was moved by ann, from a to no parent`}},
		{"a n<a", "a n<<a", adopted, []string{`a n: Namespace "n" was adopted by ann`}},
		{"a n<<a", "a n<a", released, []string{`a n: Namespace "n" was released by ann`}},
		{"a n<<a", "a n<<a!", deleted, []string{`a n: Namespace "n" was deleted by ann`}},
		{"a n<a", "a", deleted, []string{`a hierarchy: Namespace "n" was deleted by ann`}},
		{"a b<<a! n<<b", "a b<<a! n<<b!", deleted, []string{`a hierarchy: Namespace "n" was deleted by ann`}},
		{"n", "n!", deleted, nil},
		{"a n<a!", "a n!", "", nil},
		{"a n<<a!", "a", "", nil},
	} {
		after := treetest.Parse(t, tc.after)
		c := change{before: treetest.Parse(t, tc.before).Node("n"), after: after.Node("n"), user: "ann"}
		var events []string
		if c.action = classify(c.before, c.after); c.action != "" {
			for _, event := range c.events(after) {
				events = append(events, fmt.Sprintf("%s %s: %s", event.Namespace, event.InvolvedObject.Name, event.Message))
			}
		}
		if diff := cmp.Diff(tc.events, events); c.action != tc.action || diff != "" {
			t.Errorf("%q to %q: got %q, want %q\n%s", tc.before, tc.after, c.action, tc.action, diff)
		}
	}
}

func TestDeletingAnAnchorIsNotYetADeletion(t *testing.T) {
	before, after := treetest.Parse(t, "a n<<a").Node("n"), treetest.Parse(t, "a n<<a").Node("n")
	after.Anchor.DeletionTimestamp = new(metav1.Unix(1, 0))
	if first, again := classify(before, after), classify(after, after); first != anchorDeleted || again != "" {
		t.Errorf("got %q and then %q", first, again)
	}
}
