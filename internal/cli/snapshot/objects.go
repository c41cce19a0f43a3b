package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// ReadObjects calls ReadKind for the kind of each rule.
func (s *Snapshot) ReadObjects(ctx context.Context, rules []propagate.Rule) error {
	for _, rule := range rules {
		if err := s.ReadKind(ctx, rule.Kind); err != nil {
			return fmt.Errorf("listing %s: %w", rule.Kind, err)
		}
	}
	return nil
}

// ReadKind reads the objects of one kind in the included namespaces.
func (s *Snapshot) ReadKind(ctx context.Context, kind propagate.Kind) error {
	s.objects[kind] = propagate.Objects{}
	return s.eachObject(ctx, kind, sets.List(s.included), func(body *unstructured.Unstructured) error {
		s.objects[kind].Add(s.copier.Summarize(kind, body))
		if kind == propagate.Roles() {
			s.roles[client.ObjectKeyFromObject(body)] = body
		}
		if kind != propagate.RoleBindings() {
			return nil
		}
		binding := &rbacv1.RoleBinding{}
		s.bindings[client.ObjectKeyFromObject(body)] = binding
		return runtime.DefaultUnstructuredConverter.FromUnstructured(body.Object, binding)
	})
}

// eachObject lists a kind in pages, and calls visit, one call at a time, for each object in these namespaces.
func (s *Snapshot) eachObject(ctx context.Context, kind propagate.Kind, namespaces []string, visit func(*unstructured.Unstructured) error, filters ...client.ListOption) error {
	wanted := sets.New(namespaces...)
	return s.Forbidden.ForEachNamespace(ctx, kind.Resource, namespaces, func(ctx context.Context, namespace string) error {
		pages := pager.New(func(ctx context.Context, next metav1.ListOptions) (runtime.Object, error) {
			page := &unstructured.UnstructuredList{}
			page.SetGroupVersionKind(kind.GroupVersionKind())
			options := &client.ListOptions{Namespace: namespace, Limit: PageSize, Continue: next.Continue}
			return page, s.reader.List(ctx, page, options.ApplyOptions(filters))
		})
		return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
			s.mu.Lock()
			defer s.mu.Unlock()
			if body, ok := item.(*unstructured.Unstructured); ok && wanted.Has(body.GetNamespace()) {
				return visit(body)
			}
			return nil
		})
	})
}

// ListPullSecrets summarizes a namespace's registry logins, from their metadata. hidden says that the user may not list them.
// That is not recorded in Forbidden, because most namespaces have no pull secret to miss.
func (s *Snapshot) ListPullSecrets(ctx context.Context, namespace string) (secrets []*propagate.Object, hidden bool, err error) {
	for _, secretType := range propagate.PullSecretTypes() {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
		if err := s.reader.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{"type": secretType}); apierrors.IsForbidden(err) {
			return nil, true, nil
		} else if err != nil {
			return nil, false, fmt.Errorf("listing pull secrets: %w", err)
		}
		for i := range list.Items {
			secrets = append(secrets, propagate.SummarizePullSecret(&list.Items[i]))
		}
	}
	return secrets, false, nil
}

// ActiveRules returns the rules without those of ignored kinds. If there are add-ons, which may place any kind, it returns all.
func (s *Snapshot) ActiveRules() []propagate.Rule {
	return slices.DeleteFunc(slices.Clone(s.Rules), func(rule propagate.Rule) bool { return rule.Spec.Mode == api.Ignore && s.addonSupply == nil })
}

// Objects returns the objects of one kind that have been read.
func (s *Snapshot) Objects(kind propagate.Kind) propagate.Objects { return s.objects[kind] }

// Binding returns the content of a RoleBinding that has been read.
func (s *Snapshot) Binding(object *propagate.Object) *rbacv1.RoleBinding {
	return s.bindings[types.NamespacedName{Namespace: object.Namespace, Name: object.Name}]
}

// Supplies returns what is placed in a namespace besides copies. graph is the graph in which to was traced.
func (s *Snapshot) Supplies(graph tree.Graph, to *propagate.Destination) []propagate.Supply {
	if s.addonSupply == nil {
		return nil
	}
	return []propagate.Supply{s.addonSupply(graph, to)}
}

// FromHiddenSource reports whether an object is a copy from an ancestor in which the user may not read the kind.
// propagate.Plan would mistake it for a copy whose source is gone.
func (s *Snapshot) FromHiddenSource(kind propagate.Kind, object *propagate.Object, to *propagate.Destination) bool {
	return object != nil && object.Origin.Mark == propagate.MarkCopy &&
		to.Distance(object.Origin.Name) > 0 && s.Forbidden.Has(kind.Resource, object.Origin.Name)
}

// Plan returns the manager's plan for one kind in a namespace, without the steps that depend on unreadable objects.
func (s *Snapshot) Plan(graph tree.Graph, to *propagate.Destination, rule propagate.Rule) []propagate.Step {
	if s.Forbidden.Has(rule.Kind.Resource, to.Self().Name) {
		return nil
	}
	steps := propagate.Plan(to, rule, s.Objects(rule.Kind), s.Supplies(graph, to)...)
	slices.SortStableFunc(steps, func(a, b propagate.Step) int { return cmp.Compare(rollout.PhaseOf(a), rollout.PhaseOf(b)) })
	return slices.DeleteFunc(steps, func(step propagate.Step) bool {
		return rule.Spec.Mode != api.Remove && s.FromHiddenSource(rule.Kind, step.Have, to)
	})
}
