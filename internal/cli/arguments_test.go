package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/espalier-k8s/espalier/internal/version"
)

// runOffline runs a command line that must send no request.
func runOffline(t *testing.T, line string) (status int, stdout, stderr string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%q asked for %s", line, r.URL) }))
	defer server.Close()
	streams, _, out, errOut := genericiooptions.NewTestIOStreams()
	status = Run(t.Context(), append(strings.Fields(line), "--kubeconfig="+os.DevNull, "--server="+server.URL), streams)
	return status, out.String(), errOut.String()
}

func TestABadCommandLineIsRefusedOnStderr(t *testing.T) {
	for line, want := range map[string]string{
		"tree":                              "Error: Must specify the root",
		"tree shop -o xml":                  `Error: invalid argument "xml"`,
		"create cart --namespace=":          "Error: parent must be set via --namespace or -n\nUsage:",
		"delete cart --namespace=":          "Error: parent must be set via --namespace or -n\nUsage:",
		"create Cart":                       `Error: "Cart" is not a namespace name`,
		"create cart -n ../x":               `Error: "../x" is not a namespace name`,
		"create cart --label tier":          `Error: invalid argument "tier" for "--label" flag: use KEY=VALUE`,
		"set ops --root --parent x":         "Cannot give the namespace a parent",
		"set ops -a -f":                     "Cannot set both",
		"set ops --max-depth -2":            "Error: --max-depth must be 0 or more",
		"set ops -a -o json":                "Error: -o formats a preview",
		"move cart":                         "Error: name the new parent with --to",
		"get":                               "Error: not enough arguments to 'get'\nUsage:",
		"get pods -l a=(":                   "Error: -l takes a label selector",
		"get pods -o xml":                   "Error: unable to match a printer",
		"explain secret":                    "Error: name the object as KIND/NAME",
		"config set":                        `Error: unknown command "set"`,
		"config delete-type":                "Error: name the kind with --resource",
		"config set-resource x --mode copy": `Error: invalid argument "copy" for "--mode" flag: use one of Propagate`,

		"config set-resource secrets -n shop":           "Error: 'set-resource' acts on the whole cluster, so leave out -n",
		"config delete-type --resource secrets -n shop": "Error: 'delete-type' acts on the whole cluster",
		"addon enable x -n shop":                        "Error: 'enable' acts on the whole cluster",
		"addon disable x -n shop":                       "Error: 'disable' acts on the whole cluster",
		"migrate --cleanup -n shop":                     "Error: 'migrate' acts on the whole cluster",
		"uninstall -n shop":                             "Error: 'uninstall' acts on the whole cluster",
		"migrate --cleanup -o json":                     "Error: -o formats the plan",
		"create cart --timeout 5s":                      "Error: --timeout bounds --wait",
		"move cart --to lab --timeout 5s":               "Error: --timeout bounds --wait",
		"addon enable x --timeout 5s":                   "Error: --timeout bounds --wait",
		"move cart --to lab --dry-run=none -o json":     "Error: -o formats a preview",
		"uninstall --dry-run=maybe":                     `Error: invalid argument "maybe" for "--dry-run" flag: use server, client or none`,
	} {
		if status, stdout, stderr := runOffline(t, line); status != 1 || stdout != "" || !strings.HasPrefix(stderr, want) {
			t.Errorf("%q: exit %d, stdout %q, stderr %q; want 1 and %q", line, status, stdout, stderr, want)
		}
	}
}

func TestAUsageErrorTakesThreeLines(t *testing.T) {
	for line, want := range map[string]string{
		"move cart": "Error: name the new parent with --to\n" +
			"Usage: kubectl hns move NAMESPACE --to PARENT [flags]\nRun 'kubectl hns move --help' to see its flags.\n",
		"config set": "Error: unknown command \"set\" for \"kubectl hns config\"\n" +
			"Usage: kubectl hns config COMMAND\nRun 'kubectl hns config --help' to see its commands.\n",
	} {
		if _, _, stderr := runOffline(t, line); stderr != want {
			t.Errorf("%q: stderr %q; want %q", line, stderr, want)
		}
	}
}

func TestVersionAndCompletionNeedNoCluster(t *testing.T) {
	for line, want := range map[string]string{
		"version":         "kubectl-hns version " + version.String() + "\n",
		"--version":       "kubectl-hns version " + version.String() + "\n",
		"version -o yaml": "version: " + version.String() + "\n",
		"completion bash": "# bash completion V2 for kubectl-hns",
	} {
		if status, stdout, stderr := runOffline(t, line); status != 0 || stderr != "" || !strings.HasPrefix(stdout, want) {
			t.Errorf("%q: exit %d, stdout %q, stderr %q; want %q", line, status, stdout, stderr, want)
		}
	}
}
