package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	clients      = 8
	managedLabel = "example.com/bench"
	samples      = 31
)

// lab is one scenario's own cluster, with the default install and both replicas.
type lab struct {
	*cluster.Cluster

	ctx          context.Context
	seen         *sightings
	small, large int
	misses       []error
}

func withLab(ctx context.Context, size int, run func(*lab) error) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	c, err := cluster.Start(ctx, cluster.Options{Args: []string{"--managed-namespace-label=" + managedLabel}})
	if err != nil {
		return err
	}
	defer c.Close()
	l := &lab{Cluster: c, ctx: ctx, small: size / 10, large: size}
	if l.seen, err = watchCluster(ctx, c.Admin); err != nil {
		return err
	}
	err = run(l)
	cancel()
	return errors.Join(append(l.misses, err)...)
}

// compare prints a figure in two situations, and notes a miss if it grows by more than the factor.
func (l *lab) compare(what string, before, after, factor float64) {
	l.limit(fmt.Sprintf("%-54s %9.3f -> %9.3f   factor", what, before, after), after/before, factor)
}

func (l *lab) limit(what string, figure, limit float64) {
	line := fmt.Sprintf("%s %.2f (at most %g)", what, figure, limit)
	if figure > limit {
		l.misses = append(l.misses, errors.New(line))
		line += "   MISSED"
	}
	fmt.Println("  " + line)
}

// peakMiB is the largest replica's peak resident memory. It needs Linux.
func (l *lab) peakMiB() (peak float64, err error) {
	for _, replica := range l.Replicas() {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", replica.PID()))
		if err != nil {
			return 0, err
		}
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		number, _, _ := strings.Cut(rest, "kB")
		kib, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil {
			return 0, err
		}
		peak = max(peak, kib/1024)
	}
	return peak, nil
}

// root makes a namespace with one RoleBinding to hand down.
func (l *lab) root(name string) error {
	if err := l.Admin.Create(l.ctx, &corev1.Namespace{ObjectMeta: e2e.Meta("", name)}); err != nil {
		return err
	}
	return l.Admin.Create(l.ctx, binding(name, "team"))
}

func binding(namespace, name string) *rbacv1.RoleBinding {
	return e2e.Binding(namespace, name, "view", "team")
}

// onboard makes a subnamespace, and waits until it is ready.
func (l *lab) onboard(parent, name string) error {
	if err := l.Admin.Create(l.ctx, e2e.Anchor(parent, name)); err != nil {
		return err
	}
	return l.seen.await(l.ctx, ready(name), 1)
}

// each runs step for from up to to, on several clients.
func each(from, to int, step func(i int) error) error {
	var steps errgroup.Group
	steps.SetLimit(clients)
	for i := from; i < to; i++ {
		steps.Go(func() error { return step(i) })
	}
	return steps.Wait()
}

func milliseconds(step func() error) (float64, error) {
	start := time.Now()
	err := step()
	return float64(time.Since(start)) / float64(time.Millisecond), err
}

// median times a step, with pauses that let what the last one set off die down.
func median(step func(i int) error) (float64, error) {
	pace := time.NewTicker(150 * time.Millisecond)
	defer pace.Stop()
	times := make([]float64, samples)
	for i := range times {
		<-pace.C
		var err error
		if times[i], err = milliseconds(func() error { return step(i) }); err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[samples/2], nil
}
