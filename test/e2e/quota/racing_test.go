package quota_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	raceLimit      = 50
	raceNamespaces = 20
	raceClients    = 10
	raceCreates    = 200
)

// track is a tree under one quota, in which clients race.
type track struct {
	e2e.Tenant

	cluster    *cluster.Cluster
	namespaces []string
	quota      *api.HierarchicalResourceQuota
}

func newTrack(t *testing.T, c *cluster.Cluster) track {
	t.Helper()
	tr := track{Tenant: e2e.NewTenant(t, c), cluster: c}
	tr.namespaces = []string{tr.Root, child(t, tr.Tenant, tr.Root)}
	for i := len(tr.namespaces); i < raceNamespaces; i++ {
		anchor := e2e.Anchor(tr.namespaces[i%2], e2e.Name("sub"))
		e2e.Create(t, tr, anchor)
		tr.namespaces = append(tr.namespaces, anchor.Name)
	}
	for _, namespace := range tr.namespaces {
		e2e.AwaitAdmin(t, tr.User, namespace)
	}
	tr.quota = limit(t, c.Admin, hrq(tr.Root, "budget", secrets(raceLimit)))
	return tr
}

// race has the clients try so many creates. admitted is told the running count.
func (tr track) race(t *testing.T, creates int, admitted func(count int64)) {
	var (
		count   atomic.Int64
		clients sync.WaitGroup
	)
	for first := range raceClients {
		clients.Go(func() {
			for i := first; i < creates; i += raceClients {
				secret := newSecret(tr.namespaces[i%raceNamespaces])
				secret.Labels = map[string]string{"track": tr.Root}
				if tr.Create(t.Context(), secret) == nil {
					admitted(count.Add(1))
				}
			}
		})
	}
	clients.Wait()
}

// stored fails the test at once if the limit is passed.
func (tr track) stored(t *testing.T) []corev1.Secret {
	t.Helper()
	var list corev1.SecretList
	e2e.Must(t, tr.cluster.Admin.List(t.Context(), &list, client.MatchingLabels{"track": tr.Root}))
	if len(list.Items) > raceLimit {
		t.Fatalf("%d objects were admitted under a limit of %d", len(list.Items), raceLimit)
	}
	return list.Items
}

// fill has the clients retry until the limit is reached exactly.
func (tr track) fill(t *testing.T, within time.Duration) {
	t.Helper()
	e2e.Within(t, within, "the quota to fill", func() error {
		tr.race(t, raceClients, func(int64) {})
		return e2e.Equal(len(tr.stored(t)), raceLimit)
	})
}

func (tr track) confirmFull(t *testing.T) {
	t.Helper()
	tr.race(t, raceNamespaces, func(int64) { t.Error("a create was admitted to a full tree") })
	e2e.Await(t, tr, tr.quota, shows(fmt.Sprintf("secrets: %[1]d/%[1]d", raceLimit)))
}

func chargesAllowed(t *testing.T, replica *cluster.Replica) float64 {
	t.Helper()
	metrics, err := replica.Metrics(t.Context())
	e2e.Must(t, err)
	count, _ := metrics.Sum("hnc_admission_requests_total", "webhook=validate-resourcequotasstatus", "result=allowed")
	return count
}

// bothAnswer deals the API server's connections out afresh, and returns a check that each replica has since admitted a charge.
func bothAnswer(t *testing.T, c *cluster.Cluster) (check func()) {
	t.Helper()
	replicas := c.Replicas()
	e2e.Must(t, e2e.Equal(len(replicas), 2))
	c.RouteTo(replicas[0])
	c.RouteTo(replicas[1])
	c.RouteTo()
	before := []float64{chargesAllowed(t, replicas[0]), chargesAllowed(t, replicas[1])}
	return func() {
		t.Helper()
		for i, replica := range replicas {
			if chargesAllowed(t, replica) == before[i] {
				t.Errorf("%s admitted no charge, so the replicas did not race", replica.Name())
			}
		}
	}
}

func TestRaceOnOneReplicaAdmitsExactlyTheLimit(t *testing.T) {
	c := suite.Cluster(t)
	tr := newTrack(t, c)
	c.RouteTo(c.Replicas()[0])
	defer c.RouteTo()
	tr.race(t, raceCreates, func(int64) {})
	tr.fill(t, e2e.Patience)
	tr.confirmFull(t)
}

func TestRaceOnTwoReplicasAdmitsExactlyTheLimit(t *testing.T) {
	c := suite.Cluster(t)
	tr := newTrack(t, c)
	check := bothAnswer(t, c)
	tr.race(t, raceCreates, func(int64) {})
	tr.fill(t, e2e.Patience)
	tr.confirmFull(t)
	check()

	t.Run("and the last unit goes to one client, many times over", func(t *testing.T) {
		for round := range 25 {
			e2e.Must(t, tr.Delete(t.Context(), &tr.stored(t)[round]))
			tr.fill(t, 5*time.Second)
		}
		tr.confirmFull(t)
	})
}

