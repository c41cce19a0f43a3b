package write

import (
	"context"
	"encoding/json"
	"errors"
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
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

const (
	movesKey    = "moves.json"
	swapTimeout = 10 * time.Second
)

var errRival = errors.New("another user has just asked for the same change")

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
	// waited says that it has given way to a rival already.
	waited bool

	done    chan struct{}
	related policy.PendingMoves
	err     error
}

// Reserve records a move before its write is admitted or sent. It returns policy.ErrRacingMove if the move must not go ahead,
// and otherwise the moves in flight above or below it. since returns when the caller began to read the tree for this move.
func (m *Moves) Reserve(ctx context.Context, move policy.PendingMove, since func() time.Time) (policy.PendingMoves, error) {
	related, err := m.reserve(&reservation{ctx: ctx, move: move, since: since})
	if !errors.Is(err, errRival) {
		return related, err
	}
	select {
	case <-time.After(policy.RivalWait):
		move.Expires = move.Expires.Add(policy.RivalWait)
		return m.reserve(&reservation{ctx: ctx, move: move, since: since, waited: true})
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (m *Moves) reserve(r *reservation) (policy.PendingMoves, error) {
	ctx := r.ctx
	r.done = make(chan struct{})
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

// Read returns the record as it is stored now.
func (m *Moves) Read(ctx context.Context) (policy.PendingMoves, error) {
	_, pending, err := m.read(ctx)
	return pending, err
}

// RefreshBelow reads a namespace's descendants live, including those that have only just moved there. It accepts the reads that began after since.
func (m *Moves) RefreshBelow(ctx context.Context, since time.Time, detail view.Detail, name string) (view.LiveSubtree, error) {
	pending, err := m.Read(ctx)
	if err != nil {
		return view.LiveSubtree{}, fmt.Errorf("reading ConfigMap %s/%s: %w", m.Namespace, api.MovesRecordName, err)
	}
	return m.View.RefreshBelow(ctx, since, detail, name, pending.Under)
}

func (m *Moves) read(ctx context.Context) (stored *corev1.ConfigMap, pending policy.PendingMoves, err error) {
	stored = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: api.MovesRecordName}}
	err = client.IgnoreNotFound(m.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored))
	// No entry matters for more than two minutes, so a record that cannot be parsed counts as empty.
	_ = json.Unmarshal([]byte(stored.Data[movesKey]), &pending)
	return stored, pending, err
}

func (m *Moves) swap(ctx context.Context, batch []*reservation) error {
	ctx, cancel := context.WithTimeout(ctx, swapTimeout)
	defer cancel()
	stored, pending, err := m.read(ctx)
	if err != nil {
		return err
	}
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
	if !r.waited && pending.HasRival(m.View, r.move, time.Now()) {
		return nil, errRival
	}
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
