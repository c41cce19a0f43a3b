// Command demo runs Espalier on a local control plane, for make demo and make cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/espalier-k8s/espalier/test/cluster"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) (err error) {
	var use func(context.Context, *cluster.Cluster, io.Writer) error
	switch strings.Join(args, " ") {
	case "demo":
		use = play
	case "cluster":
		use = serve
	default:
		return errors.New("give one argument: demo or cluster")
	}
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	c, err := cluster.Start(ctx, cluster.Options{Progress: out, Args: cluster.ExampleArgs()})
	if err == nil {
		err = errors.Join(use(ctx, c, out), c.Close())
	}
	if err == nil || ctx.Err() != nil {
		fmt.Fprintln(out, "\nThe cluster has been stopped and removed.")
		return nil
	}
	return err
}

// serve keeps the cluster until it is interrupted.
func serve(ctx context.Context, c *cluster.Cluster, out io.Writer) error {
	fmt.Fprintf(out, `
Espalier is running. In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:"$PATH"
  kubectl hns doctor

You are cluster admin there; add --as=alice to act as somebody else. It has no nodes, so pods stay Pending.
The README has a short tour, and docs/tutorial.md builds a whole company on it.
Logs are in %s. Ctrl-C stops the cluster and removes all that is in it.
`, shellQuote(c.Admin.Kubeconfig), shellQuote(c.SearchPath()), c.LogDir())
	return c.KeepRunning(ctx, out)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
