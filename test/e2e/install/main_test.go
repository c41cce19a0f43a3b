package install

import (
	"os"
	"testing"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// Tests that use the cluster take turns, and each applies the install that it is about.
var suite = e2e.Suite{Options: cluster.Options{NoManager: true, Args: []string{"--shutdown-delay=0s"}}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// install replaces whatever runs with one replica of that manifest.
func install(t *testing.T, manifest string) *cluster.Cluster {
	t.Helper()
	c := suite.Cluster(t)
	e2e.Must(t, c.Scale(t.Context(), 0))
	e2e.Must(t, c.Apply(t.Context(), manifest))
	var manager errgroup.Group
	manager.Go(func() error { return c.Scale(t.Context(), 1) })
	awaitPolicies(t, c)
	e2e.Must(t, manager.Wait())
	return c
}

// awaitPolicies waits until the API server enforces the admission policies as they are stored now.
// It loads them all together about once a second, so a later policy that bites shows that it has.
func awaitPolicies(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "podtemplates", When: "true", Message: e2e.Name("loaded"),
		Probe: func() error {
			pod := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}}}
			return c.Admin.Create(t.Context(), &corev1.PodTemplate{ObjectMeta: e2e.Meta("default", "probe"), Template: pod}, client.DryRunAll)
		},
	})
	lift()
}
