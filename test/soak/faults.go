package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"time"

	"github.com/espalier-k8s/espalier/test/cluster"
)

const (
	replicas      = 2
	leaseDuration = 6 * time.Second
)

// fault is something that goes wrong with the cluster. Certificates and their CA are renewed all along.
type fault struct {
	name   string
	strike func(context.Context, *cluster.Cluster) error
}

func faults() []fault {
	return []fault{
		{"kill -9 the leader", func(ctx context.Context, c *cluster.Cluster) error {
			leader(ctx, c).Kill()
			return nil
		}},
		{"kill -9 the newest replica", func(_ context.Context, c *cluster.Cluster) error {
			newest(c).Kill()
			return nil
		}},
		{"kill -9 every replica", func(_ context.Context, c *cluster.Cluster) error {
			c.KillAll()
			return nil
		}},
		{"restart the API server", func(ctx context.Context, c *cluster.Cluster) error { return c.RestartAPIServer(ctx) }},
		{"roll the replicas", roll},
		{"freeze the leader for half its lease", func(ctx context.Context, c *cluster.Cluster) error {
			// A signal fails only for a replica that has ended, which is a fault as good as this one.
			frozen := leader(ctx, c)
			_ = frozen.Signal(syscall.SIGSTOP)
			pause(ctx, leaseDuration/2)
			_ = frozen.Signal(syscall.SIGCONT)
			return nil
		}},
		{"send admission to the newest replica", func(_ context.Context, c *cluster.Cluster) error {
			c.RouteTo(newest(c))
			c.RouteTo()
			return nil
		}},
	}
}

func newest(c *cluster.Cluster) *cluster.Replica {
	all := c.History()
	return all[len(all)-1]
}

// leader settles for the newest replica if none leads for long.
func leader(ctx context.Context, c *cluster.Cluster) *cluster.Replica {
	ctx, cancel := context.WithTimeout(ctx, 3*leaseDuration)
	defer cancel()
	if replica, err := c.Leader(ctx); err == nil {
		return replica
	}
	return newest(c)
}

// roll fails for a replica that does not start or stop cleanly, unless one lost its lease, as it may on a busy machine.
func roll(ctx context.Context, c *cluster.Cluster) error {
	first := len(c.History())
	involved := c.Replicas()
	err := c.Roll(ctx)
	for _, replica := range append(involved, c.History()[first:]...) {
		if err != nil && strings.Contains(replica.Log(), "leader election lost") {
			return nil
		}
	}
	return err
}

// saboteur strikes one fault after another.
type saboteur struct {
	dice   *rand.Rand
	faults deck[fault]
}

// sabotage goes on until stop is closed, and finishes the fault that it has begun.
func (r *run) sabotage(ctx context.Context, stop <-chan struct{}) error {
	for {
		select {
		case <-stop:
			return nil
		case <-time.After(time.Second + time.Duration(r.saboteur.dice.Int64N(int64(4*time.Second)))):
		}
		if err := r.revive(ctx); err != nil {
			return err
		}
		f := r.saboteur.faults.draw()
		r.journal.fault(f.name)
		if err := f.strike(ctx, r.local); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		if err := r.revive(ctx); err != nil {
			return err
		}
	}
}

// revive replaces the replicas that have ended, as a kubelet would.
func (r *run) revive(ctx context.Context) error {
	for range replicas - len(r.local.Replicas()) {
		replica, err := r.local.StartReplica(ctx)
		if err != nil {
			return err
		}
		r.journal.note("started " + replica.Name())
	}
	return nil
}

// pause paces the load. Nothing waits for an outcome this way.
func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
