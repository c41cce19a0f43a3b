package delegation

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// manifest is one YAML document. fields are its other top-level fields.
func manifest(apiVersion, kind, namespace, name string, fields ...string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: %q, name: %s}\n%s\n---\n", apiVersion, kind, namespace, name, strings.Join(fields, "\n"))
}

func anchorManifest(parent, name string, fields ...string) string {
	return manifest("hnc.x-k8s.io/v1alpha2", "SubnamespaceAnchor", parent, name, fields...)
}

func configManifest(namespace, name string, fields ...string) string {
	return manifest("v1", "ConfigMap", namespace, name, fields...)
}

func file(t *testing.T, documents ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input.yaml")
	e2e.Must(t, os.WriteFile(path, []byte(strings.Join(documents, "")), 0o600))
	return path
}

func TestTheApplyAndScriptingPagesWork(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	mia, err := c.NewUser("mia")
	e2e.Must(t, err)
	e2e.Create(t, c.Admin, e2e.Namespace("store"), e2e.Binding("store", "admins", "admin", "mia"))
	e2e.AwaitAdmin(t, mia, "store")
	text := page(t, "docs/tasks/tenants/apply.md") + page(t, "docs/tasks/tenants/scripting.md")
	_, rest, _ := strings.Cut(text, "```yaml\n")
	sample, _, _ := strings.Cut(rest, "```")
	follow(t, strings.ReplaceAll(text, "store.yaml", file(t, sample)), map[string]*cluster.User{"": mia})
}

func TestApplyBuildsATreeThoughAccessComesLate(t *testing.T) {
	c, ana := parallel(t)
	a, b := ana.Root+"-a", ana.Root+"-b"
	const rbac = "rbac.authorization.k8s.io/v1"
	input := file(t,
		manifest("v1", "Secret", b, "login", `stringData: {text: "a\x7f\u0085 🌳"}`),
		manifest("v1", "Service", b, "web", "spec: {ports: [{port: 80}]}"),
		manifest("v1", "Namespace", "", b),
		anchorManifest(a, b),
		manifest("hnc.x-k8s.io/v1alpha2", "HierarchyConfiguration", a, "hierarchy", "spec: {allowCascadingDeletion: true}"),
		manifest("hnc.x-k8s.io/v1alpha2", "HierarchicalResourceQuota", a, "budget", "spec: {hard: {services: 1}}"),
		manifest(rbac, "RoleBinding", "", "readers", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}"),
		manifest(rbac, "Role", "", "reader", `rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`),
		anchorManifest("", a),
	)
	dir := filepath.Dir(input)
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "apply", "-f", dir, "-n", ana.Root, "--dry-run").Stdout,
		"/reader in "+ana.Root+" created (dry run)", "refused until earlier objects are stored", "service/web in "+b+" applied (dry run; checked in "+ana.Root))
	e2e.Must(t, e2e.Absent(t, ana, e2e.Anchor(ana.Root, a)))

	var attempts atomic.Int32
	late := behindProxy(t, ana.User, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.URL.Path, b+"/secrets") && attempts.Add(1) <= 2 {
			http.Error(w, "not yet", http.StatusForbidden)
			return
		}
		server.ServeHTTP(w, r)
	})
	e2e.Must(t, e2e.Contains(succeeds(t, late, "apply", "-f", input, "-n", ana.Root).Stdout, "namespace/"+b+" skipped", "secret/login in "+b+" created"))
	secret, web := e2e.Get(t, ana, e2e.Secret(b, "login", "")), e2e.Get(t, ana, service(b, "web"))
	spec := e2e.Get(t, ana, e2e.Hierarchy(a)).Spec
	e2e.Must(t, errors.Join(e2e.Equal(string(secret.Data["text"]), "a\x7f\u0085 🌳"), e2e.Equal(spec.Parent, ana.Root), e2e.Equal(spec.AllowCascadingDeletion, true)))

	e2e.AwaitNextSecond(t)
	again := succeeds(t, ana.User, "apply", "-f", input, "-n", ana.Root).Stdout
	e2e.Must(t, errors.Join(e2e.Equal(strings.Count(again, " unchanged\n"), 8), e2e.Unchanged(t, c, secret, web)))

	// A stranger gets the same answer whether or not an object exists.
	stranger := e2e.NewUser(t, c)
	answer := func(name string) string {
		result := hns(t.Context(), stranger, "apply", "-f", file(t, anchorManifest(ana.Root, name), configManifest(name, "c")))
		e2e.Must(t, errors.Join(e2e.Equal(result.Stdout, ""), e2e.Contains(result.Stderr, "forbidden", "Nothing was applied")))
		return regexp.MustCompile(`\(.*input.yaml\)|`+name).ReplaceAllString(result.Stderr, "")
	}
	e2e.Must(t, e2e.Equal(answer(a), answer(ana.Root+"-none")))
}

