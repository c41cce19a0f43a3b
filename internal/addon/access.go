package addon

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

const (
	// accessPrefix ends in a colon, which no Addon's name can hold, so that two never make the same name.
	accessPrefix = "hnc-addon:"
	// defaultName is that of the namespace, and of the account, that everything lands in unless told otherwise.
	defaultName = "default"
)

// HomeName is the home's name, or "".
func (a *Addon) HomeName() string {
	if a.Spec.Home == nil {
		return ""
	}
	return a.Spec.Home.Namespace
}

// AccountName is the name of the ServiceAccount in the home, or "".
func (a *Addon) AccountName() string {
	if a.Spec.Home == nil {
		return ""
	}
	return cmp.Or(a.Spec.Home.ServiceAccount.Name, a.Name)
}

// RoleName is that of the Role and the RoleBinding in each target.
func (a *Addon) RoleName() string { return accessPrefix + a.Name }

// HomeRoleName is that of the Role and the RoleBinding for the home's own rules.
func (a *Addon) HomeRoleName() string { return a.RoleName() + ":home" }

func (a *Addon) compileAccess() {
	home := a.Spec.Home
	if home == nil {
		return
	}
	a.inTargets = a.grant(field.NewPath("spec", "rules"), a.RoleName(), a.Spec.Rules)
	a.inHome = a.grant(field.NewPath("spec", "home", "rules"), a.HomeRoleName(), home.Rules)
	// Kubernetes makes that one itself.
	if a.AccountName() != defaultName {
		a.inHome = append(a.inHome, a.generate(field.NewPath("spec", "home", "serviceAccount"), propagate.ServiceAccounts(),
			&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: a.AccountName(), Annotations: home.ServiceAccount.Annotations}}))
	}
}

func (a *Addon) grant(path *field.Path, name string, rules []rbacv1.PolicyRule) []*Template {
	if len(rules) == 0 {
		return nil
	}
	named := metav1.ObjectMeta{Name: name}
	return []*Template{
		a.generate(path, propagate.Roles(), &rbacv1.Role{ObjectMeta: named, Rules: rules}),
		a.generate(path, propagate.RoleBindings(), &rbacv1.RoleBinding{
			ObjectMeta: named,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: propagate.Roles().Name, Name: name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.HomeName(), Name: a.AccountName()}},
		}),
	}
}

func (a *Addon) generate(path *field.Path, kind propagate.Kind, object runtime.Object) *Template {
	object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
	// These three kinds always convert.
	source, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	return (&Template{Kind: kind.GroupVersionKind(), Path: path, addon: a.Name, source: source, generated: true}).fix()
}

// HomeProblem says why the add-on's bindings must not exist; nil if they may, or if it has no home.
// Whoever holds the home can mint its account's token, and so would have the add-on's rights in every target.
func (a *Addon) HomeProblem(nodes tree.Nodes) *tree.Problem {
	if a.Spec.Home == nil {
		return nil
	}
	problem := func(reason, text string) *tree.Problem {
		return &tree.Problem{Type: api.ConditionReady, Reason: reason, Message: fmt.Sprintf("The add-on has no rights, because its home %q %s", a.HomeName(), text)}
	}
	switch home := nodes.Node(a.HomeName()); {
	case home.Terminating():
		return problem(api.ReasonHomeMissing, "is being deleted")
	case !home.Exists() && !a.Spec.Home.IsCreated():
		return problem(api.ReasonHomeMissing, "does not exist; create it, or set spec.home.create to true")
	case !home.Exists():
		return problem(api.ReasonHomeMissing, "does not exist")
	case home.Parent() != "":
		return problem(api.ReasonHomeHasParent,
			fmt.Sprintf("has the parent %q, whose admins could act as its account; choose another home, or make this one a root", home.Parent()))
	}
	return nil
}
