package delegation

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/explain"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func explains(t *testing.T, user *cluster.User, object, namespace string, state explain.State, fragments ...string) {
	t.Helper()
	e2e.Eventually(t, "the explanation of "+object, func() error {
		answer := decoded[explain.Explanation](t, succeeds(t, user, "explain", object, "-n", namespace, "-o", "json")).Objects[0]
		if answer.State != state {
			return fmt.Errorf("want %s, got %+v", state, answer)
		}
		return e2e.Contains(succeeds(t, user, "explain", object, "-n", namespace).Stdout, fragments...)
	})
}

func TestExplainSaysWhereFromOrWhyNot(t *testing.T) {
	c, ana := parallel(t)
	team := create(t, ana.User, ana.Root, "team", "--label", tier+"=gold")
	dev := create(t, ana.User, team, "dev")
	const password = "correct horse"
	secret, picky := e2e.Secret(ana.Root, "registry", password), e2e.ConfigMap(ana.Root, "picky", "v")
	secret.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: password}
	picky.Annotations = map[string]string{api.AnnotationSelect: tier + "=silver"}
	e2e.Create(t, ana, secret, picky, e2e.ConfigMap(team, "clash", "the team's"), service(ana.Root, "web"))
	e2e.Create(t, e2e.Unchecked(t, c), e2e.ConfigMap(ana.Root, "clash", "the root's"))
	e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "configmaps", Message: "not in dev",
		When:  fmt.Sprintf("request.namespace == '%s' && object.metadata.name == 'banned'", dev),
		Probe: func() error { return ana.Create(t.Context(), e2e.ConfigMap(dev, "banned", "v"), client.DryRunAll) },
	})
	e2e.Create(t, ana, e2e.ConfigMap(ana.Root, "banned", "v"))

	explains(t, ana.User, "secret/registry", dev, explain.Inherited, "inherited from "+ana.Root)
	explains(t, ana.User, "secret/registry", ana.Root, explain.Own, "own")
	explains(t, ana.User, "secret/nothing", dev, explain.Absent, "no ancestor has one")
	explains(t, ana.User, "cm/picky", dev, explain.Absent, "the one in "+ana.Root, api.AnnotationSelect)
	explains(t, ana.User, "svc/web", dev, explain.Absent, "mode of services is Ignore")
	explains(t, ana.User, "cm/clash", team, explain.Collision, "in the way of the one from "+ana.Root)
	explains(t, ana.User, "cm/clash", dev, explain.Inherited, "the one in "+team+" does not arrive: the one from "+ana.Root+" wins")
	explains(t, ana.User, "cm/banned", dev, explain.Pending, "yet to create", "not in dev")

	whole := succeeds(t, ana.User, "explain", "-n", dev).Stdout
	e2e.Must(t, e2e.Contains(whole, "inherits from "+team+", "+ana.Root, "Secret/registry", "RoleBinding/admin-", "ConfigMap/picky", tier+"=gold: from "+team))
	whole += succeeds(t, ana.User, "explain", "-n", dev, "-o", "yaml").Stdout
	if strings.Contains(whole, password) || strings.Contains(whole, base64.StdEncoding.EncodeToString([]byte(password))) {
		t.Errorf("a Secret's data is in:\n%s", whole)
	}

	orphan := e2e.Child(t, c, ana.Root)
	e2e.AwaitCopy(t, c, secret, orphan)
	e2e.Must(t, e2e.SetParent(t, e2e.Unchecked(t, c), orphan, e2e.Name("lost")))
	explains(t, c.Admin, "secret/registry", orphan, explain.Halted, "halted", "does not exist")
}

func TestWhatIsAboveATenantIsNamedAndNotGuessed(t *testing.T) {
	c, org := parallel(t)
	succeeds(t, org.User, "set", org.Root, "--label", tier+"=gold")
	e2e.Create(t, org, e2e.Secret(org.Root, "registry", "v"))
	shop := create(t, org.User, create(t, org.User, org.Root, "unit"), "shop")
	ana := adminOf(t, c, shop)
	left, right := create(t, ana, shop, "left"), create(t, ana, shop, "right")
	e2e.Create(t, ana, e2e.ConfigMap(right, "settings", "v"))

	explains(t, ana, "secret/registry", left, explain.Inherited, "inherited from "+org.Root, "may not read")
	explains(t, ana, "secret/other", left, explain.Absent, "no ancestor that you may read")
	whole := succeeds(t, ana, "explain", "-n", left)
	e2e.Must(t, e2e.Contains(whole.Stdout, tier+"=gold: from "+org.Root+"-unit or above"))
	e2e.Must(t, e2e.Contains(whole.Stderr, "may not read", "secrets", org.Root))

	result := succeeds(t, ana, "move", left, "--to", right, "--dry-run")
	e2e.Must(t, e2e.Equal(result.Stdout, fmt.Sprintf("Dry run: nothing was changed.\n\nParents:\n  %s: %s -> %s\n\n"+
		"Objects that come:\n  ConfigMap/settings (from %[3]s) in %[1]s\n\nThe server would admit this.\n", left, shop, right)))
	e2e.Must(t, e2e.Contains(result.Stderr, "may not read", org.Root))

	elsewhere := e2e.Root(t, c)
	fails(t, ana, "move", left, "--to", elsewhere, "--dry-run")("may not read", elsewhere, "not an admin of its new parent")
}

func TestUsersTextCannotDriveTheTerminal(t *testing.T) {
	_, ana := parallel(t)
	const text = "\x1bc\u009b31m\r\nforged"
	child := create(t, ana.User, ana.Root, "a")
	e2e.Create(t, ana, e2e.Binding(ana.Root, "odd"+text, "view", text))
	for _, args := range [][]string{
		{"set", ana.Root, "--annotation", owner + "=" + text, "--name-pattern", text},
		{"describe", ana.Root},
		{"describe", ana.Root, "-o", "json"},
		{"explain", "-n", child},
		{"explain", "-n", child, "-o", "yaml"},
		{"get", "rolebindings", "-n", ana.Root, "-o", "wide"},
		{"get", "rolebindings", "-n", ana.Root, "-o", "json"},
	} {
		result := succeeds(t, ana.User, args...)
		if shown := result.Stdout + result.Stderr; strings.ContainsAny(shown, "\x1b\u009b\r") || strings.Contains(shown, "\nforged") || !strings.Contains(shown, "forged") {
			t.Errorf("%q printed %q", args, shown)
		}
	}
	type described struct{ Subnamespaces api.SubnamespaceRules }
	e2e.Must(t, e2e.Equal(decoded[described](t, succeeds(t, ana.User, "describe", ana.Root, "-o", "json")).Subnamespaces.NamePattern, text))
}
