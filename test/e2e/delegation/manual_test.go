package delegation

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// These pages tell one story.
func TestTheManualsCommandsWork(t *testing.T) {
	c := suite.Cluster(t)
	ana, err := c.NewUser("ana", "shop-admins")
	e2e.Must(t, err)
	original := e2e.Get(t, c.Admin, e2e.Configuration()).Spec
	defer e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) { *spec = original })

	for _, name := range []string{"delegation", "propagation", "protection", "moving"} {
		follow(t, page(t, "docs/tasks/platform/"+name+".md"), map[string]*cluster.User{"": c.Admin, "ana": ana})
	}
	follow(t, page(t, "docs/tasks/tenants/subnamespaces.md"), map[string]*cluster.User{"": ana, "operator": c.Admin})
	follow(t, page(t, "docs/tasks/tenants/listing.md"), map[string]*cluster.User{"": ana})
}

func TestTheReadmesTourWorks(t *testing.T) {
	t.Parallel()
	_, rest, _ := strings.Cut(page(t, "README.md"), "## Five-minute tour")
	tour, _, _ := strings.Cut(rest, "\n## ")
	follow(t, tour, map[string]*cluster.User{"": suite.Cluster(t).Admin})
}

func TestKubectlFindsThePlugin(t *testing.T) {
	t.Parallel()
	e2e.Must(t, e2e.Contains(suite.Cluster(t).Admin.Kubectl(t.Context(), "hns", "version").Stdout, "kubectl-hns version"))
}

func TestTheQuotasPageWorks(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	mo, err := c.NewUser("mo")
	e2e.Must(t, err)
	follow(t, page(t, "docs/tasks/platform/quotas.md"), map[string]*cluster.User{"": mo, "operator": c.Admin})
}

func page(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile("../../../" + path)
	e2e.Must(t, err)
	return string(text)
}

// startPluginDirectly saves starting kubectl only to have it start the plugin, which takes three quarters of a call's CPU time.
const startPluginDirectly = `kubectl() { if [ "$1" = hns ]; then shift; kubectl-hns "$@"; else command kubectl "$@"; fi; }` + "\n"

// follow runs each sh block as the user that its fence names, if any. It must fail if the fence says so.
// A text block right after it is its output, in which "..." stands for anything.
func follow(t *testing.T, text string, users map[string]*cluster.User) {
	t.Helper()
	blocks := regexp.MustCompile("(?s)```sh(?: as=(\\w+))?( fails)?\n(.*?)```\n(?:\n```text\n(.*?)```)?").FindAllStringSubmatch(text, -1)
	e2e.Must(t, e2e.Equal(len(blocks), max(1, strings.Count(text, "```sh"))))
	readsOnly := regexp.MustCompile(`^(kubectl (hns (list|access|tree|describe|explain|get|hrq|addon list|config describe)|get|auth can-i|.*--dry-run).*\n)+$`)
	for _, block := range blocks {
		user, script := users[block[1]], block[3]
		run := func() error {
			return checkBlock(user.Run(t.Context(), "", "sh", "-ec", startPluginDirectly+script), block[2] != "", block[4])
		}
		if readsOnly.MatchString(script) {
			e2e.Eventually(t, script, run)
		} else if err := run(); err != nil {
			t.Fatalf("%s%v", script, err)
		}
	}
}

func checkBlock(result cluster.Result, mustFail bool, shown string) error {
	output := strings.TrimSpace(result.Stdout + result.Stderr)
	if (result.Err != nil) != mustFail {
		return fmt.Errorf("exit status %d:\n%s", result.ExitCode, output)
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(shown)), `\.\.\.`, "(?s:.*)")
	if shown != "" && !regexp.MustCompile("^"+pattern+"$").MatchString(output) {
		return fmt.Errorf("the page shows:\n%s\nbut the output is:\n%s", shown, output)
	}
	return nil
}
