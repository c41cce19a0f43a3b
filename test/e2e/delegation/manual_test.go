package delegation

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The pages tell one story. Each sh block is run, as the page's reader or as the user that its fence names, and
// must fail if the fence says so. A text block right after it is its output, in which "..." stands for anything.
func TestTheManualsCommandsWork(t *testing.T) {
	c := suite.Cluster(t)
	ana, err := c.NewUser("ana", "shop-admins")
	e2e.Must(t, err)
	users := map[string]*cluster.User{"operator": c.Admin, "ana": ana}
	original := e2e.Get(t, c.Admin, e2e.Configuration()).Spec
	defer e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) { *spec = original })

	blocks := regexp.MustCompile("(?s)```sh(?: as=(\\w+))?( fails)?\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	readsOnly := regexp.MustCompile(`^(kubectl hns (tree|describe|explain|get|config describe|.*--dry-run).*\n)+$`)
	for _, page := range [][2]string{{"delegation.md", "operator"}, {"tenants.md", "ana"}} {
		text, err := os.ReadFile("../../../docs/" + page[0])
		e2e.Must(t, err)
		found := blocks.FindAllStringSubmatch(string(text), -1)
		e2e.Must(t, e2e.Equal(len(found), strings.Count(string(text), "```sh")))
		for _, block := range found {
			user, script := users[cmp.Or(block[1], page[1])], block[3]
			run := func() error {
				return checkBlock(user.Run(t.Context(), "", "sh", "-ec", script), block[2] != "", block[4])
			}
			if readsOnly.MatchString(script) {
				e2e.Eventually(t, script, run)
			} else if err := run(); err != nil {
				t.Fatalf("%s:\n%s%v", page[0], script, err)
			}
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
