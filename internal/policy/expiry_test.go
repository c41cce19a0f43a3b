package policy_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/test/treetest"
)

func TestParseTTL(t *testing.T) {
	for ttl, want := range map[api.Duration]time.Duration{
		"10s": 10 * time.Second, "1h30m": 90 * time.Minute, "1.5h": 90 * time.Minute, "7d": 168 * time.Hour, "65535d": 65535 * 24 * time.Hour,
		"": 0, "0": 0, "9s": 0, "-1h": 0, "3600": 0, "0d": 0, "-1d": 0, "1.5d": 0, "1d12h": 0, "1w": 0, "7D": 0, "1 h": 0, "d": 0, "999999999999d": 0, "9999999h": 0,
	} {
		if got, err := policy.ParseTTL(ttl); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %s and %v, want %s", ttl, got, err, want)
		}
	}
}

// at is so many minutes after the anchors of these tests were created.
func at(minutes int) time.Time { return time.Unix(1e9, 0).Add(time.Duration(minutes) * time.Minute) }

// expiring returns an anchor that lives for 100 minutes. With a reason, it got the condition Expiring at minute 90.
func expiring(reason string) *api.SubnamespaceAnchor {
	anchor := treetest.Anchor("a", "b")
	anchor.CreationTimestamp, anchor.Spec.TTL = metav1.NewTime(at(0)), "100m"
	anchor.Status = api.SubnamespaceAnchorStatus{TTL: "100m", ExpiresAt: new(metav1.NewTime(at(100))), Renewal: "first"}
	if reason != "" {
		anchor.Status.Conditions = []metav1.Condition{{Type: api.ConditionExpiring, Reason: reason, LastTransitionTime: metav1.NewTime(at(90))}}
	}
	return anchor
}

func TestWhatStartsTheTimeAgain(t *testing.T) {
	for _, tc := range []struct {
		name            string
		ttl             api.Duration
		renew, recorded string
		// want is the minute at which the anchor expires, or 0 for never.
		want int
	}{
		{name: "nothing", ttl: "100m", renew: "first", want: 100},
		{name: "another spelling", ttl: "1h40m", want: 100},
		{name: "a renewal", ttl: "100m", renew: "second", want: 195},
		{name: "another ttl", ttl: "10m", want: 105},
		{name: "no ttl"},
		{name: "a ttl that cannot be read", ttl: "soon"},
		{name: "no ttl, under a rule", recorded: "200m", want: 295},
	} {
		node, anchor := treetest.Parse(t, "a b<<a").Node("b"), expiring(api.ReasonExpiresSoon)
		node.Namespace.Annotations[api.AnnotationMaxTTL] = tc.recorded
		anchor.Spec.TTL, anchor.Annotations = tc.ttl, map[string]string{api.AnnotationRenew: tc.renew}
		policy.UpdateLifetime(anchor, node, at(95))
		got := 0
		if anchor.Status.ExpiresAt != nil {
			got = int(anchor.Status.ExpiresAt.Sub(at(0)).Minutes())
		}
		if got != tc.want || (len(anchor.Status.Conditions) > 0) != (tc.want == 100) || !policy.LifetimeCurrent(anchor, node) {
			t.Errorf("%s: got %+v, want the minute %d", tc.name, anchor.Status, tc.want)
		}
	}
}

