package delegation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// audited returns "action namespace user" for each audit line about a namespace whose name starts with the prefix, sorted.
func audited(c *cluster.Cluster, prefix string) (lines []string) {
	for _, replica := range c.History() {
		for text := range strings.Lines(replica.Log()) {
			var line struct{ Logger, Action, Namespace, User string }
			if json.Unmarshal([]byte(text), &line) == nil && line.Logger == "audit" && strings.HasPrefix(line.Namespace, prefix) {
				lines = append(lines, strings.Join([]string{line.Action, line.Namespace, line.User}, " "))
			}
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func TestEachChangeIsRecordedOnceWithItsUser(t *testing.T) {
	c, ann := parallel(t)
	bob, root := adminOf(t, c, ann.Root), ann.Root
	a, b := create(t, ann.User, root, "a"), create(t, bob, root, "b")
	leaf := create(t, ann.User, a, "leaf")
	e2e.Must(t, e2e.Equal(e2e.Get(t, ann, e2e.Anchor(root, b)).Annotations[api.AnnotationCreatedBy], bob.Name))

	// None of these is stored.
	e2e.Must(t, bob.Create(t.Context(), e2e.Anchor(root, root+"-dry"), client.DryRunAll))
	e2e.Must(t, ann.Delete(t.Context(), e2e.Anchor(root, b), client.DryRunAll))
	e2e.Refused(t, bob.Delete(t.Context(), e2e.Anchor(root, a)), http.StatusForbidden, "not a leaf")
	e2e.Refused(t, e2e.Edit(t, bob, e2e.Anchor(root, a), func(anchor *api.SubnamespaceAnchor) {
		anchor.Annotations[api.AnnotationCreatedBy] = bob.Name
	}), http.StatusForbidden, api.AnnotationCreatedBy)

	succeeds(t, bob, "move", leaf, "--to", b, "--wait")
	succeeds(t, c.Admin, "release", a, "--wait")
	succeeds(t, ann.User, "move", a, "--to", b, "--wait")
	succeeds(t, bob, "adopt", a, "-n", b, "--wait")
	succeeds(t, ann.User, "delete", b, "-n", root, "-a")

	var want []string
	for user, changes := range map[string][]string{
		ann.Name:     {"create " + a, "create " + leaf, "move " + a, "delete " + b, "delete " + a, "delete " + leaf},
		bob.Name:     {"create " + b, "refuse " + a, "refuse " + a, "move " + leaf, "adopt " + a},
		c.Admin.Name: {"release " + a},
	} {
		for _, change := range changes {
			want = append(want, change+" "+user)
		}
	}
	slices.Sort(want)
	e2e.Eventually(t, "the log", func() error { return e2e.Equal(audited(c, root+"-"), want) })

	event := func(name, verb, user string) string {
		return fmt.Sprintf("Namespace %q was %s by %s", name, verb, user)
	}
	want = slices.Sorted(slices.Values([]string{
		event(a, "created", ann.Name), event(b, "created", bob.Name), event(a, "released", c.Admin.Name),
		event(a, "moved", ann.Name) + ", from " + root + " to " + b,
		event(b, "deleted", ann.Name), event(a, "deleted", ann.Name), event(leaf, "deleted", ann.Name),
	}))
	e2e.Eventually(t, "the events in the root", func() error {
		var events corev1.EventList
		e2e.Must(t, ann.List(t.Context(), &events, client.InNamespace(root), client.MatchingFields{"type": corev1.EventTypeNormal}))
		var got []string
		for _, event := range events.Items {
			got = append(got, event.Message)
		}
		return e2e.Equal(slices.Sorted(slices.Values(got)), want)
	})
}
