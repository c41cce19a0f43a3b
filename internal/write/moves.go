package write

import (
	"context"
	"encoding/json"
	"fmt"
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

const movesKey = "moves.json"

// Moves records the changes of parent and the deletions in flight in a ConfigMap. All replicas change it by compare-and-swap,
// so that of two changes which together would close a cycle or leave orphans, the second sees the first.
type Moves struct {
	Writer

	// Namespace is the manager's own.
	Namespace string
	// mu keeps this replica's requests from losing races with each other.
	mu sync.Mutex
}

// Reserve records a move before its write is admitted or sent. It returns policy.ErrRacingMove if the move must not go ahead,
// and otherwise the moves in flight above or below it. since returns when the caller began to read the tree for this move.
func (m *Moves) Reserve(ctx context.Context, move policy.PendingMove, since func() time.Time) (policy.PendingMoves, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		if pending, err := m.swap(ctx, move, since); err == nil {
			return pending.Related(m.View, move), nil
		} else if !work.Stale(err) || ctx.Err() != nil {
			return nil, fmt.Errorf("recording the change in ConfigMap %s/%s: %w", m.Namespace, api.MovesRecordName, err)
		}
	}
}

func (m *Moves) swap(ctx context.Context, move policy.PendingMove, since func() time.Time) (policy.PendingMoves, error) {
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: api.MovesRecordName}}
	if err := m.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	var pending policy.PendingMoves
	// No entry matters for more than two minutes, so a record that cannot be read is replaced.
	_ = json.Unmarshal([]byte(stored.Data[movesKey]), &pending)
	pending = pending.Unexpired(time.Now())
	// A stored change stays on record for longer than a read counts. So the caller's reads need not be made again under the lock.
	for read := sets.New[string](); ; {
		unread := pending.Concerned(m.View, move).Difference(read)
		if unread.Len() == 0 {
			break
		}
		if _, err := m.View.RefreshSince(ctx, since, "", unread.UnsortedList()...); err != nil {
			return nil, err
		}
		read = read.Union(unread)
	}
	pending, err := pending.With(m.View, move, time.Now())
	if err != nil {
		return nil, err
	}
	// These fields always encode.
	text, _ := json.Marshal(pending)
	if stored.Data = map[string]string{movesKey: string(text)}; stored.ResourceVersion == "" {
		return pending, m.Client.Create(ctx, stored)
	}
	return pending, m.Client.Update(ctx, stored)
}
