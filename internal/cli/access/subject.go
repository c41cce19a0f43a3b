package access

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
)

// Names that the API server gives to those who sign in.
const (
	anonymousUser        = "system:anonymous"
	authenticatedGroup   = "system:authenticated"
	unauthenticatedGroup = "system:unauthenticated"
	serviceAccountPrefix = "system:serviceaccount:"
	serviceAccountsGroup = "system:serviceaccounts"
)

// identity is whom the flags ask about: at most one user or ServiceAccount, and any groups.
type identity struct {
	user, serviceAccount string
	groups               []string
}

func (i *identity) given() bool { return i.user != "" || i.serviceAccount != "" || len(i.groups) > 0 }

// nonEmpty refuses an empty flag, such as an unset shell variable gives, which would otherwise mean everybody.
func nonEmpty(set func(string)) func(string) error {
	return func(text string) error {
		if text == "" {
			return errors.New("give a name")
		}
		set(text)
		return nil
	}
}

// subjects returns each subject through which a RoleBinding reaches the identity, spelled as in preview.Access.
// A ServiceAccount that names no namespace is in defaultNamespace.
func (i *identity) subjects(defaultNamespace string) (sets.Set[string], error) {
	subjects, groups := sets.New[string](), sets.New(i.groups...)
	user := i.user
	if i.serviceAccount != "" {
		account := strings.Replace(strings.TrimPrefix(i.serviceAccount, serviceAccountPrefix), "/", ":", 1)
		if !strings.Contains(account, ":") {
			account = defaultNamespace + ":" + account
		}
		user = serviceAccountPrefix + account
	}
	if account, found := strings.CutPrefix(user, serviceAccountPrefix); found {
		namespace, name, _ := strings.Cut(account, ":")
		if cmdutil.CheckNamespaceNames(namespace) != nil || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("%q does not name a ServiceAccount; use NAMESPACE:NAME", account)
		}
		subjects.Insert("ServiceAccount/" + namespace + "/" + name)
		groups.Insert(serviceAccountsGroup + ":" + namespace)
	}
	if user != "" {
		subjects.Insert("User/" + user)
	}
	if user == anonymousUser || groups.Has(unauthenticatedGroup) {
		groups.Insert(unauthenticatedGroup)
	} else {
		groups.Insert(authenticatedGroup)
	}
	for group := range groups {
		subjects.Insert("Group/" + group)
		if strings.HasPrefix(group, serviceAccountsGroup+":") {
			subjects.Insert("Group/" + serviceAccountsGroup)
		}
	}
	return subjects, nil
}
