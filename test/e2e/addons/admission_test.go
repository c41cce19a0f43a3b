package addons

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestBadInputIsRefused(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	second := func(object string) string { return fmt.Sprintf("objects: [%s, %s]", noteObject, object) }
	for name, test := range map[string]struct {
		spec      string
		fragments []string
	}{
		"cluster-scoped": {second(`{apiVersion: v1, kind: Namespace, metadata: {name: x}}`), []string{"spec.objects[1].kind", "cluster-scoped"}},
		"unknown kind":   {second(`{apiVersion: v1, kind: Widget, metadata: {name: x}}`), []string{"spec.objects[1].kind", "not served"}},
		"hierarchy":      {second(`{apiVersion: hnc.x-k8s.io/v1alpha2, kind: SubnamespaceAnchor, metadata: {name: x}}`), []string{"spec.objects[1].kind"}},
		"other version":  {second(`{apiVersion: v2, kind: Secret, metadata: {name: x}}`), []string{"spec.objects[1].apiVersion", "prefers v1"}},
		"duplicate":      {second(noteObject), []string{"spec.objects[1].metadata.name", "duplicate", "spec.objects[0]"}},
		"invalid value": {
			second(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: x}, spec: {policyTypes: [Sideways]}}`),
			[]string{"spec.objects[1].spec.policyTypes[0]", "Sideways"},
		},
		"invalid name":   {second(`{apiVersion: v1, kind: Secret, metadata: {name: No_Good}}`), []string{"spec.objects[1].metadata.name", "No_Good"}},
		"misspelt field": {second(`{apiVersion: v1, kind: Secret, metadata: {name: x}, strngData: {a: b}}`), []string{"spec.objects[1]", "strngData"}},
		"unquoted":       {second(`{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {port: 80}}`), []string{"spec.objects[1]", "data"}},
		"too many":       {"objects: [" + strings.Repeat(noteObject+",", 101) + "]", []string{"spec.objects", "at most 100"}},
		"no home":        {"rules: [" + readPods + "]", []string{"spec.home", "Required"}},
	} {
		t.Run(name, func(t *testing.T) {
			addon := newAddon(t, "targets: {subtrees: [%s]}\n%s", root, test.spec)
			e2e.Refused(t, c.Admin.Create(t.Context(), addon), http.StatusUnprocessableEntity, test.fragments...)
		})
	}
}

func TestRiskyChoicesGetAWarning(t *testing.T) {
	c := parallel(t)
	root, writer := e2e.Root(t, c), operator(t, c)
	e2e.Must(t, writer.Create(t.Context(), fullAddon(t, root), client.DryRunAll))
	e2e.Must(t, e2e.Equal(writer.Warnings(), nil))

	e2e.Must(t, setLabel(t, c.Admin, root, "level", "strict"))
	e2e.Must(t, writer.Create(t.Context(), newAddon(t, `
		targets: {subtrees: [%s], exclude: [not-there-yet]}
		home: {namespace: default, serviceAccount: {name: default}}
		namespaceLabels: {level: lax}
		rules: [{apiGroups: [""], resources: ["*"], verbs: [get]}]`, root), client.DryRunAll))
	e2e.Must(t, e2e.Contains(strings.Join(writer.Warnings(), "\n"),
		`spec.home.namespace is "default"`, `spec.home.serviceAccount.name is "default"`, "spec.rules[0] has a wildcard", "not-there-yet", root+" (strict)"))
}

func TestWriterMustHoldWhatTheAddonGives(t *testing.T) {
	c := parallel(t)
	root, home := e2e.Root(t, c), e2e.Root(t, c)
	writeAddons := e2e.Rule(api.Group, api.ResourceAddons, "get", "create", "patch")
	writeAccess := rbacv1.PolicyRule{APIGroups: []string{rbacv1.GroupName}, Resources: []string{"roles", "rolebindings"}, Verbs: []string{"create", "update"}}
	writer, escalator := e2e.NewUser(t, c), e2e.NewUser(t, c)
	e2e.GrantEverywhere(t, c, writer, writeAddons, writeAccess, e2e.Rule("", "pods", "get"), e2e.Rule("", "configmaps", "create"))
	e2e.GrantEverywhere(t, c, escalator, writeAddons, e2e.Rule(api.Group, api.ResourceAddons, "escalate"))
	// Rights in today's targets are not enough: tomorrow there are others.
	e2e.GrantAdmin(t, c, writer, root)
	held := &rbacv1.ClusterRole{ObjectMeta: e2e.Meta("", e2e.Name("held")), Rules: []rbacv1.PolicyRule{e2e.Rule("", "pods", "get")}}
	e2e.Create(t, c.Admin, held)

	const readSecrets = `{apiGroups: [""], resources: [secrets], verbs: [get]}`
	housed := "home: {namespace: " + home + "}\n"
	role := func(rule string) string {
		return `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [` + rule + `]}`
	}
	binding := func(kind, name string) string {
		return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, roleRef: {kind: %s, name: %s}}`, kind, name)
	}
	for spec, lacking := range map[string]string{
		housed + "rules: [" + readPods + "]":                                       "",
		"objects: [" + noteObject + "]":                                            "",
		"objects: [" + role(readPods) + "," + binding("Role", "r") + "]":           "",
		"objects: [" + binding("ClusterRole", held.Name) + "]":                     "",
		housed + "rules: [" + readSecrets + "]":                                    "get secrets in the whole cluster (spec.rules[0])",
		housed + `rules: [{apiGroups: [""], resources: [pods], verbs: ["*"]}]`:     "* pods",
		housed + `rules: [{apiGroups: [""], resources: [pods/log], verbs: [get]}]`: "get pods/log",
		"home: {namespace: " + home + ", rules: [" + readSecrets + "]}":            "get secrets in " + home,
		"home: {namespace: " + home + ", serviceAccount: {annotations: {a: b}}}":   "create serviceaccounts",
		"home: {namespace: not-made-yet}":                                          "create namespaces",
		"namespaceLabels: {a: b}":                                                  "patch namespaces",
		"objects: [{apiVersion: v1, kind: Secret, metadata: {name: s}}]":           "create secrets",
		"objects: [" + role(readSecrets) + "]":                                     "spec.objects[0].rules[0]",
		"objects: [" + binding("Role", "theirs") + "]":                             `bind roles.rbac.authorization.k8s.io "theirs"`,
		"objects: [" + binding("ClusterRole", "cluster-admin") + "]":               "spec.objects[0].roleRef",
	} {
		addon := newAddon(t, "targets: {subtrees: [%s]}\n%s", root, spec)
		// The label by which the chart's own Addons are known opens nothing for others.
		addon.Labels = map[string]string{"app.kubernetes.io/name": "espalier"}
		err := writer.Create(t.Context(), addon.DeepCopy(), client.DryRunAll)
		if lacking != "" {
			err = e2e.Refusal(err, http.StatusForbidden, lacking, "escalate")
		}
		if err = errors.Join(err, escalator.Create(t.Context(), addon, client.DryRunAll)); err != nil {
			t.Errorf("%s: %v", spec, err)
		}
	}

	strong := install(t, c, newAddon(t, "targets: {subtrees: [%s]}\n%srules: [%s]", root, housed, readSecrets))
	change := func(change func(*api.AddonSpec)) error {
		return e2e.Edit(t, writer, strong, func(a *api.Addon) { change(&a.Spec) })
	}
	e2e.Refused(t, change(func(spec *api.AddonSpec) { spec.Home.Namespace = root }), http.StatusForbidden, "get secrets")
	e2e.Must(t, change(disable))
	e2e.Refused(t, change(func(spec *api.AddonSpec) { spec.Enabled = nil }), http.StatusForbidden, "get secrets")
}

