package quota_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/tree"
)

func hrq(namespace, name string, hard api.Quantities, scopes ...corev1.ResourceQuotaScope) api.HierarchicalResourceQuota {
	return api.HierarchicalResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: api.HierarchicalResourceQuotaSpec{Hard: hard, Scopes: scopes},
	}
}

func set(list ...api.HierarchicalResourceQuota) quota.Set {
	parsed := quota.Set{}
	for _, hrq := range list {
		parsed[hrq.Namespace] = append(parsed[hrq.Namespace], quota.Parse(&hrq))
	}
	return parsed
}

func cartInShop() tree.Lineage {
	return tree.Lineage{Managed: true, Nodes: []tree.Node{{Name: "cart"}, {Name: "shop"}}}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestQuantitiesParseOrSayWhyNot(t *testing.T) {
	for typed, want := range map[api.Quantity]string{
		" 2.5\n": "2500m", //nolint:gocritic // The spaces are the case.
		"2.5":    "2500m", "1Gi": "1Gi", "1e+21": "1e21", "0": "0", "0.0001": "1m",
		"": "must be a quantity", "Gi": "must be a quantity", "2,5": "must be a quantity", "null": "must be a quantity",
		"-1": "must not be negative", "1e-999999999": "must have at most", api.Quantity(strings.Repeat("9", 65)): "must have at most",
	} {
		amount, err := quota.ParseQuantity(typed)
		if err == nil && amount.String() != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %s and %v, want %q", typed, amount.String(), err, want)
		}
	}
}

func TestBackingQuotasAreSharedOnlyWithinASeries(t *testing.T) {
	long := strings.Repeat("n", validation.DNS1123SubdomainMaxLength)
	quotas := set(
		hrq("shop", "a", api.Quantities{"pods": "8", "cpu": "1"}), hrq("cart", "b", api.Quantities{"pods": "3", "cpu": "2"}),
		hrq("shop", "same", api.Quantities{"pods": "5"}, "BestEffort", "Terminating"), hrq("cart", "same", api.Quantities{"pods": "6"}, "Terminating", "BestEffort"),
		hrq("shop", "split", api.Quantities{"pods": "1"}, "BestEffort"), hrq("cart", "split", api.Quantities{"pods": "2"}, "Terminating"),
		hrq("cart", long, api.Quantities{"pods": "4"}, "BestEffort"), hrq("cart", "empty", nil, "BestEffort"),
	)
	describe := func(existing []*quota.Backing) (lines []string, made []*quota.Backing) {
		for _, demand := range quota.Demands(quotas, cartInShop(), existing) {
			lines = append(lines, fmt.Sprint(demand.Name, " ", demand.QuotaNamespaces, " ", demand.Hard.Pods()))
			made = append(made, quota.NewBacking(demand.Object()))
			equal(t, made[len(made)-1].QuotaGroup, demand.QuotaGroup)
		}
		return lines, made
	}
	// These names are stored in clusters, so they must never change.
	want := []string{
		"hrq.hnc.x-k8s.io [shop cart] 3", "hrq.hnc.x-k8s.io-same [shop cart] 5", "hrq.hnc.x-k8s.io-split [shop] 1",
		"hrq.hnc.x-k8s.io.33caebe2b3ddb4f3653a539f [cart] 4", "hrq.hnc.x-k8s.io.cd16d2a0d1839dabd8aa199c [cart] 2",
	}
	got, made := describe(nil)
	equal(t, got, want)

	quotas["shop"] = nil
	got, _ = describe(made)
	equal(t, got[len(got)-1], want[len(want)-1])
}

