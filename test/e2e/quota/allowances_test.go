package quota_test

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// busyTree makes a tree of some namespaces under one quota.
func busyTree(t *testing.T, c *cluster.Cluster, hard api.Quantities) (*api.HierarchicalResourceQuota, []string) {
	t.Helper()
	namespaces := []string{e2e.Root(t, c)}
	for range 7 {
		namespaces = append(namespaces, e2e.Subnamespace(t, c.Admin, namespaces[0]))
	}
	return limit(t, c.Admin, hrq(namespaces[0], "budget", hard)), namespaces
}

// burst creates so many Secrets in each namespace, side by side. It fails the test if one is refused.
func burst(t *testing.T, c *cluster.Cluster, namespaces []string, each int) {
	t.Helper()
	var clients errgroup.Group
	for _, namespace := range namespaces {
		clients.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				err = c.Admin.Create(t.Context(), newSecret(namespace))
			}
			return err
		})
	}
	e2e.Must(t, clients.Wait())
}

func allowances(t *testing.T, c *cluster.Cluster) []quota.Reservation {
	t.Helper()
	stored := e2e.Get(t, c.Admin, &corev1.ConfigMap{ObjectMeta: e2e.Meta(c.Namespace(), api.QuotaLedgerName)})
	ledger, err := quota.DecodeLedger(stored.Data["ledger.json"], stored.UID)
	e2e.Must(t, err)
	return ledger.Without(func(r quota.Reservation) bool { return !r.IsAllowance() }).Reservations
}

func TestABurstTakesFewWritesAndFillsTheLimitWithNoRefusal(t *testing.T) {
	const each = 100
	c := suite.Cluster(t)
	budget, namespaces := busyTree(t, c, secrets(8*each))
	check, before, start := bothAnswer(t, c), len(e2e.Writes(t, c)), time.Now()
	burst(t, c, namespaces, each/2)
	// Each of two replicas renews its allowance as it ends, and may have to try twice. So a slow machine gets more writes.
	most := 40 + 4*int(time.Since(start)/quota.AllowanceLife)
	writes := slices.DeleteFunc(e2e.WritesSince(t, c, before), func(w cluster.Write) bool { return w.Name != api.QuotaLedgerName })
	if t.Logf("%d creates took %d writes of the ledger (at most %d)", 4*each, len(writes), most); len(writes) > most {
		t.Fail()
	}
	check()

	burst(t, c, namespaces, each/2)
	full(t, c.Admin, namespaces[1], budget)
	e2e.Eventually(t, "the allowances to come back", func() error { return e2e.Equal(allowances(t, c), nil) })
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, backing(namespaces[0])).Annotations[api.AnnotationQuotaFenced], ""))
}

func TestTheLeaderTakesBackTheAllowanceOfAReplicaThatHangs(t *testing.T) {
	c := suite.Cluster(t)
	budget, namespaces := busyTree(t, c, api.Quantities{"secrets": "100k", "requests.storage": "800"})
	leader, err := c.Leader(t.Context())
	e2e.Must(t, err)
	follower := slices.DeleteFunc(c.Replicas(), func(r *cluster.Replica) bool { return r == leader })[0]
	c.RouteTo(follower)
	defer c.RouteTo()
	defer func() { e2e.Must(t, follower.Signal(syscall.SIGCONT)) }()
	e2e.Eventually(t, "the follower to hang with an allowance", func() error {
		e2e.Must(t, follower.Signal(syscall.SIGCONT))
		burst(t, c, namespaces, 3)
		e2e.Must(t, follower.Signal(syscall.SIGSTOP))
		// Look for a while, because it may have sent the write that gives the allowance back just before it stopped.
		for looks, ticks := 0, time.Tick(100*time.Millisecond); looks < 5; looks++ {
			if <-ticks; len(allowances(t, c)) == 0 {
				return errors.New("it has none")
			}
		}
		return nil
	})

	// An allowance holds a part of every limit, so this claim fits only after it has been taken back.
	c.RouteTo(leader)
	claim := func(size int64) error { return c.Admin.Create(t.Context(), newClaim(namespaces[size%2], size)) }
	e2e.Within(t, time.Minute, "all the room to be free", func() error { return claim(800) })
	for _, namespace := range namespaces {
		e2e.Must(t, e2e.Contains(fmt.Sprint(e2e.Get(t, c.Admin, backing(namespace)).Annotations), api.AnnotationQuotaFenced))
	}

	e2e.Must(t, follower.Signal(syscall.SIGCONT))
	c.RouteTo(follower)
	e2e.Eventually(t, "the follower to refuse", func() error {
		err := claim(1)
		if err == nil {
			t.Fatal("the follower spent an allowance that was taken back")
		}
		return e2e.Contains(err.Error(), exceeded(budget))
	})
}

func newClaim(namespace string, size int64) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: e2e.Meta(namespace, e2e.Name("claim")), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": *resource.NewQuantity(size, resource.DecimalSI)}},
	}}
}
