package addons

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestTargetsFollowTheTree(t *testing.T) {
	c := parallel(t)
	tenant, elsewhere := e2e.NewTenant(t, c), e2e.Root(t, c)
	legacy, mover := e2e.Subnamespace(t, tenant, tenant.Root), e2e.Child(t, c, elsewhere)
	addon := fullAddon(t, tenant.Root)
	addon.Spec.Targets.Exclude = []string{legacy}
	addon = install(t, c, addon)
	e2e.Must(t, e2e.Equal(addon.Status.Targets, 1))

	// Ready means that all is there, with no further wait.
	sub, belowLegacy := e2e.Subnamespace(t, tenant, tenant.Root), e2e.Subnamespace(t, tenant, legacy)
	e2e.Get(t, tenant, bindingOf(addon, sub))
	e2e.Must(t, errors.Join(
		e2e.Holds(sub)(e2e.Get(t, tenant, note(sub))),
		e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(sub)).Labels["addon.test/root"], tenant.Root),
		e2e.Absent(t, tenant, note(belowLegacy)), e2e.Absent(t, tenant, bindingOf(addon, belowLegacy))))
	awaitRight(t, c, addon, sub, "get pods", true)
	for _, outside := range []string{legacy, elsewhere, addon.Spec.Home.Namespace, "kube-system", ""} {
		awaitRight(t, c, addon, outside, "get pods", false)
	}

	e2e.Must(t, e2e.SetParent(t, c.Admin, mover, sub))
	awaitRight(t, c, addon, mover, "get pods", true)
	e2e.Await(t, c.Admin, addon, func(a *api.Addon) error { return e2e.Equal(a.Status.Targets, 3) })
	e2e.Must(t, e2e.SetParent(t, c.Admin, mover, elsewhere))
	awaitBare(t, c, addon, mover)
	e2e.Await(t, c.Admin, addon, func(a *api.Addon) error { return e2e.Equal(a.Status.Targets, 2) })
}

func TestTargetsFollowLabels(t *testing.T) {
	c := parallel(t)
	root, chosen := e2e.Root(t, c), e2e.Name("chosen")
	child := e2e.Child(t, c, root)
	addon := install(t, c, newAddon(t, `
		targets: {namespaceSelector: {matchExpressions: [{key: %s, operator: Exists}]}}
		objects: [%s]`, chosen, noteObject))
	// One add-on's label is not a way into another.
	install(t, c, newAddon(t, `{targets: {subtrees: [%s]}, namespaceLabels: {%s: "yes"}}`, child, chosen))

	e2e.Must(t, errors.Join(setLabel(t, c.Admin, root, chosen, "yes"), setLabel(t, c.Admin, "kube-node-lease", chosen, "yes")))
	e2e.Await(t, c.Admin, note(root))
	e2e.Await(t, c.Admin, addon, func(a *api.Addon) error { return e2e.Equal(a.Status.Targets, 1) })
	e2e.Must(t, errors.Join(e2e.Absent(t, c.Admin, note(child)), e2e.Absent(t, c.Admin, note("kube-node-lease"))))
	e2e.Must(t, setLabel(t, c.Admin, root, chosen, ""))
	e2e.AwaitGone(t, c.Admin, note(root))
}

func TestSubstitutedValuesStayStrings(t *testing.T) {
	c := parallel(t)
	e2e.Create(t, c.Admin, e2e.Namespace("123"))
	awaitLabel(t, c, "123", api.TreeLabel("123"), "0")
	e2e.Create(t, c.Admin, e2e.Anchor("123", "true"))
	e2e.Await(t, c.Admin, e2e.Anchor("123", "true"), e2e.AnchorReady)
	install(t, c, newAddon(t, `
		targets: {subtrees: ["123"]}
		home: {namespace: "null"}
		namespaceLabels: {$(ROOT).test/self: $(NAMESPACE)}
		objects:
		- apiVersion: v1
			kind: Secret
			metadata: {name: of-$(ROOT), labels: {home: $(HOME)}}
			stringData: {$(NAMESPACE): $(ROOT), script: 'echo $(date) $$(ROOT) $$ $(root)'}`))

	secret := e2e.Get(t, c.Admin, e2e.Secret("true", "of-123", ""))
	e2e.Must(t, errors.Join(
		e2e.Equal(secret.Data, map[string][]byte{"true": []byte("123"), "script": []byte("echo $(date) $(ROOT) $$ $(root)")}),
		e2e.Equal(secret.Labels["home"], "null"),
		e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace("true")).Labels["123.test/self"], "true")))
}

