package addons

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// hns runs the plugin, which must succeed.
func hns(t *testing.T, user *cluster.User, args ...string) cluster.Result {
	t.Helper()
	result := user.HNS(t.Context(), args...)
	e2e.Must(t, result.Err)
	return result
}

func TestPluginShowsAndSwitches(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	sub := e2e.Subnamespace(t, c.Admin, root)
	addon := install(t, c, fullAddon(t, root))
	home, both := addon.Spec.Home.Namespace, min(root, sub)+", "+max(root, sub)
	e2e.Create(t, c.Admin, &rbacv1.ClusterRoleBinding{
		ObjectMeta: e2e.Meta("", addon.Name), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "system:discovery"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: home, Name: addon.Name}},
	})

	e2e.Must(t, e2e.Contains(strings.Join(strings.Fields(hns(t, c.Admin, "addon", "list").Stdout), " "), addon.Name+" true Ready 2 0 "+home))
	e2e.Must(t, e2e.Contains(hns(t, c.Admin, "addon", "describe", addon.Name).Stdout,
		"Targets:\n  "+both+"\n", "Rights of ServiceAccount "+home+"/"+addon.Name, "Role/hnc-addon:"+addon.Name+" in "+both+"\n    get: pods\n",
		"ClusterRole/system:discovery in the whole cluster", "addon.test/root=$(ROOT)", "ConfigMap/note"))

	type summary struct {
		Name, Home     string
		Enabled, Ready bool
		Targets        int
	}
	want := summary{Name: addon.Name, Home: home, Enabled: true, Ready: true, Targets: 2}
	for format, unmarshal := range map[string]func([]byte, any) error{
		"json": json.Unmarshal, "yaml": func(text []byte, into any) error { return yaml.Unmarshal(text, into) },
	} {
		var listed struct{ Addons []summary }
		e2e.Must(t, unmarshal([]byte(hns(t, c.Admin, "addon", "list", "-o", format).Stdout), &listed))
		e2e.Must(t, e2e.Equal(slices.DeleteFunc(listed.Addons, func(s summary) bool { return s.Name != addon.Name }), []summary{want}))
		var described struct {
			summary

			Namespaces, Objects []string
		}
		e2e.Must(t, unmarshal([]byte(hns(t, c.Admin, "addon", "describe", addon.Name, "-o", format).Stdout), &described))
		e2e.Must(t, errors.Join(e2e.Equal(described.summary, want),
			e2e.Equal(strings.Join(described.Namespaces, ", "), both), e2e.Equal(described.Objects, []string{"ConfigMap/note"})))
	}

	e2e.Must(t, e2e.Equal(hns(t, c.Admin, "addon", "disable", addon.Name, "--wait", "--timeout", e2e.Patience.String()).Stderr, ""))
	e2e.Must(t, errors.Join(e2e.Absent(t, c.Admin, bindingOf(addon, sub)), e2e.Absent(t, c.Admin, note(sub))))
	if described := hns(t, c.Admin, "addon", "describe", addon.Name).Stdout; strings.Contains(described, "get: pods") {
		t.Errorf("a disabled add-on is shown with rights:\n%s", described)
	}
	hns(t, c.Admin, "addon", "enable", addon.Name, "--wait", "--timeout", e2e.Patience.String())
	e2e.Get(t, c.Admin, bindingOf(addon, sub))

	missing := c.Admin.HNS(t.Context(), "addon", "enable", "no-such-addon")
	e2e.Must(t, errors.Join(e2e.Equal(missing.ExitCode, 1), e2e.Contains(missing.Stderr, "no-such-addon", "not found")))
}

func TestExplainAndPreviewsKnowAddons(t *testing.T) {
	c := parallel(t)
	tenant, outsider := e2e.NewTenant(t, c), e2e.Root(t, c)
	sub := e2e.Subnamespace(t, tenant, tenant.Root)
	addon := install(t, c, fullAddon(t, tenant.Root))
	from, label := "add-on "+addon.Name, "addon.test/root="+tenant.Root

	e2e.Must(t, e2e.Contains(hns(t, c.Admin, "explain", "-n", sub).Stdout, "ConfigMap/note: it is inherited from "+from, label+": from "+from))
	e2e.Must(t, e2e.Contains(hns(t, tenant.User, "explain", "-n", sub).Stdout, "ConfigMap/note: it is inherited from "+from, label+": from an add-on"))

	e2e.Must(t, e2e.Contains(hns(t, c.Admin, "set", outsider, "--parent", sub, "--dry-run").Stdout,
		"ServiceAccount/"+addon.Spec.Home.Namespace+"/"+addon.Name+" as Role/hnc-addon:"+addon.Name+" in "+outsider,
		"ConfigMap/note (from "+from+") in "+outsider, "addon.test/root on "+outsider))
	e2e.Must(t, e2e.Contains(hns(t, c.Admin, "set", addon.Spec.Home.Namespace, "--parent", outsider, "--dry-run").Stdout, addon.Name+" loses its rights"))

	// A tenant may not read Addons, so her preview says so, and guesses no loss.
	previewed := hns(t, tenant.User, "move", sub, "--to", e2e.Subnamespace(t, tenant, tenant.Root), "--dry-run")
	e2e.Must(t, e2e.Contains(previewed.Stderr, "you may not read addons"))
	if strings.Contains(previewed.Stdout, addon.Name) || strings.Contains(previewed.Stdout, "addon.test/root") {
		t.Errorf("the preview guesses:\n%s", previewed.Stdout)
	}
}

func TestOffStaysOffAndNothingDrifts(t *testing.T) {
	c := parallel(t)
	for name, flags := range map[string][]string{"client-side": nil, "server-side": {"--server-side"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := e2e.Root(t, c)
			addon := fullAddon(t, e2e.Root(t, c))
			addon.Spec.Home = &api.AddonHome{Namespace: home, Create: new(false)}
			// sync applies the manifest, and finds no difference once the manager has been by.
			sync := func(reason string) {
				t.Helper()
				spec, err := yaml.Marshal(map[string]api.AddonSpec{"spec": addon.Spec})
				e2e.Must(t, err)
				manifest := "apiVersion: hnc.x-k8s.io/v1alpha2\nkind: Addon\nmetadata: {name: " + addon.Name + "}\n" +
					strings.Replace(string(spec), "  targets:\n", "  targets:\n    exclude: []\n", 1)
				e2e.Must(t, c.Admin.Run(t.Context(), manifest, "kubectl", append([]string{"apply", "-f", "-"}, flags...)...).Err)
				awaitReason(t, c, addon, reason)
				diff := c.Admin.Run(t.Context(), manifest, "kubectl", append([]string{"diff", "-f", "-"}, flags...)...)
				e2e.Must(t, errors.Join(diff.Err, e2e.Equal(diff.Stdout, "")))
			}
			sync(api.ReasonReady)
			e2e.Must(t, e2e.Equal(hns(t, c.Admin, "addon", "disable", addon.Name).Stderr, ""))
			sync(api.ReasonDisabled)

			addon.Spec.Enabled = new(false)
			sync(api.ReasonDisabled)
			e2e.Must(t, e2e.Contains(hns(t, c.Admin, "addon", "enable", addon.Name).Stderr, "its manifest sets spec.enabled"))
		})
	}
}
