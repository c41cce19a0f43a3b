package delegation

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func listedNames(names ...string) string {
	return "namespace/" + strings.Join(slices.Sorted(slices.Values(names)), "\nnamespace/") + "\n"
}

func TestATenantFindsHerOwnNamespaces(t *testing.T) {
	c, tenant := parallel(t)
	group := e2e.Name("group")
	member, stranger := e2e.NewUser(t, c, group), e2e.NewUser(t, c)
	gold := create(t, tenant.User, tenant.Root, "gold", "--label", tier+"=gold")
	below, second := create(t, tenant.User, gold, "dev"), e2e.Root(t, c)
	e2e.GrantAdmin(t, c, tenant.User, second)
	viewers := e2e.Binding(gold, "viewers", "view", group)
	viewers.Subjects[0].Kind = rbacv1.GroupKind
	e2e.Create(t, tenant, viewers)
	// A binding that gives no right to get the namespace does not show it.
	e2e.Create(t, c.Admin, e2e.Binding(second, "useless", "system:basic-user", stranger.Name))

	comesToPrint(t, listedNames(tenant.Root, gold, below, second), tenant.User, "list", "-o", "name")
	comesToPrint(t, listedNames(gold, below), member, "list", "-o", "name")
	prints(t, listedNames(gold, below), tenant.User, "list", "-o", "name", "-l", tier+"=gold")
	prints(t, listedNames(gold, below), c.Admin, "list", "-o", "name", "-l", api.TreeLabel(gold))
	rows := strings.Split(succeeds(t, member, "list").Stdout, "\n")
	e2e.Must(t, e2e.Equal(strings.Fields(rows[0])[:4], []string{"NAME", "PARENT", "READY", "AGE"}))
	e2e.Must(t, e2e.Equal(strings.Fields(rows[1])[:3], []string{gold, tenant.Root, "True"}))
	e2e.Must(t, e2e.Contains(succeeds(t, member, "list", "-o", "wide").Stdout, tier+"=gold"))
	e2e.Must(t, e2e.Equal(decoded[api.SelfNamespaceReviewStatus](t, succeeds(t, member, "list", "-o", "json")).Namespaces[1].Parent, gold))

	// Her context names no namespace, and she has two trees.
	drawn := succeeds(t, tenant.User, "tree", "-A")
	e2e.Must(t, e2e.Equal(drawn.Stderr, ""))
	e2e.Must(t, e2e.Contains(drawn.Stdout, tenant.Root+"\n", second+"\n", "[s] "+below))
	e2e.Must(t, e2e.Contains(succeeds(t, tenant.User, "get", "rolebindings", "-A").Stdout, below, "useless"))
	e2e.Must(t, e2e.Contains(succeeds(t, tenant.User, "__complete", "describe", "").Stdout, below+"\n", second+"\n"))
	prints(t, succeeds(t, member, "tree", gold).Stdout, member, "tree", "-n", gold)
	prints(t, succeeds(t, member, "describe", gold).Stdout, member, "describe", "-n", gold)

	prints(t, "", stranger, "list", "-o", "name")
	prints(t, "{\n    \"namespaces\": []\n}\n", stranger, "list", "-o", "json")
	prints(t, "", stranger, "tree", "-A")
	comesToPrint(t, ":4\n", stranger, "__complete", "describe", "")
	fails(t, stranger, "hrq", "-A")("No resources found")
	byName := &api.SelfNamespaceReview{Spec: api.SelfNamespaceReviewSpec{Names: []string{gold, second}, Budgets: true}}
	e2e.Must(t, stranger.Create(t.Context(), byName, client.DryRunAll))
	e2e.Must(t, e2e.Equal(byName.Status, &api.SelfNamespaceReviewStatus{}))
	e2e.Refused(t, stranger.Create(t.Context(), &api.SelfNamespaceReview{ObjectMeta: e2e.Meta("", "stored")}), http.StatusForbidden, "dry run")
}

func TestTheAccountsOfATreeShareOneAllowanceOfReviews(t *testing.T) {
	c, tenant := parallel(t)
	// Each such review costs a fifth of the allowance, and no access review.
	ask := func(user client.Client) error {
		names := slices.Repeat([]string{"missing"}, api.MaxReviewNamespaces)
		return user.Create(t.Context(), &api.SelfNamespaceReview{Spec: api.SelfNamespaceReviewSpec{Names: names, Budgets: true}}, client.DryRunAll)
	}
	// The client would hide each refusal, by waiting and trying again.
	askOnce := func(name string) error {
		account, err := c.ServiceAccount(t.Context(), tenant.Root, name)
		e2e.Must(t, err)
		body := fmt.Sprintf(`{"apiVersion":%q,"kind":"SelfNamespaceReview","spec":{"budgets":true,"names":["x"%s]}}`, api.GroupVersion(), strings.Repeat(`,"x"`, 249))
		return account.Clientset.Discovery().RESTClient().Post().AbsPath("/apis", api.Group, api.Version, api.ResourceReviews).
			Param("dryRun", "All").SetHeader("Content-Type", "application/json").Body([]byte(body)).MaxRetries(0).Do(t.Context()).Error()
	}
	e2e.Eventually(t, "a refusal", func() error {
		account := &corev1.ServiceAccount{ObjectMeta: e2e.Meta(tenant.Root, e2e.Name("ci"))}
		e2e.Create(t, tenant, account)
		err := askOnce(account.Name)
		if _, toldWhen := apierrors.SuggestsClientDelay(err); !toldWhen {
			return fmt.Errorf("got no time to wait, but %w", err)
		}
		return e2e.Refusal(err, http.StatusTooManyRequests, "too often")
	})
	e2e.Must(t, ask(tenant))
}

func TestATenantSeesTheBudgetsAboveHerRoot(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	department := e2e.Root(t, c)
	team, sibling := e2e.Child(t, c, department), e2e.Child(t, c, department)
	lead := adminOf(t, c, team)
	for namespace, limit := range map[string]api.Quantity{department: "7", team: "6", sibling: "5"} {
		budget := &api.HierarchicalResourceQuota{ObjectMeta: e2e.Meta(namespace, "budget")}
		budget.Spec.Hard = api.Quantities{"secrets": limit}
		e2e.Create(t, c.Admin, budget)
	}
	for _, namespace := range []string{team, sibling, sibling} {
		e2e.Eventually(t, "room", func() error {
			return c.Admin.Create(t.Context(), &corev1.Secret{ObjectMeta: e2e.Meta(namespace, e2e.Name("secret"))})
		})
	}
	want := fmt.Sprintf(`  secrets: 3/7, bound by hierarchical quota "budget" in namespace %q (tightest)
  secrets: 1/6, bound by hierarchical quota "budget" in namespace %q
`, department, team)
	for _, args := range [][]string{{"describe", team}, {"hrq", "-n", team}, {"hrq", "-A"}} {
		e2e.Eventually(t, "both budgets", func() error {
			result := succeeds(t, lead, args...)
			if strings.Contains(result.Stdout+result.Stderr, sibling) || args[0] == "hrq" && strings.Count(result.Stdout, "\n") != 2 {
				t.Fatalf("%v shows more than her own table:\n%s%s", args, result.Stdout, result.Stderr)
			}
			return e2e.Contains(result.Stdout+result.Stderr, want)
		})
	}
}