func TestTenantCannotShedOrPose(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	addon := install(t, c, fullAddon(t, tenant.Root))
	e2e.Create(t, c.Admin, e2e.Binding(tenant.Root, "everything", "cluster-admin", tenant.Name))
	sub := e2e.Subnamespace(t, tenant, tenant.Root)

	for _, object := range []client.Object{note(sub), bindingOf(addon, sub), roleOf(addon, sub)} {
		e2e.EventuallyRefused(t, func() error { return tenant.Delete(t.Context(), object, client.DryRunAll) }, http.StatusForbidden, addon.Name)
	}
	e2e.Refused(t, e2e.Edit(t, tenant, note(sub), func(cm *corev1.ConfigMap) { cm.Data = nil }), http.StatusForbidden, addon.Name)
	posing := e2e.ConfigMap(sub, "posing", "")
	posing.Labels = map[string]string{api.LabelAddon: addon.Name}
	e2e.Refused(t, tenant.Create(t.Context(), posing), http.StatusForbidden, api.LabelAddon)
	for _, value := range []string{"", "other"} {
		e2e.EventuallyRefused(t, func() error { return setLabel(t, client.NewDryRunClient(tenant), sub, "addon.test/root", value) },
			http.StatusForbidden, "managed by Espalier")
	}
	e2e.Refused(t, e2e.Edit(t, tenant, addon, func(a *api.Addon) { disable(&a.Spec) }), http.StatusForbidden)
}

func TestAddonsWinOverWhatIsInherited(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	e2e.Must(t, e2e.EditHierarchy(t, c.Admin, root, func(spec *api.HierarchyConfigurationSpec) {
		spec.Labels = []api.MetaKVP{{Key: "example.com/tier", Value: "inherited"}}
	}))
	source := e2e.Binding(root, "viewers", "view", "inherited")
	e2e.Create(t, c.Admin, source)
	sub := e2e.Subnamespace(t, c.Admin, root)
	below := e2e.Subnamespace(t, c.Admin, sub)
	addon := install(t, c, newAddon(t, `
		targets: {subtrees: [%s], exclude: [%s]}
		namespaceLabels: {example.com/tier: imposed}
		objects:
		- apiVersion: rbac.authorization.k8s.io/v1
			kind: RoleBinding
			metadata: {name: viewers}
			roleRef: {kind: ClusterRole, name: view}
			subjects: [{kind: User, name: imposed}]`, sub, below))

	for namespace, want := range map[string]string{sub: "imposed", below: "inherited"} {
		e2e.Must(t, errors.Join(
			e2e.Equal(e2e.Get(t, c.Admin, e2e.In(namespace, source)).Subjects[0].Name, want),
			e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(namespace)).Labels["example.com/tier"], want)))
	}
	e2e.Must(t, c.Admin.Delete(t.Context(), addon))
	e2e.AwaitCopy(t, c, source, sub)
	awaitLabel(t, c, sub, "example.com/tier", "inherited")
}

func TestPolicyComesFirstAndGoesLast(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	addon := install(t, c, fullAddon(t, root))
	sub := e2e.Name("sub")
	order := e2e.WatchChanges(t, c, e2e.Namespace(sub), note(sub), bindingOf(addon, sub))
	e2e.Create(t, c.Admin, e2e.Anchor(root, sub))
	e2e.Await(t, c.Admin, e2e.Anchor(root, sub), e2e.AnchorReady)
	edit(t, c, addon, disable)
	awaitReason(t, c, addon, api.ReasonDisabled)
	e2e.Must(t, errors.Join(e2e.Absent(t, c.Admin, note(sub)), e2e.Absent(t, c.Admin, accountOf(addon))))

	// The namespace is born with its label, so its only change is the one that takes the label away.
	const placing, takingBack = "ADDED ConfigMap, ADDED RoleBinding, ", "DELETED RoleBinding, MODIFIED Namespace, DELETED ConfigMap"
	const firstRound = "ADDED Namespace, " + placing + takingBack
	e2e.Eventually(t, "the order on disabling", func() error { return e2e.Equal(order(), firstRound) })

	edit(t, c, addon, func(spec *api.AddonSpec) { spec.Enabled = nil })
	awaitRight(t, c, addon, sub, "get pods", true)
	e2e.Must(t, c.Admin.Delete(t.Context(), addon))
	awaitBare(t, c, addon, sub)
	e2e.Eventually(t, "the same order on deletion", func() error {
		return e2e.Equal(order(), firstRound+", MODIFIED Namespace, "+placing+takingBack)
	})
	e2e.AwaitGone(t, c.Admin, accountOf(addon))
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(addon.Spec.Home.Namespace)).Status.Phase, corev1.NamespaceActive))
}

