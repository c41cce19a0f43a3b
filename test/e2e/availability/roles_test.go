package availability

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/e2e/traffic"
)

// This is how HNC's HA manifest divides the work, with the flags that it passes.
func TestWorkDividesByFlag(t *testing.T) {
	f := newFixture(t)
	e2e.Must(t, f.Scale(t.Context(), 0))
	defer f.KillAll()
	e2e.Must(t, f.Scale(t.Context(), 1, "--webhooks-only", "--enable-leader-election=false", "--max-reconciles=10"))
	admitter := f.Replicas()[0]
	f.RouteTo(admitter)
	defer f.RouteTo()
	writes := f.watchWrites(t)
	edited := f.editSource(t)
	e2e.Consistently(t, time.Second, "it admits and writes nothing", func() error {
		return errors.Join(traffic.Admission(f.tenant)(t.Context()), e2e.Equal(writes(), nil))
	})
	e2e.Must(t, e2e.Equal(strings.Count(admitter.Log(), "--max-reconciles is deprecated"), 1))

	e2e.Must(t, f.Scale(t.Context(), 2, "--no-webhooks"))
	e2e.Eventually(t, "propagation", edited)
	if connection, err := net.Dial("tcp", f.Replicas()[1].WebhookAddress()); err == nil {
		t.Errorf("a replica with --no-webhooks listens on %s", connection.RemoteAddr())
	}
	e2e.Must(t, f.Scale(t.Context(), 0))
}
