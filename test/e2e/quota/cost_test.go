package quota_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const plenty = 1_000_000

func underNativeQuota(b *testing.B, c *cluster.Cluster) string {
	b.Helper()
	rq := &corev1.ResourceQuota{ObjectMeta: e2e.Meta(e2e.Root(b, c), "native")}
	rq.Spec.Hard = corev1.ResourceList{"secrets": *resource.NewQuantity(plenty, resource.DecimalSI)}
	e2e.Create(b, c.Admin, rq)
	return e2e.Await(b, c.Admin, rq, counts("0")).Namespace
}

// createTime is how long one create takes while each namespace has a client that creates without pause.
func createTime(b *testing.B, c *cluster.Cluster, namespaces []string, creates int) float64 {
	b.Helper()
	var clients errgroup.Group
	start := time.Now()
	for _, namespace := range namespaces {
		clients.Go(func() (err error) {
			for i := 0; i < creates && err == nil; i++ {
				err = c.Admin.Create(b.Context(), newSecret(namespace))
			}
			return err
		})
	}
	e2e.Must(b, clients.Wait())
	return time.Since(start).Seconds() * 1000 / float64(creates)
}

// compare alternates between the two kinds of quota, so that both meet the same noise, and reports medians.
func compare(b *testing.B, c *cluster.Cluster, native, hierarchical []string, creates int, atMost float64) {
	b.Helper()
	const rounds = 15
	var nativeTimes, hierarchicalTimes, ratios []float64
	for range rounds {
		n, h := createTime(b, c, native, creates), createTime(b, c, hierarchical, creates)
		nativeTimes, hierarchicalTimes, ratios = append(nativeTimes, n), append(hierarchicalTimes, h), append(ratios, h/n)
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[rounds/2] }
	figures := fmt.Sprintf("a create takes %.2f ms under a ResourceQuota and %.2f ms under a hierarchical one: factor %.2f (at most %g)",
		median(nativeTimes), median(hierarchicalTimes), median(ratios), atMost)
	if b.Log(figures); median(ratios) > atMost {
		b.Fail()
	}
	b.ReportMetric(median(ratios), "factor")
}

func BenchmarkOneClientAtDepth3(b *testing.B) {
	c := suite.Cluster(b)
	namespace := e2e.Root(b, c)
	for range 3 {
		limit(b, c.Admin, hrq(namespace, "budget", secrets(plenty)))
		namespace = e2e.Subnamespace(b, c.Admin, namespace)
	}
	compare(b, c, []string{underNativeQuota(b, c)}, []string{namespace}, 100, 2)
}

func BenchmarkSixteenClientsUnderOneRoot(b *testing.B) {
	c := suite.Cluster(b)
	root := e2e.Root(b, c)
	limit(b, c.Admin, hrq(root, "budget", secrets(plenty)))
	var native, hierarchical []string
	for range 16 {
		native, hierarchical = append(native, underNativeQuota(b, c)), append(hierarchical, e2e.Subnamespace(b, c.Admin, root))
	}
	compare(b, c, native, hierarchical, 20, 3)
}

func BenchmarkLargestObjectWith5000Namespaces(b *testing.B) {
	const namespaces, atMost = 5000, 256 << 10
	c, ctx := suite.Cluster(b), b.Context()
	root := e2e.Root(b, c)
	forEach := func(do func(name string) error) {
		var clients errgroup.Group
		clients.SetLimit(16)
		for i := range namespaces {
			clients.Go(func() error { return do(fmt.Sprintf("%s-%d", root, i)) })
		}
		e2e.Must(b, clients.Wait())
	}
	forEach(func(name string) error { return c.Admin.Create(ctx, e2e.Anchor(root, name)) })
	e2e.Within(b, 20*time.Minute, "the namespaces", func() error {
		return e2e.Equal(len(e2e.Await(b, c.Admin, e2e.Hierarchy(root)).Status.Children), namespaces)
	})
	budget := hrq(root, "budget", secrets(namespaces))
	e2e.Create(b, c.Admin, budget)
	e2e.Within(b, 20*time.Minute, "the quota", func() error { return ready(e2e.Get(b, c.Admin, budget)) })

	ledger := &corev1.ConfigMap{ObjectMeta: e2e.Meta(c.Namespace(), api.QuotaLedgerName)}
	sizes := make(chan int, namespaces+2)
	measure := func(like client.Object) error {
		stored, err := e2e.Read(b, c.Admin, like)
		text, _ := json.Marshal(stored)
		sizes <- len(text)
		return err
	}
	forEach(func(name string) error {
		if err := c.Admin.Create(ctx, newSecret(name)); err != nil {
			return err
		}
		return measure(ledger)
	})
	full(b, c.Admin, root, budget)
	e2e.Must(b, measure(budget))
	e2e.Must(b, measure(backing(root)))
	close(sizes)
	largest := 0
	for size := range sizes {
		largest = max(largest, size)
	}
	if b.ReportMetric(float64(largest), "bytes"); largest > atMost {
		b.Errorf("an object has %d bytes, want at most %d", largest, atMost)
	}
}
