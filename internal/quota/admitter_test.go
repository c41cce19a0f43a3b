package quota_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/espalier-k8s/espalier/internal/quota"
)

// bench is one quota over many namespaces, with replicas whose watches never lag and whose writes never fail.
type bench struct {
	quotas   quota.Set
	usage    *quota.Usage
	current  []version
	revision uint64
	ledger   quota.Ledger
	writes   int
	now      time.Time
}

func newBench(namespaces int, limit int64) *bench {
	b := &bench{usage: quota.NewUsage(), current: make([]version, namespaces)}
	b.setLimit(limit)
	for i := range namespaces {
		b.store(version{namespace: i, quotaNamespaces: []string{"root"}})
	}
	return b
}

func (b *bench) setLimit(limit int64) {
	b.quotas = quota.Set{"root": {{Account: quota.Account{Namespace: "root"}, Name: "budget", Hard: pods(limit)}}}
}

func (b *bench) store(v version) {
	b.revision++
	v.revision = b.revision
	b.current[v.namespace] = v
	b.usage.Set(v.backing().Key(), v.backing())
}

func (b *bench) propose(a *quota.Admitter, charges ...quota.Charge) []error {
	proposal := a.Propose(b.ledger, b.usage, b.revision, charges, b.now)
	if proposal.Changed {
		b.ledger = must(quota.DecodeLedger(must(proposal.Next.Encode(ledgerUID)), ledgerUID))
		b.writes++
	}
	a.Commit()
	return proposal.Refusals
}

// ask takes two milliseconds to charge an amount in a namespace.
func (b *bench) ask(a *quota.Admitter, namespace int, amount int64) (err error) {
	b.now = b.now.Add(2 * time.Millisecond)
	v := b.current[namespace]
	charge := quota.NewCharge(v.backing(), pods(v.used+amount), nil, b.quotas)
	if !a.Spend(b.usage, b.revision, charge, b.now) {
		err = b.propose(a, charge)[0]
	}
	if v.used += amount; err == nil {
		b.store(v)
	}
	return err
}

// burst sends charges of one to the replicas in turn.
func (b *bench) burst(t *testing.T, charges int, replicas ...*quota.Admitter) {
	t.Helper()
	for i := range charges {
		if err := b.ask(replicas[i%len(replicas)], i%len(b.current), 1); err != nil {
			t.Fatalf("charge %d: %v", i, err)
		}
	}
}

func isExceeded(err error) bool {
	_, exceeded := errors.AsType[*quota.ExceededError](err)
	return exceeded
}

func TestABurstTakesFewWritesAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, namespaces := range []int{1, 16, 1000} {
		t.Run(fmt.Sprint(namespaces), func(t *testing.T) {
			b, east, west := newBench(namespaces, 5000), quota.NewAdmitter("east"), quota.NewAdmitter("west")
			b.burst(t, 500, east, west)
			b.now = b.now.Add(quota.AllowanceLife)
			for _, a := range []*quota.Admitter{east, west} {
				b.propose(a)
				if _, holding := a.Due(); holding {
					t.Error("an allowance is still held")
				}
			}
			if open := b.ledger.Settled(b.usage, b.revision).Reservations; b.writes > 12 || len(open) > 0 {
				t.Errorf("500 charges took %d writes, want at most 12, and left %v", b.writes, open)
			}
		})
	}
}

func TestATrickleTakesNoAllowance(t *testing.T) {
	t.Parallel()
	b, a := newBench(1, 5000), quota.NewAdmitter("east")
	for range 20 {
		b.now = b.now.Add(quota.AllowanceLife)
		b.burst(t, 1, a)
	}
	if _, holding := a.Due(); holding || b.writes != 20 {
		t.Errorf("20 charges took %d writes; an allowance is held: %t", b.writes, holding)
	}
}

func TestAChargeThatNeedsAllTheRoomGetsItFromABusyReplica(t *testing.T) {
	t.Parallel()
	b, busy, other := newBench(2, 1000), quota.NewAdmitter("busy"), quota.NewAdmitter("other")
	b.burst(t, 10, busy)
	if err := b.ask(other, 0, 991); !isExceeded(err) {
		t.Errorf("a charge that can never fit got %v", err)
	}
	if err := b.ask(other, 0, 890); !errors.Is(err, quota.ErrSetAside) {
		t.Fatalf("a charge that needs the allowance's room got %v", err)
	}
	if !busy.Recall(b.ledger) {
		t.Error("the allowance was not recalled")
	}
	// The first of these gives the allowance back, and the replica takes no other.
	b.burst(t, 100, busy)
	if err := b.ask(other, 0, 890); err != nil {
		t.Fatal(err)
	}
	if err := b.ask(busy, 1, 1); !isExceeded(err) {
		t.Errorf("a charge past the limit got %v", err)
	}
}

func TestNobodyWaitsLongForADeadReplica(t *testing.T) {
	t.Parallel()
	b, other := newBench(2, 1000), quota.NewAdmitter("other")
	b.burst(t, 10, quota.NewAdmitter("dead"))
	first := b.ask(other, 0, 990)
	b.now = b.now.Add(2 * quota.AllowanceLife)
	if second := b.ask(other, 0, 990); !errors.Is(first, quota.ErrSetAside) || !isExceeded(second) {
		t.Errorf("got %v, and then %v", first, second)
	}
}

func TestAnAllowanceDoesNotOutliveWhatItWasJudgedBy(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*bench){
		"the limit is lowered":       func(b *bench) { b.setLimit(10) },
		"a full namespace moves in":  func(b *bench) { b.store(version{namespace: 1, quotaNamespaces: []string{"org", "root"}, used: 995}) },
		"a recount raises the usage": func(b *bench) { b.store(version{namespace: 1, quotaNamespaces: []string{"root"}, used: 995}) },
	} {
		t.Run(name, func(t *testing.T) {
			b, a := newBench(2, 1000), quota.NewAdmitter("east")
			if b.burst(t, 10, a); !slices.ContainsFunc(b.ledger.Reservations, quota.Reservation.IsAllowance) {
				t.Fatal("no allowance was taken")
			}
			change(b)
			if err := b.ask(a, 0, 1); !isExceeded(err) {
				t.Errorf("got %v", err)
			}
		})
	}
}
