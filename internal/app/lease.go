package app

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/leaderelection"
	"sigs.k8s.io/controller-runtime/pkg/recorder"
)

// lease stops the controllers as soon as it reads that another replica is the leader. Without it, a leader that wakes from a pause
// would keep writing until its renew deadline had passed.
type lease struct {
	resourcelock.Interface
	held bool
	lost context.CancelCauseFunc
	// previous is when another replica last renewed the lease, before this one took it.
	previous atomic.Pointer[time.Time]
}

func newLease(config *rest.Config, events recorder.Provider, o *Options) (*lease, error) {
	lock, err := leaderelection.NewResourceLock(rest.CopyConfig(config), events, leaderelection.Options{
		LeaderElection:          true,
		LeaderElectionID:        o.LeaderElectionID,
		LeaderElectionNamespace: o.Namespace,
		RenewDeadline:           o.renewDeadline(),
	})
	return &lease{Interface: lock}, err
}

func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.written(l.Interface.Create(ctx, record))
}

func (l *lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.written(l.Interface.Update(ctx, record))
}

func (l *lease) written(err error) error {
	l.held = l.held || err == nil
	return err
}

func (l *lease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && l.held && record.HolderIdentity != l.Identity() {
		l.lost(errors.New("leader election lost to " + record.HolderIdentity))
	}
	if err == nil && !l.held {
		l.previous.Store(&record.RenewTime.Time)
	}
	return record, raw, err
}

func (l *lease) previousLeaderSeen() time.Time { return ptr.Deref(l.previous.Load(), time.Time{}) }
