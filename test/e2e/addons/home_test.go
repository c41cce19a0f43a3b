package addons

import (
	"errors"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestHomeIsPrepared(t *testing.T) {
	c := parallel(t)
	root, home := e2e.Root(t, c), e2e.Name("home")
	addon := install(t, c, newAddon(t, `
		targets: {subtrees: [%s]}
		rules: [%s]
		home:
			namespace: %s
			serviceAccount: {name: tool, annotations: {example.com/role: first}}
			rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}]`, root, readPods, home))
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, accountOf(addon)).Annotations["example.com/role"], "first"))
	awaitRight(t, c, addon, home, "create leases.coordination.k8s.io", true)
	awaitRight(t, c, addon, root, "create leases.coordination.k8s.io", false)

	edit(t, c, addon, func(spec *api.AddonSpec) { spec.Home.ServiceAccount.Annotations["example.com/role"] = "second" })
	e2e.Await(t, c.Admin, accountOf(addon), func(a *corev1.ServiceAccount) error { return e2e.Equal(a.Annotations["example.com/role"], "second") })

	moved := addon.DeepCopy()
	moved.Spec.Home.Namespace = e2e.Name("home")
	edit(t, c, addon, func(spec *api.AddonSpec) { spec.Home.Namespace = moved.Spec.Home.Namespace })
	awaitRight(t, c, moved, root, "get pods", true)
	awaitRight(t, c, addon, root, "get pods", false)
	e2e.AwaitGone(t, c.Admin, accountOf(addon))
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(home)).Status.Phase, corev1.NamespaceActive))
}

func TestOwnHomeAndAccountAreUsedAsTheyAre(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	addon := fullAddon(t, root)
	addon.Spec.Home.Create = new(false)
	addon.Spec.Home.ServiceAccount.Annotations = map[string]string{"example.com/role": "theirs"}
	awaitReason(t, c, create(t, c, addon), api.ReasonHomeMissing, addon.Spec.Home.Namespace, "create it")
	e2e.Await(t, c.Admin, note(root))
	e2e.Must(t, errors.Join(e2e.Absent(t, c.Admin, e2e.Namespace(addon.Spec.Home.Namespace)), e2e.Absent(t, c.Admin, bindingOf(addon, root))))

	edit(t, c, addon, disable)
	awaitReason(t, c, addon, api.ReasonDisabled)
	own := accountOf(addon)
	own.Annotations = map[string]string{"example.com/role": "mine"}
	e2e.Create(t, c.Admin, e2e.Namespace(own.Namespace), own)
	edit(t, c, addon, func(spec *api.AddonSpec) { spec.Enabled = nil })
	awaitReason(t, c, addon, api.ReasonReady, "used as it is")
	awaitRight(t, c, addon, root, "get pods", true)

	e2e.Must(t, c.Admin.Delete(t.Context(), addon))
	awaitBare(t, c, addon, root)
	e2e.Must(t, e2e.Unchanged(t, c, own))
}

func TestHomeThatATenantHoldsGetsNoRights(t *testing.T) {
	c := parallel(t)
	tenant, root := e2e.NewTenant(t, c), e2e.Root(t, c)

	awaited := fullAddon(t, root)
	awaited.Spec.Home.Create = new(false)
	awaitReason(t, c, create(t, c, awaited), api.ReasonHomeMissing)
	squatter := e2e.Anchor(tenant.Root, awaited.Spec.Home.Namespace)
	e2e.Create(t, tenant, squatter)
	e2e.Await(t, tenant, squatter, e2e.AnchorReady)
	awaitReason(t, c, awaited, api.ReasonHomeHasParent, tenant.Root)
	e2e.Must(t, errors.Join(e2e.Absent(t, c.Admin, bindingOf(awaited, root)), e2e.Absent(t, c.Admin, accountOf(awaited))))

	root = e2e.Root(t, c)
	addon := install(t, c, fullAddon(t, root))
	e2e.Must(t, e2e.SetParent(t, c.Admin, addon.Spec.Home.Namespace, tenant.Root))
	e2e.AwaitGone(t, c.Admin, bindingOf(addon, root), accountOf(addon))
	awaitReason(t, c, addon, api.ReasonHomeHasParent, tenant.Root)
	e2e.Get(t, c.Admin, note(root))

	e2e.Must(t, e2e.SetParent(t, c.Admin, addon.Spec.Home.Namespace, ""))
	awaitReason(t, c, addon, api.ReasonReady)
	e2e.Get(t, c.Admin, bindingOf(addon, root))
}

func TestDeletedHomeLosesItsRights(t *testing.T) {
	c := parallel(t)
	root, home := e2e.Root(t, c), e2e.Root(t, c)
	addon := fullAddon(t, root)
	addon.Spec.Home = &api.AddonHome{Namespace: home, Create: new(false)}
	install(t, c, addon)
	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Namespace(home)))
	e2e.AwaitGone(t, c.Admin, bindingOf(addon, root))
	awaitReason(t, c, addon, api.ReasonHomeMissing)
}

func TestExcludedHomeIsLeftToTheUser(t *testing.T) {
	c := parallel(t)
	root, writer := e2e.Root(t, c), operator(t, c)
	addon := fullAddon(t, root)
	addon.Spec.Home.Namespace = metav1.NamespaceSystem
	e2e.Create(t, writer, addon.DeepCopy())
	e2e.Must(t, e2e.Contains(strings.Join(writer.Warnings(), "\n"), "excluded namespace"))
	awaitReason(t, c, addon, api.ReasonHomeExcluded, "kube-system", "create the ServiceAccount")

	e2e.Create(t, c.Admin, accountOf(addon))
	awaitReason(t, c, addon, api.ReasonReady)
	awaitRight(t, c, addon, root, "get pods", true)
	e2e.Must(t, c.Admin.Delete(t.Context(), addon))
}

func TestRefusedHomeIsReportedAndMadeLater(t *testing.T) {
	c := parallel(t)
	addon := fullAddon(t, e2e.Root(t, c))
	home := addon.Spec.Home.Namespace
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "namespaces", When: "object.metadata.name == '" + home + "'", Message: "no such name",
		Probe: func() error { return c.Admin.Create(t.Context(), e2e.Namespace(home), client.DryRunAll) },
	})
	awaitReason(t, c, create(t, c, addon), api.ReasonHomeMissing, "could not be created", "no such name")
	lift()
	awaitReason(t, c, addon, api.ReasonReady)
}
