//go:build release

package release_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestPackages(t *testing.T) {
	const image = "registry.example.com/espalier/manager"
	repo := newRepository(t)
	e2e.Must(t, os.CopyFS(repo.dist("left-over"), os.DirFS(".")))
	_, err := repo.make(t.Context(), "release", "IMAGE="+image)
	e2e.Must(t, err)

	t.Run("checksums cover every file", func(t *testing.T) {
		entries, err := os.ReadDir(repo.dist(""))
		e2e.Must(t, err)
		var want []string
		for _, entry := range entries {
			if entry.Name() != "checksums.txt" {
				want = append(want, fmt.Sprintf("%x  %s\n", sha256.Sum256(read(t, repo.dist(entry.Name()))), entry.Name()))
			}
		}
		e2e.Must(t, e2e.Equal(slices.Collect(strings.Lines(string(read(t, repo.dist("checksums.txt"))))), want))
	})

	t.Run("the krew manifest leads to a plugin that reports its version", func(t *testing.T) {
		archive, bin := krewDownload(t, repo)
		dir := unpack(t, archive)
		e2e.Must(t, e2e.Contains(reportedVersion(t, filepath.Join(dir, bin)), version))
		e2e.Must(t, e2e.Contains(string(read(t, filepath.Join(dir, "LICENSE"))), "Apache License"))
		e2e.Must(t, e2e.Contains(string(read(t, filepath.Join(dir, "THIRD_PARTY_NOTICES"))), "==== k8s.io/client-go@"))
	})

	t.Run("the chart names the release's image", func(t *testing.T) {
		packaged := repo.dist("espalier-" + version[1:] + ".tgz")
		run(t, "", nil, chart.Helm(), "lint", "--strict", packaged)
		e2e.Must(t, e2e.Contains(run(t, "", nil, chart.Helm(), "template", packaged), `image: "`+image+":"+version+`"`))
	})

	t.Run("the manifests are the checkout's but for the image", func(t *testing.T) {
		sources, err := filepath.Glob("../../config/install*.yaml")
		if err != nil || len(sources) < 2 {
			t.Fatalf("found the manifests %q: %v", sources, err)
		}
		for _, source := range sources {
			released := string(read(t, repo.dist(filepath.Base(source))))
			e2e.Must(t, e2e.Contains(imageOf(t, released), image+"@sha256:"))
			want := string(read(t, source))
			e2e.Must(t, e2e.Equal(released, strings.Replace(want, imageOf(t, want), imageOf(t, released), 1)))
		}
	})

	t.Run("bad settings are refused, and leave the last release alone", func(t *testing.T) {
		before := read(t, repo.dist("checksums.txt"))
		for setting, want := range map[string]string{
			"VERSION=latest":                        "write it as v1.2.3",
			"VERSION=v1.2":                          "write it as v1.2.3",
			"VERSION=v1.2.3+it's":                   `VERSION="v1.2.3+it's"`,
			"IMAGE=" + image + ":v1":                "no scheme, tag or digest",
			"IMAGE=https://" + image:                "no scheme, tag or digest",
			"IMAGE=registry.example.com/Team/image": "lower case",
			"PLATFORMS=amd64":                       "as in linux/arm64",
			"PLATFORMS=darwin/arm64":                "none for the image",
			"PLATFORMS=linux/x64":                   "unsupported GOOS/GOARCH pair linux/x64",
		} {
			_, err := repo.make(t.Context(), "release", setting)
			e2e.Must(t, e2e.Contains(fmt.Sprint(err), want))
		}
		e2e.Must(t, e2e.Equal(read(t, repo.dist("checksums.txt")), before))
	})
}

// krewDownload picks this machine's archive as krew does, and checks its sum.
func krewDownload(t *testing.T, repo repository) (archive, bin string) {
	t.Helper()
	var plugin struct {
		Spec struct {
			Version   string
			Platforms []struct {
				Selector         struct{ MatchLabels struct{ OS, Arch string } }
				URI, SHA256, Bin string
			}
		}
	}
	e2e.Must(t, yaml.Unmarshal(read(t, repo.dist("hns.yaml")), &plugin))
	e2e.Must(t, e2e.Equal(plugin.Spec.Version, version))
	for _, platform := range plugin.Spec.Platforms {
		if selected := platform.Selector.MatchLabels; selected.OS == runtime.GOOS && selected.Arch == runtime.GOARCH {
			base, name := path.Split(platform.URI)
			e2e.Must(t, e2e.Equal(base, "https://"+module+"/releases/download/"+version+"/"))
			e2e.Must(t, e2e.Equal(platform.SHA256, fmt.Sprintf("%x", sha256.Sum256(read(t, repo.dist(name))))))
			return repo.dist(name), platform.Bin
		}
	}
	t.Fatalf("no platform for this machine among %+v", plugin.Spec.Platforms)
	return "", ""
}

// reportedVersion asks a plugin that has no cluster.
func reportedVersion(t *testing.T, plugin string) string {
	t.Helper()
	home := t.TempDir()
	return run(t, home, []string{"HOME=" + home, "KUBECONFIG=" + os.DevNull}, plugin, "version")
}