func TestApplyWritesNothingIfAnObjectIsRefused(t *testing.T) {
	c, ana := parallel(t)
	a, taken := ana.Root+"-a", e2e.Root(t, c)
	for want, bad := range map[string]string{
		`unknown field "dta"`:           configManifest(a, "typo", "dta: {a: b}"),
		"field not declared in schema":  configManifest(ana.Root, "typo", "dta: {a: b}"),
		"spec.ports: Required value":    manifest("v1", "Service", a, "web"),
		"not a managed key":             anchorManifest(a, a+"-b", "spec: {labels: [{key: other, value: x}]}"),
		"is an existing namespace":      anchorManifest(a, taken),
		"add its anchor to the input":   configManifest(a+"-typo", "c"),
		"you may not change Namespaces": "{apiVersion: v1, kind: Namespace, metadata: {name: " + a + ", labels: {a: b}}}",
		"put its anchor in the input":   manifest("v1", "Namespace", "", a+"-b"),
	} {
		fails(t, ana.User, "apply", "-f", file(t, configManifest(ana.Root, "first"), anchorManifest(ana.Root, a), bad))(want, "input.yaml", "Nothing was applied")
	}
	e2e.Must(t, errors.Join(e2e.Absent(t, ana, e2e.Anchor(ana.Root, a)), e2e.Absent(t, ana, e2e.ConfigMap(ana.Root, "first", ""))))
}

func TestApplySaysWhatItLeftUndone(t *testing.T) {
	c, ana := parallel(t)
	banned, good := ana.Root+"-banned", ana.Root+"-good"
	e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "namespaces", When: "object.metadata.name == '" + banned + "'", Message: "needs a cost centre",
		Probe: func() error { return c.Admin.Create(t.Context(), e2e.Namespace(banned), client.DryRunAll) },
	})
	result := hns(t.Context(), ana.User, "apply", "-f", file(t, configManifest(banned, "c"), anchorManifest(ana.Root, banned)))
	e2e.Must(t, errors.Join(e2e.Equal(result.ExitCode, 1), e2e.Equal(result.Stdout, "subnamespaceanchor.hnc.x-k8s.io/"+banned+" in "+ana.Root+" created\n"),
		e2e.Contains(result.Stderr, api.ReasonNamespaceRefused, "needs a cost centre", "Applied 1 of 2 objects", "Not applied:\n  configmap/c in "+banned+"\n")))

	// An admin may not write ResourceQuotas, which only the new namespace can say for sure.
	input := file(t, anchorManifest(ana.Root, good), manifest("v1", "ResourceQuota", good, "q"), configManifest(good, "c"))
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "apply", "--dry-run", "-f", input).Stderr, "you may not write resourcequotas in "+ana.Root))
}

func TestApplyTakesOverFromKubectlButNotFromOthers(t *testing.T) {
	_, ana := parallel(t)
	child := create(t, ana.User, ana.Root, "a", "--label", tier+"=gold")
	e2e.Must(t, ana.Kubectl(t.Context(), "apply", "-f", file(t, configManifest(child, "c", "data: {kept: old, dropped: old}"))).Err)
	input := file(t, anchorManifest(ana.Root, child, "spec: {labels: [{key: "+tier+", value: silver}]}"), configManifest(child, "c", "data: {kept: new}"))
	for _, step := range [][2]string{{"server", " configured (dry run)\n"}, {"none", " configured\n"}, {"none", " unchanged\n"}} {
		e2e.Must(t, e2e.Equal(strings.Count(succeeds(t, ana.User, "apply", "-f", input, "--dry-run="+step[0]).Stdout, step[1]), 2))
	}
	stored := e2e.Get(t, ana, e2e.ConfigMap(child, "c", ""))
	e2e.Must(t, errors.Join(e2e.Equal(stored.Data, map[string]string{"kept": "new"}), labelled(tier, "silver")(e2e.Get(t, ana, e2e.Namespace(child)))))

	e2e.Must(t, e2e.Edit(t, ana, stored, func(edited *corev1.ConfigMap) { edited.Data["kept"] = "theirs" }, client.FieldOwner("other-tool")))
	fails(t, ana.User, "apply", "-f", input)("other-tool", "--force-conflicts", "Nothing was applied")
	e2e.Must(t, os.WriteFile(filepath.Join(filepath.Dir(input), "kustomization.yaml"), []byte("resources: [input.yaml]"), 0o600))
	succeeds(t, ana.User, "apply", "-k", filepath.Dir(input), "--force-conflicts")
	e2e.Must(t, e2e.Equal(e2e.Get(t, ana, stored).Data["kept"], "new"))
}

func TestApplyInstallsACRDAndAFullNamespaceFirst(t *testing.T) {
	c, ana := parallel(t)
	kind, full := e2e.NewCustomKind(), ana.Root+"-full"
	crd := kind.CRD()
	crd.APIVersion, crd.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
	definition, err := yaml.Marshal(crd)
	e2e.Must(t, err)
	input := file(t, manifest(kind.Group+"/v1", kind.Kind, full, "w", "spec: {size: 1}"),
		manifest("hnc.x-k8s.io/v1alpha2", "HierarchyConfiguration", full, "hierarchy", "spec: {parent: "+ana.Root+"}"),
		manifest("v1", "Namespace", "", full), string(definition))
	succeeds(t, c.Admin, "apply", "-f", input)
	e2e.Get(t, c.Admin, kind.New(full, "w", ""))
	e2e.AwaitBelow(t, c, full, ana.Root)
	e2e.Must(t, e2e.Equal(strings.Count(succeeds(t, c.Admin, "apply", "-f", input).Stdout, " unchanged\n"), 4))
}
