package propagate

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// PullSecretsField is the list, in a ServiceAccount, of the Secrets that its pods pull with.
const PullSecretsField = "imagePullSecrets"

// Account is the summary of a ServiceAccount's imagePullSecrets.
type Account struct {
	// Own are the entries of users and platforms, and Added are Espalier's, in the order of the list.
	Own, Added []string
	// Crowded says that it has too many entries of its own to get any. Own is then unset.
	Crowded bool
	// Untidy says that the record of added entries is wrong, or that the manager was stopped while it owned the list.
	Untidy bool
}

// AccountOf summarizes a ServiceAccount.
func AccountOf(body *unstructured.Unstructured) Account {
	own, added := splitEntries(body, recordOf(body))
	account := Account{Added: added, Crowded: len(own) > api.MaxOwnPullSecrets}
	if !account.Crowded {
		// Kubernetes does not check these names. A longer one is no Secret's, and would only take memory.
		account.Own = slices.DeleteFunc(namesOf(own), func(name string) bool { return len(name) > validation.DNS1123SubdomainMaxLength })
	}
	account.Untidy = body.GetAnnotations()[api.AnnotationAddedPullSecrets] != recordFor(added) ||
		len(writersOf(body, func(manager string) bool { return manager == api.FieldManagerPullSecrets }).sets) > 0
	return account
}

// Entries returns the summary of a ServiceAccount's imagePullSecrets.
func (o *Object) Entries() Account {
	if o.account == nil {
		return Account{}
	}
	return *o.account
}

// summarizeAccount returns nil for an account with no entries, as most are.
func summarizeAccount(body *unstructured.Unstructured) *Account {
	if account := AccountOf(body); len(account.Own)+len(account.Added) > 0 || account.Crowded || account.Untidy {
		return &account
	}
	return nil
}

// Missing lists the namespace's pull secrets that the account has yet to get.
func (a Account) Missing(pullSecrets []string) []string {
	if a.Crowded {
		return nil
	}
	return except(except(pullSecrets, a.Own), a.Added)
}

// Surplus lists the added entries that have to go.
func (a Account) Surplus(pullSecrets []string) []string {
	if a.Crowded {
		return a.Added
	}
	return except(a.Added, except(pullSecrets, a.Own))
}

// Current reports whether the account needs no write.
func (a Account) Current(pullSecrets []string) bool {
	return !a.Untidy && len(a.Missing(pullSecrets))+len(a.Surplus(pullSecrets)) == 0
}

// SetPullSecrets gives a new version of an account an entry for each pull secret, and takes out the others that Espalier added.
// stored is the version that it replaces, or the account itself. Only its record counts, so an edit to the record has no effect.
// applier is the field manager of the request, if any.
func SetPullSecrets(account, stored *unstructured.Unstructured, applier string, pullSecrets []string) {
	earlier := except(AccountOf(stored).Added, declaredEntries(account, stored, applier))
	own, present := splitEntries(account, earlier)
	wanted := except(pullSecrets, namesOf(own))
	if len(own) > api.MaxOwnPullSecrets {
		wanted = nil
	}
	entries, _ := splitEntries(account, except(present, wanted))
	// Put dropped entries back in their earlier order, so that applying the same manifest again changes nothing.
	for _, name := range slices.Concat(earlier, except(wanted, earlier)) {
		if slices.Contains(wanted, name) && !slices.Contains(present, name) {
			entries = append(entries, fields{"name": name})
		}
	}
	setList(account.Object, PullSecretsField, entries)
	setRecord(account, wanted)
}

// declaredEntries names the entries that a user's manifest lists. They are hers, even if Espalier added them first.
func declaredEntries(account, stored *unstructured.Unstructured, applier string) []string {
	if appliesEntries(account, stored, applier) {
		return namesOf(mapsIn(account.Object[PullSecretsField]))
	}
	var manifest fields
	// An annotation that is absent or malformed declares nothing.
	_ = json.Unmarshal([]byte(account.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &manifest)
	return namesOf(mapsIn(manifest[PullSecretsField]))
}

// appliesEntries reports whether a request is a server-side apply that sets imagePullSecrets. The list is atomic, so it is then
// exactly the manifest's. Admission is not told the type of a patch, but managedFields already include the request.
func appliesEntries(account, stored *unstructured.Unstructured, applier string) (applies bool) {
	for _, entry := range account.GetManagedFields() {
		switch {
		case entry.Manager != applier || entry.FieldsV1 == nil:
		case entry.Operation == metav1.ManagedFieldsOperationApply:
			applies = strings.Contains(entry.FieldsV1.String(), "f:"+PullSecretsField)
		case !slices.ContainsFunc(stored.GetManagedFields(), func(old metav1.ManagedFieldsEntry) bool { return old.String() == entry.String() }):
			return false
		}
	}
	return applies
}

// splitEntries separates the entries with these names from the others. Of two with one name, the first is the user's.
func splitEntries(account *unstructured.Unstructured, names []string) (others []fields, named []string) {
	for _, entry := range slices.Backward(mapsIn(account.Object[PullSecretsField])) {
		if name, _ := entry["name"].(string); slices.Contains(names, name) && !slices.Contains(named, name) {
			named = append(named, name)
		} else {
			others = append(others, entry)
		}
	}
	slices.Reverse(others)
	slices.Reverse(named)
	return others, named
}

// recordOf reads the record of added entries. It ignores what Espalier cannot have written there.
func recordOf(account *unstructured.Unstructured) (names []string) {
	text, _, _ := unstructured.NestedString(account.Object, "metadata", "annotations", api.AnnotationAddedPullSecrets)
	for name := range strings.SplitSeq(text, ",") {
		if name != "" && len(name) <= validation.DNS1123SubdomainMaxLength && len(names) < api.MaxPullSecrets {
			names = append(names, name)
		}
	}
	return names
}

func recordFor(added []string) string { return strings.Join(slices.Sorted(slices.Values(added)), ",") }

func setRecord(account *unstructured.Unstructured, added []string) {
	if account.GetAnnotations()[api.AnnotationAddedPullSecrets] == recordFor(added) {
		return
	}
	annotations := without(account.GetAnnotations(), func(key string) bool { return key == api.AnnotationAddedPullSecrets })
	if len(added) > 0 {
		annotations[api.AnnotationAddedPullSecrets] = recordFor(added)
	} else if len(annotations) == 0 {
		annotations = nil
	}
	account.SetAnnotations(annotations)
}

func namesOf(references []fields) (names []string) {
	for _, reference := range references {
		name, _ := reference["name"].(string)
		names = append(names, name)
	}
	return names
}

func except(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
