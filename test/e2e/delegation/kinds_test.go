package delegation

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestRBACCanBeExcludedOrOptedIn(t *testing.T) {
	c := suite.Cluster(t)
	ana := e2e.NewTenant(t, c)
	child := create(t, ana.User, ana.Root, "a")
	role := func(namespace, name string) *rbacv1.Role {
		return &rbacv1.Role{ObjectMeta: e2e.Meta(namespace, name), Rules: []rbacv1.PolicyRule{e2e.Rule("", "pods", "get")}}
	}
	setRoles := func(flags ...string) {
		succeeds(t, c.Admin, append([]string{"config", "set-resource", "roles", "--group", rbacv1.GroupName}, flags...)...)
		e2e.EditConfiguration(t, c, func(*api.HNCConfigurationSpec) {})
	}
	remove := []string{"config", "delete-type", "--resource", "roles", "--group", rbacv1.GroupName}
	defer func() {
		e2e.Must(t, e2e.Contains(succeeds(t, c.Admin, append(remove, "--force")...).Stdout, "is deleted"))
	}()

	// An entry that holds nothing back needs no force.
	setRoles()
	e2e.Must(t, e2e.Contains(succeeds(t, c.Admin, remove...).Stdout, "is deleted"))

	// Some operator puts a Role of one name into every namespace.
	own, above := role(child, "db-operator"), role(ana.Root, "db-operator")
	e2e.Create(t, ana, own)
	e2e.Refused(t, ana.Create(t.Context(), above.DeepCopy()), http.StatusConflict, "would overwrite")
	setRoles("--exclude-names", "*-operator")
	e2e.Create(t, ana, above)

	setRoles("--mode", "allowpropagate")
	plain, opted := role(ana.Root, "plain"), role(ana.Root, "opted")
	opted.Annotations = map[string]string{api.AnnotationAll: "true"}
	e2e.Create(t, ana, plain, opted)
	e2e.AwaitCopy(t, c, opted, child)
	e2e.Must(t, e2e.Absent(t, ana, e2e.In(child, plain)))
	e2e.Must(t, e2e.Unchanged(t, c, own))
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "explain", "role/plain", "-n", child).Stdout, "not there", "AllowPropagate"))
	e2e.Must(t, ana.Delete(t.Context(), above))

	refusal := hns(t.Context(), c.Admin, remove...)
	e2e.Must(t, errors.Join(e2e.Equal(refusal.ExitCode, 1), e2e.Contains(refusal.Stderr, "all roles propagate", "'--force'")))
	_, advice, _ := strings.Cut(refusal.Stderr, "kubectl hns ")
	advice, _, _ = strings.Cut(advice, "\n")
	e2e.Must(t, e2e.Contains(succeeds(t, c.Admin, strings.Fields(advice)...).Stdout, "Role/plain (from "+ana.Root+") in "+child))
}

func TestSetResourceTakesKubectlsNames(t *testing.T) {
	c := suite.Cluster(t)
	entries := func() []api.ResourceSpec { return e2e.Get(t, c.Admin, e2e.Configuration()).Spec.Resources }
	original := entries()
	defer e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) { spec.Resources = original })

	succeeds(t, c.Admin, "config", "set-resource", "cm", "--exclude-names", "private")
	succeeds(t, c.Admin, "config", "set-resource", "deployments.apps", "--mode", "Ignore")
	// Another spelling is no way around the guard.
	fails(t, c.Admin, "config", "set-resource", "deploy")("'--force'")
	fails(t, c.Admin, "config", "set-resource", "gizmos")("Could not update the HNC Configuration", "not served")
	fails(t, c.Admin, "config", "set-resource", "no")("Could not update the HNC Configuration", "cluster-scoped")
	// delete-type goes by the exact strings, as HNC's does.
	missed := succeeds(t, c.Admin, "config", "delete-type", "--resource", "deploy")
	e2e.Must(t, errors.Join(e2e.Contains(missed.Stdout, "Nothing to delete"), e2e.Contains(missed.Stderr, "--group=apps --resource=deployments")))

	want := append(slices.Clone(original), api.ResourceSpec{Group: "apps", Resource: "deployments", Mode: api.Ignore})
	want[slices.IndexFunc(want, func(entry api.ResourceSpec) bool { return entry.Resource == "configmaps" })].ExcludeNames = []string{"private"}
	e2e.Must(t, e2e.Equal(entries(), want))
}

func installKind(t *testing.T, c *cluster.Cluster, tenant e2e.Tenant) (e2e.CustomKind, []string) {
	t.Helper()
	kind := e2e.NewCustomKind()
	kind.Install(t, c, kind.CRD())
	// Otherwise it would be a gap in the previews of every other test's tenant.
	readers := &rbacv1.ClusterRole{ObjectMeta: e2e.Meta("", kind.Resource), Rules: []rbacv1.PolicyRule{e2e.Rule(kind.Group, kind.Resource, "get", "list")}}
	readers.Labels = map[string]string{"rbac.authorization.k8s.io/aggregate-to-admin": "true"}
	e2e.Create(t, c.Admin, readers)
	e2e.Eventually(t, "the kind to be readable", func() error {
		return e2e.May(t, tenant.User, authorizationv1.ResourceAttributes{Namespace: tenant.Root, Verb: "list", Group: kind.Group, Resource: kind.Resource})
	})
	entry := kind.Entry("")
	set := []string{"config", "set-resource", entry.Resource, "--group", entry.Group}
	e2e.Eventually(t, "the kind to be known", func() error { return hns(t.Context(), c.Admin, append(slices.Clone(set), "--dry-run")...).Err })
	return kind, slices.Clip(set)
}

