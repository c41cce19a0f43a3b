package quota

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// These times decide only who waits and how often the ledger is written. No limit depends on them.
const (
	// AllowanceLife is how long a replica spends an allowance before it gives the rest back.
	AllowanceLife = time.Second
	// allowancePatience is the age at which an allowance counts as lost, so that charges no longer wait for it.
	allowancePatience = 2 * AllowanceLife
	// Quotas are busy after busyStreak charges that each came within busyGap of the one before.
	busyStreak, busyGap = 4, 200 * time.Millisecond
)

// ErrSetAside is the answer to a charge that fits only once an allowance has come back. The caller asks again.
var ErrSetAside = errors.New("the last room in a hierarchical quota is set aside for other requests; try again shortly")

// Admitter decides on the charges that reach one replica, and holds its allowances. It is not safe for concurrent use.
type Admitter struct {
	prefix  string
	serial  int
	stopped bool
	held    []*allowance
	// streaks is keyed by a quota group and the namespaces of its quotas.
	streaks map[string]streak
	// firstSeen holds when this replica first met each allowance in the ledger.
	firstSeen map[string]time.Time
}

type streak struct {
	charges int
	last    time.Time
}

type allowance struct {
	Reservation

	// quotas and epoch are what the allowance was judged by. It cannot be spent once either has changed.
	quotas []*Quota
	epoch  uint64
	until  time.Time
	// stored says that the ledger is known to hold it, and closed that it is on its way back.
	stored, closed bool
	left           corev1.ResourceList
	// spent lists the charges that it has paid for.
	spent Ledger
}

// NewAdmitter takes an ID that no other process has, or has had.
func NewAdmitter(id string) *Admitter {
	return &Admitter{prefix: allowancePrefix + id + ":", streaks: map[string]streak{}}
}

// Spend reports whether an allowance has paid for the charge. If so, the caller may admit it with no write.
func (a *Admitter) Spend(usage *Usage, watched uint64, c Charge, now time.Time) bool {
	b := usage.backings[c.Key()]
	for _, held := range a.held {
		if b == nil || !held.open(usage, now) || !held.Covers(b) || !held.sameAccounts(c.Reservation) || !slices.Equal(held.quotas, c.Quotas) {
			continue
		}
		// Check the limits too, because a recount can have raised the usage since the allowance was taken.
		left, spent := deduct(held.left, c), held.spent.Settled(usage, watched)
		if left != nil && spent.Reserve(usage, c) == nil {
			held.left, held.spent = left, spent
			a.countStreak(c, now)
			return true
		}
	}
	return false
}

func (h *allowance) open(usage *Usage, now time.Time) bool {
	return h.stored && !h.closed && h.epoch == usage.epoch && now.Before(h.until)
}

// Proposal is a decision on a batch of charges.
type Proposal struct {
	// Next must be stored in place of the ledger that it came from, if Changed, before any charge is admitted.
	Next    Ledger
	Changed bool
	// Refusals has an entry for each charge: nil, ErrOutdated, ErrSetAside or an ExceededError.
	Refusals []error
}

// Propose gives back the allowances that have ended, reserves the charges that fit, and takes allowances where quotas are busy.
// If there are charges, the usage must have reached the ledger's Floor. Call Commit once the proposal is stored.
func (a *Admitter) Propose(ledger Ledger, usage *Usage, watched uint64, charges []Charge, now time.Time) Proposal {
	maps.DeleteFunc(a.streaks, func(_ string, s streak) bool { return now.Sub(s.last) > busyGap })
	a.noteAllowances(ledger, now)
	var p Proposal
	p.Next, p.Changed = a.giveBack(ledger, usage, charges, now)
	p.Next = p.Next.Settled(usage, watched)
	for _, c := range charges {
		p.Refusals = append(p.Refusals, a.reserve(&p.Next, usage, c, now))
	}
	// Take allowances last, so that none stands in the way of its own batch.
	for i, c := range charges {
		switch {
		case p.Refusals[i] == nil:
			p.Changed = true
			a.takeIfBusy(&p.Next, usage, c, now)
		case errors.Is(p.Refusals[i], ErrSetAside) && !p.Next.contested(c.Reservation):
			p.Changed = true
			a.take(&p.Next, usage, c, nil, now)
		}
	}
	return p
}

// Commit records that the last proposal has been stored, or that it changed nothing.
func (a *Admitter) Commit() {
	a.held = slices.DeleteFunc(a.held, func(held *allowance) bool { return held.closed })
	for _, held := range a.held {
		held.stored = true
	}
}

