package model

import "slices"

// DefaultAccount names the ServiceAccount that Kubernetes puts in every namespace.
func DefaultAccount(namespace string) Ref { return Ref{Accounts, namespace, "default"} }

// PullAnnotation makes a registry login a pull secret.
const PullAnnotation = "hnc.x-k8s.io/image-pull-secret"

// addAccounts gives each account of a namespace its own entries, and one for each other pull secret that is there.
func (w *World) addAccounts(facts map[Ref]Fact, name string, leftovers map[Ref]Source) {
	var logins []string
	for ref, fact := range facts {
		if ref.Namespace == name && fact.Annotations[PullAnnotation] != "" {
			logins = append(logins, ref.Name)
		}
	}
	for ref, leftover := range leftovers {
		if ref.Namespace == name && leftover.Pull && !IsHomeSource(ref.Name) {
			logins = append(logins, ref.Name)
		}
	}
	slices.Sort(logins)
	for _, account := range append(Sorted(w.Accounts), DefaultAccount(name)) {
		if own := w.Accounts[account]; account.Namespace == name {
			added := slices.DeleteFunc(slices.Clone(logins), func(login string) bool { return slices.Contains(own, login) })
			facts[account] = Fact{PullSecrets: slices.Sorted(slices.Values(slices.Concat(own, added))), Added: added}
		}
	}
}
