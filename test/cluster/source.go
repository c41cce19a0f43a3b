package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const kubernetesModule = "k8s.io/kubernetes"

// sourcePrograms pairs each program with its package. The version of etcd is the one that Kubernetes requires.
func sourcePrograms() [][2]string {
	return [][2]string{
		{"etcd", "go.etcd.io/etcd/server/v3"},
		{"kubectl", kubernetesModule + "/cmd/kubectl"},
		{"kube-apiserver", kubernetesModule + "/cmd/kube-apiserver"},
		{"kube-controller-manager", kubernetesModule + "/cmd/kube-controller-manager"},
	}
}

// buildFromSource builds the programs into dir/bin, from a Go module of their own in dir.
func buildFromSource(ctx context.Context, version, dir string, progress io.Writer) error {
	fmt.Fprintf(progress, "Building Kubernetes %s and etcd from source: once, about 8 minutes on 2 cores\n", version)
	if err := writeSourceModule(ctx, version, dir); err != nil {
		return err
	}
	programs := sourcePrograms()
	for i, program := range programs {
		name, pkg := program[0], program[1]
		// -mod=mod lets the build complete the module with just what it imports.
		build := goCommand(ctx, dir, "build", "-mod=mod", "-buildvcs=false", "-ldflags", versionStamp(version),
			"-o", filepath.Join(dir, "bin", name), pkg)
		title := fmt.Sprintf("[%d/%d] Downloading and compiling %s", i+1, len(programs), name)
		if err := runStep(progress, title, build); err != nil {
			return err
		}
	}
	return nil
}

// writeSourceModule writes dir/go.mod. Kubernetes points its staging modules at folders of its own repository,
// which a dependent cannot use, so each is replaced with its published release: v0.37.2 for v1.37.2.
func writeSourceModule(ctx context.Context, version, dir string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	path := filepath.Join(dir, "go.mod")
	if err := os.WriteFile(path, []byte("module controlplane\n"), 0o600); err != nil {
		return err
	}
	var module struct{ GoMod string }
	if err := goJSON(ctx, dir, &module, "list", "-m", "-json", kubernetesModule+"@v"+version); err != nil {
		return err
	}
	var upstream struct {
		Go      string
		Replace []struct{ Old, New struct{ Path string } }
	}
	if err := goJSON(ctx, dir, &upstream, "mod", "edit", "-json", module.GoMod); err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "module controlplane\ngo %s\nrequire %s v%s\n", upstream.Go, kubernetesModule, version)
	for _, replace := range upstream.Replace {
		if strings.HasPrefix(replace.New.Path, "./staging/") {
			fmt.Fprintf(&text, "replace %[1]s => %[1]s v0.%s\n", replace.Old.Path, strings.TrimPrefix(version, "1."))
		}
	}
	for _, program := range sourcePrograms() {
		fmt.Fprintln(&text, "tool", program[1])
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}

// versionStamp gives the linker flags without which kubectl and Helm cannot parse the server's version.
func versionStamp(version string) string {
	minor := strings.Split(version, ".")[1]
	flags := []string{"-s", "-w"}
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags = append(flags, fmt.Sprintf("-X %[1]s.gitVersion=v%s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s",
			pkg, version, minor))
	}
	return strings.Join(flags, " ")
}

func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	return cmd
}

func goJSON[T any](ctx context.Context, dir string, into *T, args ...string) error {
	var stderr strings.Builder
	cmd := goCommand(ctx, dir, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return json.Unmarshal(output, into)
}
