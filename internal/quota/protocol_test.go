package quota_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/quota"
)

// flaw leaves one rule of the protocol out, to show that the model notices.
type flaw string

const (
	sound        flaw = ""
	noFloor      flaw = "replicas do not wait for the floor"
	noSwap       flaw = "the ledger is written unconditionally"
	expiryByTime flaw = "reservations are dropped without a fence"
	noFences     flaw = "allowances are taken back without fences"
	blindToFence flaw = "replicas spend an allowance after they have seen a fence"
)

// version is a backing quota as the API server stores it. The model's own sums use only these.
type version struct {
	namespace       int
	revision        uint64
	quotaNamespaces []string
	used            int64
	fence           string
}

// write is a status update that the API server has asked about.
type write struct {
	base version
	used int64
	// seen is how far every replica's watch had come when it was judged.
	seen uint64
}

type replica struct {
	// admitter is nil for a replica of release 1, which takes no allowances and knows nothing of them.
	admitter *quota.Admitter
	usage    *quota.Usage
	watched  uint64
	waiting  []write
	// record and recordVersion are the ledger as last read. proposal is on its way to replace it.
	record        string
	recordVersion int
	proposal      string
	proposed      []write
}

type world struct {
	*rand.Rand

	flaw   flaw
	limits map[string]int64
	quotas quota.Set
	// history is indexed by revision less one.
	history, current []version
	record           string
	recordVersion    int
	replicas         []*replica
	asked, admitted  []write
	// arrivals is the usage that moves brought to each holder, by revision.
	arrivals map[string]map[uint64]int64
	landed   int
	violated error

	// In a roomy world the limits are high enough for allowances.
	roomy         bool
	now           time.Time
	started, paid int
	reclaiming    *reclaim
	// greedy counts down the requests after a reclaim, which more often ask for all that is free.
	greedy int
}

// reclaim is the leader's progress in taking allowances back.
type reclaim struct {
	lost     []quota.Reservation
	mark     string
	unfenced []int
	floor    uint64
}

func places() [][]string { return [][]string{{"east"}, {"east", "team"}, {"east", "team"}, {"west"}} }

func newWorld(seed uint64, f flaw, roomy bool) *world {
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 0)), flaw: f, limits: map[string]int64{"east": 7, "team": 4, "west": 3},
		quotas: quota.Set{}, arrivals: map[string]map[uint64]int64{}, current: make([]version, 6), roomy: roomy,
	}
	for quotaNamespace, limit := range w.limits {
		if roomy {
			limit *= 16
			w.limits[quotaNamespace] = limit
		}
		w.quotas[quotaNamespace] = []*quota.Quota{{Account: quota.Account{Namespace: quotaNamespace}, Name: "budget", Hard: pods(limit)}}
		w.arrivals[quotaNamespace] = map[uint64]int64{}
	}
	for namespace := range w.current {
		w.store(version{namespace: namespace, quotaNamespaces: places()[namespace%len(places())]})
	}
	for range 3 {
		w.replicas = append(w.replicas, w.startReplica())
	}
	return w
}

func pods(count int64) corev1.ResourceList {
	return corev1.ResourceList{"pods": *resource.NewQuantity(count, resource.DecimalSI)}
}

func (v version) backing() *quota.Backing {
	return &quota.Backing{
		Identity: propagate.Identity{Namespace: fmt.Sprint(v.namespace)}, Revision: v.revision, QuotaNamespaces: v.quotaNamespaces, Fence: v.fence,
		Lines: []quota.Line{{Resource: "pods", Used: pods(v.used)["pods"], Counted: true}},
	}
}

func (w *world) store(v version) {
	v.revision = uint64(len(w.history) + 1)
	w.history, w.current[v.namespace] = append(w.history, v), v
}

func (w *world) total(quotaNamespace string) (sum int64) {
	for _, v := range w.current {
		if slices.Contains(v.quotaNamespaces, quotaNamespace) {
			sum += v.used
		}
	}
	return sum
}

