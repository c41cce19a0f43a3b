package addon

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/espalier-k8s/espalier/internal/propagate"
)

const (
	// accessPrefix starts the names of generated Roles. An Addon's name cannot contain a colon, so no two such names clash.
	accessPrefix = "hnc-addon:"
	// defaultName is the name of Kubernetes' default namespace, and of each namespace's default ServiceAccount.
	defaultName = "default"
)

// HomeName returns the name of the add-on's home namespace, or "".
func (a *Addon) HomeName() string {
	if a.Spec.Home == nil {
		return ""
	}
	return a.Spec.Home.Namespace
}

// AccountName returns the name of the ServiceAccount in the home, or "".
func (a *Addon) AccountName() string {
	if a.Spec.Home == nil {
		return ""
	}
	return cmp.Or(a.Spec.Home.ServiceAccount.Name, a.Name)
}

// RoleName returns the name of the Role and the RoleBinding in each target.
func (a *Addon) RoleName() string { return accessPrefix + a.Name }

// HomeRoleName returns the name of the Role and the RoleBinding that grant spec.home.rules.
func (a *Addon) HomeRoleName() string { return a.RoleName() + ":home" }

func (a *Addon) compileAccess() {
	home := a.Spec.Home
	if home == nil {
		return
	}
	a.inTargets = a.grant(field.NewPath("spec", "rules"), a.RoleName(), a.Spec.Rules)
	a.inHome = a.grant(field.NewPath("spec", "home", "rules"), a.HomeRoleName(), home.Rules)
	// Kubernetes creates the default ServiceAccount itself.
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
	return (&Template{Kind: kind.GroupVersionKind(), Path: path, addon: a.Name, source: source, generated: true}).prerender()
}
