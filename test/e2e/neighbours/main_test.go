// Package neighbours tests Espalier beside Kubernetes' workload controllers, and beside imitations of other operators and platforms.
package neighbours

import (
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	values = `
unpropagatedLabels: [example.com/seen]
unpropagatedAnnotations: [example.com/checked]
managedNamespaceLabels: ['example\.com/tier']
restoreGrace: 0s`
	controllers = "deployment-controller,replicaset-controller,replicationcontroller-controller,statefulset-controller,daemonset-controller," +
		"cronjob-controller,job-controller,endpoints-controller,endpointslice-controller,disruption-controller,horizontal-pod-autoscaler-controller"
)

var suite = e2e.Suite{
	Options: cluster.Options{NoInstall: true, ControllerManagerArgs: []string{"--controllers=" + controllers}},
	Prepare: func(t testing.TB, c *cluster.Cluster) {
		e2e.Must(t, c.Apply(t.Context(), chart.Manifest(t, values)))
		e2e.Must(t, c.Scale(t.Context(), 1))
		e2e.Configure(t, c, api.ResourceSpec{Resource: "configmaps"}, api.ResourceSpec{Resource: "secrets"},
			api.ResourceSpec{Resource: "serviceaccounts"}, api.ResourceSpec{Resource: "resourcequotas"})
	},
}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// parallel starts a test on the shared cluster.
func parallel(t *testing.T) *cluster.Cluster {
	t.Helper()
	t.Parallel()
	return suite.Cluster(t)
}

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	e2e.Must(t, yaml.Unmarshal([]byte(text), &object.Object))
	return object
}
