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

// Reserve records a move before its write is admitted or sent. It returns policy.ErrRacingMove if the move must not go ahead.
func (m *Moves) Reserve(ctx context.Context, move policy.PendingMove) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		if err := m.swap(ctx, move); err == nil {
			return nil
		} else if !work.Stale(err) || ctx.Err() != nil {
			return fmt.Errorf("recording the change in ConfigMap %s/%s: %w", m.Namespace, api.MovesRecordName, err)
		}
	}
}

func (m *Moves) swap(ctx context.Context, move policy.PendingMove) error {
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: api.MovesRecordName}}
	if err := m.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
		return err
	}
	var pending policy.PendingMoves
	// No entry matters for more than two minutes, so a record that cannot be read is replaced.
	_ = json.Unmarshal([]byte(stored.Data[movesKey]), &pending)
	pending = pending.Unexpired(time.Now())
	// Read the tree after the record, because a move leaves the record when it shows in the tree.
	for read := sets.New[string](); !read.IsSuperset(pending.Concerned(m.View, move)); {
		unread := pending.Concerned(m.View, move).Difference(read)
		if _, err := m.View.Refresh(ctx, "", unread.UnsortedList()...); err != nil {
			return err
		}
		read = read.Union(unread)
	}
	pending, err := pending.With(m.View, move, time.Now())
	if err != nil {
		return err
	}
	// These fields always encode.
	text, _ := json.Marshal(pending)
	if stored.Data = map[string]string{movesKey: string(text)}; stored.ResourceVersion == "" {
		return m.Client.Create(ctx, stored)
	}
	return m.Client.Update(ctx, stored)
}
