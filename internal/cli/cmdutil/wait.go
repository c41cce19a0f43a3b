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
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"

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

// Enabled reports whether --wait was given.
func (w WaitFlags) Enabled() bool { return w.enabled }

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
	return IsUnanswered(err)
}

// IsUnanswered reports whether a request got no answer from the server.
func IsUnanswered(err error) bool {
	_, unreached := errors.AsType[net.Error](err)
	return unreached || errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}

// AwaitReady waits, if --wait was given, until an anchor is Ready, and then says so.
func (w WaitFlags) AwaitReady(ctx context.Context, s *Session, parent, name string) error {
	if !w.enabled {
		return nil
	}
	if err := s.AwaitAnchor(ctx, w.timeout, parent, name); err != nil {
		return err
	}
	s.Out.Linef("Namespace %q is ready", name)
	return nil
}

// AwaitAnchor waits until an anchor is Ready. It stops early if the anchor reports a failure.
func (s *Session) AwaitAnchor(ctx context.Context, timeout time.Duration, parent, name string) error {
	return s.Await(ctx, timeout, "namespace "+name, func(ctx context.Context) (string, error) {
		anchor, err := s.ReadAnchor(ctx, parent, name)
		if apierrors.IsNotFound(err) {
			return "", fmt.Errorf("the anchor for %q is gone from %q: it was deleted, or the namespace was moved again", name, parent)
		} else if err != nil {
			return "", err
		}
		return AnchorReadiness(anchor)
	})
}
