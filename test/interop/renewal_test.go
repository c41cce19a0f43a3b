package interop

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/ssa"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/certificate"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	servingCertificate = "hnc-serving-cert"
	caCertificate      = "hnc-ca"
	caSecret           = "hnc-cert-manager-ca"
)

func TestCertManagerIssuesAndRenewsWithNoFailedRequest(t *testing.T) {
	c := e2e.Start(t, cluster.Options{NoInstall: true})
	installCertManager(t, c)
	install := installWithFlux(t, c)
	e2e.Must(t, c.Scale(t.Context(), replicas))
	awaitServing(t, c, servingSecret)
	firstCA := awaitStored(t, c, caSecret, certificate.CertFile)
	firstBundles, err := bundles(t.Context(), c)
	e2e.Must(t, err)

	// renewFromCA renews the serving certificate, and checks that it comes with the CA that the issuer has now.
	renewFromCA := func() {
		t.Helper()
		renew(t, c, servingCertificate, servingSecret)
		if !awaitStored(t, c, servingSecret, certificate.CAFile).Equal(awaitStored(t, c, caSecret, certificate.CertFile)) {
			t.Fatal("the renewed certificate does not come with the issuer's CA")
		}
		awaitServing(t, c, servingSecret)
	}
	withNoFailure(t, c, func() {
		t.Log("The serving certificate is renewed, and the bundles stay as they are")
		renewFromCA()
		now, err := bundles(t.Context(), c)
		e2e.Must(t, errors.Join(err, e2e.Equal(now, firstBundles)))

		t.Log("The CA is renewed, and keeps its key")
		renew(t, c, caCertificate, caSecret)
		e2e.Must(t, e2e.Equal(awaitStored(t, c, caSecret, certificate.CertFile).RawSubjectPublicKeyInfo, firstCA.RawSubjectPublicKeyInfo))
		renewFromCA()

		t.Log("The CA is replaced by one with a new key")
		e2e.Must(t, c.Admin.Delete(t.Context(), secret(caSecret)))
		if bytes.Equal(awaitStored(t, c, caSecret, certificate.CertFile).RawSubjectPublicKeyInfo, firstCA.RawSubjectPublicKeyInfo) {
			t.Fatal("the new CA has the old key")
		}
		renewFromCA()

		t.Log("Flux sees no drift in what cert-manager and the manager have written")
		unchanged := changes{}
		for id := range install.inventory {
			unchanged[id] = ssa.UnchangedAction
		}
		install.mustSync(t, unchanged)
	})

	e2e.Must(t, errors.Join(e2e.Equal(len(c.History()), replicas), e2e.Absent(t, c.Admin, secret(certificate.SelfSignedSecret))))
	for _, write := range e2e.WritesSince(t, c, 0) {
		if write.Resource == "secrets" {
			t.Errorf("the manager did cert-manager's work: %s", write)
		}
	}
	for _, configuration := range []client.Object{
		&admissionv1.ValidatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.ValidatingWebhooksName)},
		&admissionv1.MutatingWebhookConfiguration{ObjectMeta: e2e.Meta("", api.MutatingWebhooksName)},
	} {
		e2e.Must(t, e2e.Equal(bundleOwners(e2e.Get(t, c.Admin, configuration)), []string{"cert-manager-cainjector"}))
	}
}

// bundleOwners lists the field managers of a webhook configuration's caBundles.
func bundleOwners(configuration client.Object) []string {
	var owners []string
	for _, entry := range configuration.GetManagedFields() {
		if strings.Contains(entry.FieldsV1.String(), `"f:caBundle"`) {
			owners = append(owners, entry.Manager)
		}
	}
	return owners
}

func installWithFlux(t *testing.T, c *cluster.Cluster) *kustomization {
	t.Helper()
	manifest, err := c.Localize(certManagerManifest)
	e2e.Must(t, err)
	objects, err := cluster.ReadObjects(manifest)
	e2e.Must(t, err)
	install := &kustomization{name: "espalier", namespace: "flux-system", prune: true, objects: objects, manager: newResourceManager(c.Admin)}
	_, err = install.sync(t)
	e2e.Must(t, errors.Join(err, c.FollowDeployment(manifest)))
	return install
}

// renew brings a Certificate's renewal time to within seconds, and waits until cert-manager's own timer has renewed it.
func renew(t *testing.T, c *cluster.Cluster, name, secretName string) {
	t.Helper()
	const notice = 4 * time.Second
	like := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": map[string]any{"namespace": home, "name": name},
	}}
	e2e.Await(t, c.Admin, like, issued)
	old := awaitStored(t, c, secretName, certificate.CertFile)
	e2e.Must(t, e2e.Edit(t, c.Admin, like, func(o object) {
		e2e.Must(t, unstructured.SetNestedField(o.Object, (time.Until(old.NotAfter)-notice).Round(time.Second).String(), "spec", "renewBefore"))
	}))
	e2e.Eventually(t, name+" to be renewed", func() error {
		now, err := stored(t, c, secretName, certificate.CertFile)
		if err == nil && !now.NotAfter.After(old.NotAfter) {
			return errors.New("its Secret still holds the old certificate")
		}
		return err
	})
	e2e.Must(t, e2e.Edit(t, c.Admin, like, func(o object) { unstructured.RemoveNestedField(o.Object, "spec", "renewBefore") }))
	e2e.Await(t, c.Admin, like, issued)
}

// issued returns an error unless a Certificate is ready at this generation, and no issuance is under way.
func issued(o object) error {
	conditions, _, err := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, entry := range conditions {
		condition, _ := entry.(map[string]any)
		err = errors.Join(err, e2e.Equal(
			[]any{condition["type"], condition["status"], condition["observedGeneration"]}, []any{"Ready", "True", o.GetGeneration()}))
	}
	return errors.Join(err, e2e.Equal(len(conditions), 1))
}