func TestATenantCannotBindAnAddonsRole(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	addon := install(t, c, fullAddon(t, tenant.Root))
	binding := e2e.Binding(tenant.Root, "along", roleOf(addon, tenant.Root).Name, tenant.Name)
	binding.RoleRef.Kind = "Role"
	e2e.EventuallyRefused(t, func() error { return tenant.Create(t.Context(), binding, client.DryRunAll) }, http.StatusForbidden, "for the add-on alone")
	e2e.Create(t, c.Admin, binding)
}

func TestCollisionsAreRefused(t *testing.T) {
	c := parallel(t)
	root, mover := e2e.Root(t, c), e2e.Root(t, c)
	own := e2e.ConfigMap(mover, "note", "mine")
	e2e.Create(t, c.Admin, own)
	e2e.Refused(t, c.Admin.Create(t.Context(), fullAddon(t, mover)), http.StatusConflict, `ConfigMap "note"`, mover)

	addon := install(t, c, fullAddon(t, root))
	e2e.Refused(t, e2e.SetParent(t, c.Admin, mover, root), http.StatusConflict, `ConfigMap "note"`, addon.Name)

	// One that happens anyway loses no data.
	e2e.Must(t, e2e.SetParent(t, e2e.Unchecked(t, c), mover, root))
	failed := awaitReason(t, c, addon, api.ConditionPropagationFailed, mover, "note")
	e2e.Must(t, errors.Join(e2e.Equal(failed.Status.Failed, 1), e2e.Equal(failed.Status.Failures[0].Reason, api.ReasonCollision), e2e.Unchanged(t, c, own)))
	edit(t, c, addon, func(spec *api.AddonSpec) { spec.NamespaceLabels["addon.test/more"] = "x" })
	e2e.Must(t, c.Admin.Delete(t.Context(), own))
	e2e.Must(t, e2e.Equal(awaitReason(t, c, addon, api.ReasonReady).Status.Failures, nil))
}
