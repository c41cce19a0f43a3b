package propagate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// A pull secret is a registry login that is annotated for every ServiceAccount in its namespace. This file says which
// Secrets those are, and account.go what they mean for an account.

// MarkPullSecret is on no object. It is the origin of a write to an account's entries, and the reason to watch accounts.
const MarkPullSecret Mark = api.AnnotationImagePullSecret

// PullSecretTypes lists the types of Secret that a kubelet can pull with.
func PullSecretTypes() []string {
	return []string{string(corev1.SecretTypeDockerConfigJson), string(corev1.SecretTypeDockercfg)}
}

// CheckPullSecret validates the annotation, if the object has it. The chart's policy hnc-pull-secrets has the same rule.
func CheckPullSecret(kind schema.GroupKind, body *unstructured.Unstructured) error {
	secretType, _ := body.Object["type"].(string)
	switch text, found := body.GetAnnotations()[api.AnnotationImagePullSecret]; {
	case !found:
	case text != "true" && text != "false":
		return errors.New(`write "true" or "false"`)
	case kind != Secrets().GroupKind() || !slices.Contains(PullSecretTypes(), secretType):
		return fmt.Errorf("it is only for a Secret of the type %s or %s; leave it out, or change the type", corev1.SecretTypeDockerConfigJson, corev1.SecretTypeDockercfg)
	}
	return nil
}

// AsksToPull reports whether an object is annotated as a pull secret, whatever its type.
func AsksToPull(object metav1.Object) bool {
	return object.GetAnnotations()[api.AnnotationImagePullSecret] == "true"
}

func isPullSecret(kind Kind, body *unstructured.Unstructured) bool {
	return kind == Secrets() && AsksToPull(body) && CheckPullSecret(kind.GroupKind(), body) == nil
}

// SummarizePullSecret returns what ChoosePullSecrets needs to know about a Secret that has one of PullSecretTypes.
func SummarizePullSecret(secret metav1.Object) *Object {
	return &Object{
		Identity: IdentityOf(secret), Origin: OriginOf(Secrets(), secret.GetLabels()),
		Terminating: secret.GetDeletionTimestamp() != nil, PullSecret: AsksToPull(secret),
	}
}

// ChoosePullSecrets names those of a namespace's Secrets that its accounts get, and those that are past the limit.
// Add-ons' come first, and then those from nearest the root, so that a tenant cannot crowd out the platform's.
func ChoosePullSecrets(lineage tree.Lineage, secrets []*Object) (chosen, leftOut []string) {
	if !lineage.Managed {
		return nil, nil
	}
	height := func(secret *Object) int {
		if secret.Origin.Mark == MarkAddon {
			return len(lineage.Nodes)
		}
		return max(lineage.Distance(secret.Origin.Name), 0)
	}
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret *Object) bool { return !secret.PullSecret || secret.Terminating })
	slices.SortFunc(secrets, func(a, b *Object) int { return cmp.Or(cmp.Compare(height(b), height(a)), cmp.Compare(a.Name, b.Name)) })
	var names []string
	for _, secret := range secrets {
		names = append(names, secret.Name)
	}
	count := min(len(names), api.MaxPullSecrets)
	return names[:count:count], names[count:]
}
