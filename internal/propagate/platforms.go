package propagate

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// This file recognizes what Kubernetes, managed platforms and deployment tools put into namespaces and onto objects.

const (
	openShiftPullSecret = "openshift.io/internal-registry-pull-secret-ref"            //nolint:gosec // It is the key of an annotation.
	openShiftTokenOwner = "openshift.io/internal-registry-auth-token.service-account" //nolint:gosec // It is the key of an annotation.
)

// ownershipMark reports whether a deployment tool would treat a copy with this key as its own, and prune it.
func ownershipMark(key string) bool {
	switch key {
	case corev1.LastAppliedConfigAnnotation, "argocd.argoproj.io/instance", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
		"tanka.dev/environment", "config.k8s.io/owning-inventory", "fluxcd.io/sync-gc-mark", "kluctl.io/discriminator",
		"kubecfg.ksonnet.io/garbage-collect-tag", "skaffold.dev/run-id":
		return true
	}
	switch prefix, _, found := strings.Cut(key, "/"); prefix {
	case "kustomize.toolkit.fluxcd.io", "helm.toolkit.fluxcd.io", "meta.helm.sh", "applyset.kubernetes.io",
		"kapp.k14s.io", "configmanagement.gke.io", "configsync.gke.io", "objectset.rio.cattle.io", "qbec.io":
		return found
	}
	return false
}

func fromPlatform(names ...string) func(*unstructured.Unstructured) string {
	return func(source *unstructured.Unstructured) string {
		if slices.Contains(names, source.GetName()) {
			return "every namespace gets its own from the cluster"
		}
		return ""
	}
}

func localSecret(source *unstructured.Unstructured) string {
	annotations := source.GetAnnotations()
	switch {
	case source.Object["type"] == string(corev1.SecretTypeServiceAccountToken):
		return "it is a ServiceAccount token"
	case annotations[openShiftTokenOwner] != "" || annotations[corev1.ServiceAccountNameKey] != "":
		return "it holds a ServiceAccount's token"
	case source.Object["type"] == "helm.sh/release.v1":
		return "it is a Helm release record"
	}
	return ""
}

// rancherBinding recognizes the bindings that Rancher keeps in each namespace of a project. It deletes duplicates of them.
func rancherBinding(binding *unstructured.Unstructured) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(binding.GetLabels())), func(key string) bool { return strings.HasPrefix(key, "authz.cluster.cattle.io/") })
}

// untouchedAccount recognizes the ServiceAccounts that Kubernetes and OpenShift make, as long as they hold only their own tokens.
func untouchedAccount(account *unstructured.Unstructured) bool {
	if !slices.Contains([]string{"default", "builder", "deployer"}, account.GetName()) {
		return false
	}
	content, annotations := contentOf(account), account.GetAnnotations()
	leaveOffTokens(account.GetName(), content)
	delete(annotations, openShiftPullSecret)
	delete(annotations, api.AnnotationAddedPullSecrets)
	return len(content)+len(account.GetLabels())+len(annotations) == 0
}

// platformAccount is untouchedAccount, but takes "builder" and "deployer" for a user's own unless OpenShift has given them a token.
func platformAccount(account *unstructured.Unstructured) bool {
	_, annotated := account.GetAnnotations()[openShiftPullSecret]
	return untouchedAccount(account) && (account.GetName() == "default" || annotated || len(contentOf(account)) > 0)
}

// isToken reports whether a reference names a Secret that was generated for the account, and holds its token.
// A short word at the end, such as prod, is a user's choice. OpenShift shortens a long name, so only its start is compared. The chart's guards have the same rule.
func isToken(account string, reference fields) bool {
	const compared = 32
	name, _ := reference["name"].(string)
	if !strings.HasPrefix(name, account[:min(len(account), compared)]) || len(account) <= compared &&
		!strings.HasPrefix(name, account+"-dockercfg-") && !strings.HasPrefix(name, account+"-token-") {
		return false
	}
	generated, _ := regexp.MatchString(`-(dockercfg|token)-([a-z0-9]{5}|[a-z]{0,3}[0-9]{1,2})$`, name)
	return generated
}

func leaveOffTokens(name string, account fields) {
	for _, field := range []string{"secrets", "imagePullSecrets"} {
		var kept []value
		for _, reference := range mapsIn(account[field]) {
			if !isToken(name, reference) {
				kept = append(kept, reference)
			}
		}
		if account[field] = kept; kept == nil {
			delete(account, field)
		}
	}
}

// keepTokens keeps what others have added to an account's secrets, and among its imagePullSecrets the namespace's own token
// and pull secrets.
func keepTokens(update, actual *unstructured.Unstructured) {
	// Only secrets is a list with keys, so only there do managedFields say which entries the manager copied.
	copied := writersOf(actual, isManager).below("secrets")
	added := except(AccountOf(actual).Added, namesOf(mapsIn(update.Object[PullSecretsField])))
	setRecord(update, added)
	for _, field := range []string{"secrets", "imagePullSecrets"} {
		wanted, current := mapsIn(update.Object[field]), mapsIn(actual.Object[field])
		references := slices.Clone(wanted)
		for i, reference := range current {
			key, _ := json.Marshal(fields{"name": reference["name"]})
			name, _ := reference["name"].(string)
			listed := slices.ContainsFunc(wanted, func(other fields) bool { return other["name"] == reference["name"] })
			local := !copied.has("k:"+string(key)) && (field == "secrets" || isToken(actual.GetName(), reference))
			if !listed && (local || field == PullSecretsField && slices.Contains(added, name)) {
				// Keep its place, so that an account that needs no change gets no write.
				references = slices.Insert(references, min(i, len(references)), reference)
			}
		}
		setList(update.Object, field, references)
	}
}

func isManager(name string) bool { return name == api.FieldManager }
