// Package traffic keeps requests going while a test changes something underneath them.
package traffic

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	interval = 50 * time.Millisecond
	// shownFailures is enough to see a pattern.
	shownFailures = 5
)

// Admission is a request of the tenant's that fails unless the API server reaches a replica and trusts it.
// It is a dry run, so it leaves the controllers idle.
func Admission(tenant e2e.Tenant) func(context.Context) error {
	return func(ctx context.Context) error {
		return tenant.Create(ctx, e2e.Anchor(tenant.Root, e2e.Name("probe")), client.DryRunAll)
	}
}

// During repeats a request from before change starts until after it ends, and fails the test if any attempt fails.
func During(t testing.TB, request func(context.Context) error, change func()) {
	t.Helper()
	e2e.Eventually(t, "a first request to pass", func() error { return request(t.Context()) })
	stop, done := make(chan struct{}), make(chan struct{})
	var failures []error
	sent := 0
	go func() {
		defer close(done)
		for last := false; !last; sent++ {
			select {
			case <-stop:
				last = true
			case <-time.After(interval):
			}
			if err := request(t.Context()); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", time.Now().Format(time.StampMilli), err))
			}
		}
	}()
	defer func() {
		t.Helper()
		close(stop)
		<-done
		if len(failures) > 0 {
			t.Errorf("%d of %d requests failed:\n%v", len(failures), sent, errors.Join(failures[:min(len(failures), shownFailures)]...))
		}
	}()
	change()
}
