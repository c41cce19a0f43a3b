package quota

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
)

const (
	recordKey = "ledger.json"
	// batchTimeout is shorter than the webhook's timeout, so that the user sees our error.
	batchTimeout = 2500 * time.Millisecond
)

// Reserver admits charges by writing them to the ledger. Charges that arrive during one write are batched into the next. All trees
// share one ledger, so nested quotas cost a single write, and a move never has to transfer a reservation.
type Reserver struct {
	*Cache

	key    client.ObjectKey
	making singleflight.Group

	mu      sync.Mutex
	waiting []*ticket
	writing bool
	// last is the ledger as it was last seen, or nil. Only the goroutine of writeAll uses it.
	last *storedLedger
}

type ticket struct {
	charge quota.Charge
	answer chan error
}

type storedLedger struct {
	quota.Ledger

	meta metav1.ObjectMeta
}

// NewReserver keeps its ledger in the given namespace.
func NewReserver(cache *Cache, namespace string) *Reserver {
	return &Reserver{Cache: cache, key: client.ObjectKey{Namespace: namespace, Name: api.QuotaLedgerName}}
}

// Reserve returns nil once a status update of a backing quota may go ahead. Its refusals are those of quota.Ledger.
func (r *Reserver) Reserve(ctx context.Context, before, after *corev1.ResourceQuota) error {
	charge, err := r.charge(ctx, before, after.Status.Used)
	if err != nil || len(charge.Used) == 0 || len(charge.QuotaNamespaces) == 0 {
		return err
	}
	t := &ticket{charge: charge, answer: make(chan error, 1)}
	r.mu.Lock()
	r.waiting = append(r.waiting, t)
	if !r.writing {
		r.writing = true
		go r.writeAll(context.WithoutCancel(ctx))
	}
	r.mu.Unlock()
	select {
	case err := <-t.answer:
		if _, exceeded := errors.AsType[*quota.ExceededError](err); exceeded {
			r.noteRefusal(before)
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// charge uses the version of the backing quota that this replica has seen, not the one in the request. A reservation on a version
// that never existed would stay open for ever.
func (r *Reserver) charge(ctx context.Context, before *corev1.ResourceQuota, used corev1.ResourceList) (quota.Charge, error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	base := quota.Revision(before)
	if _, err := r.waitFor(ctx, base); err != nil {
		return quota.Charge{}, err
	}
	backing := r.backings.Get(before.Namespace, before.Name)
	if backing == nil || backing.Revision != base {
		return quota.Charge{}, quota.ErrOutdated
	}
	// The backing quota can name a hierarchical quota that this replica's watch has not delivered yet.
	unseen := slices.DeleteFunc(slices.Clone(backing.QuotaNamespaces), func(quotaNamespace string) bool { return len(r.QuotasIn(quotaNamespace)) > 0 })
	if err := r.Refresh(ctx, unseen...); err != nil {
		return quota.Charge{}, err
	}
	return quota.NewCharge(backing, used, quota.Path(r.View.Trace(backing.Namespace)), r), nil
}

func (r *Reserver) writeAll(ctx context.Context) {
	for {
		r.mu.Lock()
		batch := r.waiting
		r.waiting, r.writing = nil, len(batch) > 0
		r.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		refusals, err := r.write(ctx, batch)
		for i, t := range batch {
			if err != nil {
				t.answer <- err
			} else {
				t.answer <- refusals[i]
			}
		}
	}
}

func (r *Reserver) write(ctx context.Context, batch []*ticket) (refusals []error, err error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	for {
		if refusals, err = r.swap(ctx, batch); err == nil {
			return refusals, nil
		}
		r.last = nil
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) || ctx.Err() != nil {
			return nil, fmt.Errorf("reserving hierarchical quota in ConfigMap %s: %w", r.key, err)
		}
	}
}

// swap checks the batch against the last ledger seen, and stores the result. The write fails if that ledger was outdated.
func (r *Reserver) swap(ctx context.Context, batch []*ticket) (refusals []error, err error) {
	if r.last == nil {
		if r.last, err = r.readOrRemake(ctx); err != nil {
			return nil, err
		}
	}
	watched, err := r.waitFor(ctx, r.last.Floor)
	if err != nil {
		return nil, err
	}
	r.Cache.mu.RLock()
	next := r.last.Settled(r.usage, watched)
	for _, t := range batch {
		refusals = append(refusals, next.Reserve(r.usage, t.charge))
	}
	r.Cache.mu.RUnlock()
	if !slices.Contains(refusals, nil) {
		return refusals, nil
	}

	text, err := next.Encode(r.last.meta.UID)
	if err != nil {
		return nil, err
	}
	stored := &corev1.ConfigMap{ObjectMeta: r.last.meta, Data: map[string]string{recordKey: text}}
	// An empty entry turns field tracking off, which would cost the API server more than the write itself.
	stored.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	if err := r.Write.Client.Update(ctx, stored); err != nil {
		return nil, err
	}
	r.last = &storedLedger{Ledger: next, meta: stored.ObjectMeta}
	return refusals, nil
}

// readOrRemake reads the ledger, and creates it again if somebody has deleted it. It waits only briefly for that: a create needs
// one of the API server's five quota workers, and all five may be waiting for this batch.
func (r *Reserver) readOrRemake(ctx context.Context) (*storedLedger, error) {
	const patience = 200 * time.Millisecond
	if ledger, err := r.read(ctx); !apierrors.IsNotFound(err) {
		return ledger, err
	}
	select {
	case made := <-r.making.DoChan("", func() (any, error) { return nil, r.ensure(context.WithoutCancel(ctx)) }):
		if made.Err != nil {
			return nil, made.Err
		}
		return r.read(ctx)
	case <-time.After(patience):
		return nil, errors.New("it was deleted, and is being made again; try again shortly")
	}
}

// ensure makes an empty ledger if there is none.
func (r *Reserver) ensure(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: r.key.Namespace, Name: r.key.Name}}
	if err := r.Write.Client.Get(ctx, r.key, stored); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(r.Write.Client.Create(ctx, stored))
}

func (r *Reserver) read(ctx context.Context) (*storedLedger, error) {
	stored := &corev1.ConfigMap{}
	if err := r.Write.Client.Get(ctx, r.key, stored); err != nil {
		return nil, err
	}
	ledger, err := quota.DecodeLedger(stored.Data[recordKey], stored.UID)
	if err != nil {
		return nil, fmt.Errorf("%w; an operator can delete the ConfigMap, which is then made again", err)
	}
	return &storedLedger{Ledger: ledger, meta: stored.ObjectMeta}, nil
}

// open lists the reservations whose outcome this replica has not seen.
func (r *Reserver) open(ctx context.Context) ([]quota.Reservation, error) {
	stored, err := r.read(ctx)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	watched := r.backings.Watched()
	r.Cache.mu.RLock()
	defer r.Cache.mu.RUnlock()
	return stored.Settled(r.usage, watched).Reservations, nil
}
