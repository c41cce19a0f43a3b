//go:build release

package release_test

import (
	"net/url"
	"path/filepath"
	"testing"

	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestGoInstallGivesAPluginThatReportsItsVersion(t *testing.T) {
	repo, home := newRepository(t), t.TempDir()
	run(t, string(repo), nil, "go", "mod", "download")
	downloads := filepath.Join(run(t, home, nil, "go", "env", "GOMODCACHE"), "cache", "download")
	fileURL := func(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }
	run(t, home, []string{
		// Git fetches the module from the local repository, and may use no network.
		"GOPRIVATE=" + module, "GONOPROXY=" + module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url." + fileURL(string(repo)) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		// A module cache of its own keeps this made-up version out of the developer's, which supplies the rest.
		"GOMODCACHE=" + filepath.Join(home, "modules"), "GOPROXY=" + fileURL(downloads), "GOSUMDB=off",
		// With the release's flags, the packages that it has compiled serve here too.
		"GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0", "GOBIN=" + home,
	}, "go", "install", module+"/cmd/kubectl-hns@"+version)
	e2e.Must(t, e2e.Contains(reportedVersion(t, filepath.Join(home, "kubectl-hns")), version))
}
