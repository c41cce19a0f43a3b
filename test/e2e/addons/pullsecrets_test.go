package addons

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// Neither Secrets nor ServiceAccounts propagate in this cluster.

// applyAccount applies the account "chart" server-side, without force, as Helm 4 does.
func applyAccount(t *testing.T, user client.Client, namespace string, entries ...string) *corev1.ServiceAccount {
	t.Helper()
	manifest := corev1apply.ServiceAccount("chart", namespace)
	for _, entry := range entries {
		manifest.WithImagePullSecrets(corev1apply.LocalObjectReference().WithName(entry))
	}
	e2e.Must(t, user.Apply(t.Context(), manifest, client.FieldOwner("helm")))
	return e2e.Get(t, user, e2e.Account(namespace, "chart"))
}

func ownedOnlyByHelm(account *corev1.ServiceAccount) error {
	var managers []string
	for _, entry := range account.ManagedFields {
		managers = append(managers, fmt.Sprint(entry.Manager, " ", strings.Contains(entry.FieldsV1.String(), "imagePullSecrets")))
	}
	return e2e.Equal(managers, []string{"helm true"})
}

func TestAccountsPullBesideTheirOwnEntries(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	login, later, same := e2e.PullSecret(tenant.Root, "registry"), e2e.PullSecret(tenant.Root, "mirror"), e2e.Account(tenant.Root, "same", "registry")
	later.Type, later.Data = corev1.SecretTypeDockercfg, map[string][]byte{corev1.DockerConfigKey: []byte("{}")}
	chart := applyAccount(t, tenant, tenant.Root, "own")
	e2e.Create(t, tenant, same, login)
	e2e.Await(t, tenant, chart, e2e.PullsWith("own", "registry"))
	e2e.Create(t, tenant, later)
	chart = e2e.Await(t, tenant, chart, e2e.PullsWith("own", "registry", "mirror"), ownedOnlyByHelm)
	e2e.Must(t, e2e.Equal(applyAccount(t, tenant, tenant.Root, "own"), chart))

	fresh := e2e.Account(tenant.Root, "fresh")
	pod := &corev1.Pod{ObjectMeta: fresh.ObjectMeta, Spec: corev1.PodSpec{ServiceAccountName: fresh.Name, Containers: []corev1.Container{{Name: "c", Image: "c"}}}}
	e2e.Create(t, tenant, fresh, pod)
	e2e.Must(t, errors.Join(e2e.PullsWith("mirror", "registry")(fresh), e2e.Equal(pod.Spec.ImagePullSecrets, fresh.ImagePullSecrets)))

	// Of the manager's own requests, the webhook sees only those that ask for it.
	manager, asking, other := e2e.Unchecked(t, c), e2e.Account(tenant.Root, "asking"), e2e.Account(tenant.Root, "other")
	e2e.Must(t, errors.Join(
		manager.Create(t.Context(), asking, client.DryRunAll, client.FieldOwner(api.FieldManagerPullSecretsWebhook)), manager.Create(t.Context(), other, client.DryRunAll),
		e2e.PullsWith("mirror", "registry")(asking), e2e.PullsWith()(other)))

	// The record cannot be edited. A manifest that lists an entry makes it the user's.
	e2e.Must(t, e2e.Edit(t, tenant, fresh, func(a *corev1.ServiceAccount) { a.Annotations = nil }))
	e2e.Must(t, e2e.Unchanged(t, c, fresh))
	applyAccount(t, tenant, tenant.Root, "own", "registry", "mirror")
	e2e.StopPulling(t, tenant, login)
	e2e.Must(t, tenant.Delete(t.Context(), later))
	e2e.Await(t, tenant, fresh, e2e.PullsWith())
	e2e.Await(t, tenant, same, e2e.PullsWith("registry"))
	e2e.Must(t, e2e.PullsWith("own", "registry", "mirror")(e2e.Get(t, tenant, chart)))
}

