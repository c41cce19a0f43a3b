package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
)

// StartReplica starts one more manager and does not wait for it. The last value of a flag wins, and its
// arguments are the Deployment's, then its ports and credentials, then Options.Args, then these.
func (c *Cluster) StartReplica(ctx context.Context, extraArgs ...string) (*Replica, error) {
	manager := c.installed()
	if len(manager.pod.Containers) == 0 {
		return nil, fmt.Errorf("no Deployment %s is installed: apply a manifest first", managerDeployment)
	}
	program := filepath.Join(c.programs(), "manager")
	if _, err := os.Stat(program); err != nil {
		return nil, fmt.Errorf("%w: run make build", err)
	}
	identity, err := c.ManagerUser(ctx)
	if err != nil {
		return nil, err
	}
	grace := ptr.Deref(manager.pod.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	r := &Replica{gracePeriod: time.Duration(grace) * time.Second}
	if err := c.sandbox.reservePorts(&r.webhookPort, &r.metricsPort, &r.probePort); err != nil {
		return nil, err
	}
	name := managerDeployment + "-" + rand.String(5)
	args, env := manager.command(name)
	args = slices.Concat(args, []string{
		"--kubeconfig=" + identity.Kubeconfig,
		"--webhook-server-host=" + loopback, "--webhook-server-port=" + strconv.Itoa(r.webhookPort),
		"--metrics-addr=" + address(r.metricsPort), "--health-probe-bind-address=" + address(r.probePort),
	}, c.options.Args, extraArgs)
	// Whatever it puts in a temporary folder goes with the cluster.
	env = append(env, "TMPDIR="+c.sandbox.dir)
	if r.process, err = c.sandbox.start(name, program, args, env); err != nil {
		return nil, err
	}
	go r.followReadiness()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replicas = append(c.replicas, r)
	return r, nil
}

// History lists every replica that was ever started, oldest first.
func (c *Cluster) History() []*Replica {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.replicas)
}

// Replicas lists those that run and are not being stopped, oldest first.
func (c *Cluster) Replicas() []*Replica {
	return slices.DeleteFunc(c.History(), func(r *Replica) bool { return !r.Running() || r.stopping.Load() })
}

func (c *Cluster) routable() []*Replica {
	return slices.DeleteFunc(c.History(), func(r *Replica) bool { return !r.Ready() })
}

// Scale stops the oldest replicas, or starts new ones with these further arguments, until that many are ready.
func (c *Cluster) Scale(ctx context.Context, count int, extraArgs ...string) error {
	replicas := c.Replicas()
	for len(replicas) < count {
		r, err := c.StartReplica(ctx, extraArgs...)
		if err != nil {
			return err
		}
		replicas = append(replicas, r)
	}
	var group errgroup.Group
	for i, r := range replicas {
		if i < len(replicas)-count {
			group.Go(func() error { return r.Stop(ctx) })
		} else {
			group.Go(func() error { return r.WaitReady(ctx) })
		}
	}
	return group.Wait()
}

// KillAll is kill -9 for every replica.
func (c *Cluster) KillAll() {
	for _, r := range c.History() {
		r.Kill()
	}
}

// Roll is a rolling restart: each replica is told to stop once a new one, with these further arguments, is ready.
func (c *Cluster) Roll(ctx context.Context, extraArgs ...string) error {
	var stops errgroup.Group
	for _, old := range c.Replicas() {
		r, err := c.StartReplica(ctx, extraArgs...)
		if err == nil {
			err = r.WaitReady(ctx)
		}
		if err != nil {
			return errors.Join(err, stops.Wait())
		}
		stops.Go(func() error { return old.Stop(ctx) })
	}
	return stops.Wait()
}

// Leader waits until exactly one running replica holds the lease, and returns it.
func (c *Cluster) Leader(ctx context.Context) (*Replica, error) {
	var leaders []*Replica
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, startLimit, true,
		func(ctx context.Context) (bool, error) {
			leaders = slices.DeleteFunc(c.Replicas(), func(r *Replica) bool { return !r.leads(ctx) })
			return len(leaders) == 1, nil
		})
	if err != nil {
		return nil, fmt.Errorf("%d of %d replicas lead: %w", len(leaders), len(c.Replicas()), err)
	}
	return leaders[0], nil
}

func (r *Replica) leads(ctx context.Context) bool {
	metrics, err := r.Metrics(ctx)
	held, _ := metrics.Sum("leader_election_master_status")
	return err == nil && held > 0
}

// KeepRunning replaces each replica that ends, as a kubelet would, until the context is done.
// A leader exits when it loses its lease, which a laptop's sleep is enough to cause.
func (c *Cluster) KeepRunning(ctx context.Context, progress io.Writer) error {
	count := len(c.Replicas())
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
		if len(c.Replicas()) < count {
			fmt.Fprintln(progress, "A replica of the manager has ended; starting another")
			if err := c.Scale(ctx, count); err != nil {
				return err
			}
		}
	}
}