func TestAKindIsGrantedAndNarrowed(t *testing.T) {
	c, ana := parallel(t)
	kind, set := installKind(t, c, ana)
	entry := kind.Entry("")
	in := create(t, ana.User, ana.Root, "in")
	leaf := create(t, ana.User, in, "leaf")
	outside, plain, byName := kind.New(ana.Root, "outside", "v"), kind.New(in, "plain", "v"), kind.New(in, "web-tls", "v")
	byLabel, forced := kind.New(in, "owned", "v"), kind.New(in, "ca-tls", "v")
	byLabel.SetLabels(map[string]string{"owner": "operator"})
	forced.SetAnnotations(map[string]string{api.AnnotationAll: "true"})
	e2e.Create(t, c.Admin, outside, byName, byLabel, plain, forced)

	grant := &rbacv1.ClusterRole{ObjectMeta: e2e.Meta("", "hnc-manager-"+entry.Resource+"."+entry.Group)}
	fails(t, ana.User, set...)("Could not update the HNC Configuration", "forbidden")
	fails(t, c.Admin, append(set, "--exclude-names", "[")...)("excludeNames")
	e2e.Must(t, e2e.Absent(t, c.Admin, grant))
	narrowed := append(slices.Clone(set), "--subtrees", in, "--exclude-names", "*-tls", "--exclude-selector", "owner=operator")
	e2e.Must(t, e2e.Contains(succeeds(t, c.Admin, narrowed...).Stdout, "Granted", grant.Name))
	e2e.AwaitCopy(t, c, plain, leaf)
	e2e.AwaitCopy(t, c, forced, leaf)
	for reason, source := range map[string]*unstructured.Unstructured{"only from the subtrees": outside, "excludeNames": byName, "excludeSelector": byLabel} {
		e2e.Must(t, e2e.Absent(t, c.Admin, e2e.In(leaf, source)))
		e2e.Must(t, e2e.Contains(succeeds(t, c.Admin, "explain", entry.Resource+"/"+source.GetName(), "-n", leaf).Stdout, "not there", reason))
	}

	prints(t, "", c.Admin, append(set, "--mode", "IGNORE")...)
	prints(t, "", c.Admin, append(set, "--exclude-names", "", "--subtrees", "")...)
	resources := e2e.Get(t, c.Admin, e2e.Configuration()).Spec.Resources
	entry.Mode, entry.ExcludeSelector = api.Ignore, &metav1.LabelSelector{MatchLabels: map[string]string{"owner": "operator"}}
	e2e.Must(t, e2e.Equal(slices.DeleteFunc(resources, func(r api.ResourceSpec) bool { return r.Group != entry.Group || r.Resource != entry.Resource }), []api.ResourceSpec{entry}))
	e2e.Must(t, e2e.Contains(succeeds(t, c.Admin, "explain", entry.Resource+"/plain", "-n", leaf).Stdout, "copied from "+in, "Ignore"))

	refusal := hns(t.Context(), c.Admin, set...)
	e2e.Must(t, e2e.Equal([]int{refusal.ExitCode, strings.Count(refusal.Stderr, "\n")}, []int{1, 3}))
	e2e.Must(t, e2e.Contains(refusal.Stderr, "'--force'"))
	prints(t, "", c.Admin, append(set, "--force")...)
	e2e.AwaitCopy(t, c, byName, leaf)
	e2e.AwaitCopy(t, c, outside, leaf)
	e2e.Must(t, e2e.Contains(succeeds(t, ana.User, "config", "describe").Stdout,
		"Synchronized resources:\n* Propagating: configmaps (/v1)\n", "* Propagating: roles (rbac.authorization.k8s.io/v1)\n", "\n\nConditions:\n"))
	for format, unmarshal := range decoders() {
		var described struct {
			Resources []api.ResourceStatus
			Settings  api.ManagerSettings
		}
		e2e.Must(t, unmarshal([]byte(succeeds(t, ana.User, "config", "describe", "-o", format).Stdout), &described))
		first := described.Resources[0]
		e2e.Must(t, errors.Join(e2e.Equal(first.Resource, "configmaps"), e2e.Equal(first.Mode, api.Propagate),
			e2e.Equal(described.Settings.ManagedNamespaceLabels, []string{`example\.com/.*`})))
	}

	remove := []string{"config", "delete-type", "--group", entry.Group, "--resource", entry.Resource}
	named := "type with group: " + entry.Group + ", resource: " + entry.Resource
	prints(t, "Configuration for "+named+" is deleted\n", c.Admin, remove...)
	prints(t, "Nothing to delete; No configuration for "+named+"\n", c.Admin, remove...)
}

func TestAnOperatorWhoMayNotGrantIsGivenTheCommand(t *testing.T) {
	c, ana := parallel(t)
	kind, set := installKind(t, c, ana)
	child := create(t, ana.User, ana.Root, "a")
	source := kind.New(ana.Root, "thing", "v")
	e2e.Create(t, c.Admin, source)
	operator := e2e.NewUser(t, c)
	e2e.GrantEverywhere(t, c, operator, e2e.Rule(api.Group, api.ResourceConfigurations, "update", "patch", "get"))

	// Until it is granted, the kind keeps every namespace that could inherit it from being Ready.
	warnings := succeeds(t, operator, append(set, "--subtrees", ana.Root)...).Stderr
	e2e.Must(t, e2e.Contains(warnings, "collisions were not checked"))
	_, command, found := strings.Cut(warnings, "run:\n")
	e2e.Must(t, e2e.Equal(found, true))
	e2e.Must(t, c.Admin.Run(t.Context(), command, "sh", "-e").Err)
	e2e.AwaitCopy(t, c, source, child)
}
