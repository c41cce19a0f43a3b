// Package work schedules the controllers' turns, so that one tenant cannot stall another.
package work

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Lane is a priority class. Each lane has its own workers, and serves the trees round-robin.
type Lane int

// Lanes, most urgent first.
const (
	// Onboard is for a namespace that somebody is waiting to use.
	Onboard Lane = iota
	// Revoke is for changes that may take access away.
	Revoke
	// Bulk is every other update.
	Bulk
	// Retry is for what has failed before, and for sources that change very often.
	Retry

	laneCount
)

func (l Lane) String() string { return [laneCount]string{"onboard", "revoke", "bulk", "retry"}[l] }

const (
	// turnsPerTree is how many turns one tree may run at once in a lane. It is enough to keep an API server busy.
	turnsPerTree = 16
	// turnsPerLane is the limit above which only a tree that has no turn running may start one.
	turnsPerLane = 32
	// turnsAtMost is the hard limit of a lane. The gap above turnsPerLane keeps slow trees from blocking the others.
	turnsAtMost = 64
	// turnsWhenYielding applies while a more urgent lane is busy, so that urgent work slows a lane but never stops it.
	turnsWhenYielding = 1
	turnsForRetries   = 1
	// urgentFor is how long a running turn makes less urgent lanes yield, so that a stuck one cannot slow them for ever.
	urgentFor = 250 * time.Millisecond
	// onboardingGap keeps bulk work yielding in the short pauses between the turns that onboard one namespace.
	onboardingGap = 30 * time.Millisecond
	// A fan-out yields to onboarding for at most patienceAtMost in a row, and earns that back at one part in patienceShare of the
	// time. So a new namespace now and then goes first, and a steady stream of them shares the API server with the fan-out.
	patienceAtMost = 250 * time.Millisecond
	patienceShare  = 20
	// fanOutKeys is how many waiting keys make a fan-out.
	fanOutKeys = 32
)

// Scheduler lets the queues of all controllers yield to each other's urgent work, and holds their metrics.
type Scheduler struct {
	treeOf func(key string) string
	depth  *prometheus.GaugeVec
	lag    *prometheus.HistogramVec

	mu        sync.Mutex
	running   [laneCount]int
	lastStart [laneCount]time.Time
	// onboarded is when a turn in the Onboard lane last ended.
	onboarded time.Time
	// waiting counts the keys in the lanes Revoke and Bulk, and fannedOut is when they last made a fan-out.
	waiting   int
	fannedOut time.Time
	// impatience is how much of patienceAtMost had been used at the time checked.
	impatience time.Duration
	checked    time.Time
}

// NewScheduler returns a scheduler. treeOf names the tree that a key's work is charged to.
func NewScheduler(treeOf func(key string) string, metrics prometheus.Registerer) *Scheduler {
	s := &Scheduler{
		treeOf: treeOf,
		depth: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "hnc_queue_depth", Help: "Namespaces or objects waiting for a turn.",
		}, []string{"controller", "lane"}),
		lag: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "hnc_queue_lag_seconds", Help: "Time from a change being queued to the end of the turn that handled it.",
			Buckets: prometheus.ExponentialBuckets(0.005, 3, 11),
		}, []string{"controller", "lane"}),
	}
	metrics.MustRegister(s.depth, s.lag)
	return s
}

// Hurry makes less urgent lanes yield until the returned function is called, or urgentFor has passed.
func (s *Scheduler) Hurry(lane Lane) (done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[lane]++
	s.lastStart[lane] = time.Now()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running[lane]--
		if lane == Onboard {
			s.onboarded = time.Now()
		}
	}
}

func (s *Scheduler) countWaiting(lane Lane, change int) {
	if lane != Revoke && lane != Bulk {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting >= fanOutKeys {
		s.fannedOut = time.Now()
	}
	s.waiting += change
}

// FanningOut reports whether many keys are waiting for a turn, or were within the given time.
func (s *Scheduler) FanningOut(within time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waiting >= fanOutKeys || time.Since(s.fannedOut) < within
}

// crowded reports whether a tree's turns in a lane must yield to a more urgent one.
// A tree whose writes fail gains nothing from a share of the API server, so it always yields to onboarding.
func (s *Scheduler) crowded(lane Lane, tree *treeQueue) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	busy := func(above Lane) bool {
		return above < lane && s.running[above] > 0 && now.Sub(s.lastStart[above]) < urgentFor
	}
	onboarding := busy(Onboard) || lane > Revoke && now.Sub(s.onboarded) < onboardingGap
	if (lane == Revoke || lane == Bulk) && !tree.failing.Load() {
		elapsed := now.Sub(s.checked)
		s.checked, s.impatience = now, max(0, s.impatience-elapsed/patienceShare)
		if onboarding = onboarding && s.impatience < patienceAtMost; onboarding && s.waiting >= fanOutKeys {
			// Only the time in which turns keep asking counts, and not a pause before this one.
			s.impatience += min(elapsed, onboardingGap)
		}
	}
	return onboarding || busy(Revoke) || busy(Bulk)
}

// share returns how many turns a tree may now run in a lane.
func (s *Scheduler) share(lane Lane, tree *treeQueue) int {
	switch {
	case s.crowded(lane, tree):
		return turnsWhenYielding
	case lane == Retry:
		return turnsForRetries
	}
	return turnsPerTree
}
