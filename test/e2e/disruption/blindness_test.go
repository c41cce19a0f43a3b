package disruption

import (
	"slices"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/discovery"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// brokenAPI has no Service behind it, so discovery of its group fails.
const brokenAPI = `
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.broken.example.com}
spec: {group: broken.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: absent}}
`

func TestWhatCannotBeSeenIsNotTakenForGone(t *testing.T) {
	c := exclusive(t)
	kind, root := e2e.NewCustomKind(), e2e.Root(t, c)
	kind.Install(t, c, kind.CRD())
	grant := kind.Grant(t, c)
	e2e.Configure(t, c, kind.Entry(api.Propagate))
	source, settings := kind.New(root, "source", ""), e2e.ConfigMap(root, "settings", "")
	e2e.Create(t, c.Admin, source, settings)
	sub := e2e.Subnamespace(t, c.Admin, root)
	placed, placedSettings := e2e.AwaitCopy(t, c, source, sub), e2e.AwaitCopy(t, c, settings, sub)
	setVerbs := func(verbs ...string) {
		grant.Rules[0].Verbs = verbs
		e2e.Must(t, c.Admin.Update(t.Context(), grant))
	}
	allVerbs := grant.Rules[0].Verbs

	whileDown(t, c, func() {
		// It could still delete.
		setVerbs("create", "update", "patch", "delete")
		manager, err := c.ManagerUser(t.Context())
		e2e.Must(t, err)
		e2e.Must(t, c.Admin.Run(t.Context(), brokenAPI, "kubectl", "create", "--validate=false", "-f-").Err)
		e2e.Eventually(t, "listing and discovery to fail", func() error {
			listing := e2e.May(t, manager, authorizationv1.ResourceAttributes{Verb: "list", Group: kind.Group, Resource: kind.Resource})
			_, err := manager.Clientset.Discovery().ServerPreferredResources()
			return e2e.Equal(listing != nil && discovery.IsGroupDiscoveryFailedError(err), true)
		})
	})
	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		return e2e.Condition(config.Status.Conditions, api.ConditionOutOfSync, api.ReasonMissingGrant, kind.Resource)
	})
	late := e2e.Name("late")
	e2e.Create(t, c.Admin, e2e.Anchor(root, late))
	e2e.Await(t, c.Admin, e2e.Anchor(root, late), func(anchor *api.SubnamespaceAnchor) error {
		return e2e.Condition(anchor.Status.Conditions, api.ConditionReady, api.ConditionPropagationFailed, kind.Resource, "kubectl create clusterrole")
	})
	e2e.AwaitProblem(t, c, sub, api.ConditionPropagationFailed, api.ReasonKindUnavailable, kind.Resource)
	e2e.Flush(t, c, root, sub, late)
	e2e.Must(t, e2e.Unchanged(t, c, placed, placedSettings))

	e2e.Must(t, c.Admin.Kubectl(t.Context(), "delete", "apiservice", "v1.broken.example.com").Err)
	setVerbs(allVerbs...)
	e2e.Await(t, c.Admin, e2e.Anchor(root, late), e2e.AnchorReady)
	e2e.Get(t, c.Admin, e2e.In(late, source))
	e2e.Must(t, e2e.Unchanged(t, c, placed))

	// An API server that has just started leaves custom kinds out of discovery, with no error. While its CRD is there, a kind has not gone.
	serve := func(served bool) {
		e2e.Must(t, e2e.Edit(t, c.Admin, kind.CRD(), func(crd *apiextensionsv1.CustomResourceDefinition) { crd.Spec.Versions[0].Served = served }))
	}
	serve(false)
	e2e.AwaitProblem(t, c, sub, api.ConditionPropagationFailed, api.ReasonKindUnavailable, kind.Resource)
	serve(true)
	e2e.AwaitHealthy(t, c, sub)
	e2e.Must(t, e2e.Unchanged(t, c, placed))
	e2e.EditConfiguration(t, c, func(spec *api.HNCConfigurationSpec) {
		spec.Resources = slices.DeleteFunc(spec.Resources, func(entry api.ResourceSpec) bool { return entry.Group == kind.Group })
	})
}
