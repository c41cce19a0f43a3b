package install

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/e2e/traffic"
)

const managerName = "hnc-controller-manager"

type check func(*testing.T, *cluster.Cluster)

// runAll runs checks of one install side by side, and returns when all have ended.
func runAll(t *testing.T, c *cluster.Cluster, checks map[string]check) {
	t.Helper()
	var running sync.WaitGroup
	for name, check := range checks {
		running.Go(func() { t.Run(name, func(t *testing.T) { check(t, c) }) })
	}
	running.Wait()
}

func TestDefaultInstall(t *testing.T) {
	c := install(t, cluster.DefaultManifest)
	runAll(t, c, map[string]check{
		"the manager's rights are narrow":  managerRightsAreNarrow,
		"the manager is fenced":            managerIsFenced,
		"the default account has nothing":  defaultAccountHasNothing,
		"only admins write the hierarchy":  onlyAdminsWrite,
		"a further kind needs a grant":     furtherKindNeedsAGrant,
		"the pod is restricted":            podIsRestricted,
		"only our pods are selected":       onlyOurPodsAreSelected,
		"urgent requests have their queue": urgentRequestsHaveTheirQueue,
	})
	t.Run("applying again changes nothing", func(t *testing.T) { applyingAgainChangesNothing(t, c) })
}

func deployment(t *testing.T, c *cluster.Cluster) *appsv1.Deployment {
	t.Helper()
	return e2e.Get(t, c.Admin, &appsv1.Deployment{ObjectMeta: e2e.Meta(c.Namespace(), managerName)})
}

func applyingAgainChangesNothing(t *testing.T, c *cluster.Cluster) {
	// With a further kind, the fields that the manager maintains differ from any that could be shipped.
	e2e.Configure(t, c, api.ResourceSpec{Resource: "secrets"})
	local, err := c.Localize(cluster.DefaultManifest)
	e2e.Must(t, err)
	before := deployment(t, c)
	traffic.During(t, traffic.Admission(e2e.NewTenant(t, c)), func() {
		for _, command := range []string{"diff", "apply", "apply --server-side --force-conflicts", "diff --server-side", "diff"} {
			if result := c.Admin.Kubectl(t.Context(), append(strings.Fields(command), "-f", local)...); result.Err != nil {
				t.Errorf("%v%s", result.Err, result.Stdout)
			}
		}
	})
	e2e.Must(t, e2e.Equal(deployment(t, c).Spec, before.Spec))
}

func podIsRestricted(t *testing.T, c *cluster.Cluster) {
	pod := &corev1.Pod{ObjectMeta: e2e.Meta(c.Namespace(), "manager"), Spec: deployment(t, c).Spec.Template.Spec}
	e2e.Must(t, c.Admin.Create(t.Context(), pod.DeepCopy(), client.DryRunAll))
	e2e.Must(t, e2e.Equal(pod.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem, new(true)))
	pod.Spec.SecurityContext = nil
	e2e.Refused(t, c.Admin.Create(t.Context(), pod, client.DryRunAll), http.StatusForbidden, `PodSecurity "restricted`)
}

func onlyOurPodsAreSelected(t *testing.T, c *cluster.Cluster) {
	manager := deployment(t, c)
	ours, hncs := labels.Set(manager.Spec.Template.Labels), labels.Set{"control-plane": "controller-manager"}
	e2e.Must(t, errors.Join(e2e.Equal(*manager.Spec.Replicas, 2), e2e.Equal(manager.Spec.Selector, &metav1.LabelSelector{MatchLabels: hncs})))
	selectors := map[string]map[string]string{
		"the budget": e2e.Get(t, c.Admin, &policyv1.PodDisruptionBudget{ObjectMeta: e2e.Meta(c.Namespace(), managerName)}).Spec.Selector.MatchLabels,
		"the spread": manager.Spec.Template.Spec.TopologySpreadConstraints[0].LabelSelector.MatchLabels,
	}
	for _, name := range []string{"hnc-webhook-service", "hnc-controller-manager-metrics-service"} {
		selectors[name] = e2e.Get(t, c.Admin, &corev1.Service{ObjectMeta: e2e.Meta(c.Namespace(), name)}).Spec.Selector
	}
	for name, set := range selectors {
		if selector := labels.SelectorFromSet(set); !selector.Matches(ours) || selector.Matches(hncs) {
			t.Errorf("%s selects %v", name, set)
		}
	}
}

func urgentRequestsHaveTheirQueue(t *testing.T, c *cluster.Cluster) {
	manager := managerUser(t, c)
	httpClient, err := rest.HTTPClientFor(manager.Config)
	e2e.Must(t, err)
	for _, request := range []struct{ method, path, schema string }{
		{http.MethodGet, "/apis/coordination.k8s.io/v1/namespaces/" + c.Namespace() + "/leases/controller-leader-election-helper", "hnc-leader-election"},
		{http.MethodPost, "/apis/authorization.k8s.io/v1/subjectaccessreviews", "hnc-admission"},
		{http.MethodGet, "/api/v1/namespaces/default", "hnc-admission"},
		{http.MethodGet, "/api/v1/namespaces/default/secrets", "service-accounts"},
	} {
		want := e2e.Get(t, c.Admin, &flowcontrolv1.FlowSchema{ObjectMeta: e2e.Meta("", request.schema)}).UID
		e2e.Eventually(t, request.path+" to match "+request.schema, func() error {
			sent, err := http.NewRequestWithContext(t.Context(), request.method, manager.Config.Host+request.path, http.NoBody)
			e2e.Must(t, err)
			answer, err := httpClient.Do(sent)
			e2e.Must(t, err)
			return errors.Join(answer.Body.Close(), e2e.Equal(answer.Header.Get(flowcontrolv1.ResponseHeaderMatchedFlowSchemaUID), string(want)))
		})
	}
}
