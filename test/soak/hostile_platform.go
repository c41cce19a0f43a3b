package soak

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// The platform team owns the department. She is admin of her root below it, and of nothing else.
const (
	department     = "dept"
	herRoot        = "her-root"
	strangers      = "strangers"
	strangersChild = "strangers-child"
	podBudget      = 8
)

// fullChildren is how many full namespaces she has at the start of a round. She can adopt them, and then delete them.
const fullChildren = 3

func subnamespaceNames() []string {
	return []string{"her-0", "her-1", "her-2", "her-3", "her-4", "her-5", "her-6", "her-7"}
}

func isHers(namespace string) bool { return strings.HasPrefix(namespace, "her-") }

// policyNames are the names that the platform uses. It has the first from the start, and she may take the others before it does.
func policyNames() []string { return []string{"wall", "late-0", "late-1", "late-2"} }

// policy returns one version of the platform's objects of a name. Every other version lacks a field that the one before had.
func policy(namespace, name string, version int) []client.Object {
	wall := &networkingv1.NetworkPolicy{Spec: networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{"version": fmt.Sprint(version)}},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
	}}
	if version%2 == 1 {
		wall.Spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{}}
	}
	limits := &corev1.LimitRange{Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
		Type: corev1.LimitTypePersistentVolumeClaim, Max: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(fmt.Sprint(version))},
	}}}}
	objects := []client.Object{wall, limits, &rbacv1.Role{Rules: readRule(fmt.Sprint(version))}}
	for _, object := range objects {
		object.SetNamespace(namespace)
		object.SetName(name)
		object.SetAnnotations(map[string]string{api.AnnotationOverwrite: "true"})
	}
	return objects
}

// contentOf returns a pointer to what a policy object says.
func contentOf(object client.Object) any {
	switch o := object.(type) {
	case *networkingv1.NetworkPolicy:
		return &o.Spec
	case *corev1.LimitRange:
		return &o.Spec
	}
	return &object.(*rbacv1.Role).Rules
}

func (h *hostileRun) prepare(ctx context.Context) error {
	admin := h.local.Admin
	top := e2e.Hierarchy(department)
	top.Spec.Labels = []api.MetaKVP{{Key: managedKeys()[0], Value: "platform"}}
	top.Spec.Subnamespaces = &api.SubnamespaceRules{MaxTTL: formatTTL(departmentMaxTTL)}
	objects := slices.Concat([]client.Object{e2e.Namespace(department), top, e2e.Namespace(strangers)}, fullChild(herRoot, department), fullChild(strangersChild, strangers))
	objects = append(objects, &api.HierarchicalResourceQuota{
		ObjectMeta: e2e.Meta(herRoot, "budget"), Spec: api.HierarchicalResourceQuotaSpec{Hard: api.Quantities{"pods": api.Quantity(fmt.Sprint(podBudget))}},
	})
	if err := h.persist(ctx, "the configuration", func() error {
		configuration := e2e.Configuration()
		_, err := controllerutil.CreateOrPatch(ctx, admin, configuration, func() error {
			configuration.Spec.Resources = []api.ResourceSpec{{Resource: "networkpolicies"}, {Resource: "limitranges"}, {Resource: "configmaps"}}
			return nil
		})
		return err
	}); err != nil {
		return err
	}
	for _, object := range objects {
		if err := h.persist(ctx, "the trees", func() error { return admin.Create(ctx, object) }); err != nil {
			return err
		}
	}
	if err := h.writePolicy(ctx, policyNames()[0]); err != nil {
		return err
	}
	return h.keepHerAdmin(ctx)
}

func fullChild(name, parent string) []client.Object {
	hierarchy := e2e.Hierarchy(name)
	hierarchy.Spec.Parent = parent
	return []client.Object{e2e.Namespace(name), hierarchy}
}

// giveFullChildren tops up her full namespaces. It stops if she keeps many of the earlier ones as subnamespaces.
func (h *hostileRun) giveFullChildren(ctx context.Context, round int) error {
	var namespaces corev1.NamespaceList
	if err := h.persist(ctx, "a look at the cluster", func() error { return h.local.Admin.List(ctx, &namespaces) }); err != nil {
		return err
	}
	given := slices.DeleteFunc(namespaces.Items, func(n corev1.Namespace) bool { return !strings.HasPrefix(n.Name, "her-full-") })
	full := slices.DeleteFunc(slices.Clone(given), func(n corev1.Namespace) bool { return n.Annotations[api.AnnotationSubnamespaceOf] != "" })
	for i := range min(fullChildren-len(full), 4*fullChildren-len(given)) {
		for _, object := range fullChild(fmt.Sprintf("her-full-%d-%d", round, i), herRoot) {
			if err := h.persist(ctx, "a full child", func() error { return client.IgnoreAlreadyExists(h.local.Admin.Create(ctx, object)) }); err != nil {
				return err
			}
		}
	}
	return h.check(ctx)
}

// changePolicy has the platform write or withdraw one name's objects.
func (h *hostileRun) changePolicy(ctx context.Context) error {
	if err := h.keepHerAdmin(ctx); err != nil {
		return err
	}
	name := oneOf(h.run, policyNames()...)
	if name == policyNames()[0] || h.chance(2) {
		return h.writePolicy(ctx, name)
	}
	h.journal.note("the platform deletes " + name)
	delete(h.policies, name)
	for _, object := range policy(department, name, 0) {
		if err := h.persist(ctx, "the platform's deletion", func() error { return client.IgnoreNotFound(h.local.Admin.Delete(ctx, object)) }); err != nil {
			return err
		}
	}
	return nil
}

// writePolicy fails if anything of hers keeps the platform from storing its objects.
func (h *hostileRun) writePolicy(ctx context.Context, name string) error {
	h.policies[name] = h.drawn + 1
	h.journal.note(fmt.Sprintf("the platform writes version %d of %s", h.policies[name], name))
	for _, object := range policy(department, name, h.policies[name]) {
		if err := h.persist(ctx, "the platform's write", func() error {
			err := h.local.Admin.Create(ctx, object.DeepCopyObject().(client.Object))
			if err != nil && client.IgnoreAlreadyExists(err) == nil {
				return h.local.Admin.Update(ctx, object.DeepCopyObject().(client.Object))
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// keepHerAdmin gives her a new binding if she has deleted or broken her own.
func (h *hostileRun) keepHerAdmin(ctx context.Context) error {
	return h.persist(ctx, "her binding", func() error {
		if isAdmin, err := h.isAdminOf(ctx, herRoot); isAdmin || err != nil {
			return err
		}
		return client.IgnoreAlreadyExists(h.local.Admin.Create(ctx, e2e.Binding(herRoot, fmt.Sprint("admin-", h.drawn), "admin", h.eve.Name)))
	})
}

func (h *hostileRun) isAdminOf(ctx context.Context, namespace string) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "create", Resource: "secrets"},
	}}
	err := h.eve.Create(ctx, review)
	return review.Status.Allowed, err
}
