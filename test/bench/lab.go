package main

import (
	"cmp"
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
	"k8s.io/apimachinery/pkg/util/wait"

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
	// rounds is how often a figure is taken, and churnFor how long the churn lasts.
	rounds   int
	churnFor time.Duration
	// bare is the control plane on which floors are measured. It starts when the first is needed.
	bare   *lab
	misses []error
}

// run starts the lab's cluster, and runs a scenario on it.
func (l lab) run(ctx context.Context, scenario func(*lab) error) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute+l.churnFor)
	defer cancel()
	err := l.start(ctx, cluster.Options{Args: []string{"--managed-namespace-label=" + managedLabel, "--shutdown-delay=0s"}})
	if err == nil {
		err = scenario(&l)
	}
	cancel()
	return errors.Join(append(l.misses, err, l.close(), l.bare.close())...)
}

func (l *lab) start(ctx context.Context, options cluster.Options) (err error) {
	options.Benchmark = true
	if l.Cluster, err = cluster.Start(ctx, options); err != nil {
		return err
	}
	l.ctx = ctx
	l.seen, err = watchCluster(ctx, l.Admin)
	return err
}

func (l *lab) close() error {
	if l == nil || l.Cluster == nil {
		return nil
	}
	return l.Close()
}

// row takes a figure once in each round, and judges the median.
func (l *lab) row(what string, limit float64, take func(round int) (float64, error)) error {
	figures, err := l.repeat(take)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	l.judge(what, figures, limit)
	return nil
}

func (l *lab) repeat(take func(round int) (float64, error)) (figures []float64, err error) {
	for round := range l.rounds {
		if err := l.settle(); err != nil {
			return nil, err
		}
		figure, err := take(round)
		if err != nil {
			return nil, err
		}
		figures = append(figures, figure)
	}
	return figures, nil
}

func (l *lab) judge(what string, figures []float64, limit float64) {
	l.limit(fmt.Sprintf("%s (%.2f to %.2f):", what, slices.Min(figures), slices.Max(figures)), middle(figures), limit)
}

func middle(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }

// settle waits until the controllers have taken no turn for a little over a second, which is their longest usual delay.
func (l *lab) settle() error {
	turns := -1
	return wait.PollUntilContextCancel(l.ctx, 1200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		work, err := l.Work(ctx)
		quiet := work.Turns == turns
		turns = work.Turns
		return quiet, err
	})
}

// workOf returns what the replicas do for a step, until they are at rest again.
func (l *lab) workOf(step func() error) (cluster.Work, error) {
	before, err := l.Work(l.ctx)
	if err != nil {
		return before, err
	}
	if err := cmp.Or(step(), l.settle()); err != nil {
		return before, err
	}
	after, err := l.Work(l.ctx)
	return after.Since(before), err
}

// cpuMilliseconds is the CPU time that a process has used. It needs Linux.
func cpuMilliseconds(pid int) (float64, error) {
	const millisecondsInATick = 10
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	var user, system float64
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	return (user + system) * millisecondsInATick, err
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
func each(from, to int, step func(i int) error) error { return eachOn(clients, from, to, step) }

func eachOn(clients, from, to int, step func(i int) error) error {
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
	return middle(times), nil
}
