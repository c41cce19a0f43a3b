package cmdutil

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

// WaitFlags holds --wait and --timeout.
type WaitFlags struct {
	enabled bool
	timeout time.Duration
}

// AddFlags adds the flags to a command. until ends the sentence "Return only when".
func (w *WaitFlags) AddFlags(cmd *cobra.Command, until string) {
	cmd.Flags().BoolVar(&w.enabled, "wait", false, "Return only when "+until)
	cmd.Flags().DurationVar(&w.timeout, "timeout", time.Minute, "How long --wait waits")
	AddFlagCheck(cmd, func() error {
		if cmd.Flags().Changed("timeout") && !cmd.Flags().Changed("wait") {
			return Usagef("--timeout bounds --wait, so add that; to bound each request, use --request-timeout")
		}
		return nil
	})
}

// Await is Session.Await if --wait was given, and otherwise returns at once.
func (w WaitFlags) Await(ctx context.Context, s *Session, what string, check func(context.Context) (pending string, err error)) error {
	if !w.enabled {
		return nil
	}
	return s.Await(ctx, w.timeout, what, check)
}

// Await polls check, which says what is still pending, until nothing is or it returns an error that is not transient.
func (s *Session) Await(ctx context.Context, timeout time.Duration, what string, check func(context.Context) (pending string, err error)) error {
	defer s.Progress("Waiting for " + what)()
	last := "the server has not answered"
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(context.Context) (bool, error) {
		// Use the outer context, so that the timeout does not cancel a request and hide what is pending.
		pending, err := check(ctx)
		if transient(err) {
			pending, err = "the last request failed: "+err.Error(), nil
		}
		last = pending
		return pending == "", err
	})
	if errors.Is(err, context.DeadlineExceeded) && last != "" {
		return fmt.Errorf("timed out after %s waiting for %s: %s; the request stands, so it may yet complete", timeout, what, terminal.Inline(last))
	}
	return err
}

// transient reports whether a request failed because the server or the network was unavailable, as during a restart.
func transient(err error) bool {
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return apierrors.IsTooManyRequests(err) || status.Status().Code >= http.StatusInternalServerError
	}
	_, unreached := errors.AsType[net.Error](err)
	return unreached || errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}

// AwaitReady waits, if --wait was given, until an anchor is Ready. It stops early if the anchor reports a failure.
func (w WaitFlags) AwaitReady(ctx context.Context, s *Session, parent, name string) error {
	err := w.Await(ctx, s, "namespace "+name, func(ctx context.Context) (string, error) {
		anchor, err := s.ReadAnchor(ctx, parent, name)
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
	if err == nil && w.enabled {
		s.Out.Linef("Namespace %q is ready", name)
	}
	return err
}
