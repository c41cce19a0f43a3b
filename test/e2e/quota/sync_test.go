package quota_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// busyPod has each kind of container, so that the manager's count must follow Kubernetes' rules to agree with it.
func busyPod(namespace string) *corev1.Pod {
	container := func(name, cpu string) corev1.Container {
		amount := corev1.ResourceList{"cpu": resource.MustParse(cpu)}
		return corev1.Container{Name: name, Image: "app", Resources: corev1.ResourceRequirements{Requests: amount, Limits: amount}}
	}
	sidecar := container("sidecar", "100m")
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	return &corev1.Pod{ObjectMeta: e2e.Meta(namespace, e2e.Name("pod")), Spec: corev1.PodSpec{
		InitContainers: []corev1.Container{sidecar, container("setup", "400m")}, Containers: []corev1.Container{container("app", "200m")},
	}}
}

func TestSyncCorrectsAFailedCreateAndThenRests(t *testing.T) {
	t.Parallel()
	c := e2e.Start(t, cluster.Options{Replicas: 1, Args: []string{"--hrq-sync-interval=1s", "--enable-leader-election=false"}})
	root := e2e.Root(t, c)
	right, withPod, withSecret := e2e.Subnamespace(t, c.Admin, root), e2e.Subnamespace(t, c.Admin, root), e2e.Subnamespace(t, c.Admin, root)
	budget := limit(t, c.Admin, hrq(root, "budget", api.Quantities{
		"requests.cpu": "9", "secrets": "9", "services.nodeports": "9", "requests.storage": "9", "count/deployments.apps": "9",
	}))
	scoped := hrq(root, "scoped", api.Quantities{"pods": "9", "limits.cpu": "9"})
	scoped.Spec.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeTerminating}
	limit(t, c.Admin, scoped)
	before := len(e2e.Writes(t, c))

	job := busyPod(right)
	job.Spec.ActiveDeadlineSeconds = new(int64(3600))
	e2e.Create(t, c.Admin, busyPod(right), job, newSecret(right), newClaim(right, 2), &corev1.Service{
		ObjectMeta: e2e.Meta(right, "web"), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80}}},
	})
	// The API server charges a create before it finds that the name is taken.
	for _, object := range []client.Object{busyPod(withPod), newSecret(withSecret)} {
		again := e2e.In(object.GetNamespace(), object)
		e2e.Create(t, c.Admin, object)
		e2e.Refused(t, c.Admin.Create(t.Context(), again), http.StatusConflict, "already exists")
	}
	e2e.Await(t, c.Admin, backing(withSecret), counts("2"))
	e2e.Await(t, c.Admin, backing(withSecret), counts("1"))
	e2e.Await(t, c.Admin, budget, shows("count/deployments.apps: 0/9, requests.cpu: 1500m/9, requests.storage: 2/9, secrets: 2/9, services.nodeports: 1/9"))

	// Each corrected quota is compared once more. After that the manager neither reads nor writes.
	const quiet = 4 * time.Second
	turns := func() (sum float64) {
		metrics, err := c.Replicas()[0].Metrics(t.Context())
		e2e.Must(t, err)
		sum, found := metrics.Sum("hnc_queue_lag_seconds", "controller=quota-syncs")
		e2e.Must(t, e2e.Equal(found, true))
		return sum
	}
	last, since := turns(), time.Now()
	e2e.Eventually(t, "the recounts to end", func() error {
		if now := turns(); now != last {
			last, since = now, time.Now()
		}
		return e2e.Equal(time.Since(since) > quiet, true)
	})
	var recounted []string
	for _, write := range e2e.WritesSince(t, c, before) {
		if write.Verb == "patch" && write.Code == http.StatusOK && strings.HasPrefix(write.Name, api.BackingQuotaName) {
			recounted = append(recounted, write.Namespace)
		}
	}
	e2e.Must(t, e2e.Equal(slices.Sorted(slices.Values(recounted)), slices.Sorted(slices.Values([]string{withPod, withSecret}))))
}
