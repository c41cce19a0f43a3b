package addons

import (
	"errors"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestTheOlderOfTwoKeepsWhatBothClaim(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	claim := func(name string) *api.Addon {
		addon := newAddon(t, `
			targets: {subtrees: [%s]}
			namespaceLabels: {owner: %[2]s, %[2]s: here}
			objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {value: %[2]s}}]`, root, name)
		addon.Name = e2e.Name(name)
		return create(t, c, addon)
	}
	// Within one second, as a rule, and against the order of their names.
	older, younger := claim("zebra"), claim("aardvark")
	awaitReason(t, c, older, api.ReasonReady)
	lost := awaitReason(t, c, younger, api.ReasonConflict, older.Name)
	e2e.Must(t, errors.Join(e2e.Equal(lost.Status.Failed, 1), e2e.Equal(len(lost.Status.Failures), 2)))
	awaitLabel(t, c, root, "aardvark", "here")
	awaitLabel(t, c, root, "owner", "zebra")
	e2e.Must(t, e2e.Holds("zebra")(e2e.Get(t, c.Admin, note(root))))

	edit(t, c, older, disable)
	e2e.Await(t, c.Admin, note(root), e2e.Holds("aardvark"))
	awaitLabel(t, c, root, "owner", "aardvark")
	awaitReason(t, c, younger, api.ReasonReady)
}

func TestRefusedObjectShowsOnTheAddonAndTheAnchor(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	sub := e2e.Subnamespace(t, c.Admin, root)
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "configmaps", When: "request.namespace == '" + sub + "'", Message: "no notes here",
		Probe: func() error { return c.Admin.Create(t.Context(), note(sub), client.DryRunAll) },
	})
	addon := awaitReason(t, c, create(t, c, fullAddon(t, root)), api.ConditionPropagationFailed, sub, "no notes here")
	e2e.Must(t, errors.Join(e2e.Equal(addon.Status.Targets, 2), e2e.Equal(addon.Status.Failed, 1)))
	e2e.Await(t, c.Admin, e2e.Anchor(root, sub), func(anchor *api.SubnamespaceAnchor) error {
		return e2e.Condition(anchor.Status.Conditions, api.ConditionReady, api.ConditionPropagationFailed, addon.Name)
	})
	e2e.Await(t, c.Admin, note(root))
	lift()
	awaitReason(t, c, addon, api.ReasonReady)
	e2e.Await(t, c.Admin, e2e.Anchor(root, sub), e2e.AnchorReady)
}

func TestKindWithoutAGrantHoldsNothingUp(t *testing.T) {
	c := parallel(t)
	tenant, writer, kind := e2e.NewTenant(t, c), operator(t, c), e2e.NewCustomKind()
	kind.Install(t, c, kind.CRD())
	addon := newAddon(t, `{targets: {subtrees: [%s]}, objects: [%s, {apiVersion: %s/v1, kind: %s, metadata: {name: w}}]}`,
		tenant.Root, noteObject, kind.Group, kind.Kind)
	e2e.Eventually(t, "the kind to be known", func() error { return writer.Create(t.Context(), addon.DeepCopy()) })
	e2e.Must(t, e2e.Contains(strings.Join(writer.Warnings(), "\n"), "spec.objects[1]", "kubectl create clusterrole"))
	awaitReason(t, c, addon, api.ReasonKindUnavailable, "kubectl create clusterrole", kind.Resource)
	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	e2e.Create(t, tenant, anchor)
	e2e.AwaitAdmin(t, tenant.User, anchor.Name)
	e2e.Get(t, tenant, note(anchor.Name))

	kind.Grant(t, c)
	awaitReason(t, c, addon, api.ReasonReady)
	e2e.Get(t, c.Admin, kind.New(anchor.Name, "w", ""))
	e2e.Await(t, tenant, anchor, e2e.AnchorReady)
	e2e.Must(t, c.Admin.Delete(t.Context(), addon))
	e2e.AwaitGone(t, c.Admin, kind.New(anchor.Name, "w", ""))
}

func TestStoredBadSpecIsReportedAndCanBeSwitchedOff(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	addon := install(t, c, fullAddon(t, root))
	placed := e2e.Get(t, c.Admin, note(root))
	e2e.Must(t, e2e.Edit(t, e2e.Unchecked(t, c), addon, func(a *api.Addon) { a.Spec.Objects[0].Raw = []byte(`{"kind":"ConfigMap"}`) }))
	awaitReason(t, c, addon, api.ReasonInvalidSpec, "spec.objects[0].apiVersion")

	edit(t, c, addon, func(spec *api.AddonSpec) { spec.NamespaceLabels["addon.test/more"] = "x" })
	awaitLabel(t, c, root, "addon.test/more", "x")
	e2e.Subnamespace(t, c.Admin, root)
	e2e.Must(t, e2e.Unchanged(t, c, placed))
	edit(t, c, addon, disable)
	awaitBare(t, c, addon, root)
}
