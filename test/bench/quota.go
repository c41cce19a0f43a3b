package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	quotaNamespaces = 1000
	quotaRounds     = 7
	podsInARound    = 500
	podClients      = 16
	// podLimit is reached exactly by the last round.
	podLimit = quotaRounds * podsInARound
)

// quotaPods times 16 clients that create 500 pods, each in another of 1,000 namespaces under one hierarchical quota.
// The baseline is the same in a second tree of 1,000 in the same cluster, in which each namespace has a ResourceQuota of its own
// with the same limit. The two take turns, so that both meet the same noise, and the figure is the median of the rounds' ratios.
func quotaPods(l *lab) error {
	if err := l.plantQuotaTrees(); err != nil {
		return err
	}
	var ratios []float64
	for round := range quotaRounds {
		native, err := l.createPods("native", round)
		if err != nil {
			return err
		}
		hierarchical, err := l.createPods("budget", round)
		if err != nil {
			return err
		}
		ratios = append(ratios, hierarchical/native)
	}
	l.judge(fmt.Sprintf("%d pods under one quota, over ResourceQuotas", podsInARound), ratios, 1.5)
	if err := e2e.Refusal(l.Admin.Create(l.ctx, quotaPod("budget")), http.StatusForbidden, "exceeded hierarchical quota"); err != nil {
		return fmt.Errorf("a pod past the limit: %w", err)
	}
	return nil
}

// plantQuotaTrees makes both trees, and waits until all their quotas are in force.
func (l *lab) plantQuotaTrees() error {
	for _, root := range []string{"native", "budget"} {
		if err := l.widen(root, 0, quotaNamespaces+1); err != nil {
			return err
		}
	}
	if err := each(1, quotaNamespaces+1, func(i int) error {
		rq := &corev1.ResourceQuota{ObjectMeta: e2e.Meta(fmt.Sprint("native-", i), "own")}
		rq.Spec.Hard = corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(podLimit, resource.DecimalSI)}
		return l.createAndAwait(rq, func() bool { return len(rq.Status.Used) > 0 })
	}); err != nil {
		return err
	}
	hrq := &api.HierarchicalResourceQuota{ObjectMeta: e2e.Meta("budget", "budget")}
	hrq.Spec.Hard = api.Quantities{corev1.ResourcePods: api.Quantity(fmt.Sprint(podLimit))}
	return l.createAndAwait(hrq, func() bool { return meta.IsStatusConditionTrue(hrq.Status.Conditions, api.ConditionReady) })
}

func (l *lab) createAndAwait(object client.Object, inForce func() bool) error {
	if err := l.Admin.Create(l.ctx, object); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(l.ctx, 25*time.Millisecond, false, func(ctx context.Context) (bool, error) {
		err := l.Admin.Get(ctx, client.ObjectKeyFromObject(object), object)
		return inForce(), err
	})
}

// createPods returns the milliseconds that one round takes in a tree.
func (l *lab) createPods(root string, round int) (float64, error) {
	return milliseconds(func() error {
		var creates errgroup.Group
		creates.SetLimit(podClients)
		for i := round * podsInARound; i < (round+1)*podsInARound; i++ {
			creates.Go(func() error { return l.Admin.Create(l.ctx, quotaPod(fmt.Sprint(root, "-", 1+i%quotaNamespaces))) })
		}
		return creates.Wait()
	})
}

func quotaPod(namespace string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: e2e.Meta(namespace, e2e.Name("pod")),
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "example.com/app"}}},
	}
}
