//go:build release

package release_test

import (
	"bufio"
	"cmp"
	"debug/elf"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestPushedImageRunsATenantsTree(t *testing.T) {
	const node = "--platform=linux/" + runtime.GOARCH
	repo, registry := newRepository(t), startRegistry(t)
	image := registry + "/espalier/manager"
	_, err := repo.make(t.Context(), "push", "IMAGE="+image)
	e2e.Must(t, err)

	// From here on the image is known only as a node knows it: by the manifest's reference.
	reference := imageOf(t, string(read(t, repo.dist("install.yaml"))))
	e2e.Must(t, e2e.Equal(crane(t, "digest", "--full-ref", image+":"+version), reference))
	crane(t, "validate", "--remote", reference)
	var config struct {
		Config struct {
			User       string
			Entrypoint []string
		}
	}
	e2e.Must(t, json.Unmarshal([]byte(crane(t, "config", node, reference)), &config))
	e2e.Must(t, e2e.Equal(config.Config.User, "65532:65532"))
	e2e.Must(t, e2e.Equal(config.Config.Entrypoint, []string{"/manager"}))

	copied := registry + "/mirror/manager:" + version
	crane(t, "push", unpack(t, repo.dist("espalier-image_"+version+".tar")), copied)
	e2e.Must(t, e2e.Equal(image+"@"+crane(t, "digest", copied), reference))

	exported := filepath.Join(t.TempDir(), "root.tar")
	crane(t, "export", node, reference, exported)
	root := unpack(t, exported)
	requireRunsAlone(t, filepath.Join(root, "manager"))
	if runtime.GOOS != "linux" {
		t.Skip("the image's program runs on Linux only")
	}

	archive, bin := krewDownload(t, repo)
	e2e.Must(t, os.Rename(filepath.Join(unpack(t, archive), bin), filepath.Join(root, bin)))
	t.Setenv("ESPALIER_BIN", root)
	c := e2e.Start(t, cluster.Options{Manifest: repo.dist("install.yaml"), Replicas: 1})
	e2e.Must(t, e2e.Contains(c.Replicas()[0].Log(), version))
	tenant, child := e2e.NewTenant(t, c), e2e.Name("sub")
	e2e.Must(t, tenant.Kubectl(t.Context(), "hns", "create", child, "-n", tenant.Root).Err)
	e2e.AwaitAdmin(t, tenant.User, child)
	e2e.Eventually(t, "the plugin to show the tree", func() error {
		tree := tenant.Kubectl(t.Context(), "hns", "tree", tenant.Root)
		return cmp.Or(tree.Err, e2e.Contains(tree.Stdout, tenant.Root, child))
	})
}

// requireRunsAlone checks what running it here cannot show: that it needs no loader, and that any user may run it.
func requireRunsAlone(t *testing.T, path string) {
	t.Helper()
	program, err := elf.Open(path)
	e2e.Must(t, err)
	defer program.Close()
	if program.Section(".interp") != nil {
		t.Error("the manager is linked dynamically, and the image has no loader")
	}
	info, err := os.Stat(path)
	e2e.Must(t, err)
	e2e.Must(t, e2e.Equal(info.Mode(), 0o755))
}

// imageOf returns the manager's image in a manifest.
func imageOf(t *testing.T, manifest string) string {
	t.Helper()
	match := regexp.MustCompile(`name: manager\n\s+image: "(.+)"`).FindStringSubmatch(manifest)
	if match == nil {
		t.Fatal("the manifest names no image for the manager")
	}
	return match[1]
}

func cranePath() string { return cmp.Or(os.Getenv("CRANE"), "crane") }

func crane(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, "", nil, cranePath(), args...)
}

// startRegistry returns the address of an empty registry on loopback.
func startRegistry(t *testing.T) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), cranePath(), "registry", "serve", "--address=127.0.0.1:0")
	log, err := cmd.StderrPipe()
	e2e.Must(t, err)
	e2e.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(log).ReadString('\n')
	port := regexp.MustCompile(`port (\d+)`).FindStringSubmatch(line)
	if port == nil {
		t.Fatalf("the registry said %q: %v", line, err)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return net.JoinHostPort("127.0.0.1", port[1])
}
