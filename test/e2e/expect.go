package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/espalier-k8s/espalier/test/cluster"
)

// Patience is how long Eventually waits. It is far more than anything takes on an idle machine.
const Patience = 90 * time.Second

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until check passes.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	Within(t, Patience, what, check)
}

// Within is Eventually for a time limit that the product promises.
func Within(t testing.TB, limit time.Duration, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(limit)
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, 400*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s: %v", limit, what, err)
		}
		time.Sleep(pause)
	}
}

// Consistently polls for a period, and fails as soon as check does. Where there is a later effect that proves
// the manager has been by, waiting for that is both faster and surer.
func Consistently(t testing.TB, period time.Duration, what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(period); ; time.Sleep(200 * time.Millisecond) {
		if err := check(); err != nil {
			t.Fatalf("expected throughout that %s: %v", what, err)
		}
		if time.Now().After(deadline) {
			return
		}
	}
}

// Equal returns the difference between two values as an error. Nil and empty are the same.
func Equal[T any](got, want T) error {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("(-want +got):\n%s", diff)
	}
	return nil
}

// Contains returns an error unless text has every fragment.
func Contains(text string, fragments ...string) error {
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			return fmt.Errorf("%q is missing from: %s", fragment, text)
		}
	}
	return nil
}

// Refusal returns an error unless err is the API server's answer with this HTTP code and these fragments.
func Refusal(err error, code int, fragments ...string) error {
	var answer apierrors.APIStatus
	switch {
	case err == nil:
		return fmt.Errorf("the request was admitted, want %d with %q", code, fragments)
	case !errors.As(err, &answer):
		return fmt.Errorf("want %d with %q, got no answer: %w", code, fragments, err)
	case int(answer.Status().Code) != code:
		return fmt.Errorf("want %d with %q, got %d: %w", code, fragments, answer.Status().Code, err)
	}
	return Contains(err.Error(), fragments...)
}

// Refused fails the test unless err is that Refusal.
func Refused(t testing.TB, err error, code int, fragments ...string) {
	t.Helper()
	Must(t, Refusal(err, code, fragments...))
}

// EventuallyRefused is Refused for a check that rests on a cache or a policy, which may be a moment behind.
// The request should be a dry run.
func EventuallyRefused(t testing.TB, request func() error, code int, fragments ...string) {
	t.Helper()
	Eventually(t, "a refusal", func() error { return Refusal(request(), code, fragments...) })
}

// AwaitNextSecond returns once a new timestamp would differ from every earlier one. The API keeps whole seconds.
func AwaitNextSecond(t testing.TB) {
	t.Helper()
	start := time.Now().Unix()
	Eventually(t, "the clock", func() error { return Equal(time.Now().Unix() > start, true) })
}

// AwaitFailure waits until a replica exits with code 1, and checks that its log holds the fragments.
func AwaitFailure(t testing.TB, replica *cluster.Replica, fragments ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	code, err := replica.Wait(ctx)
	Must(t, errors.Join(err, Equal(code, 1), Contains(replica.Log(), fragments...)))
}
