package cluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"
)

// Replica is one process of the manager. Unlike a pod's container it is not restarted when it ends.
type Replica struct {
	process                             *process
	webhookPort, metricsPort, probePort int
	gracePeriod                         time.Duration
	ready, stopping                     atomic.Bool
}

// Name is what its pod would be called.
func (r *Replica) Name() string { return r.process.name }

// PID is its process id.
func (r *Replica) PID() int { return r.process.cmd.Process.Pid }

// Log is all that it has written to stdout and stderr.
func (r *Replica) Log() string { return r.process.log() }

// WebhookAddress is the host and port where it serves admission.
func (r *Replica) WebhookAddress() string { return address(r.webhookPort) }

// MetricsURL is where it serves its metrics.
func (r *Replica) MetricsURL() string { return "http://" + address(r.metricsPort) + "/metrics" }

// Running reports whether the process is still there.
func (r *Replica) Running() bool { return r.process.running() }

// Ready reports whether the Service sends it new connections.
func (r *Replica) Ready() bool { return r.ready.Load() && !r.stopping.Load() && r.Running() }

// Probe asks for "/readyz" or "/healthz" now. An error quotes the answer.
func (r *Replica) Probe(ctx context.Context, path string) error {
	_, err := fetch(ctx, "http://"+address(r.probePort)+path)
	return err
}

// followReadiness is the kubelet's readiness probe.
func (r *Replica) followReadiness() {
	for r.Running() {
		ready := r.Probe(context.Background(), "/readyz") == nil
		r.ready.Store(ready)
		period := 100 * time.Millisecond
		if ready {
			period = time.Second
		}
		time.Sleep(period)
	}
}

// WaitReady waits until the Service sends it connections. If it ends instead, the error quotes its log.
func (r *Replica) WaitReady(ctx context.Context) error {
	return r.process.await(ctx, func(ctx context.Context) error {
		if r.Ready() {
			return nil
		}
		if err := r.Probe(ctx, "/readyz"); err != nil {
			return err
		}
		return fmt.Errorf("%s is not behind the Service", r.Name())
	})
}

// Wait waits for the process to end, and returns its exit code: -1 after a fatal signal.
func (r *Replica) Wait(ctx context.Context) (int, error) {
	select {
	case <-r.process.done:
		return r.process.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		return 0, fmt.Errorf("%s is still running: %w", r.Name(), ctx.Err())
	}
}

// Signal sends a signal and does not wait. SIGSTOP and SIGCONT make a leader lose its lease.
func (r *Replica) Signal(signal syscall.Signal) error { return r.process.cmd.Process.Signal(signal) }

// Stop is the deletion of its pod: it leaves the Service and gets SIGTERM.
// It is an error if it does not exit with code 0 within the pod's grace period.
func (r *Replica) Stop(ctx context.Context) error {
	r.stopping.Store(true)
	defer r.Kill()
	if err := r.Signal(syscall.SIGTERM); err != nil {
		return fmt.Errorf("stopping %s: %w", r.Name(), err)
	}
	ctx, cancel := context.WithTimeout(ctx, r.gracePeriod)
	defer cancel()
	code, err := r.Wait(ctx)
	if err == nil && code != 0 {
		return fmt.Errorf("%s exited with code %d on SIGTERM; its log ends:\n%s", r.Name(), code, lastLines(r.Log()))
	}
	return err
}

// Kill is kill -9. It returns when the process is gone.
func (r *Replica) Kill() { r.process.kill() }

func fetch(ctx context.Context, url string) ([]byte, error) {
	return send(ctx, http.MethodGet, url, http.NoBody)
}

func send(ctx context.Context, method, url string, content io.Reader) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, content)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s: %s", method, url, response.Status, body)
	}
	return body, err
}
