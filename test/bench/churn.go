package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	restingNamespaces = 2000
	previewEvery      = time.Second
)

// sample is the state of the leader when one preview had become ready.
type sample struct{ milliseconds, heapMiB, goroutines float64 }

// churn makes, fills and deletes a preview every second, beside namespaces that rest. It compares the last quarter of the run
// with the second, because the first includes the time in which the number of live previews rises.
func churn(l *lab) error {
	if err := cmp.Or(l.widen("org", 0, restingNamespaces), l.root("previews"), l.Admin.Create(l.ctx, policyAddon("isolation", subtree("previews"))),
		l.Admin.Create(l.ctx, budget("previews")), l.awaitBudget("previews"), l.preview(0, &sample{}), l.settle()); err != nil {
		return err
	}
	before, err := l.countObjects()
	if err != nil {
		return err
	}
	taken, pace := make([]sample, l.churnFor/previewEvery), time.NewTicker(previewEvery)
	defer pace.Stop()
	var previews errgroup.Group
	for i := range taken {
		<-pace.C
		previews.Go(func() error { return l.preview(i, &taken[i]) })
	}
	if err := cmp.Or(previews.Wait(), l.settle()); err != nil {
		return err
	}
	quarter := len(taken) / 4
	flat := func(what string, factor float64, pick func(sample) float64) {
		var early, late []float64
		for i := range quarter {
			early, late = append(early, pick(taken[quarter+i])), append(late, pick(taken[3*quarter+i]))
		}
		l.compare(what, middle(early), middle(late), factor)
	}
	flat("ms until a preview is ready", noise, func(s sample) float64 { return s.milliseconds })
	flat("MiB of the leader's heap", 1.1, func(s sample) float64 { return s.heapMiB })
	flat("goroutines of the leader", 1.1, func(s sample) float64 { return s.goroutines })
	after, err := l.countObjects()
	l.limit(fmt.Sprintf("objects left behind by %d previews:", len(taken)), float64(after-before), 0)
	return err
}

// preview takes one through its life. Every other one expires, and the rest are deleted.
func (l *lab) preview(i int, s *sample) (err error) {
	anchor := e2e.Anchor("previews", e2e.Name("preview"))
	if i%2 == 1 {
		anchor.Spec.TTL = "30s"
	}
	name := anchor.Name
	if s.milliseconds, err = l.timeUntil(ready(name), 1, func() error { return l.Admin.Create(l.ctx, anchor) }); err != nil {
		return err
	}
	for _, object := range slices.Concat([]client.Object{e2e.ConfigMap(name, "settings", name), e2e.Secret(name, "login", name)}, sources(name)[:4]) {
		err = cmp.Or(err, l.Admin.Create(l.ctx, object))
	}
	if err = cmp.Or(err, l.sampleLeader(s)); err == nil && anchor.Spec.TTL == "" {
		err = l.Admin.Delete(l.ctx, anchor)
	}
	if err != nil {
		return err
	}
	// The anchor and the namespace have the same name.
	return l.seen.await(l.ctx, removed(name), 2)
}

func (l *lab) sampleLeader(s *sample) error {
	leader, err := l.Leader(l.ctx)
	if err != nil {
		return err
	}
	metrics, err := leader.Metrics(l.ctx)
	heap, hasHeap := metrics.Sum("go_memstats_next_gc_bytes")
	goroutines, hasGoroutines := metrics.Sum("go_goroutines")
	if err == nil && (!hasHeap || !hasGoroutines) {
		return fmt.Errorf("%s reports no heap or no goroutines", leader.Name())
	}
	s.heapMiB, s.goroutines = heap/(1<<20), goroutines
	return err
}

// countObjects counts the objects of each kind that Espalier makes for a preview.
func (l *lab) countObjects() (total int, err error) {
	for _, list := range []client.ObjectList{
		&corev1.NamespaceList{}, &api.SubnamespaceAnchorList{}, &api.HierarchyConfigurationList{},
		&rbacv1.RoleBindingList{}, &networkingv1.NetworkPolicyList{}, &corev1.ResourceQuotaList{},
	} {
		err = cmp.Or(err, l.Admin.List(l.ctx, list))
		total += meta.LenList(list)
	}
	return total, err
}
