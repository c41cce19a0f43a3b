package main

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// mixed fills a cluster with twice the large size, 10,000 namespaces by default, and checks each replica's memory.
// Four tenths are in one wide tree, three in trees of 10, two in bushy trees of 100, and one in chains 20 deep.
// Every namespace gets a RoleBinding, an add-on's NetworkPolicy, another add-on's rights, and the quota of its root.
func mixed(l *lab) error {
	total := 2 * l.large
	roots, err := []string{"org"}, l.widen("org", 0, total*4/10)
	for _, part := range []struct {
		prefix       string
		tenths, size int
		parentOf     func(member int) int
	}{
		{"small", 3, 10, func(int) int { return 0 }},
		{"bushy", 2, 100, func(member int) int { return (member - 1) / 3 }},
		{"chain", 1, 20, func(member int) int { return member - 1 }},
	} {
		grown, errGrow := l.forest(part.prefix, part.size, part.parentOf).grow(0, total*part.tenths/10)
		roots, err = append(roots, grown...), cmp.Or(err, errGrow)
	}
	if err != nil {
		return err
	}
	everywhere := api.AddonTargets{NamespaceSelector: &metav1.LabelSelector{}, Exclude: []string{"default", "tools"}}
	if err := cmp.Or(l.Admin.Create(l.ctx, policyAddon("isolation", everywhere)), l.Admin.Create(l.ctx, rightsAddon("tool", everywhere)),
		each(0, len(roots), func(i int) error { return l.Admin.Create(l.ctx, budget(roots[i])) })); err != nil {
		return err
	}
	if err := cmp.Or(l.seen.await(l.ctx, placed("isolation"), total), l.seen.await(l.ctx, placed("hnc-addon:tool"), 2*total),
		each(0, len(roots), func(i int) error { return l.awaitBudget(roots[i]) }), l.settle()); err != nil {
		return err
	}
	onboarding, err := median(func(int) error { return l.onboard("org", e2e.Name("new")) })
	if err != nil {
		return err
	}
	l.limit("ms for a new subnamespace, with the 200 that its access waits for its quota:", onboarding, 1000)
	for _, when := range []string{"as they were made", "after a restart"} {
		peak, err := l.peakMiB()
		if err != nil {
			return err
		}
		l.limit(fmt.Sprintf("peak MiB with %d namespaces, %s:", total, when), peak, 256)
		if when == "as they were made" {
			if err := cmp.Or(l.Roll(l.ctx), l.awaitLeader(), l.settle()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lab) awaitLeader() error {
	_, err := l.Leader(l.ctx)
	return err
}

func budget(root string) *api.HierarchicalResourceQuota {
	return &api.HierarchicalResourceQuota{ObjectMeta: e2e.Meta(root, "budget"), Spec: api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{corev1.ResourcePods: "1000"}}}
}

func (l *lab) awaitBudget(root string) error {
	quota := budget(root)
	return l.poll(func() (bool, error) {
		err := l.Admin.Get(l.ctx, client.ObjectKeyFromObject(quota), quota)
		return meta.IsStatusConditionTrue(quota.Status.Conditions, api.ConditionReady), err
	})
}
