package delegation

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/describe"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestTheLabelsPageWorks(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	vera, err := c.NewUser("vera")
	e2e.Must(t, err)
	follow(t, page(t, "docs/tasks/tenants/labels.md"), map[string]*cluster.User{"": vera, "operator": c.Admin})
}

func TestModesHoldBelowHiddenAncestors(t *testing.T) {
	c, tenant := parallel(t)
	const stage = "example.com/stage"
	succeeds(t, tenant.User, "set", tenant.Root, "--label", tier+"=gold", "--label-mode=Default", "--annotation", owner+"=ops")
	middle := create(t, tenant.User, tenant.Root, "middle")
	team := create(t, tenant.User, middle, "team", "--label", tier+"=silver", "--label-mode=Local")
	succeeds(t, tenant.User, "set", team, "--label", stage+"=live")
	member, lister := adminOf(t, c, team), adminOf(t, c, team)
	e2e.GrantEverywhere(t, c, lister, e2e.Rule("", "namespaces", "list", "get"))
	child := create(t, member, team, "child")
	e2e.Await(t, c.Admin, e2e.Namespace(child), labelled(tier, "gold"), labelled(stage, "live"))

	type values struct{ Labels, Annotations []describe.ManagedValue }
	for _, user := range []*cluster.User{member, lister} {
		e2e.Eventually(t, "the values with their origins", func() error {
			return e2e.Equal(decoded[values](t, succeeds(t, user, "describe", child, "-o=json")), values{
				Labels: []describe.ManagedValue{
					{Key: stage, Value: "live", Mode: api.MetaEnforced, From: team}, {Key: tier, Value: "gold", Mode: api.MetaDefault, From: tenant.Root},
				},
				Annotations: []describe.ManagedValue{{Key: owner, Value: "ops", Mode: api.MetaEnforced, From: middle, OrAbove: true}},
			})
		})
		effects := decoded[preview.Result](t, succeeds(t, user, "set", child, "--label", tier+"=tin", "--annotation", owner+"=me", "--dry-run", "-o=json")).Effects
		e2e.Must(t, e2e.Equal(effects, preview.Effects{Labels: []preview.MetadataChange{{Namespace: child, Key: tier, From: new("gold"), To: new("tin")}}}))
	}

	// The anchor is out of the member's reach, and the HierarchyConfiguration only mirrors it.
	declared := e2e.Get(t, c.Admin, e2e.Anchor(middle, team)).Spec.Labels
	mirrors := func(hc *api.HierarchyConfiguration) error { return e2e.Equal(hc.Spec.Labels, declared) }
	fails(t, member, "set", team, "--label", stage+"=live", "--label-mode=Local")("are set on its anchor")
	e2e.Must(t, e2e.EditHierarchy(t, member, team, func(spec *api.HierarchyConfigurationSpec) {
		spec.Labels = []api.MetaKVP{{Key: stage, Value: "live", Mode: api.MetaDefault}}
	}))
	e2e.Must(t, e2e.Contains(strings.Join(member.Warnings(), "\n"), "will be reset"))
	later := create(t, member, team, "later", "--label", stage+"=test")
	e2e.Must(t, labelled(stage, "live")(e2e.Get(t, c.Admin, e2e.Namespace(later))))
	e2e.Await(t, c.Admin, e2e.Hierarchy(team), mirrors)
	e2e.Refused(t, member.Delete(t.Context(), e2e.Hierarchy(team)), http.StatusForbidden)
	e2e.Refused(t, e2e.Edit(t, c.Admin, e2e.Namespace(child), func(n *corev1.Namespace) { n.Labels[tier] = "tin" }), http.StatusForbidden, "managed by Espalier")
	e2e.Refused(t, e2e.Edit(t, member, e2e.Anchor(team, later), func(a *api.SubnamespaceAnchor) { a.Spec.Labels[0].Mode = "local" }),
		http.StatusUnprocessableEntity, `"Enforced", "Default", "Local"`)

	for _, line := range [][]string{{"move", team, "--to", tenant.Root}, {"release", team}, {"adopt", team, "-n", tenant.Root}} {
		succeeds(t, c.Admin, append(line, "--wait")...)
		e2e.Await(t, c.Admin, e2e.Hierarchy(team), mirrors)
	}
	e2e.Must(t, errors.Join(e2e.Equal(e2e.Get(t, c.Admin, e2e.Anchor(tenant.Root, team)).Spec.Labels, declared),
		labelled(tier, "silver")(e2e.Get(t, c.Admin, e2e.Namespace(team))), labelled(tier, "gold")(e2e.Get(t, c.Admin, e2e.Namespace(child)))))
}
