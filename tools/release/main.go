// Command release builds everything that a release consists of into dist/. Run it with make release or make push,
// whose variables it reads from the environment. It is a module of its own, to keep its libraries out of the product's.
package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
)

func main() {
	checkout := flag.String("checkout", ".", "The top of the source tree.")
	push := flag.Bool("push", false, "Push the image to its registry.")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *checkout, *push)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// release is one build in progress.
type release struct {
	settings

	checkout string
	// work holds what is not shipped, and out what is.
	work, out string
}

func run(ctx context.Context, checkout string, push bool) error {
	s, err := readSettings(push)
	if err != nil {
		return err
	}
	if checkout, err = filepath.Abs(checkout); err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "espalier-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	r := &release{settings: s, checkout: checkout, work: work, out: filepath.Join(work, "out")}
	if err := os.Mkdir(r.out, 0o750); err != nil {
		return err
	}
	return r.assemble(ctx, push)
}

func (r *release) assemble(ctx context.Context, push bool) error {
	index, err := r.packImage(ctx)
	if err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	if err := r.packChart(ctx, digest); err != nil {
		return err
	}
	if err := r.packPlugin(ctx); err != nil {
		return err
	}
	if err := r.writeChecksums(); err != nil {
		return err
	}
	// Only now, so that a failed build leaves the last good one in place.
	dist := filepath.Join(r.checkout, "dist")
	if err := os.RemoveAll(dist); err != nil {
		return err
	}
	if err := os.CopyFS(dist, os.DirFS(r.out)); err != nil {
		return err
	}
	fmt.Printf("Wrote dist/, whose manifests run %s@%s\n", r.image, digest)
	if push {
		return r.pushImage(ctx, index)
	}
	return nil
}

// ship adds a file to the release.
func (r *release) ship(name string, content []byte) error {
	return os.WriteFile(filepath.Join(r.out, name), content, 0o600)
}

// writeChecksums writes what sha256sum --check reads.
func (r *release) writeChecksums() error {
	entries, err := os.ReadDir(r.out)
	if err != nil {
		return err
	}
	var sums strings.Builder
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(r.out, entry.Name()))
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), entry.Name())
	}
	return r.ship("checksums.txt", []byte(sums.String()))
}
