package core

import (
	"net/http"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestAccountsPullWhereverTheSecretPropagates(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	east, west := e2e.Subnamespace(t, tenant, tenant.Root), e2e.Subnamespace(t, tenant, tenant.Root)
	e2e.AwaitAdmin(t, tenant.User, east)
	shared, local, source := e2e.PullSecret(east, "shared"), e2e.PullSecret(east, "local"), e2e.Account(east, "ci", "own")
	local.Annotations[api.AnnotationNone] = "true"
	e2e.Create(t, tenant, local, source)
	e2e.Await(t, tenant, source, e2e.PullsWith("own", "local"))
	e2e.Create(t, tenant, shared)
	e2e.Await(t, tenant, e2e.Account(east, "default"), e2e.PullsWith("local", "shared"))

	// Ready covers both accounts. The parent's entries are not copied, and do not make its default account a source.
	sub := e2e.Subnamespace(t, tenant, east)
	ordinary, copied := e2e.Get(t, c.Admin, e2e.Account(sub, "default")), e2e.Get(t, c.Admin, e2e.In(sub, source))
	e2e.Must(t, e2e.PullsWith("shared")(ordinary))
	e2e.Must(t, e2e.Equal(ordinary.Labels, nil))
	e2e.Must(t, e2e.PullsWith("own", "shared")(copied))
	e2e.Flush(t, c, east, sub)
	e2e.Must(t, e2e.Unchanged(t, c, ordinary, copied))
	for _, write := range e2e.WritesSince(t, c, 0) {
		if write.Namespace == sub && write.Resource == "serviceaccounts" && write.Verb == "update" {
			t.Errorf("propagation took the entries for a change: %v", write)
		}
	}

	// The guards hold, and still let OpenShift add the account's token.
	e2e.Refused(t, e2e.Edit(t, tenant, copied, func(a *corev1.ServiceAccount) { a.ImagePullSecrets = a.ImagePullSecrets[:1] }), http.StatusForbidden)
	e2e.Must(t, e2e.Edit(t, tenant, copied, func(a *corev1.ServiceAccount) {
		a.ImagePullSecrets = append(a.ImagePullSecrets, corev1.LocalObjectReference{Name: "ci-dockercfg-x7k2p"})
	}))
	e2e.Must(t, e2e.Edit(t, tenant, source, func(a *corev1.ServiceAccount) { a.ImagePullSecrets[0].Name = "renamed" }))
	e2e.Await(t, tenant, copied, e2e.PullsWith("renamed", "shared", "ci-dockercfg-x7k2p"))

	e2e.StopPulling(t, tenant, shared)
	e2e.Await(t, tenant, copied, e2e.PullsWith("renamed", "ci-dockercfg-x7k2p"))
	e2e.Await(t, tenant, ordinary, e2e.PullsWith())
	e2e.Must(t, e2e.Edit(t, tenant, shared, func(s *corev1.Secret) { s.Annotations = e2e.PullSecret("", "").Annotations }))
	e2e.Await(t, tenant, ordinary, e2e.PullsWith("shared"))

	moved := e2e.Account(e2e.Child(t, c, east), "default")
	e2e.Await(t, tenant, moved, e2e.PullsWith("shared"))
	e2e.Must(t, e2e.SetParent(t, c.Admin, moved.Namespace, west))
	e2e.Must(t, e2e.Equal(e2e.Await(t, tenant, moved, e2e.PullsWith()).Annotations, nil))
}

func TestReadyWaitsForTheDefaultAccountToPull(t *testing.T) {
	c := parallel(t)
	tenant := e2e.NewTenant(t, c)
	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	e2e.Create(t, tenant, e2e.PullSecret(tenant.Root, "registry"))
	e2e.Await(t, tenant, e2e.Account(tenant.Root, "default"), e2e.PullsWith("registry"))
	lift := e2e.Impose(t, c, e2e.Ban{
		Operation: admissionv1.Create, Resource: "serviceaccounts", Message: "no accounts yet",
		When: "request.namespace == '" + anchor.Name + "' || object.metadata.name == '" + anchor.Name + "'",
		Probe: func() error {
			return c.Admin.Create(t.Context(), e2e.Account(tenant.Root, anchor.Name), client.DryRunAll)
		},
	})
	e2e.Create(t, tenant, anchor)
	e2e.Await(t, tenant, anchor, notReady(`the ServiceAccount "default"`))

	lift()
	e2e.Await(t, tenant, anchor, e2e.AnchorReady)
	e2e.Must(t, e2e.PullsWith("registry")(e2e.Get(t, c.Admin, e2e.Account(anchor.Name, "default"))))
}
