// Package review answers a SelfNamespaceReview: it finds the namespaces that may be a user's, and describes those that are.
// The caller asks the API server which of them she may get.
package review

import (
	"slices"
	"strings"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/espalier-k8s/espalier/internal/propagate"
)

// A list of more than fewSubjects is filed under longLists and not under each subject, so that it takes no further memory.
const (
	fewSubjects                   = 32
	longLists   propagate.Subject = 0
)

// Index finds the namespaces in which a RoleBinding names a user. It is safe for concurrent use.
type Index struct {
	mu sync.RWMutex
	// lists holds the lists of subjects that each subject is in. A binding and all its copies have one list.
	lists map[propagate.Subject]sets.Set[propagate.Subjects]
	// bindings counts, for each list, the RoleBindings that have it in each namespace.
	bindings map[propagate.Subjects]map[string]int32
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{lists: map[propagate.Subject]sets.Set[propagate.Subjects]{}, bindings: map[propagate.Subjects]map[string]int32{}}
}

// Update records a change to a RoleBinding. Either version can be nil.
func (x *Index) Update(before, after *propagate.Object) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if after != nil {
		x.add(after)
	}
	if before != nil {
		x.remove(before)
	}
}

func (x *Index) add(binding *propagate.Object) {
	if x.bindings[binding.Subjects] == nil {
		x.bindings[binding.Subjects] = map[string]int32{}
		for _, key := range keysOf(binding.Subjects) {
			if x.lists[key] == nil {
				x.lists[key] = sets.New[propagate.Subjects]()
			}
			x.lists[key].Insert(binding.Subjects)
		}
	}
	x.bindings[binding.Subjects][binding.Namespace]++
}

func (x *Index) remove(binding *propagate.Object) {
	counts := x.bindings[binding.Subjects]
	if counts[binding.Namespace] > 1 {
		counts[binding.Namespace]--
		return
	}
	if delete(counts, binding.Namespace); len(counts) > 0 {
		return
	}
	delete(x.bindings, binding.Subjects)
	for _, key := range keysOf(binding.Subjects) {
		if x.lists[key].Delete(binding.Subjects).Len() == 0 {
			delete(x.lists, key)
		}
	}
}

func keysOf(subjects propagate.Subjects) []propagate.Subject {
	if list := subjects.List(); len(list) <= fewSubjects {
		return list
	}
	return []propagate.Subject{longLists}
}

// Namespaces returns those in which a RoleBinding names the user or one of her groups, whatever its role.
func (x *Index) Namespaces(user authenticationv1.UserInfo) []string {
	identities, found := sets.New(propagate.NewSubject(rbacv1.UserKind, user.Username)), sets.New[string]()
	for _, group := range user.Groups {
		identities.Insert(propagate.NewSubject(rbacv1.GroupKind, group))
	}
	// A RoleBinding can name an account in its own namespace without saying which namespace that is.
	if home := AccountNamespace(user.Username); home != "" {
		found.Insert(home)
	}

	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, key := range append(identities.UnsortedList(), longLists) {
		for list := range x.lists[key] {
			if key == longLists && !slices.ContainsFunc(list.List(), identities.Has) {
				continue
			}
			for namespace := range x.bindings[list] {
				found.Insert(namespace)
			}
		}
	}
	return found.UnsortedList()
}

// AccountNamespace returns the namespace of a ServiceAccount's user name, and "" for any other user.
func AccountNamespace(user string) string {
	account, isAccount := strings.CutPrefix(user, "system:serviceaccount:")
	if namespace, _, _ := strings.Cut(account, ":"); isAccount {
		return namespace
	}
	return ""
}
