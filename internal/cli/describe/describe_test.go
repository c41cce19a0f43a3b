package describe

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/test/clitest"
)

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
	clitest.RequireText(t, &description{
		Namespace: "cart", Parent: "shop", now: now,
		Children:   mergeChildren([]string{"legacy", "cart-dev"}, []api.SubnamespaceAnchor{anchor("taken", api.AnchorConflict), anchor("cart-dev", api.AnchorOk)}),
		Conditions: []cmdutil.Condition{{Type: api.ConditionBadConfiguration, Reason: api.ReasonIllegalManagedLabel, Message: "skipped: x"}},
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
