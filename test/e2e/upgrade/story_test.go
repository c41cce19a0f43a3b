//go:build capture

package upgrade

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// playStory has an operator and two tenants use a release, and leaves these trees:
//
//	shop            ana's root, with quotas and the add-on agent
//	├── archive     retained when its anchor goes
//	├── cart        with a quota of its own
//	│   ├── cart-dev
//	│   └── checkout    moved to search, and back
//	├── legacy      adopted
//	├── ops         a full namespace
//	└── search
//	lab             ben's root
//	└── lab-gpu
//	annex           halted, since its parent is gone
func playStory(t *testing.T, c *cluster.Cluster) {
	ana, ben := user(t, c, "ana"), user(t, c, "ben")
	e2e.Await(t, c.Admin, e2e.Configuration())
	apply(t, c.Admin, "operator.yaml")
	for _, namespace := range []string{"shop", "ops", "legacy"} {
		e2e.AwaitAdmin(t, ana, namespace)
	}
	e2e.AwaitAdmin(t, ben, "lab")

	for _, anchor := range [][2]string{{"shop", "cart"}, {"shop", "search"}, {"cart", "cart-dev"}, {"cart", "checkout"}} {
		hns(t, ana, "create", anchor[1], "-n", anchor[0], "--wait")
		e2e.AwaitAdmin(t, ana, anchor[1])
	}
	hns(t, ben, "create", "lab-gpu", "-n", "lab", "--wait")
	hns(t, ana, "adopt", "legacy", "-n", "shop", "--wait")
	for _, move := range [][2]string{{"cart", "search"}, {"search", "cart"}} {
		hns(t, ana, "move", "checkout", "--to", move[1], "--wait")
		e2e.AwaitGone(t, ana, e2e.Anchor(move[0], "checkout"))
	}
	e2e.Must(t, e2e.Edit(t, ana, e2e.Anchor("shop", "cart"), func(anchor *api.SubnamespaceAnchor) {
		anchor.Spec.Labels = []api.MetaKVP{{Key: "example.com/team", Value: "cart"}}
		anchor.Spec.Annotations = []api.MetaKVP{{Key: "example.com/pager", Value: "cart-on-call"}}
	}))
	apply(t, ana, "tenant.yaml")
	e2e.AwaitCopy(t, c, e2e.Secret("shop", "registry", ""), "checkout")

	e2e.Must(t, c.Admin.Delete(t.Context(), e2e.Namespace("campus")))
	e2e.AwaitGone(t, c.Admin, e2e.Namespace("campus"))
	e2e.AwaitProblem(t, c, "annex", api.ConditionActivitiesHalted, api.ReasonParentMissing)

	// The quotas come after most objects, since Kubernetes can miss one that is made during its first count.
	apply(t, c.Admin, "budgets.yaml")
	share := hrq("cart", "share")
	share.Spec.Hard = api.Quantities{"secrets": "5"}
	e2e.Create(t, ana, share)
	e2e.Must(t, c.Admin.Kubectl(t.Context(), "wait", "--for=condition=Ready", "--all", "-A", "hrq,addons.hnc.x-k8s.io,subns").Err)
	e2e.Await(t, ana, &corev1.ServiceAccount{ObjectMeta: e2e.Meta("cart-dev", "default")})
	// The ledger keeps the last reservation, and that of a scoped quota has every field.
	e2e.Create(t, ana, e2e.Secret("cart-dev", "token", "dev"), job("shop", "report"), job("cart-dev", "migration"))
}

// apply runs kubectl apply on a file of the story, until it is admitted: a file may use what it has just made.
func apply(t *testing.T, user *cluster.User, file string) {
	t.Helper()
	e2e.Eventually(t, file, func() error {
		return user.Kubectl(t.Context(), "apply", "-f", "test/e2e/upgrade/testdata/story/"+file).Err
	})
}

func hns(t *testing.T, user *cluster.User, args ...string) {
	t.Helper()
	e2e.Must(t, user.HNS(t.Context(), args...).Err)
}
