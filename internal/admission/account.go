package admission

import (
	"cmp"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/espalier-k8s/espalier/internal/propagate"
)

// AccountWrite is a request that writes a ServiceAccount. Before is nil on a create.
type AccountWrite struct {
	Before, After *unstructured.Unstructured
	FieldManager  string
	// ByManager says that the manager sent it, in order to have the entries set.
	ByManager bool
}

// NeedsLiveRead reports whether the cached pull secrets are not good enough. A new account may be a moment ahead of its
// pod, and a moment behind its Secret. An entry is not taken out on the word of a cache. The manager has made its own reads.
func (w AccountWrite) NeedsLiveRead(cached []string) bool {
	return !w.ByManager && (w.Before == nil || len(propagate.AccountOf(w.Before).Surplus(cached)) > 0)
}

// MutateAccount returns the account with an entry for each pull secret of its namespace, or nil for no change.
func MutateAccount(w AccountWrite, pullSecrets []string) *unstructured.Unstructured {
	// The guards on copies would take the change for the requester's, and refuse her request.
	if w.Before != nil && !w.ByManager && propagate.Placed(w.Before) {
		return nil
	}
	account := w.After.DeepCopy()
	propagate.SetPullSecrets(account, cmp.Or(w.Before, w.After), w.FieldManager, pullSecrets)
	if reflect.DeepEqual(account.Object, w.After.Object) {
		return nil
	}
	return account
}