func TestNothingIsDeletedBeforeItsNoticeHasRun(t *testing.T) {
	for _, tc := range []struct {
		name, reason string
		noticeEnd    time.Time
		now          int
		want         policy.ExpiryAction
		minutes      float64
	}{
		{name: "young", now: 30, want: policy.ExpiryWait, minutes: 60},
		{name: "a tenth is left", now: 90, want: policy.ExpiryWarn},
		{name: "overdue with no notice", now: 500, want: policy.ExpiryWarn},
		{name: "renewed since the notice", noticeEnd: at(10), now: 100, want: policy.ExpiryWarn},
		{name: "a notice that this leader cannot vouch for", reason: api.ReasonExpiresSoon, now: 101, want: policy.ExpiryWarn},
		{name: "during the notice", reason: api.ReasonExpiresSoon, noticeEnd: at(100), now: 96, want: policy.ExpiryWait, minutes: 4},
		{name: "the clock jumped ahead", reason: api.ReasonExpiresSoon, noticeEnd: at(505), now: 500, want: policy.ExpiryWait, minutes: 5},
		{name: "the clock jumped back", reason: api.ReasonExpiresSoon, noticeEnd: at(40), now: 50, want: policy.ExpiryWait, minutes: 50},
		{name: "on time", reason: api.ReasonExpiresSoon, noticeEnd: at(100), now: 100, want: policy.ExpiryDelete},
		{name: "the leader was frozen", reason: api.ReasonExpiresSoon, noticeEnd: at(100), now: 111, want: policy.ExpiryWarn},
		{name: "refused so far", reason: api.ReasonWriteRefused, noticeEnd: at(100), now: 500, want: policy.ExpiryDelete},
	} {
		if got, delay := policy.NextExpiryAction(expiring(tc.reason), tc.noticeEnd, at(tc.now)); got != tc.want || delay.Minutes() != tc.minutes {
			t.Errorf("%s: got %v after %s", tc.name, got, delay)
		}
	}
	if late := policy.ExpiryAfterNotice(expiring(""), at(500)); !late.Time.Equal(at(510)) {
		t.Errorf("a late notice ends at %s", late)
	}
	if punctual := policy.ExpiryAfterNotice(expiring(""), at(90).Add(time.Second)); !punctual.Time.Equal(at(100)) {
		t.Errorf("a punctual notice ends at %s", punctual)
	}
}

func TestANewLeaderTrustsANoticeOnlyAfterAQuickFailover(t *testing.T) {
	for _, tc := range []struct {
		name                       string
		created, previous, elected int
		trusted                    bool
	}{
		{name: "failover", previous: 94, elected: 95, trusted: true},
		{name: "outage", previous: 91, elected: 95},
		{name: "past the end", previous: 100, elected: 101},
		{name: "a clock that is behind", previous: 97, elected: 95},
		{name: "restored with its status", created: 93, previous: 94, elected: 95},
		{name: "status restored under this leader", previous: 9, elected: 10},
	} {
		anchor := expiring(api.ReasonExpiresSoon)
		anchor.CreationTimestamp = metav1.NewTime(at(tc.created))
		if end, trusted := policy.InheritedNoticeEnd(anchor, at(tc.previous), at(tc.elected)); trusted != tc.trusted || trusted && end.Sub(at(101)) != 2*time.Second {
			t.Errorf("%s: got %s, %t", tc.name, end, trusted)
		}
	}
	if _, trusted := policy.InheritedNoticeEnd(expiring(api.ReasonExpiresSoon), time.Time{}, at(95)); trusted {
		t.Error("a notice is trusted though there was no previous leader")
	}
}

func TestWhatStopsAnExpiry(t *testing.T) {
	for _, tc := range []struct {
		forest, protected string
		cascade, retain   bool
		want              string
	}{
		{forest: "a b<<a"},
		{forest: "a b<<a", protected: "a"},
		{forest: "a b<<a", protected: "b", retain: true, want: api.ReasonDeletionProtected},
		{forest: "a b<<a c<<b", want: api.ReasonCascadeNotAllowed},
		{forest: "a b<<a c<<b!"},
		{forest: "a b<<a c<<b", cascade: true},
		{forest: "a b<<a c<<b d<<c", cascade: true, protected: "d", want: api.ReasonDeletionProtected},
		{forest: "a b<<a c<<b", retain: true, protected: "c"},
		{forest: "a b<<a c<b", cascade: true, want: api.ReasonWouldOrphan},
		{forest: "a b c<b", protected: "b"},
	} {
		w, anchor := treetest.Parse(t, tc.forest), expiring("")
		for _, name := range w.Names() {
			w.EditSpec(name, func(spec *api.HierarchyConfigurationSpec) {
				spec.DeletionProtection, spec.AllowCascadingDeletion = name == tc.protected, name == "a" && tc.cascade
			})
		}
		if tc.retain {
			anchor.Spec.DeletionPolicy = api.DeletionPolicyRetain
		}
		if got := policy.ExpiryObstacle(w, anchor); (got == nil) != (tc.want == "") || got != nil && got.Reason != tc.want {
			t.Errorf("%+v: got %+v", tc, got)
		}
	}
}
