package cli

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

func requireLayout(t *testing.T, result report, want string) {
	t.Helper()
	var got strings.Builder
	if err := result.writeText(terminal.NewConsole(&got, io.Discard).Out); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTreesShareFootnotes(t *testing.T) {
	missing := problem{api.ConditionBadConfiguration, api.ReasonAnchorMissing, "no anchor"}
	halted := problem{api.ConditionActivitiesHalted, api.ReasonParentMissing, `Parent "campus" does not exist`}
	requireLayout(t, treeReport{Trees: []branch{
		{Name: "shop", Children: []branch{
			{Name: "cart", Subnamespace: true, Children: []branch{{Name: "cart-dev", Subnamespace: true, Conditions: []problem{missing}}}},
			{Name: "ops"},
		}},
		{Name: "lab", Subnamespace: true, Conditions: []problem{halted, missing}},
	}}, `shop
├── [s] cart
│   └── [s] cart-dev (1)
└── ops
lab (1,2)

[s] indicates subnamespaces

Conditions:
1) BadConfiguration (SubnamespaceAnchorMissing): no anchor
2) ActivitiesHalted (ParentMissing): Parent "campus" does not exist
`)
	requireLayout(t, treeReport{Trees: []branch{{Name: "cart", Subnamespace: true}}}, "cart\n")
}

func TestDescribeMergesChildrenAndKeepsTheNewestEvents(t *testing.T) {
	now := time.Now()
	anchor := func(name string, state api.AnchorState) api.SubnamespaceAnchor {
		return api.SubnamespaceAnchor{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: api.SubnamespaceAnchorStatus{State: state}}
	}
	event := func(age time.Duration, name, message string) corev1.Event {
		return corev1.Event{
			LastTimestamp: metav1.NewTime(now.Add(-age)), Reason: string(api.EventCannotUpdate), Message: message,
			InvolvedObject: corev1.ObjectReference{Kind: "Secret", Namespace: "cart", Name: name},
		}
	}
	requireLayout(t, &description{
		Namespace: "cart", Parent: "shop", now: now,
		Children:   mergeChildren([]string{"legacy", "cart-dev"}, []api.SubnamespaceAnchor{anchor("taken", api.AnchorConflict), anchor("cart-dev", api.AnchorOk)}),
		Conditions: []problem{{api.ConditionBadConfiguration, api.ReasonIllegalManagedLabel, "skipped: x"}},
		Events:     latestEvents([]corev1.Event{event(time.Hour, "token", "old"), event(5*time.Minute, "key", "other"), event(42*time.Second, "token", "new")}),
	}, `Hierarchy configuration for namespace cart
  Parent: shop
  Children:
  - cart-dev (subnamespace)
  - legacy
  - taken (Conflict subnamespace)
  Allows Cascading Deletion: false
  Conditions:
  - BadConfiguration (IllegalManagedLabel): skipped: x

Events from the objects in namespace cart
Last Seen Reason             Object            Message
42s       CannotUpdateObject Secret:cart/token new
5m        CannotUpdateObject Secret:cart/key   other
`)
}

func TestConfigDescribeNamesEachMode(t *testing.T) {
	requireLayout(t, configReport{
		Resources: []api.ResourceStatus{
			{Version: "v1", Resource: "secrets", Mode: api.AllowPropagate},
			{Group: "apps", Version: "v1", Resource: "daemonsets", Mode: api.Remove},
			{Group: "batch", Version: "v1", Resource: "jobs", Mode: api.Ignore},
			{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "roles", Mode: api.Propagate},
		},
		Conditions: []problem{{api.ConditionBadConfiguration, api.ReasonResourceNotFound, "not served"}},
	}, `Synchronized resources:
* AllowPropagate: secrets (/v1)
* Removing: daemonsets (apps/v1)
* Ignoring: jobs (batch/v1)
* Propagating: roles (rbac.authorization.k8s.io/v1)

Conditions:
BadConfiguration (ResourceNotFound): not served
`)
}