// Due returns when the first allowance ends, and so needs a proposal to give it back. It returns false if there is none.
func (a *Admitter) Due() (time.Time, bool) {
	if len(a.held) == 0 {
		return time.Time{}, false
	}
	return slices.MinFunc(a.held, func(a, b *allowance) int { return a.until.Compare(b.until) }).until, true
}

// Recall ends the allowances whose room a charge is waiting for, and reports whether there were any.
func (a *Admitter) Recall(ledger Ledger) (recalled bool) {
	for _, held := range a.held {
		if len(held.Used) > 0 && !held.until.IsZero() && ledger.contested(held.Reservation) {
			held.until, recalled = time.Time{}, true
		}
	}
	return recalled
}

// Stop makes the next proposal give every allowance back. None is taken after it.
func (a *Admitter) Stop() { a.stopped = true }

func (a *Admitter) noteAllowances(ledger Ledger, now time.Time) {
	seen := map[string]time.Time{}
	for _, r := range ledger.Reservations {
		if at, found := a.firstSeen[r.Name]; found {
			seen[r.Name] = at
		} else if r.IsAllowance() {
			seen[r.Name] = now
		}
	}
	a.firstSeen = seen
}

// giveBack replaces each allowance that has ended, or that has failed to cover one of the charges, by the charges that it paid for.
func (a *Admitter) giveBack(ledger Ledger, usage *Usage, charges []Charge, now time.Time) (next Ledger, changed bool) {
	kept := map[string]bool{}
	next = Ledger{Floor: ledger.Floor, Reservations: slices.Clone(ledger.Reservations)}
	for _, held := range a.held {
		// If the ledger lacks it, the leader has fenced it, or the ledger has been deleted or restored.
		_, listed := a.firstSeen[held.Name]
		fellShort := len(held.Used) > 0 && slices.ContainsFunc(charges, func(c Charge) bool { return held.sameAccounts(c.Reservation) })
		held.closed = a.stopped || !listed || fellShort || !held.open(usage, now)
		if kept[held.Name] = !held.closed; held.closed && listed {
			next.Floor = max(next.Floor, held.spent.Floor)
			for _, r := range held.spent.Reservations {
				next.record(r)
			}
		}
	}
	ended := func(r Reservation) bool { return strings.HasPrefix(r.Name, a.prefix) && !kept[r.Name] }
	return next.Without(ended), slices.ContainsFunc(next.Reservations, ended)
}

// reserve is Ledger.Reserve, but it does not refuse a charge for room that is about to come back.
func (a *Admitter) reserve(ledger *Ledger, usage *Usage, c Charge, now time.Time) error {
	if ledger.Reserve(usage, c) == nil {
		return nil
	}
	afterwards := ledger.Without(func(r Reservation) bool { return r.IsAllowance() && now.Sub(a.firstSeen[r.Name]) < allowancePatience })
	if err := afterwards.Reserve(usage, c); err != nil {
		return err
	}
	return ErrSetAside
}

func (a *Admitter) countStreak(c Charge, now time.Time) int {
	key := string(c.QuotaGroup) + "/" + strings.Join(c.QuotaNamespaces, ",")
	a.streaks[key] = streak{charges: a.streaks[key].charges + 1, last: now}
	return a.streaks[key].charges
}

func (a *Admitter) takeIfBusy(ledger *Ledger, usage *Usage, c Charge, now time.Time) {
	if a.countStreak(c, now) < busyStreak || ledger.contested(c.Reservation) ||
		slices.ContainsFunc(a.held, func(held *allowance) bool { return !held.closed && held.sameAccounts(c.Reservation) }) {
		return
	}
	// Giving it back costs a write, so it must pay for at least two such charges.
	if amounts := ledger.spare(usage, c); deduct(deduct(amounts, c), c) != nil && ledger.mostlyEmpty() {
		a.take(ledger, usage, c, amounts, now)
	}
}

func (a *Admitter) take(ledger *Ledger, usage *Usage, c Charge, amounts corev1.ResourceList, now time.Time) {
	if a.stopped {
		return
	}
	a.serial++
	r := Reservation{
		Namespace: c.Namespace, Name: fmt.Sprint(a.prefix, a.serial), Base: allowanceBase,
		QuotaGroup: c.QuotaGroup, QuotaNamespaces: c.QuotaNamespaces, Used: amounts,
	}
	a.held = append(a.held, &allowance{Reservation: r, quotas: c.Quotas, epoch: usage.epoch, until: now.Add(AllowanceLife), left: amounts})
	ledger.Reservations = append(ledger.Reservations, r)
}