func TestLedgerRecordIsVersionedAndBoundToItsObject(t *testing.T) {
	const formatOne = `{"version":1,"uid":"u","floor":7,"reservations":[{"namespace":"cart","name":"q","base":9,"holders":["shop"],"used":{"pods":"3"}}]}`
	ledger := quota.Ledger{Floor: 7, Reservations: []quota.Reservation{{Namespace: "cart", Name: "q", Base: 9, QuotaNamespaces: []string{"shop"}, Used: pods(3)}}}
	equal(t, must(ledger.Encode("u")), formatOne)
	equal(t, must(quota.DecodeLedger(formatOne, "u")), ledger)
	equal(t, must(quota.DecodeLedger(formatOne, "restored")), quota.Ledger{})
	for text, want := range map[string]string{`{"version":2,"floor":"new"}`: "later release", `{"floor":`: "not a record"} {
		if _, err := quota.DecodeLedger(text, "u"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
	for range 2000 {
		ledger.Reservations = append(ledger.Reservations, ledger.Reservations[0])
	}
	if _, err := ledger.Encode("u"); err == nil {
		t.Error("a record beyond the limit was encoded")
	}
}

func TestLedgerDoesNotGrowWithTheTree(t *testing.T) {
	const namespaces = 5000
	quotas, usage, ledger := set(hrq("east", "budget", api.Quantities{"pods": "5000"})), quota.NewUsage(), quota.Ledger{}
	charge := func(namespace int) error {
		v := version{namespace: namespace, revision: uint64(2*namespace + 1), quotaNamespaces: []string{"east"}}
		usage.Set(v.backing().Key(), v.backing())
		ledger = ledger.Settled(usage, v.revision)
		err := ledger.Reserve(usage, quota.NewCharge(v.backing(), pods(1), nil, quotas))
		v.revision, v.used = v.revision+1, 1
		usage.Set(v.backing().Key(), v.backing())
		return err
	}
	for namespace := range namespaces {
		if err := charge(namespace); err != nil || len(ledger.Reservations) != 1 {
			t.Fatalf("namespace %d: %v, with %d reservations", namespace, err, len(ledger.Reservations))
		}
	}
	equal(t, fmt.Sprint(charge(namespaces)),
		`exceeded hierarchical quota in namespace "east": "budget", requested: pods=1, used: pods=5k, limited: pods=5k`)
}

func TestARefusalSaysWhenSomeOfABurstWouldFit(t *testing.T) {
	for _, tc := range []struct {
		resource        corev1.ResourceName
		requested, used string
		says            bool
	}{
		{"pods", "39", "11", true}, {"count/deployments.apps", "2", "39", true},
		{"pods", "39", "40", false}, {"requests.cpu", "39", "11", false}, {"services.nodeports", "2", "39", false},
	} {
		err := &quota.ExceededError{
			Quota:     quota.Parse(new(hrq("east", "budget", api.Quantities{tc.resource: "40"}))),
			Requested: corev1.ResourceList{tc.resource: resource.MustParse(tc.requested)}, Used: corev1.ResourceList{tc.resource: resource.MustParse(tc.used)},
		}
		if strings.HasSuffix(err.Error(), "try again") != tc.says {
			t.Errorf("%+v gives %q", tc, err)
		}
	}
}

func TestReservationSettlesWhenItsBackingQuotaIsGone(t *testing.T) {
	ledger := quota.Ledger{Reservations: []quota.Reservation{{Namespace: "cart", Base: 9}}}
	equal(t, ledger.Settled(quota.NewUsage(), 8), ledger)
	equal(t, ledger.Settled(quota.NewUsage(), 9), quota.Ledger{})
}

func TestChargeGoesToANewAncestorBeforeTheBackingQuotaNamesIt(t *testing.T) {
	quotas := set(hrq("east", "old", api.Quantities{"pods": "9"}), hrq("west", "new", api.Quantities{"pods": "2"}))
	b, usage := version{revision: 1, quotaNamespaces: []string{"east"}, used: 2}.backing(), quota.NewUsage()
	usage.Set(b.Key(), b)
	err := new(quota.Ledger).Reserve(usage, quota.NewCharge(b, pods(3), []string{"west", b.Namespace}, quotas))
	equal(t, fmt.Sprint(err), `exceeded hierarchical quota in namespace "west": "new", requested: pods=1, used: pods=2, limited: pods=2`)
}

type reader struct {
	quota.Set

	totals map[string]int64
}

func (b reader) Total(q *quota.Quota) corev1.ResourceList { return pods(b.totals[q.Namespace]) }
func (reader) Backings(string) []*quota.Backing           { return nil }

func TestTheQuotaWithLeastRoomBinds(t *testing.T) {
	quotas := set(hrq("shop", "all", api.Quantities{"pods": "10", "cpu": "4"}), hrq("cart", "share", api.Quantities{"pods": "5", "cpu": "2"}),
		hrq("cart", "jobs", api.Quantities{"pods": "3"}, "Terminating"))
	var got []string
	for _, bound := range quota.Bounds(reader{quotas, map[string]int64{"shop": 9, "cart": 1}}, quota.Path(cartInShop())) {
		got = append(got, fmt.Sprint(bound.Tightest, " ", bound))
	}
	equal(t, got, []string{
		`false cpu: 0/4, bound by hierarchical quota "all" in namespace "shop"`,
		`true cpu: 0/2, bound by hierarchical quota "share" in namespace "cart"`,
		`true pods: 9/10, bound by hierarchical quota "all" in namespace "shop"`,
		`true pods (Terminating): 1/3, bound by hierarchical quota "jobs" in namespace "cart"`,
		`false pods: 1/5, bound by hierarchical quota "share" in namespace "cart"`,
	})
}

func TestOnlyACoveringAncestorIsOverreached(t *testing.T) {
	above := set(hrq("shop", "all", api.Quantities{"pods": "10"}), hrq("shop", "jobs", api.Quantities{"pods": "2"}, "Terminating"))
	for _, test := range []struct {
		own  api.HierarchicalResourceQuota
		want int
	}{
		{hrq("cart", "q", api.Quantities{"pods": "10", "cpu": "99"}), 0},
		{hrq("cart", "q", api.Quantities{"pods": "11"}), 1},
		{hrq("cart", "q", api.Quantities{"pods": "3"}, "Terminating"), 1},
		{hrq("cart", "q", api.Quantities{"pods": "3"}, "BestEffort"), 0},
	} {
		if got := quota.Parse(&test.own).Overreach(above, []string{"shop"}); len(got) != test.want {
			t.Errorf("%+v: got %q, want %d warnings", test.own.Spec, got, test.want)
		}
	}
}

func TestSummariesSplitLimitsFromTheRest(t *testing.T) {
	requests, limits := quota.Summaries(api.HierarchicalResourceQuotaStatus{
		Hard: api.Quantities{"requests.cpu": "4", "pods": "8", "limits.memory": "8Gi"}, Used: api.Quantities{"requests.cpu": "500m", "limits.memory": "1Gi"},
	})
	equal(t, []string{requests, limits}, []string{"pods: 0/8, requests.cpu: 500m/4", "limits.memory: 1Gi/8Gi"})
}
