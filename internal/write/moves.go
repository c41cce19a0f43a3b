package write

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/work"
)

const (
	movesKey    = "moves.json"
	swapTimeout = 10 * time.Second
)

// Moves records the changes of parent and the deletions in flight in a ConfigMap. All replicas change it by compare-and-swap,
// so that of two changes which together would close a cycle or leave orphans, the second sees the first.
type Moves struct {
	Writer

	// Namespace is the manager's own.
	Namespace string

	// mu guards the two fields below.
	mu      sync.Mutex
	waiting []*reservation
	writing bool
}

// reservation is one caller's move, and its answer once done is closed.
type reservation struct {
	ctx   context.Context
	move  policy.PendingMove
	since func() time.Time

	done    chan struct{}
	related policy.PendingMoves
	err     error
}

// Reserve records a move before its write is admitted or sent. It returns policy.ErrRacingMove if the move must not go ahead,
// and otherwise the moves in flight above or below it. since returns when the caller began to read the tree for this move.
func (m *Moves) Reserve(ctx context.Context, move policy.PendingMove, since func() time.Time) (policy.PendingMoves, error) {
	r := &reservation{ctx: ctx, move: move, since: since, done: make(chan struct{})}
	m.mu.Lock()
	if m.waiting = append(m.waiting, r); !m.writing {
		m.writing = true
		go m.writeAll(context.WithoutCancel(ctx))
	}
	m.mu.Unlock()
	select {
	case <-r.done:
		return r.related, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// writeAll records all the moves that are waiting with one write, until none is left. So a caller waits
// for about two writes, however many others there are.
func (m *Moves) writeAll(ctx context.Context) {
	for batch := m.nextBatch(nil); len(batch) > 0; batch = m.nextBatch(batch) {
		err := m.swap(ctx, batch)
		if work.Stale(err) {
			continue
		}
		for _, r := range batch {
			if err != nil {
				r.err = fmt.Errorf("recording the change in ConfigMap %s/%s: %w", m.Namespace, api.MovesRecordName, err)
			}
			close(r.done)
		}
		batch = nil
	}
}

// nextBatch adds the waiting moves to those that lost a race with another replica. It drops those whose caller has given up.
func (m *Moves) nextBatch(again []*reservation) []*reservation {
	m.mu.Lock()
	defer m.mu.Unlock()
	batch := slices.DeleteFunc(append(again, m.waiting...), func(r *reservation) bool { return r.ctx.Err() != nil })
	m.waiting, m.writing = nil, len(batch) > 0
	return batch
}

func (m *Moves) swap(ctx context.Context, batch []*reservation) error {
	ctx, cancel := context.WithTimeout(ctx, swapTimeout)
	defer cancel()
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: api.MovesRecordName}}
	if err := m.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
		return err
	}
	var pending policy.PendingMoves
	// No entry matters for more than two minutes, so a record that cannot be read is replaced.
	_ = json.Unmarshal([]byte(stored.Data[movesKey]), &pending)
	pending, added := pending.Unexpired(time.Now()), false
	for _, r := range batch {
		var next policy.PendingMoves
		if next, r.err = m.add(ctx, pending, r); r.err == nil {
			pending, r.related, added = next, next.Related(m.View, r.move), true
		}
	}
	if !added {
		return nil
	}
	// These fields always encode.
	text, _ := json.Marshal(pending)
	if stored.Data = map[string]string{movesKey: string(text)}; stored.ResourceVersion == "" {
		return m.Client.Create(ctx, stored)
	}
	return m.Client.Update(ctx, stored)
}

func (m *Moves) add(ctx context.Context, pending policy.PendingMoves, r *reservation) (policy.PendingMoves, error) {
	// A stored change stays on record for longer than a read counts. So the caller's own reads need not be made again here.
	for read := sets.New[string](); ; {
		unread := pending.Concerned(m.View, r.move).Difference(read)
		if unread.Len() == 0 {
			return pending.With(m.View, r.move, time.Now())
		}
		if _, err := m.View.RefreshSince(ctx, r.since, "", unread.UnsortedList()...); err != nil {
			return nil, err
		}
		read = read.Union(unread)
	}
}
