package quota

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"

	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/work"
)

const (
	// batchTimeout is shorter than the webhook's timeout, so that the user sees our error.
	batchTimeout = 2500 * time.Millisecond
	// setAsidePoll is how often a charge looks whether an allowance has come back.
	setAsidePoll = 5 * time.Millisecond
)

// Reserver admits charges, either from an allowance or by writing them to the ledger. Charges that arrive during one write are batched
// into the next. All trees share one ledger, so nested quotas cost a single write, and a move never has to transfer a reservation.
type Reserver struct {
	*Cache

	ledger *ledgerClient

	mu       sync.Mutex
	admitter *quota.Admitter
	waiting  []*ticket
	writing  bool
	// giveBack asks for a write when an allowance has ended and no charge has come to make one.
	giveBack *time.Timer
}

// ticket is a request to write the ledger. Its charge is nil if the write only gives allowances back.
type ticket struct {
	charge *quota.Charge
	answer chan error
}

// NewReserver keeps its ledger in the given namespace.
func NewReserver(cache *Cache, namespace string) *Reserver {
	r := &Reserver{Cache: cache, admitter: quota.NewAdmitter(rand.Text())}
	r.ledger = newLedgerClient(cache.Write.Client, namespace, r.ledgerChanged)
	return r
}

// ledgerChanged gives an allowance back early if a charge is waiting for its room.
func (r *Reserver) ledgerChanged(ledger quota.Ledger) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.admitter.Recall(ledger) && !r.writing {
		r.giveBack.Reset(0)
	}
}

// Start runs the cache until ctx ends, and then gives the allowances back.
func (r *Reserver) Start(ctx context.Context) error {
	go r.ledger.cached.Run(ctx)
	err := r.Cache.Start(ctx)
	r.mu.Lock()
	r.admitter.Stop()
	_, holding := r.admitter.Due()
	r.mu.Unlock()
	if holding {
		if err := <-r.submit(ctx, nil); err != nil {
			logr.FromContextOrDiscard(ctx).Info("Could not give the quota allowances back, so the leader will take them back", "cause", err)
		}
	}
	return err
}

// Reserve returns nil once a status update of a backing quota may go ahead. Its refusals are those of quota.Proposal.
func (r *Reserver) Reserve(ctx context.Context, before *corev1.ResourceQuota, used corev1.ResourceList) error {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	charge, err := r.charge(ctx, before, used)
	if err != nil || len(charge.Used) == 0 || len(charge.QuotaNamespaces) == 0 || r.spend(charge) {
		return err
	}
	// Every write ends within batchTimeout, so an answer always comes.
	for err = <-r.submit(ctx, &charge); errors.Is(err, quota.ErrSetAside) && ctx.Err() == nil; err = <-r.submit(ctx, &charge) {
		time.Sleep(setAsidePoll)
	}
	if _, exceeded := errors.AsType[*quota.ExceededError](err); exceeded {
		r.noteRefusal(before)
	}
	return err
}

// charge uses the version of the backing quota that this replica has seen, not the one in the request. A reservation on a version
// that never existed would stay open for ever.
func (r *Reserver) charge(ctx context.Context, before *corev1.ResourceQuota, used corev1.ResourceList) (quota.Charge, error) {
	base := quota.Revision(before)
	if err := r.waitFor(ctx, base); err != nil {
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

// spend reports whether an allowance has paid for the charge.
func (r *Reserver) spend(charge quota.Charge) (paid bool) {
	r.decide(func(watched uint64) { paid = r.admitter.Spend(r.usage, watched, charge, r.Clock.Now()) })
	return paid
}

func (r *Reserver) submit(ctx context.Context, charge *quota.Charge) <-chan error {
	t := &ticket{charge: charge, answer: make(chan error, 1)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = append(r.waiting, t)
	if !r.writing {
		r.writing = true
		go r.writeAll(context.WithoutCancel(ctx))
	}
	return t.answer
}

func (r *Reserver) writeAll(ctx context.Context) {
	for batch := r.nextBatch(ctx); len(batch) > 0; batch = r.nextBatch(ctx) {
		var charges []quota.Charge
		// The last write may have taken an allowance that covers those who waited for it.
		batch = slices.DeleteFunc(batch, func(t *ticket) bool {
			if t.charge != nil && r.spend(*t.charge) {
				t.answer <- nil
				return true
			}
			if t.charge != nil {
				charges = append(charges, *t.charge)
			}
			return false
		})
		if len(batch) == 0 {
			continue
		}
		refusals, err := r.write(ctx, charges)
		for _, t := range batch {
			if err != nil || t.charge == nil {
				t.answer <- err
			} else {
				t.answer <- refusals[0]
				refusals = refusals[1:]
			}
		}
	}
}

// nextBatch takes the waiting tickets. If there are none, it sets the timer for the allowances that are held.
func (r *Reserver) nextBatch(ctx context.Context) (batch []*ticket) {
	// The delay lets a busy replica give back one allowance and take the next in a single write. It also spaces out retries.
	const delay = 50 * time.Millisecond
	r.mu.Lock()
	defer r.mu.Unlock()
	batch, r.waiting, r.writing = r.waiting, nil, len(r.waiting) > 0
	if r.giveBack != nil {
		r.giveBack.Stop()
	}
	if due, holding := r.admitter.Due(); holding && len(batch) == 0 {
		r.giveBack = time.AfterFunc(max(due.Sub(r.Clock.Now()), 0)+delay, func() { r.submit(ctx, nil) })
	}
	return batch
}

func (r *Reserver) write(ctx context.Context, charges []quota.Charge) (refusals []error, err error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	for stored := r.ledger.last(); ; stored, err = nil, nil {
		if stored == nil {
			stored, err = r.ledger.readOrRemake(ctx)
		}
		if err == nil {
			refusals, err = r.swap(ctx, stored, charges)
		}
		if err == nil {
			return refusals, nil
		}
		if !work.Stale(err) || ctx.Err() != nil {
			return nil, fmt.Errorf("reserving hierarchical quota in ConfigMap %s: %w", r.ledger.key, err)
		}
	}
}

// swap checks the charges against a version of the ledger, and stores the result. The write fails if that version is outdated.
func (r *Reserver) swap(ctx context.Context, stored *storedLedger, charges []quota.Charge) (refusals []error, err error) {
	// Allowances go back even if the watch has stopped.
	if len(charges) > 0 {
		if err := r.waitFor(ctx, stored.Floor); err != nil {
			return nil, err
		}
	}
	var proposal quota.Proposal
	r.decide(func(watched uint64) {
		proposal = r.admitter.Propose(stored.Ledger, r.usage, watched, charges, r.Clock.Now())
	})
	if proposal.Changed {
		if err := r.ledger.replace(ctx, stored, proposal.Next); err != nil {
			return nil, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.admitter.Commit()
	return proposal.Refusals, nil
}

// decide calls a function that may use the admitter and read the usage, which is complete up to watched.
func (r *Reserver) decide(use func(watched uint64)) {
	watched := r.backings.Watched()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Cache.mu.RLock()
	defer r.Cache.mu.RUnlock()
	use(watched)
}
