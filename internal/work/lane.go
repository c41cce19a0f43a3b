// Package work schedules the controllers' turns, so that one tenant cannot stall another.
package work

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Lane is a class of work. Each has workers of its own, which the trees share in turn.
type Lane int

// Lanes, most urgent first.
const (
	// Onboard is for a namespace that somebody is waiting to use.
	Onboard Lane = iota
	// Revoke takes access away.
	Revoke
	// Bulk is every other update.
	Bulk
	// Retry is for what has failed before, and for sources that will not keep still.
	Retry

	laneCount
)

func (l Lane) String() string { return [laneCount]string{"onboard", "revoke", "bulk", "retry"}[l] }

const (
	// turnsPerTree is enough to keep an API server busy.
	turnsPerTree = 16
	// turnsPerLane is shared by the trees that already have a turn running.
	turnsPerLane = 32
	// turnsAtMost leaves room above that for each other tree's first turn, however slow the rest are.
	turnsAtMost = 64
	// turnsWhenYielding keeps a lane moving, so that urgent work slows it but never stops it.
	turnsWhenYielding = 1
	turnsForRetries   = 1
	// urgentFor bounds how long a stuck turn makes others yield.
	urgentFor = 250 * time.Millisecond
	// onboardingGap spans the wait between the turns that onboard one namespace, or the others would rush into it.
	onboardingGap = 30 * time.Millisecond
)

// Scheduler is what the queues of one process share: the API server's attention, and their metrics.
type Scheduler struct {
	treeOf func(key string) string
	depth  *prometheus.GaugeVec
	lag    *prometheus.HistogramVec

	mu        sync.Mutex
	running   [laneCount]int
	lastStart [laneCount]time.Time
	// onboarded is when a turn in the Onboard lane last ended.
	onboarded time.Time
}

// NewScheduler shares work between the trees that treeOf names.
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

func (s *Scheduler) crowded(lane Lane) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for above := range lane {
		if s.running[above] > 0 && time.Since(s.lastStart[above]) < urgentFor {
			return true
		}
	}
	return lane > Revoke && time.Since(s.onboarded) < onboardingGap
}

// share is how many turns one tree may now run in a lane.
func (s *Scheduler) share(lane Lane) int {
	switch {
	case s.crowded(lane):
		return turnsWhenYielding
	case lane == Retry:
		return turnsForRetries
	}
	return turnsPerTree
}
