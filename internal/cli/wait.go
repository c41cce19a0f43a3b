package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

const pollInterval = 100 * time.Millisecond

// waiting holds --wait and --timeout.
type waiting struct {
	enabled bool
	timeout time.Duration
}

func (w *waiting) addFlags(cmd *cobra.Command, until string) {
	cmd.Flags().BoolVar(&w.enabled, "wait", false, "Return only when "+until)
	cmd.Flags().DurationVar(&w.timeout, "timeout", time.Minute, "How long --wait waits")
	checkFirst(cmd, func() error {
		if cmd.Flags().Changed("timeout") && !cmd.Flags().Changed("wait") {
			return usagef("--timeout bounds --wait, so add that; to bound each request, use --request-timeout")
		}
		return nil
	})
}

// await polls until check has nothing outstanding to name, or fails for good.
func (s *session) await(ctx context.Context, timeout time.Duration, what string, check func(context.Context) (outstanding string, err error)) error {
	defer s.Progress("Waiting for " + what)()
	last := "the server has not answered"
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(context.Context) (bool, error) {
		// Not the poll's context: its end would cut a request short, and hide what is outstanding.
		outstanding, err := check(ctx)
		if transient(err) {
			outstanding, err = "the last request failed: "+err.Error(), nil
		}
		last = outstanding
		return outstanding == "", err
	})
	if errors.Is(err, context.DeadlineExceeded) && last != "" {
		return fmt.Errorf("timed out after %s waiting for %s: %s; the request stands, so it may yet complete", timeout, what, terminal.Inline(last))
	}
	return err
}

// transient reports whether a request failed for the state of the server or the network, as during a restart.
func transient(err error) bool {
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return apierrors.IsTooManyRequests(err) || status.Status().Code >= http.StatusInternalServerError
	}
	_, unreached := errors.AsType[net.Error](err)
	return unreached || errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}

// awaitReady waits for an anchor's namespace to be usable, and gives up at a lasting failure.
func (s *session) awaitReady(ctx context.Context, timeout time.Duration, parent, name string) error {
	err := s.await(ctx, timeout, "namespace "+name, func(ctx context.Context) (string, error) {
		anchor, err := s.readAnchor(ctx, parent, name)
		if apierrors.IsNotFound(err) {
			return "", fmt.Errorf("the anchor for %q is gone from %q: it was deleted, or the namespace was moved again", name, parent)
		} else if err != nil {
			return "", err
		}
		switch ready := meta.FindStatusCondition(anchor.Status.Conditions, api.ConditionReady); {
		case ready == nil || anchor.Status.ObservedGeneration < anchor.Generation:
			return "the manager has not seen the anchor; check that it is running", nil
		case ready.Status == metav1.ConditionTrue:
			return "", nil
		case ready.Reason == api.ReasonProgressing:
			return ready.Reason + ": " + ready.Message, nil
		default:
			return "", fmt.Errorf("namespace %q is not ready (%s): %s", name, ready.Reason, terminal.Inline(ready.Message))
		}
	})
	if err == nil {
		s.Out.Linef("Namespace %q is ready", name)
	}
	return err
}
