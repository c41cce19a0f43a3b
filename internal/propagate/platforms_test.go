package propagate_test

import (
	"strings"
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/test/treetest"
)

func TestWhatOtherControllersMakeStaysWhereItIs(t *testing.T) {
	const token = "imagePullSecrets: [{name: NAME-dockercfg-x7k2p}]"
	owned := func(kind string) string {
		return "metadata: {name: x, ownerReferences: [{apiVersion: v1, kind: " + kind + ", name: o, controller: true}]}"
	}
	account := func(name, rest string) string {
		return "{metadata: {name: " + name + "}, " + strings.ReplaceAll(rest, "NAME", name) + "}"
	}
	secrets, accounts := propagate.Secrets(), propagate.ServiceAccounts()
	rules, _ := propagate.Resolve([]api.ResourceSpec{{Resource: "secrets"}, {Resource: "configmaps"}, {Resource: "serviceaccounts"}},
		propagate.Catalog{}.With(secrets).With(accounts).With(propagate.ConfigMaps()))
	to := propagate.To(treetest.Parse(t, "a b<a").Trace("b"))
	for _, tc := range []struct {
		kind   propagate.Kind
		source string
		want   propagate.Cause
	}{
		{secrets, "metadata: {annotations: {kubernetes.io/service-account.name: a}}", propagate.NeverPropagated},
		{secrets, "metadata: {labels: {hnc.x-k8s.io/derived-from: r}}", propagate.NeverPropagated},
		{secrets, owned("ConfigMap"), propagate.Controlled},
		{secrets, owned("Service"), propagate.Reaches},
		{accounts, owned("ConfigMap"), propagate.Reaches},
		{accounts, account("default", ""), propagate.PerNamespace},
		{accounts, account("default", token), propagate.PerNamespace},
		{accounts, account("default", "imagePullSecrets: [{name: registry}]"), propagate.Reaches},
		{accounts, account("deployer", token), propagate.PerNamespace},
		{accounts, account("deployer", ""), propagate.Reaches},
		{accounts, account("loader", token), propagate.Reaches},
		{propagate.RoleBindings(), "metadata: {labels: {authz.cluster.cattle.io/rtb-owner-updated: p}}", propagate.PerNamespace},
	} {
		body := parse(t, tc.source)
		body.SetNamespace("a")
		source, rule := propagate.Copier{}.Summarize(tc.kind, body), propagate.RuleFor(rules, tc.kind)
		if got := propagate.Reach(source, rule, to, nil).Cause; got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.source, got, tc.want)
		}
		// Only a token is taken back from where an earlier release has copied it.
		copied := &propagate.Object{Origin: propagate.Origin{Mark: propagate.MarkCopy, Name: "a"}}
		if kept := propagate.Reach(source, rule, to, copied).Cause == propagate.Reaches; kept == (tc.want == propagate.NeverPropagated) {
			t.Errorf("%s: keeping its copy is %t", tc.source, kept)
		}
	}
}

func TestNoOwnershipMarkIsCopied(t *testing.T) {
	const marks = `{kapp.k14s.io/app: x, tanka.dev/environment: x, configmanagement.gke.io/managed: x, configsync.gke.io/resource-id: x,
  config.k8s.io/owning-inventory: x, objectset.rio.cattle.io/hash: x, kept: x}`
	source := parse(t, "metadata: {name: x, namespace: a, labels: "+marks+", annotations: "+marks+"}")
	expectBody(t, propagate.Copier{}.Copy(propagate.ConfigMaps(), source), `{apiVersion: v1, kind: ConfigMap, metadata: {name: x, annotations: {kept: x},
  labels: {kept: x, app.kubernetes.io/managed-by: hnc.x-k8s.io, hnc.x-k8s.io/inherited-from: a}}}`)
}

func TestAnUpdateRemovesTheTokenThatAnEarlierReleaseCopied(t *testing.T) {
	actual := parse(t, `
metadata:
  name: loader
  annotations: {openshift.io/internal-registry-pull-secret-ref: loader-dockercfg-old}
  managedFields:
  - manager: espalier
    fieldsV1:
      f:metadata: {f:annotations: {f:openshift.io/internal-registry-pull-secret-ref: {}}}
      f:secrets: {'k:{"name":"loader-dockercfg-old"}': {}}
      f:imagePullSecrets: {}
secrets: [{name: loader-dockercfg-old}]
imagePullSecrets: [{name: loader-dockercfg-old}, {name: withdrawn}]`)
	expectBody(t, propagate.Copier{}.Merge(propagate.ServiceAccounts(), parse(t, "metadata: {name: loader}"), actual), "metadata: {name: loader, labels: {}, annotations: {}}")
}

func TestAnUnfitKindCanStillBeCleanedUp(t *testing.T) {
	pods := propagate.Kind{Version: "v1", Resource: "pods", Name: "Pod"}
	for mode, refused := range map[api.SynchronizationMode]bool{"": true, api.AllowPropagate: true, api.Remove: false, api.Ignore: false} {
		if _, err := propagate.NewRule(pods, api.ResourceSpec{Mode: mode}); (err != nil) != refused {
			t.Errorf("mode %q: %v", mode, err)
		}
	}
}

func TestACopiedDefaultAccountIsNeverDeletedInATree(t *testing.T) {
	accounts, to := propagate.ServiceAccounts(), propagate.To(treetest.Parse(t, "a b<a c<b").Trace("c"))
	rule, _ := propagate.NewRule(accounts, api.ResourceSpec{})
	const untouched, edited = "{metadata: {name: default}}", "{metadata: {name: default}, imagePullSecrets: [{name: registry}]}"
	copyFrom := func(origin string) string {
		return "metadata: {name: default, labels: {hnc.x-k8s.io/inherited-from: " + origin + "}}"
	}
	for _, tc := range []struct{ middle, leaf, from string }{
		{untouched, untouched, ""},
		{untouched, copyFrom("elsewhere"), "a"},
		{edited, untouched, "b"},
		{edited, copyFrom("a"), "b"},
	} {
		objects := propagate.Objects{}
		for namespace, text := range map[string]string{"a": untouched, "b": tc.middle, "c": tc.leaf} {
			objects.Add(propagate.Copier{}.Summarize(accounts, propagate.InNamespace(parse(t, text), namespace)))
		}
		from := ""
		for _, step := range propagate.Plan(to, rule, objects) {
			if from = step.Origin().Name; step.Action == propagate.Delete {
				t.Errorf("%+v: it is deleted", tc)
			}
		}
		if from != tc.from {
			t.Errorf("%+v: it comes from %q", tc, from)
		}
	}
}
