package describe

import (
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/test/clitest"
)

func TestAHaltedNamespaceShowsTheValuesThatItKeeps(t *testing.T) {
	snap, err := snapshot.New(nil, &api.HNCConfiguration{}, api.ManagerSettings{ManagedNamespaceLabels: []string{"lost|own|waiting"}}, propagate.Catalog{})
	if err != nil {
		t.Fatal(err)
	}
	labels := tree.Values{"own": {Value: "a", Mode: api.MetaLocal, From: "cart"}, "waiting": {Value: "new", Mode: api.MetaEnforced, From: "cart"}}
	markKept(labels, map[string]string{"own": "a", "waiting": "old", "lost": "b", "unmanaged": "c"}, snap.Settings.Labels)
	clitest.RequireText(t, &description{Namespace: "cart", eventsHidden: true, managedMetadata: managedMetadata{Labels: ManagedValues(snap, labels)}},
		`Hierarchy configuration for namespace cart
  No parent
  No children
  Allows Cascading Deletion: false
  No conditions

Labels:
  lost=b: kept while the namespace is halted
  own=a: from cart (Local)
  waiting=old: kept while the namespace is halted
`)
}