func (w *world) startReplica() *replica {
	r := &replica{usage: quota.NewUsage(), record: w.record, recordVersion: w.recordVersion}
	if w.started++; w.started%4 != 0 {
		r.admitter = quota.NewAdmitter(fmt.Sprint(w.started))
	}
	w.deliver(r, len(w.history))
	return r
}

func (w *world) deliver(r *replica, events int) {
	for ; events > 0 && r.watched < uint64(len(w.history)); events-- {
		b := w.history[r.watched].backing()
		r.usage.Set(b.Key(), b)
		r.watched++
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const ledgerUID types.UID = "ledger"

func (w *world) charge(request write) quota.Charge {
	return quota.NewCharge(request.base.backing(), pods(request.used), nil, w.quotas)
}

func (w *world) stamp(request write) write {
	request.seen = slices.MinFunc(w.replicas, func(a, b *replica) int { return int(a.watched) - int(b.watched) }).watched
	return request
}

// spend admits what the replica's allowances cover, also while a write of its own is on the way.
func (w *world) spend(r *replica) {
	r.waiting = slices.DeleteFunc(r.waiting, func(request write) bool {
		if r.admitter == nil || request.base.revision > r.watched || !r.admitter.Spend(r.usage, r.watched, w.charge(request), w.now) {
			return false
		}
		w.admitted = append(w.admitted, w.stamp(request))
		w.paid++
		return true
	})
}

// judge is a replica's decision on the requests whose base it has seen.
func (w *world) judge(r *replica) {
	w.spend(r)
	ledger := must(quota.DecodeLedger(r.record, ledgerUID))
	if r.proposal != "" || r.watched < ledger.Floor && w.flaw != noFloor {
		return
	}
	var (
		batch   []write
		charges []quota.Charge
	)
	r.waiting = slices.DeleteFunc(r.waiting, func(request write) bool {
		if request.base.revision <= r.watched {
			batch, charges = append(batch, request), append(charges, w.charge(request))
		}
		return request.base.revision <= r.watched
	})
	proposal := r.propose(ledger, charges, w.now)
	for i, refusal := range proposal.Refusals {
		if refusal == nil {
			r.proposed = append(r.proposed, w.stamp(batch[i]))
		}
	}
	if proposal.Changed {
		r.proposal = must(proposal.Next.Encode(ledgerUID))
	} else if r.admitter != nil {
		r.admitter.Commit()
	}
}

func (r *replica) propose(ledger quota.Ledger, charges []quota.Charge, now time.Time) quota.Proposal {
	if r.admitter != nil {
		return r.admitter.Propose(ledger, r.usage, r.watched, charges, now)
	}
	proposal := quota.Proposal{Next: ledger.Settled(r.usage, r.watched)}
	for _, c := range charges {
		proposal.Refusals = append(proposal.Refusals, proposal.Next.Reserve(r.usage, c))
	}
	proposal.Changed = slices.Contains(proposal.Refusals, nil)
	return proposal
}

func (w *world) swap(r *replica, answerArrives bool) {
	if r.proposal == "" {
		return
	}
	won := r.recordVersion == w.recordVersion || w.flaw == noSwap
	if won {
		w.record, w.recordVersion = r.proposal, w.recordVersion+1
	}
	if won && answerArrives {
		w.admitted = append(w.admitted, r.proposed...)
		if r.admitter != nil {
			r.admitter.Commit()
		}
	} else {
		r.waiting = append(r.waiting, r.proposed...)
	}
	r.record, r.recordVersion, r.proposal, r.proposed = w.record, w.recordVersion, "", nil
}

// land is the API server's conditional write. A tree may be over its limit only by what moves, which are
// always admitted, brought in unseen by whoever judged.
func (w *world) land(admitted write) {
	v := w.current[admitted.base.namespace]
	if v.revision != admitted.base.revision {
		return
	}
	v.used = admitted.used
	w.store(v)
	w.landed++
	for _, quotaNamespace := range v.quotaNamespaces {
		allowed := w.limits[quotaNamespace]
		for revision, brought := range w.arrivals[quotaNamespace] {
			if revision > admitted.seen {
				allowed += brought
			}
		}
		if total := w.total(quotaNamespace); total > allowed && w.violated == nil {
			w.violated = fmt.Errorf("at revision %d, %s uses %d of %d", len(w.history), quotaNamespace, total, allowed)
		}
	}
}

func (w *world) move(v version) {
	old := v.quotaNamespaces
	v.quotaNamespaces = places()[w.IntN(len(places()))]
	w.store(v)
	for _, quotaNamespace := range v.quotaNamespaces {
		if !slices.Contains(old, quotaNamespace) {
			w.arrivals[quotaNamespace][uint64(len(w.history))] = v.used
		}
	}
}

// expire takes every open reservation for lost, however young: safety must not rest on the wait.
func (w *world) expire() {
	ledger := must(quota.DecodeLedger(w.record, ledgerUID))
	if w.flaw == expiryByTime {
		w.record, w.recordVersion = must(quota.Ledger{Floor: uint64(len(w.history))}.Encode(ledgerUID)), w.recordVersion+1
		return
	}
	for _, reservation := range ledger.Without(quota.Reservation.IsAllowance).Reservations {
		if v := w.history[reservation.Base-1]; w.current[v.namespace].revision == v.revision {
			w.store(v)
		}
	}
}

// reclaimStep takes one step towards taking every allowance back, though its replica may be alive and spending.
func (w *world) reclaimStep() {
	ledger := must(quota.DecodeLedger(w.record, ledgerUID))
	switch c := w.reclaiming; {
	case c == nil:
		c = &reclaim{mark: fmt.Sprint(w.recordVersion), floor: uint64(len(w.history))}
		c.lost = ledger.Without(func(r quota.Reservation) bool { return !r.IsAllowance() }).Reservations
		for _, v := range w.current {
			if w.flaw != noFences && slices.ContainsFunc(c.lost, func(r quota.Reservation) bool { return r.Covers(v.backing()) }) {
				c.unfenced = append(c.unfenced, v.namespace)
			}
		}
		if len(c.lost) > 0 {
			w.reclaiming = c
		}
	case len(c.unfenced) > 0:
		v := w.current[c.unfenced[0]]
		if w.flaw != blindToFence {
			v.fence = c.mark
		}
		w.store(v)
		c.unfenced, c.floor = c.unfenced[1:], uint64(len(w.history))
	default:
		next := ledger.Without(func(r quota.Reservation) bool { return slices.ContainsFunc(c.lost, r.SameEntry) })
		next.Floor = max(next.Floor, c.floor)
		w.record, w.recordVersion, w.reclaiming = must(next.Encode(ledgerUID)), w.recordVersion+1, nil
		w.greedy = 6
	}
}

// amount is what a request asks for. In a roomy world some ask for all that is free, which any unseen charge makes too much.
func (w *world) amount(v version) int64 {
	w.greedy--
	if !w.roomy || w.IntN(25) > 0 && (w.greedy < 0 || w.IntN(2) > 0) {
		return 1 + w.Int64N(2)
	}
	free := w.limits["east"]
	for _, quotaNamespace := range v.quotaNamespaces {
		free = min(free, w.limits[quotaNamespace]-w.total(quotaNamespace))
	}
	return max(free, 1)
}

func (w *world) step(moves bool) {
	w.now = w.now.Add(3 * time.Millisecond)
	if w.roomy && (w.reclaiming != nil || w.IntN(30) == 0) {
		w.reclaimStep()
	}
	i := w.IntN(len(w.replicas))
	r, v := w.replicas[i], w.current[w.IntN(len(w.current))]
	switch dice := w.IntN(100); {
	case dice < 18:
		request := write{base: v, used: v.used + w.amount(v)}
		w.asked, r.waiting = append(w.asked, request), append(r.waiting, request)
	case dice < 22 && len(w.asked) > 0: // A retry, perhaps at another replica.
		r.waiting = append(r.waiting, w.asked[max(len(w.asked)-1-w.IntN(4), 0)])
	case dice < 40:
		w.judge(r)
	case dice < 56:
		w.swap(r, w.IntN(8) > 0)
	case dice < 70 && len(w.admitted) > 0: // In any order, however late, or not at all.
		j := w.IntN(len(w.admitted))
		if w.IntN(6) > 0 {
			w.land(w.admitted[j])
		}
		w.admitted = slices.Delete(w.admitted, j, j+1)
	case dice < 70:
	case dice < 88:
		w.deliver(r, 1+w.IntN(3))
	case dice < 95 && v.used > 0: // A deletion, and its recount.
		v.used -= 1 + w.Int64N(v.used)
		w.store(v)
	case dice == 95 && moves, dice == 96 && moves:
		w.move(v)
	case dice == 97, dice == 98:
		w.expire()
	case dice == 99:
		w.replicas[i] = w.startReplica()
	}
}

// fill ends all faults, and has one replica admit all that it will.
func (w *world) fill() {
	w.expire()
	for range 2 {
		for w.reclaimStep(); w.reclaiming != nil; {
			w.reclaimStep()
		}
	}
	w.admitted, w.replicas = nil, []*replica{w.startReplica()}
	r := w.replicas[0]
	for range w.limits["east"] {
		for _, v := range w.current {
			r.waiting = []write{{base: v, used: v.used + 1}}
			w.judge(r)
			w.swap(r, true)
			for _, admitted := range w.admitted {
				w.land(admitted)
			}
			w.admitted = nil
			w.deliver(r, len(w.history))
		}
		// Let the allowances end, and go back.
		w.now = w.now.Add(time.Minute)
		w.judge(r)
		w.swap(r, true)
	}
}

const (
	modelSeeds = 200
	modelSteps = 800
)

func TestProtocolNeverOvershootsAndLosesNoRoom(t *testing.T) {
	t.Parallel()
	landed, paid := 0, 0
	for seed := range uint64(2 * modelSeeds) {
		w, moves := newWorld(seed, sound, seed >= modelSeeds), seed%2 == 1
		for range modelSteps {
			w.step(moves)
		}
		landed, paid = landed+w.landed, paid+w.paid
		if w.fill(); w.violated != nil {
			t.Fatalf("seed %d: %v", seed, w.violated)
		}
		for _, v := range w.current {
			if !slices.ContainsFunc(v.quotaNamespaces, func(quotaNamespace string) bool { return w.total(quotaNamespace) >= w.limits[quotaNamespace] }) {
				t.Fatalf("seed %d: namespace %d is refused though all of %v have room", seed, v.namespace, v.quotaNamespaces)
			}
		}
		if open := must(quota.DecodeLedger(w.record, ledgerUID)).Settled(w.replicas[0].usage, w.replicas[0].watched); len(open.Reservations) > 0 {
			t.Fatalf("seed %d: reservations stay open at rest: %+v", seed, open)
		}
	}
	if landed < 10*modelSeeds || paid < modelSeeds {
		t.Errorf("only %d charges landed among the faults, and allowances paid for %d, which proves little", landed, paid)
	}
}

func TestProtocolNeedsEachOfItsRules(t *testing.T) {
	t.Parallel()
	for f, roomy := range map[flaw]bool{noFloor: false, noSwap: false, expiryByTime: false, noFences: true, blindToFence: true} {
		t.Run(string(f), func(t *testing.T) {
			for seed := range uint64(modelSeeds) {
				w := newWorld(seed, f, roomy)
				for range modelSteps {
					w.step(seed%2 == 1)
				}
				if w.violated != nil {
					return
				}
			}
			t.Error("the model found no overshoot")
		})
	}
}
