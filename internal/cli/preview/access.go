package preview

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Access is a role that a subject holds in a namespace, through however many RoleBindings.
type Access struct {
	Namespace string `json:"namespace"`
	// Subject is like "User/ana" or "ServiceAccount/shop/deployer".
	Subject string `json:"subject"`
	// Role is like "ClusterRole/admin".
	Role string `json:"role"`
}

type bindingsByName map[string]*rbacv1.RoleBinding

func (e *Effects) addAccess(now *survey.Snapshot, namespace string, steps []propagate.Step) error {
	bindings := bindingsIn(now, namespace)
	before := accessThrough(namespace, bindings)
	for _, step := range steps {
		switch {
		case step.Kind != propagate.RoleBindings():
		case step.Want == nil:
			delete(bindings, step.Name)
		case step.Want.Source != nil:
			bindings[step.Name] = now.Binding(step.Want.Source)
		default:
			bindings[step.Name] = &rbacv1.RoleBinding{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(step.Want.Body.Object, bindings[step.Name]); err != nil {
				return err
			}
		}
	}
	after := accessThrough(namespace, bindings)
	e.AccessGained = append(e.AccessGained, difference(after, before)...)
	e.AccessLost = append(e.AccessLost, difference(before, after)...)
	return nil
}

func bindingsIn(now *survey.Snapshot, namespace string) bindingsByName {
	bindings := bindingsByName{}
	for object := range now.Objects(propagate.RoleBindings()).In(namespace) {
		bindings[object.Name] = now.Binding(object)
	}
	return bindings
}

func accessThrough(namespace string, bindings bindingsByName) sets.Set[Access] {
	held := sets.New[Access]()
	for _, binding := range bindings {
		for _, subject := range binding.Subjects {
			name := subject.Name
			if subject.Kind == rbacv1.ServiceAccountKind {
				name = cmp.Or(subject.Namespace, namespace) + "/" + name
			}
			held.Insert(Access{Namespace: namespace, Subject: subject.Kind + "/" + name, Role: binding.RoleRef.Kind + "/" + binding.RoleRef.Name})
		}
	}
	return held
}

func difference(all, less sets.Set[Access]) []Access {
	rest := all.Difference(less).UnsortedList()
	slices.SortFunc(rest, func(a, b Access) int { return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Role, b.Role)) })
	return rest
}
