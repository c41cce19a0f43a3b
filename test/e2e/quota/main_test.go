// Package quota_test checks hierarchical quotas against a real control plane with two replicas.
// Tests that stop replicas are not parallel, and so run before the others.
package quota_test

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

var suite = e2e.Suite{Options: cluster.Options{Args: []string{"--restore-grace=3s"}}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

func hrq(namespace, name string, hard api.Quantities) *api.HierarchicalResourceQuota {
	return &api.HierarchicalResourceQuota{ObjectMeta: e2e.Meta(namespace, name), Spec: api.HierarchicalResourceQuotaSpec{Hard: hard}}
}

// secrets is the limit that most tests use, because Kubernetes puts no Secret into a namespace by itself.
func secrets(count int) api.Quantities {
	return api.Quantities{"secrets": api.Quantity(fmt.Sprint(count))}
}

func backing(namespace string) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{ObjectMeta: e2e.Meta(namespace, api.BackingQuotaName)}
}

// limit creates a quota and waits until it is in force.
func limit(t testing.TB, user client.Client, quota *api.HierarchicalResourceQuota) *api.HierarchicalResourceQuota {
	t.Helper()
	e2e.Create(t, user, quota)
	return e2e.Await(t, user, quota, ready)
}

func ready(quota *api.HierarchicalResourceQuota) error {
	if err := e2e.Equal(quota.Status.ObservedGeneration, quota.Generation); err != nil {
		return err
	}
	return e2e.Condition(quota.Status.Conditions, api.ConditionReady, api.ReasonReady)
}

func notReady(reason string, fragments ...string) func(*api.HierarchicalResourceQuota) error {
	return func(quota *api.HierarchicalResourceQuota) error {
		return e2e.Condition(quota.Status.Conditions, api.ConditionReady, reason, fragments...)
	}
}

func shows(summary string) func(*api.HierarchicalResourceQuota) error {
	return func(quota *api.HierarchicalResourceQuota) error {
		return e2e.Equal(quota.Status.RequestsSummary, summary)
	}
}

func newSecret(namespace string) *corev1.Secret { return e2e.Secret(namespace, e2e.Name("secret"), "") }

func use(t testing.TB, user client.Client, namespace string, count int) (made []*corev1.Secret) {
	t.Helper()
	for range count {
		made = append(made, newSecret(namespace))
		e2e.Create(t, user, made[len(made)-1])
	}
	return made
}

// awaitRoom keeps trying to create a Secret.
func awaitRoom(t testing.TB, user client.Client, namespace string) {
	t.Helper()
	e2e.Eventually(t, "room in the quota", func() error { return user.Create(t.Context(), newSecret(namespace)) })
}

// full fails the test unless a Secret is refused by the named quota.
func full(t testing.TB, user client.Client, namespace string, by *api.HierarchicalResourceQuota) {
	t.Helper()
	e2e.Refused(t, user.Create(t.Context(), newSecret(namespace)), http.StatusForbidden, exceeded(by))
}

func exceeded(quota *api.HierarchicalResourceQuota) string {
	return fmt.Sprintf("exceeded hierarchical quota in namespace %q: %q", quota.Namespace, quota.Name)
}

// child makes a subnamespace, and waits until the tenant may use it.
func child(t testing.TB, tenant e2e.Tenant, parent string) string {
	t.Helper()
	name := e2e.Subnamespace(t, tenant, parent)
	e2e.AwaitAdmin(t, tenant.User, name)
	return name
}
