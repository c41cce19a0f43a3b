package review

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"
)

// What a requester may spend in one replica. An access review costs 1.
const (
	// RequestCost is the price of a review by itself, so that 10 are answered each second, after a burst of 100.
	RequestCost = 25
	perSecond   = 250
	burst       = 2500
)

// Limiter bounds the work that each requester causes. It is safe for concurrent use.
type Limiter struct {
	mu      sync.Mutex
	buckets *lru.Cache
}

// NewLimiter returns a limiter in which nobody has spent anything.
func NewLimiter() *Limiter {
	const requesters = 4096
	return &Limiter{buckets: lru.New(requesters)}
}

// Spend charges a requester, and returns 0. If she cannot afford it, it charges nothing and returns how long she must wait.
func (l *Limiter) Spend(requester string, cost int, now time.Time) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	cached, _ := l.buckets.Get(requester)
	bucket, found := cached.(*rate.Limiter)
	if !found {
		bucket = rate.NewLimiter(perSecond, burst)
		l.buckets.Add(requester, bucket)
	}
	reservation := bucket.ReserveN(now, cost)
	wait := reservation.DelayFrom(now)
	if wait > 0 {
		reservation.CancelAt(now)
	}
	return wait
}