func TestKillInMidRaceNeverOvershoots(t *testing.T) {
	c := suite.Cluster(t)
	for _, role := range []string{"follower", "leader"} {
		t.Run(role, func(t *testing.T) {
			tr := newTrack(t, c)
			leader, err := c.Leader(t.Context())
			e2e.Must(t, err)
			victim := c.Replicas()[0]
			if (victim == leader) != (role == "leader") {
				victim = c.Replicas()[1]
			}
			bothAnswer(t, c)
			tr.race(t, raceCreates, func(count int64) {
				if count == raceLimit/2 {
					victim.Kill()
				}
			})
			if victim.Running() {
				t.Fatal("the race ended before the kill")
			}
			tr.fill(t, time.Minute)
			e2e.Must(t, c.Scale(t.Context(), 2))
			tr.confirmFull(t)
		})
	}
}

func TestLedgerThatIsDeletedOrDamagedIsMadeAgain(t *testing.T) {
	c := suite.Cluster(t)
	tr := newTrack(t, c)
	ledger := &corev1.ConfigMap{ObjectMeta: e2e.Meta(c.Namespace(), api.QuotaLedgerName)}
	e2e.Must(t, e2e.Edit(t, c.Admin, ledger, func(cm *corev1.ConfigMap) { cm.Data = map[string]string{"ledger.json": "oops"} }))
	e2e.Refused(t, tr.Create(t.Context(), newSecret(tr.Root)), http.StatusInternalServerError, api.QuotaLedgerName, "can delete the ConfigMap")

	// The racers hold all of the API server's quota workers, one of which the new ledger needs.
	e2e.Must(t, c.Admin.Delete(t.Context(), ledger))
	tr.race(t, raceLimit, func(int64) {})
	tr.fill(t, time.Minute)
}

func TestOutageRefusesOnlyMoreOfAHierarchicalQuota(t *testing.T) {
	c := suite.Cluster(t)
	tenant, bystander := e2e.NewTenant(t, c), e2e.NewTenant(t, c)
	sub := child(t, tenant, tenant.Root)
	budget := limit(t, c.Admin, hrq(tenant.Root, "budget", secrets(3)))
	made := use(t, tenant, sub, 2)
	native := &corev1.ResourceQuota{ObjectMeta: e2e.Meta(bystander.Root, "own"), Spec: e2e.Get(t, c.Admin, backing(sub)).Spec}
	e2e.Create(t, c.Admin, native)
	e2e.Await(t, c.Admin, native, counts("0"))

	e2e.Must(t, c.Scale(t.Context(), 0))
	e2e.Refused(t, tenant.Create(t.Context(), newSecret(sub)), http.StatusInternalServerError, "resourcesquotasstatus.hnc.x-k8s.io")
	e2e.Create(t, tenant, e2e.ConfigMap(sub, "not-limited", ""))
	use(t, bystander, bystander.Root, 1)
	e2e.Must(t, tenant.Delete(t.Context(), made[0]))
	e2e.Await(t, tenant, backing(sub), counts("1"))
	e2e.Refused(t, c.Admin.Delete(t.Context(), backing(sub)), http.StatusForbidden, "cannot delete")
	e2e.Refused(t, e2e.Edit(t, c.Admin, backing(sub), func(rq *corev1.ResourceQuota) { rq.Spec.Hard = nil }), http.StatusForbidden, "cannot modify")
	e2e.Refused(t, c.Admin.Delete(t.Context(), budget), http.StatusInternalServerError, "hrq.hnc.x-k8s.io")

	// From the first answer of a new replica on, the limit holds.
	before := e2e.Get(t, c.Admin, backing(sub))
	_, err := c.StartReplica(t.Context())
	e2e.Must(t, err)
	awaitRoom(t, tenant, tenant.Root)
	awaitRoom(t, tenant, tenant.Root)
	full(t, tenant, tenant.Root, budget)
	e2e.Must(t, c.Scale(t.Context(), 2))
	e2e.Await(t, tenant, budget, ready, shows("secrets: 3/3"))
	e2e.Must(t, e2e.Unchanged(t, c, before))
}

func TestRestartWritesNothing(t *testing.T) {
	c := suite.Cluster(t)
	tenant := e2e.NewTenant(t, c)
	sub := child(t, tenant, tenant.Root)
	budget := limit(t, c.Admin, hrq(tenant.Root, "budget", api.Quantities{"secrets": "2", "requests.memory": "1.5Gi"}))
	use(t, tenant, sub, 1)
	e2e.Await(t, tenant, budget, shows("requests.memory: 0/1536Mi, secrets: 1/2"))
	before := e2e.Writes(t, c)

	e2e.Must(t, c.Roll(t.Context()))
	// By the time that a later quota is ready, the new leader has been through the earlier one.
	limit(t, c.Admin, hrq(e2e.Root(t, c), "later", secrets(1)))
	for _, write := range e2e.Writes(t, c)[len(before):] {
		if write.Namespace == tenant.Root || write.Namespace == sub || write.Name == api.QuotaLedgerName {
			t.Errorf("the restart wrote: %s", write)
		}
	}
}

func counts(used string) func(*corev1.ResourceQuota) error {
	return func(rq *corev1.ResourceQuota) error {
		amount, counted := rq.Status.Used[corev1.ResourceSecrets]
		if !counted {
			return fmt.Errorf("not counted: %+v", rq.Status)
		}
		return e2e.Equal(amount.String(), used)
	}
}
