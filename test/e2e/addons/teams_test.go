package addons

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const byTeam = "network-isolation-by-team"

// awaitPeers waits until the namespace's isolation policy admits exactly these namespaces.
func awaitPeers(t *testing.T, c *cluster.Cluster, namespace string, peers ...string) *networkingv1.NetworkPolicy {
	t.Helper()
	return e2e.Await(t, c.Admin, &networkingv1.NetworkPolicy{ObjectMeta: e2e.Meta(namespace, "same-tree-only")}, func(policy *networkingv1.NetworkPolicy) error {
		selector, err := metav1.LabelSelectorAsSelector(policy.Spec.Ingress[0].From[0].NamespaceSelector)
		var matched corev1.NamespaceList
		e2e.Must(t, errors.Join(err, c.Admin.List(t.Context(), &matched, client.MatchingLabelsSelector{Selector: selector})))
		var admitted []string
		for _, peer := range matched.Items {
			admitted = append(admitted, peer.Name)
		}
		return e2e.Equal(slices.Sorted(slices.Values(admitted)), slices.Sorted(slices.Values(peers)))
	})
}

func TestIsolationByTeamFollowsMovesThatTheTeamCannotMake(t *testing.T) {
	c := parallel(t)
	east, west, ana := e2e.Root(t, c), e2e.Root(t, c), e2e.NewUser(t, c)
	web, db := e2e.Child(t, c, east), e2e.Child(t, c, east)
	addon := shipped(t, byTeam)
	addon.Spec.Targets = api.AddonTargets{Subtrees: []string{east, west}}
	install(t, c, addon)
	e2e.GrantAdmin(t, c, ana, web)
	dev := e2e.Subnamespace(t, ana, web)
	e2e.AwaitAdmin(t, ana, dev)
	policy := awaitPeers(t, c, dev, web, dev)
	awaitPeers(t, c, web, web, dev)
	awaitPeers(t, c, east, east, web, dev, db)

	// Each of these would change which namespace is one level below her root.
	for _, parent := range []string{"", db, west} {
		e2e.Refused(t, e2e.SetParent(t, ana, web, parent), http.StatusForbidden, "not authorized")
	}
	e2e.Refused(t, ana.Delete(t.Context(), e2e.Hierarchy(web)), http.StatusForbidden, "not authorized")
	e2e.Refused(t, e2e.Edit(t, ana, e2e.Anchor(web, dev), func(anchor *api.SubnamespaceAnchor) { anchor.Spec.DeletionPolicy = "Retain" }),
		http.StatusForbidden, "full namespace")

	lead := e2e.NewUser(t, c)
	e2e.GrantAdmin(t, c, lead, west)
	e2e.Must(t, e2e.SetParent(t, c.Admin, web, west))
	awaitPeers(t, c, east, east, db)
	awaitPeers(t, c, west, west, web, dev)
	// Policy is placed before access is granted, so by now the manager would have rewritten it.
	e2e.AwaitAdmin(t, lead, dev)
	e2e.Must(t, e2e.Unchanged(t, c, policy))

	// The root stays the same in the second move, and only the team changes.
	e2e.Must(t, e2e.SetParent(t, c.Admin, web, east))
	awaitPeers(t, c, west, west)
	e2e.Must(t, e2e.SetParent(t, c.Admin, web, db))
	awaitPeers(t, c, dev, db, web, dev)
}

func TestGoingFromTreesToTeamsKeepsThePolicyInPlace(t *testing.T) {
	c := parallel(t)
	department := e2e.Root(t, c)
	web, db := e2e.Child(t, c, department), e2e.Child(t, c, department)
	older, newer := shipped(t, "network-isolation"), shipped(t, byTeam)
	older.Spec.Targets = api.AddonTargets{Subtrees: []string{department}}
	newer.Spec.Targets = older.Spec.Targets
	install(t, c, older)
	awaitReason(t, c, create(t, c, newer), api.ReasonConflict, older.Name)
	before := awaitPeers(t, c, web, department, web, db)

	edit(t, c, older, disable)
	e2e.Must(t, e2e.Equal(awaitPeers(t, c, web, web).UID, before.UID))
}

func TestTheChartSetsTheLevelOfTeams(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		byTeam + ": {enabled: true}":                       "$(ROOT+1).tree",
		byTeam + ": {enabled: true, teamLevel: 2}":         "$(ROOT+2).tree",
		byTeam + ": {enabled: true, teamLevel: 0}":         "teamLevel",
		"network-isolation: {enabled: true, teamLevel: 1}": "only " + byTeam + " takes teamLevel",
	} {
		manifest, err := chart.Template(t, "addons: {"+values+"}", "--show-only=templates/addons.yaml")
		e2e.Must(t, errors.Join(e2e.Contains(fmt.Sprint(string(manifest), err), want), e2e.Equal(err != nil, strings.Contains(want, "teamLevel")),
			e2e.Equal(strings.Contains(string(manifest), "teamLevel"), false)))
	}
}
