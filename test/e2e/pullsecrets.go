package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// PullSecret is a registry login that is annotated for every account.
func PullSecret(namespace, name string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: Meta(namespace, name), Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: []byte("{}")}}
	secret.Annotations = map[string]string{api.AnnotationImagePullSecret: "true"}
	return secret
}

// Account is a ServiceAccount with these imagePullSecrets.
func Account(namespace, name string, entries ...string) *corev1.ServiceAccount {
	account := &corev1.ServiceAccount{ObjectMeta: Meta(namespace, name)}
	for _, entry := range entries {
		account.ImagePullSecrets = append(account.ImagePullSecrets, corev1.LocalObjectReference{Name: entry})
	}
	return account
}

// PullsWith checks that an account has exactly these imagePullSecrets, in this order.
func PullsWith(entries ...string) func(*corev1.ServiceAccount) error {
	return func(account *corev1.ServiceAccount) error {
		return Equal(account.ImagePullSecrets, Account("", "", entries...).ImagePullSecrets)
	}
}

// StopPulling takes the annotation off a pull secret.
func StopPulling(t testing.TB, user client.Client, secret *corev1.Secret) {
	t.Helper()
	Must(t, Edit(t, user, secret, func(s *corev1.Secret) { delete(s.Annotations, api.AnnotationImagePullSecret) }))
}
