package parity

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/test/e2e"
)

type keys = map[string]string

// request is a write as admission sees it. A create has no before, and a deletion no after.
type request struct {
	user          string
	kind          propagate.Kind
	namespace     *corev1.Namespace
	before, after *unstructured.Unstructured
}

// namespaceRequest is a tenant's write to a namespace itself.
func namespaceRequest(t *testing.T, before, after *corev1.Namespace) request {
	t.Helper()
	return request{
		user: "ana", kind: propagate.Kind{Version: "v1", Resource: "namespaces", Name: "Namespace"},
		namespace: cmp.Or(after, before), before: toUnstructured(t, before), after: toUnstructured(t, after),
	}
}

func toUnstructured(t *testing.T, namespace *corev1.Namespace) *unstructured.Unstructured {
	t.Helper()
	if namespace == nil {
		return nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(namespace)
	e2e.Must(t, err)
	return &unstructured.Unstructured{Object: content}
}

// creation is a tenant's request for an object with these labels, in a managed namespace.
func creation(kind propagate.Kind, objectLabels keys) request {
	object := &unstructured.Unstructured{}
	object.SetName("example")
	object.SetLabels(objectLabels)
	return request{user: "ana", kind: kind, namespace: namespace("shop", keys{api.LabelIncludedNamespace: "true"}, nil), after: object}
}

func namespace(name string, labels, annotations keys) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels, Annotations: annotations}}
}

func (r request) operation() admissionv1.OperationType {
	switch {
	case r.before == nil:
		return admissionv1.Create
	case r.after == nil:
		return admissionv1.Delete
	}
	return admissionv1.Update
}

// matches reports whether the rules and selectors of a policy take in the request.
func (r request) matches(t *testing.T, constraints *admissionv1.MatchResources) bool {
	t.Helper()
	selects := func(selector *metav1.LabelSelector, set labels.Set) bool {
		parsed, err := metav1.LabelSelectorAsSelector(cmp.Or(selector, &metav1.LabelSelector{}))
		e2e.Must(t, err)
		return parsed.Matches(set)
	}
	return slices.ContainsFunc(constraints.ResourceRules, r.matchesRule) &&
		selects(constraints.NamespaceSelector, labels.Merge(r.namespace.Labels, keys{corev1.LabelMetadataName: r.namespace.Name})) &&
		slices.ContainsFunc([]*unstructured.Unstructured{r.before, r.after}, func(version *unstructured.Unstructured) bool {
			return version != nil && selects(constraints.ObjectSelector, version.GetLabels())
		})
}

func (r request) matchesRule(rule admissionv1.NamedRuleWithOperations) bool {
	return anyCovers(rule.Operations, r.operation()) && anyCovers(rule.APIGroups, r.kind.Group) && anyCovers(rule.Resources, r.kind.Resource)
}

func anyCovers[T ~string](patterns []T, value T) bool {
	return slices.ContainsFunc(patterns, func(pattern T) bool {
		name := strings.TrimSuffix(string(pattern), "/*")
		return name == "*" || name == string(value)
	})
}
