package addons

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func manifestOf(t *testing.T, addon *api.Addon) string {
	t.Helper()
	manifest, err := yaml.Marshal(map[string]any{"apiVersion": addon.APIVersion, "kind": addon.Kind, "metadata": e2e.Meta("", addon.Name), "spec": addon.Spec})
	e2e.Must(t, err)
	return string(manifest)
}

func applyAddon(t *testing.T, user *cluster.User, addon *api.Addon, flags ...string) cluster.Result {
	t.Helper()
	return user.Run(t.Context(), manifestOf(t, addon), "kubectl", append([]string{"hns", "addon", "apply", "-f", "-"}, flags...)...)
}

// previewedAccess returns what a preview in JSON says is gained, and what is lost.
func previewedAccess(t *testing.T, result cluster.Result) [2][]preview.Access {
	t.Helper()
	var decoded preview.Result
	e2e.Must(t, errors.Join(result.Err, json.Unmarshal([]byte(result.Stdout), &decoded)))
	return [2][]preview.Access{decoded.AccessGained, decoded.AccessLost}
}

func TestPreviewsOfAnAddonComeTrue(t *testing.T) {
	c := parallel(t)
	root, choice := e2e.Root(t, c), e2e.Name("choice")
	sub := e2e.Child(t, c, root)
	// This binding follows the add-on's label.
	auditors := e2e.Binding(root, "auditors", "view", "auditor")
	auditors.Annotations = map[string]string{api.AnnotationSelect: "audited"}
	e2e.Create(t, c.Admin, auditors)
	addon := newAddon(t, `
		targets: {namespaceSelector: {matchLabels: {example.com/choice: %s}}}
		home: {namespace: %s}
		rules: [%s]
		namespaceLabels: {audited: "yes"}
		objects: [{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: confidential}}]`, choice, e2e.Name("home"), readPods)
	hns(t, c.Admin, "set", sub, "--label", "example.com/choice="+choice)
	awaitLabel(t, c, sub, "example.com/choice", choice)
	account := preview.Access{Namespace: sub, Subject: "ServiceAccount/" + addon.Spec.Home.Namespace + "/" + addon.Name, Role: "Role/hnc-addon:" + addon.Name}
	both := []preview.Access{account, {Namespace: sub, Subject: "User/auditor", Role: "ClusterRole/view"}}
	shows := func(result cluster.Result, gained, lost []preview.Access) {
		t.Helper()
		e2e.Must(t, e2e.Equal(previewedAccess(t, result), [2][]preview.Access{gained, lost}))
	}

	first := applyAddon(t, c.Admin, addon, "--dry-run")
	e2e.Must(t, errors.Join(first.Err, e2e.Absent(t, c.Admin, addon), e2e.Equal(strings.Contains(first.Stdout+first.Stderr, "confidential"), false),
		e2e.Contains(first.Stdout, "Access gained:\n  "+account.Subject+" as "+account.Role+" in "+sub+"\n  User/auditor as",
			"Secret/token (from add-on "+addon.Name+") in "+sub, "gets the new namespace", "would admit")))
	general := c.Admin.Run(t.Context(), manifestOf(t, addon), "kubectl-hns", "apply", "-f", "-", "--dry-run")
	e2e.Must(t, errors.Join(general.Err, e2e.Contains(general.Stdout, first.Stdout)))
	e2e.Must(t, applyAddon(t, c.Admin, addon, "--wait").Err)
	t.Cleanup(func() { e2e.Must(t, c.Admin.Delete(context.Background(), addon)) })
	e2e.Await(t, c.Admin, e2e.In(sub, auditors))
	awaitRight(t, c, addon, sub, "get pods", true)
	shows(hns(t, c.Admin, "set", sub, "--label", "example.com/choice-", "--dry-run", "-o=json"), nil, both)

	account.RoleChanges = true
	addon.Spec.Rules[0].Verbs = []string{"get", "list"}
	shows(applyAddon(t, c.Admin, addon, "--dry-run", "-o=json"), []preview.Access{account}, nil)
	addon.Spec.Rules[0].Verbs = []string{"list"}
	shows(applyAddon(t, c.Admin, addon, "--dry-run", "-o=json"), []preview.Access{account}, []preview.Access{account})

	shows(hns(t, c.Admin, "addon", "disable", addon.Name, "--dry-run", "-o=json"), nil, both)
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, addon).Generation, 1))
	hns(t, c.Admin, "addon", "disable", addon.Name, "--wait")
	e2e.AwaitGone(t, c.Admin, e2e.In(sub, auditors), bindingOf(addon, sub))
	shows(hns(t, c.Admin, "addon", "enable", addon.Name, "--dry-run", "-o=json"), both, nil)
	applied := applyAddon(t, c.Admin, addon)
	e2e.Must(t, errors.Join(applied.Err, e2e.Contains(applied.Stderr, "is disabled"), e2e.Equal(e2e.Get(t, c.Admin, addon).Spec.IsEnabled(), false)))
}

func TestThePluginSeesThroughDefaultedFields(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	const spec = `{targets: {subtrees: [%s]}, objects: [{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web},
		spec: {podSelector: {}, ingress: [{ports: [{port: %d}]}]}}]}`
	addon := install(t, c, newAddon(t, spec, root, 80))
	previewPort := func(port int) string {
		edited := newAddon(t, spec, root, port)
		edited.Name = addon.Name
		result := applyAddon(t, c.Admin, edited, "--force-conflicts", "--dry-run")
		e2e.Must(t, result.Err)
		return result.Stdout
	}
	e2e.Must(t, errors.Join(
		e2e.Contains(previewPort(80), "No effect"),
		e2e.Contains(previewPort(81), "NetworkPolicy/web (from add-on "+addon.Name+") in "+root),
		e2e.Contains(hns(t, c.Admin, "explain", "networkpolicy/web", "-n", root, "-o=json").Stdout, `"Inherited"`)))
}

func TestApplySaysWhatStandsInItsWay(t *testing.T) {
	c := parallel(t)
	addon := create(t, c, newAddon(t, "{targets: {subtrees: [nowhere]}, namespaceLabels: {a: b, c: d}}"))
	refused := func(result cluster.Result, fragments ...string) {
		t.Helper()
		e2e.Must(t, errors.Join(e2e.Equal(result.ExitCode, 1), e2e.Contains(result.Stdout+result.Stderr, fragments...)))
	}
	addon.Spec.NamespaceLabels = map[string]string{"a": "not a value"}
	refused(applyAddon(t, c.Admin, addon, "--force-conflicts", "--dry-run"), "would refuse", "spec.namespaceLabels[a]")
	addon.Spec.NamespaceLabels["a"] = "other"
	refused(applyAddon(t, c.Admin, addon), "add --force-conflicts")
	forced := applyAddon(t, c.Admin, addon, "--force-conflicts")
	e2e.Must(t, errors.Join(forced.Err, e2e.Contains(forced.Stderr, "keeps spec.namespaceLabels.c,"), e2e.Equal(e2e.Get(t, c.Admin, addon).Spec.NamespaceLabels["a"], "other")))
}