func TestASlowWriteIsCancelledOnlyWhenItIsInTheWay(t *testing.T) {
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	sub := e2e.Subnamespace(t, c.Admin, root)
	var calls, cancelled atomic.Int32
	var holding atomic.Bool
	webhook, stop := e2e.SlowWebhook(root, "configmaps", func(ctx context.Context) {
		if calls.Add(1); holding.Load() {
			select {
			case <-ctx.Done():
				cancelled.Add(1)
			case <-t.Context().Done():
			}
		}
	})
	t.Cleanup(stop)
	// Admission tries the add-on's object in a dry run, which must not be held.
	webhook.Webhooks[0].MatchConditions = []registrationv1.MatchCondition{{Name: "held", Expression: `request.name == (request.dryRun ? "probe" : "note")`}}
	e2e.Create(t, c.Admin, webhook)
	defer func() { e2e.Must(t, c.Admin.Delete(t.Context(), webhook)) }()
	e2e.Eventually(t, "the webhook", func() error {
		return errors.Join(c.Admin.Create(t.Context(), e2e.ConfigMap(sub, "probe", ""), client.DryRunAll), e2e.Equal(calls.Load() > 0, true))
	})
	holding.Store(true)
	earlier, failedBefore := calls.Load(), failedWrites(t, c)
	addon := create(t, c, newAddon(t, `{targets: {subtrees: [%s]}, objects: [%s]}`, sub, noteObject))
	e2e.Eventually(t, "the write to be held", func() error { return e2e.Equal(calls.Load() > earlier, true) })

	// A label could select another RoleBinding, but this one takes nothing away.
	e2e.Must(t, setLabel(t, c.Admin, sub, "colour", "green"))
	e2e.Consistently(t, time.Second, "the write goes on", func() error { return e2e.Equal(cancelled.Load(), 0) })
	edit(t, c, addon, disable)
	awaitReason(t, c, addon, api.ReasonDisabled)
	e2e.Eventually(t, "the manager to cancel the write", func() error { return e2e.Equal(cancelled.Load(), 1) })
	// Had the webhook timed out instead, the write would count as failed.
	e2e.Must(t, e2e.Equal(failedWrites(t, c), failedBefore))
}

func failedWrites(t *testing.T, c *cluster.Cluster) float64 {
	t.Helper()
	leader, err := c.Leader(t.Context())
	e2e.Must(t, err)
	metrics, err := leader.Metrics(t.Context())
	e2e.Must(t, err)
	failed, _ := metrics.Sum("hnc_object_writes_total", "resource=configmaps", "result=error")
	return failed
}

func TestHaltedNamespaceKeepsAddonsUntilTheyAreOff(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	orphan := e2e.Child(t, c, root)
	addon := install(t, c, fullAddon(t, root))
	kept := []client.Object{e2e.Get(t, c.Admin, note(orphan)), e2e.Get(t, c.Admin, bindingOf(addon, orphan))}

	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Namespace(root)))
	e2e.AwaitProblem(t, c, orphan, api.ConditionActivitiesHalted, api.ReasonParentMissing)
	edit(t, c, addon, func(spec *api.AddonSpec) { spec.Rules[0].Verbs = []string{"list"} })
	awaitReason(t, c, addon, api.ReasonReady)
	awaitRight(t, c, addon, orphan, "get pods", false)
	awaitRight(t, c, addon, orphan, "list pods", true)
	awaitLabel(t, c, orphan, "addon.test/root", root)
	e2e.Must(t, e2e.Unchanged(t, c, kept...))

	edit(t, c, addon, disable)
	e2e.AwaitGone(t, c.Admin, kept...)
}
