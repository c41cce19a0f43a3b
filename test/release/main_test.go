//go:build release

// Package release_test builds a release from a tagged copy of the checkout, and uses it as its users would.
// It compiles everything again with the release's flags, so it has a target of its own: make test-release.
package release_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	version = "v0.98.7-rc.6"
	module  = "github.com/espalier-k8s/espalier"
	// platforms are this machine's own: for the image, and for the plugin.
	platforms = "linux/" + runtime.GOARCH + " " + runtime.GOOS + "/" + runtime.GOARCH
)

// repository is a git repository that holds the checkout's files, tagged as version.
type repository string

func newRepository(t *testing.T) repository {
	t.Helper()
	// A space, as in many a home folder.
	dir, checkout := filepath.Join(t.TempDir(), "my espalier"), os.DirFS(filepath.Join("..", ".."))
	entries, err := fs.ReadDir(checkout, ".")
	e2e.Must(t, errors.Join(err, os.Mkdir(dir, 0o750)))
	copyArgs := []string{"-R"}
	for _, entry := range entries {
		if name := entry.Name(); name != ".git" && name != "bin" && name != "dist" {
			copyArgs = append(copyArgs, name)
		}
	}
	run(t, filepath.Join("..", ".."), nil, "cp", append(copyArgs, dir)...)
	for _, args := range []string{
		"init --quiet", "add --all", "-c user.name=test -c user.email=test@example.com commit --quiet --message=Release", "tag " + version,
	} {
		run(t, dir, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}, "git", strings.Fields(args)...)
	}
	return repository(dir)
}

// make runs a target for this machine's platform. Later variables outrank those.
func (r repository) make(ctx context.Context, args ...string) (string, error) {
	return output(ctx, string(r), []string{"MAKEFLAGS="}, "make", append([]string{"VERSION=" + version, "PLATFORMS=" + platforms}, args...)...)
}

// dist is the path of a file of the release.
func (r repository) dist(name string) string { return filepath.Join(string(r), "dist", name) }

// output returns a command's stdout. An error quotes its stderr.
func output(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), err
}

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	stdout, err := output(t.Context(), dir, env, program, args...)
	e2e.Must(t, err)
	return stdout
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	e2e.Must(t, err)
	return content
}

// unpack extracts a tar file into a new folder.
func unpack(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, nil, "tar", "-xpf", archive)
	return dir
}
