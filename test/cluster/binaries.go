package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// release is a version of Kubernetes, such as "1.34.3", and where its programs come from.
type release struct {
	version   string
	fromConda bool
}

// chooseRelease reads K8S_VERSION. A version that conda-forge is not known to have is built from source.
func chooseRelease(wanted string, haveMicromamba bool) (release, error) {
	version := strings.TrimPrefix(strings.TrimSpace(wanted), "v")
	if version == "" {
		version = "1.37"
		if haveMicromamba {
			version = "1.34"
		}
	}
	switch version {
	case "1.30", "1.30.3":
		return release{"1.30.3", haveMicromamba}, nil
	case "1.34", "1.34.3":
		return release{"1.34.3", haveMicromamba}, nil
	case "1.37":
		return release{version: "1.37.2"}, nil
	}
	if !regexp.MustCompile(`^1\.[3-9]\d\.\d+$`).MatchString(version) {
		return release{}, fmt.Errorf("K8S_VERSION=%s: give 1.30, 1.34, 1.37, or a full version from 1.30.0 on", wanted)
	}
	return release{version: version}, nil
}

// Binaries returns a folder with etcd, kube-apiserver, kube-controller-manager and kubectl, of the version
// that K8S_VERSION names. The first call downloads or builds them into the user's cache, and reports progress.
func Binaries(ctx context.Context, progress io.Writer) (string, error) {
	_, err := exec.LookPath("micromamba")
	wanted, err := chooseRelease(os.Getenv("K8S_VERSION"), err == nil)
	if err != nil {
		return "", err
	}
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "kubernetes-"+wanted.version)
	unlock, err := lockFile(dir+".lock", progress)
	if err != nil {
		return "", err
	}
	defer unlock()

	// The mark is written last, so an interrupted attempt is begun again.
	bin, complete := filepath.Join(dir, "bin"), filepath.Join(dir, "complete")
	if _, err := os.Stat(complete); err == nil {
		return bin, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	provide := buildFromSource
	if wanted.fromConda {
		provide = installFromConda
	}
	if err := provide(ctx, wanted.version, dir, progress); err != nil {
		return "", fmt.Errorf("getting Kubernetes %s: %w", wanted.version, err)
	}
	return bin, os.WriteFile(complete, nil, 0o600)
}

// cacheDir agrees with the Makefile, which keeps its tools there.
func cacheDir() (string, error) {
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(dir, "espalier"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".cache", "espalier"), err
}

// lockFile keeps test packages that start together from fetching the same programs.
func lockFile(path string, progress io.Writer) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	notice := time.AfterFunc(time.Second, func() {
		fmt.Fprintln(progress, "Waiting for another process that is getting the Kubernetes programs")
	})
	defer notice.Stop()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() { _ = file.Close() }, nil
}

func installFromConda(ctx context.Context, version, dir string, progress io.Writer) error {
	return runStep(progress, "Downloading Kubernetes "+version+" and etcd from conda-forge (once)",
		exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge",
			"kubernetes-server="+version, "kubernetes-client="+version, "etcd"))
}

// runStep runs a slow command, and shows that it is still at work.
func runStep(progress io.Writer, title string, cmd *exec.Cmd) error {
	fmt.Fprintln(progress, title)
	outcome := make(chan error, 1)
	go func() {
		output, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", cmd, err, lastLines(string(output)))
		}
		outcome <- err
	}()
	for start := time.Now(); ; {
		select {
		case err := <-outcome:
			return err
		case <-time.After(15 * time.Second):
			fmt.Fprintf(progress, "  still at work after %s\n", time.Since(start).Round(time.Second))
		}
	}
}
