package core

import (
	"errors"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// stampSecrets runs a mutating webhook that adds a label and a key to each Secret in a namespace. The value differs
// on every write, as a timestamp would.
func stampSecrets(t *testing.T, c *cluster.Cluster, namespace string) {
	t.Helper()
	server := serveWebhook(t, func(request *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		return admissionv1.AdmissionResponse{
			Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/metadata/labels/stamp","value":"` + request.UID + `"},` +
				`{"op":"add","path":"/data/injected","value":"eA=="}]`),
		}
	})
	e2e.Create(t, c.Admin, &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: e2e.Meta("", namespace),
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "stamp.example.com", SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			ClientConfig:      server,
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
			}},
		}},
	})
	e2e.Eventually(t, "the webhook to be called", func() error {
		probe := labelled(e2e.Secret(namespace, "probe", "x"), "a", "b")
		return errors.Join(c.Admin.Create(t.Context(), probe, client.DryRunAll), e2e.Equal(string(probe.Data["injected"]), "x"))
	})
}

func TestMutatingWebhookCausesNoWriteLoop(t *testing.T) {
	c := parallel(t)
	root := e2e.Root(t, c)
	child := e2e.Child(t, c, root)
	stampSecrets(t, c, child)
	source := e2e.Secret(root, "stamped", "old")
	e2e.Create(t, c.Admin, source)
	placed := e2e.AwaitCopy(t, c, source, child)
	e2e.Flush(t, c, root, child)
	e2e.Must(t, e2e.Unchanged(t, c, placed))

	e2e.Must(t, e2e.Edit(t, c.Admin, source, func(secret *corev1.Secret) { secret.Data["value"] = []byte("new") }))
	placed = e2e.AwaitCopy(t, c, source, child, func(secret *corev1.Secret) error {
		return e2e.Equal(secret.Data, map[string][]byte{"value": []byte("new"), "injected": []byte("x")})
	})
	e2e.Flush(t, c, root, child)
	writes := len(writesIn(t, c, child, "secrets"))
	e2e.Flush(t, c, root, child)
	e2e.Must(t, errors.Join(e2e.Unchanged(t, c, placed), e2e.Equal(len(writesIn(t, c, child, "secrets")), writes)))
}
