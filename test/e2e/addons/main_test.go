// Package addons tests add-ons on one cluster with two replicas, which Helm installs. A test that keeps to
// trees of its own runs in parallel; one that reaches every namespace, or stops the manager, runs alone.
package addons

import (
	"errors"
	"net"
	"os"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const replicas = 2

var suite = e2e.Suite{
	Options: cluster.Options{NoInstall: true, Args: []string{`--managed-namespace-label=example\.com/.*|ingress`, "--restore-grace=1s"}},
	Prepare: func(t testing.TB, c *cluster.Cluster) {
		helm(t, c, "install", firstValues)
		e2e.Must(t, c.FollowDeployment(chart.Manifest(t, "")))
		reachReplicas(t, c)
		e2e.Must(t, c.Scale(t.Context(), replicas))
		e2e.RequireUIDPreconditions(t, c)
	},
}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// reachReplicas points the webhooks at this machine. It touches only fields that the chart leaves out,
// so that Helm meets no conflict.
func reachReplicas(t testing.TB, c *cluster.Cluster) {
	t.Helper()
	address, err := net.ResolveTCPAddr("tcp", c.ServiceAddress())
	e2e.Must(t, err)
	port := int32(address.Port)
	e2e.Must(t, errors.Join(
		e2e.Edit(t, c.Admin, &corev1.Service{ObjectMeta: e2e.Meta(c.Namespace(), "hnc-webhook-service")}, func(s *corev1.Service) {
			s.Spec.Type, s.Spec.ExternalName = corev1.ServiceTypeExternalName, "localhost"
		}),
		e2e.Edit(t, c.Admin, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.ValidatingWebhooksName)},
			func(config *admissionv1.ValidatingWebhookConfiguration) {
				for _, webhook := range config.Webhooks {
					webhook.ClientConfig.Service.Port = &port
				}
			}),
		e2e.Edit(t, c.Admin, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.MutatingWebhooksName)},
			func(config *admissionv1.MutatingWebhookConfiguration) {
				for _, webhook := range config.Webhooks {
					webhook.ClientConfig.Service.Port = &port
				}
			})))
}

// parallel starts a test on the shared cluster.
func parallel(t *testing.T) *cluster.Cluster {
	t.Helper()
	t.Parallel()
	return suite.Cluster(t)
}
