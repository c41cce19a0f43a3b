package quota_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func printed(t *testing.T, user *cluster.User, args ...string) string {
	t.Helper()
	result := user.HNS(t.Context(), append(args, "--request-timeout", e2e.Patience.String())...)
	e2e.Must(t, result.Err)
	return result.Stdout
}

func TestPluginListsQuotasInHNCsLayout(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	team := child(t, tenant, tenant.Root)
	budget := hrq(tenant.Root, "budget", api.Quantities{"secrets": "8", "requests.cpu": "4", "limits.memory": "8Gi"})
	budget.Labels = map[string]string{"owner": "finance"}
	limit(t, c.Admin, budget)
	use(t, tenant, team, 2)
	e2e.Await(t, tenant, budget, shows("requests.cpu: 0/4, secrets: 2/8"))

	// Ages differ from run to run, in width too.
	ageless := func(table string) string {
		return regexp.MustCompile(`(AGE|\d+[sm](\d+s)?) {3,}`).ReplaceAllString(table, "AGE   ")
	}
	e2e.Must(t, e2e.Equal(ageless(printed(t, tenant.User, "hrq", "-n", tenant.Root)), ""+
		"NAME     AGE   REQUEST                           LIMIT\n"+
		"budget   AGE   requests.cpu: 0/4, secrets: 2/8   limits.memory: 0/8Gi\n"))
	everywhere := printed(t, c.Admin, "hrq", "ignored", "-A", "--show-labels")
	header, _, _ := strings.Cut(everywhere, "\n")
	e2e.Must(t, e2e.Equal(strings.Fields(header), []string{"NAMESPACE", "NAME", "AGE", "REQUEST", "LIMIT", "LABELS"}))
	e2e.Must(t, e2e.Contains(everywhere, "\n"+tenant.Root+" ", "owner=finance\n"))

	var list api.HierarchicalResourceQuotaList
	e2e.Must(t, json.Unmarshal([]byte(printed(t, tenant.User, "hrq", "budget", "-n", tenant.Root, "-o", "json")), &list))
	e2e.Must(t, e2e.Equal(list.Items[0].Status.Used["secrets"], "2"))
	e2e.Must(t, e2e.Contains(printed(t, tenant.User, "hrq", "-n", team, "-o", "yaml"), "items: []"))

	for args, want := range map[string]string{
		"hrq -n " + team:           "No resources found in " + team + " namespace.",
		"hrq absent -n " + team:    "Error reading hierarchicalresourcequota absent: ",
		"hrq -n " + e2e.Root(t, c): "Error reading hierarchicalresourcequotas: ",
	} {
		result := tenant.HNS(t.Context(), strings.Fields(args)...)
		e2e.Must(t, e2e.Equal(result.ExitCode, 1))
		e2e.Must(t, e2e.Contains(result.Stderr, want))
	}
}

func TestDescribeAndExplainNameTheQuotaThatBinds(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	team := child(t, tenant, tenant.Root)
	outer := limit(t, c.Admin, hrq(tenant.Root, "budget", api.Quantities{"secrets": "4", "services": "9"}))
	limit(t, tenant, hrq(team, "share", api.Quantities{"secrets": "3", "services": "2"}))
	// The share has the lower limit on Secrets, but the budget has less left.
	use(t, tenant, tenant.Root, 2)
	e2e.Await(t, tenant, outer, shows("secrets: 2/4, services: 0/9"))

	want := fmt.Sprintf("Quotas:\n  secrets: 2/4, bound by hierarchical quota \"budget\" in namespace %q\n"+
		"  services: 0/2, bound by hierarchical quota \"share\" in namespace %q\n", tenant.Root, team)
	e2e.Must(t, e2e.Contains(printed(t, tenant.User, "describe", team), want))
	e2e.Must(t, e2e.Contains(printed(t, tenant.User, "explain", "-n", team), want))

	member := e2e.NewUser(t, c)
	e2e.GrantAdmin(t, c, member, team)
	e2e.Must(t, e2e.Contains(printed(t, member, "describe", team), want))
}

func TestPreviewShowsAMoveOverAQuota(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	east, west := child(t, tenant, tenant.Root), child(t, tenant, tenant.Root)
	moved := child(t, tenant, east)
	below := child(t, tenant, moved)
	from, to := limit(t, tenant, hrq(east, "east", secrets(5))), limit(t, tenant, hrq(west, "west", secrets(2)))
	use(t, tenant, below, 2)
	use(t, tenant, west, 1)
	e2e.Await(t, tenant, from, shows("secrets: 2/5"))
	e2e.Await(t, tenant, to, shows("secrets: 1/2"))

	e2e.Must(t, e2e.Contains(printed(t, tenant.User, "move", moved, "--to", west, "--dry-run"),
		fmt.Sprintf("%s leaves hierarchical quota \"east\" in namespace %q", moved, east),
		fmt.Sprintf("%s comes under hierarchical quota \"west\" in namespace %q", moved, west),
		"over its limit (secrets: 3/2)", "The server would admit this."))
	printed(t, tenant.User, "move", moved, "--to", west, "--wait")
	e2e.Await(t, tenant, to, shows("secrets: 3/2"))
}
