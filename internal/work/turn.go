package work

import (
	"context"
	"errors"
	"time"
)

// interruptAfter is how long a revocation waits for the same key's other work, before that is interrupted.
const interruptAfter = 100 * time.Millisecond

// ErrInterrupted says that a request was cancelled to make way for a revocation. It may have been stored all the same.
var ErrInterrupted = errors.New("interrupted for a revocation")

// Turn is one reconcile of one key. Two turns of the same key never overlap.
type Turn struct {
	Key  string
	Lane Lane

	queue *Queue
	tree  *treeQueue
}

// NoteWrite tells the scheduler how a write ended.
func (t Turn) NoteWrite(err error) { t.tree.failing.Store(err != nil) }

// ShouldYield reports whether a long turn should end early: more urgent work is running, or a revocation is waiting for this key.
func (t Turn) ShouldYield() bool {
	t.queue.mu.Lock()
	revocationWaits := t.revocationWaits()
	t.queue.mu.Unlock()
	return revocationWaits || t.queue.scheduler.crowded(t.Lane, t.tree)
}

func (t Turn) revocationWaits() bool { return t.queue.items[t.Key].mayRevoke && t.Lane != Revoke }

// Interruptible returns a context that ends with the cause ErrInterrupted, so that a slow webhook cannot hold up a revocation.
// Many changes ask for the Revoke lane and then take nothing away. So while one waits for this key, inTheWay is asked
// every interruptAfter, from another goroutine, and the context ends only if it says yes. That never happens twice in a row,
// or a tenant could keep policy out by revoking without a pause. Call release when the requests have ended.
func (t Turn) Interruptible(ctx context.Context, inTheWay func() bool) (_ context.Context, release func()) {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	it := t.queue.items[t.Key]
	if t.Lane == Revoke {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	if !it.interrupted {
		it.interrupt = func() {
			defer cancel(ErrInterrupted)
			// The next turn meets the same panic, and logs it.
			defer func() { _ = recover() }()
			for ticks := time.Tick(interruptAfter); ; {
				select {
				case <-ctx.Done():
					return
				case <-ticks:
					if inTheWay() {
						return
					}
				}
			}
		}
		if t.revocationWaits() {
			go it.interrupt()
		}
	}
	return ctx, func() {
		cancel(nil)
		t.queue.mu.Lock()
		defer t.queue.mu.Unlock()
		it.interrupt, it.interrupted = nil, errors.Is(context.Cause(ctx), ErrInterrupted)
	}
}

// LastAsked returns when a change last asked for a turn for this key. Every change that the turn acts on came before that moment.
func (t Turn) LastAsked() time.Time {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	return t.queue.items[t.Key].lastAsked
}

// Subtree returns the top of the subtree that the key was queued with, or "".
func (t Turn) Subtree() string {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	return t.queue.items[t.Key].subtree
}
