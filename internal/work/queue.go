package work

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/espalier-k8s/espalier/internal/rollout"
)

const turnTimeout = 2 * time.Minute

// ErrStale says that the cache was behind. The turn is repeated, and nothing is logged.
var ErrStale = errors.New("the cache was behind the API server")

// Stale reports whether an error only means that somebody else wrote first.
func Stale(err error) bool {
	if DeniedByWebhook(err) {
		return false
	}
	return errors.Is(err, ErrStale) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// DeniedByWebhook reports whether an admission webhook refused the request. A webhook chooses its own code, reason
// and details, so only the words that the API server puts before its message tell its 404 or 409 from a real one.
func DeniedByWebhook(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && strings.HasPrefix(status.Status().Message, `admission webhook "`)
}

// Handler does a turn's work. After an error the key gets another turn.
type Handler func(ctx context.Context, turn Turn) error

// Queue holds each key once, in the most urgent lane that was asked for.
type Queue struct {
	name      string
	scheduler *Scheduler

	mu     sync.Mutex
	items  map[string]*item
	timers map[string]*timer
	lanes  [laneCount]lane
	// launch is set while the queue runs.
	launch func(*item, *treeQueue, Lane)
}

type item struct {
	key, tree        string
	lane             Lane
	since, lastAsked time.Time
	pending, running bool
	failures         int
	// subtree is the top of the latest subtree that the key was queued with, or "".
	subtree string
	// mayRevoke says that the Revoke lane has been asked for since the latest turn began. The key may wait in a more urgent lane.
	mayRevoke bool
	// interrupt is set while a turn runs that a revocation may interrupt. It returns when it has, or the requests have ended.
	interrupt func()
	// interrupted says that the latest such turn was, so the next one runs to its end.
	interrupted bool
}

type timer struct {
	*time.Timer

	due  time.Time
	lane Lane
}

type lane struct {
	trees map[string]*treeQueue
	// ring holds the trees that have items waiting; the first is served next.
	ring    []*treeQueue
	running int
	depth   prometheus.Gauge
	lag     prometheus.Observer
}

type treeQueue struct {
	name string
	// waiting can still hold items that have moved to a more urgent lane. startNext skips them.
	waiting []*item
	running int
	// failing says that the latest write of the tree's turns failed.
	failing atomic.Bool
}

// NewQueue returns a queue that collects keys until it is run.
func (s *Scheduler) NewQueue(name string) *Queue {
	q := &Queue{name: name, scheduler: s, items: map[string]*item{}, timers: map[string]*timer{}}
	for l := range laneCount {
		q.lanes[l] = lane{
			trees: map[string]*treeQueue{},
			depth: s.depth.WithLabelValues(name, l.String()),
			lag:   s.lag.WithLabelValues(name, l.String()),
		}
	}
	return q
}

// Add asks for a turn for each key. The keys are charged to the first one's tree.
func (q *Queue) Add(lane Lane, keys ...string) {
	now := time.Now()
	q.add(lane, keys, func(it *item) { it.lastAsked = now })
}

// AddSubtree is Add for a namespace, followed by its descendants. Their turns can then share live reads.
func (q *Queue) AddSubtree(lane Lane, subtree []string) {
	now := time.Now()
	q.add(lane, subtree, func(it *item) { it.lastAsked, it.subtree = now, subtree[0] })
}

// Resume asks for a turn that goes on with earlier work, or that follows the controller's own write.
// Unlike Add, it leaves the live reads that were made for that work valid.
func (q *Queue) Resume(lane Lane, key string) { q.add(lane, []string{key}, func(*item) {}) }

func (q *Queue) add(lane Lane, keys []string, note func(*item)) {
	if len(keys) == 0 {
		return
	}
	tree, now := q.scheduler.treeOf(keys[0]), time.Now()
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, key := range keys {
		it := q.items[key]
		if it == nil {
			it = &item{key: key, lastAsked: now}
			q.items[key] = it
		}
		note(it)
		if lane == Revoke && !it.mayRevoke {
			if it.mayRevoke = true; it.interrupt != nil {
				go it.interrupt()
			}
		}
		switch {
		case !it.pending:
			it.since = now
		case it.lane <= lane:
			continue
		default:
			q.countWaiting(it.lane, -1)
		}
		it.tree, it.lane, it.pending = tree, lane, true
		q.countWaiting(lane, 1)
		if !it.running {
			q.push(it)
		}
	}
	q.dispatch()
}

func (q *Queue) countWaiting(lane Lane, change int) {
	q.lanes[lane].depth.Add(float64(change))
	q.scheduler.countWaiting(lane, change)
}

// AddEach is Add for keys of many trees.
func (q *Queue) AddEach(lane Lane, keys ...string) {
	for _, key := range keys {
		q.Add(lane, key)
	}
}

// AddAfter asks for a turn after a delay. If a key is asked for several times, the earliest time and the most urgent lane win.
func (q *Queue) AddAfter(lane Lane, key string, delay time.Duration) {
	if delay <= 0 {
		q.Add(lane, key)
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	next := &timer{due: time.Now().Add(delay), lane: lane}
	if earlier := q.timers[key]; earlier != nil {
		earlier.lane = min(earlier.lane, lane)
		if !earlier.due.After(next.due) {
			return
		}
		earlier.Stop()
		next.lane = earlier.lane
	}
	q.timers[key] = next
	next.Timer = time.AfterFunc(delay, func() {
		q.mu.Lock()
		if q.timers[key] == next {
			delete(q.timers, key)
		}
		lane := next.lane
		q.mu.Unlock()
		q.Add(lane, key)
	})
}

// Run hands out turns until ctx ends, and waits for those that are running.
func (q *Queue) Run(ctx context.Context, handle Handler) {
	var turns sync.WaitGroup
	q.mu.Lock()
	q.launch = func(it *item, tree *treeQueue, lane Lane) {
		since, done := it.since, q.scheduler.Hurry(lane)
		turns.Go(func() {
			err := q.take(ctx, handle, Turn{Key: it.key, Lane: lane, queue: q, tree: tree})
			done()
			q.lanes[lane].lag.Observe(time.Since(since).Seconds())
			q.retry(it, lane, err)
			q.finish(it, tree, lane)
		})
	}
	q.dispatch()
	q.mu.Unlock()

	<-ctx.Done()
	q.mu.Lock()
	q.launch = nil
	q.mu.Unlock()
	turns.Wait()
}

func (q *Queue) take(ctx context.Context, handle Handler, turn Turn) (err error) {
	turnCtx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	defer func() {
		// Recover, so that one unusual object cannot crash the process that also serves admission.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if err != nil && !Stale(err) && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "Turn failed, and will be repeated", "controller", q.name, "key", turn.Key)
		}
	}()
	return handle(turnCtx, turn)
}

// retry schedules another turn after an error. It needs no lock, because the item's turn has not ended yet.
func (q *Queue) retry(it *item, lane Lane, err error) {
	const quickRetries = 3
	if err == nil {
		it.failures = 0
		return
	}
	it.failures++
	if it.failures <= quickRetries && Stale(err) {
		q.AddAfter(lane, it.key, time.Duration(it.failures)*10*time.Millisecond)
		return
	}
	q.AddAfter(Retry, it.key, rollout.Backoff(it.failures))
}

func (q *Queue) finish(it *item, tree *treeQueue, lane Lane) {
	q.mu.Lock()
	defer q.mu.Unlock()
	it.running = false
	tree.running--
	q.lanes[lane].running--
	q.lanes[lane].dropIfIdle(tree)
	if it.pending {
		q.push(it)
	} else if it.failures == 0 {
		delete(q.items, it.key)
	}
	q.dispatch()
}

func (q *Queue) push(it *item) {
	l := &q.lanes[it.lane]
	tree := l.trees[it.tree]
	if tree == nil {
		tree = &treeQueue{name: it.tree}
		l.trees[it.tree] = tree
	}
	if len(tree.waiting) == 0 {
		l.ring = append(l.ring, tree)
	}
	tree.waiting = append(tree.waiting, it)
}

// dispatch starts as many turns as the limits allow, one tree after another.
func (q *Queue) dispatch() {
	if q.launch == nil {
		return
	}
	for id := range laneCount {
		l := &q.lanes[id]
		for passed := 0; passed < len(l.ring) && l.running < turnsAtMost; {
			tree := l.ring[0]
			l.ring = l.ring[1:]
			if tree.running == 0 || l.running < turnsPerLane && tree.running < q.scheduler.share(id, tree) {
				passed = 0
				q.startNext(id, tree)
			} else {
				passed++
			}
			if len(tree.waiting) > 0 {
				l.ring = append(l.ring, tree)
			}
			l.dropIfIdle(tree)
		}
	}
}

func (q *Queue) startNext(id Lane, tree *treeQueue) {
	it := tree.waiting[0]
	tree.waiting = tree.waiting[1:]
	if !it.pending || it.running || it.lane != id {
		return
	}
	it.pending, it.running, it.mayRevoke = false, true, false
	tree.running++
	q.lanes[id].running++
	q.countWaiting(id, -1)
	q.launch(it, tree, id)
}

func (l *lane) dropIfIdle(tree *treeQueue) {
	if tree.running == 0 && len(tree.waiting) == 0 {
		delete(l.trees, tree.name)
	}
}