func TestThePullAnnotationIsCheckedInManagedNamespacesOnly(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	opaque := e2e.PullSecret(tenant.Root, "opaque")
	opaque.Type = corev1.SecretTypeOpaque
	e2e.EventuallyRefused(t, func() error { return tenant.Create(t.Context(), opaque.DeepCopy(), client.DryRunAll) }, http.StatusForbidden, "only for a Secret of the type")

	outside, account := e2e.PullSecret("kube-public", e2e.Name("registry")), e2e.Account("kube-public", e2e.Name("account"))
	e2e.Create(t, c.Admin, e2e.In("kube-public", opaque), outside, account)
	e2e.Must(t, e2e.PullsWith()(account))
}

func TestATenantCannotCrowdOutAnAddonsPullSecret(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	var own []string
	for i := range api.MaxPullSecrets {
		own = append(own, fmt.Sprintf("own-%02d", i))
		e2e.Create(t, tenant, e2e.PullSecret(tenant.Root, own[i]))
	}
	install(t, c, newAddon(t, `
		targets: {subtrees: [%s]}
		objects:
		- {apiVersion: v1, kind: ServiceAccount, metadata: {name: agent}}
		- apiVersion: v1
			kind: Secret
			metadata: {name: platform, annotations: {hnc.x-k8s.io/image-pull-secret: "true"}}
			type: kubernetes.io/dockerconfigjson
			stringData: {.dockerconfigjson: "{}"}`, tenant.Root))
	for _, name := range []string{"default", "agent"} {
		e2e.Must(t, e2e.Equal(e2e.Get(t, tenant, e2e.Account(tenant.Root, name)).Annotations[api.AnnotationAddedPullSecrets],
			strings.Join(own[:len(own)-1], ",")+",platform"))
	}
	e2e.AwaitProblem(t, c, tenant.Root, api.ConditionBadConfiguration, api.ReasonTooLarge, "at most 16 pull secrets", "own-15")
}

func webhookCalls(t *testing.T, c *cluster.Cluster) (calls float64) {
	t.Helper()
	for _, replica := range c.Replicas() {
		metrics, err := replica.Metrics(t.Context())
		e2e.Must(t, err)
		sum, _ := metrics.Sum("hnc_admission_requests_total", "webhook=mutate-serviceaccounts")
		calls += sum
	}
	return calls
}

// It runs before the parallel tests, so its pull secret is the cluster's only one.
func TestPullSecretsAndCopiesFromHomeAcrossOutages(t *testing.T) {
	c := suite.Cluster(t)
	tenant, home := e2e.NewTenant(t, c), e2e.Root(t, c)
	e2e.Await(t, tenant, e2e.Account(e2e.Subnamespace(t, tenant, tenant.Root), "default"))
	e2e.Must(t, e2e.Equal(webhookCalls(t, c), 0))
	source := e2e.ConfigMap(home, "bundle", "first")
	e2e.Create(t, c.Admin, source)
	addon := install(t, c, copying(t, home, tenant.Root, "{kind: ConfigMap, name: bundle}"))
	copied := e2e.Get(t, tenant, e2e.In(tenant.Root, source))

	e2e.Must(t, c.Scale(t.Context(), 0))
	login := e2e.PullSecret(tenant.Root, "registry")
	e2e.Create(t, tenant, login)
	chart := applyAccount(t, tenant, tenant.Root, "own")
	e2e.Must(t, errors.Join(e2e.PullsWith("own")(chart), c.Admin.Delete(t.Context(), source)))

	// Without the webhook the manager writes the entry itself, and leaves Helm the owner.
	e2e.Must(t, c.Scale(t.Context(), 1, "--no-webhooks"))
	e2e.Await(t, tenant, chart, e2e.PullsWith("own", "registry"), ownedOnlyByHelm)
	ordinary := e2e.Await(t, tenant, e2e.Account(tenant.Root, "default"), e2e.PullsWith("registry"))
	awaitReason(t, c, addon, api.ReasonSourceMissing)

	e2e.Must(t, c.Scale(t.Context(), 0))
	e2e.Must(t, tenant.Delete(t.Context(), login))
	e2e.Must(t, c.Scale(t.Context(), replicas))
	e2e.Await(t, tenant, chart, e2e.PullsWith("own"), ownedOnlyByHelm)
	e2e.Await(t, tenant, ordinary, e2e.PullsWith())
	e2e.Must(t, e2e.Unchanged(t, c, copied))
}
