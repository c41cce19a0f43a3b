package webhook

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// mutateNamespace gives a new namespace its labels from the first moment, whatever it came with.
func (a *Admission) mutateNamespace(ctx context.Context, r *request, before, after *corev1.Namespace) error {
	if after == nil {
		return nil
	}
	settings := a.view.Settings()
	node := a.nodeWith(after, before == nil)
	if before != nil {
		if _, labelled := after.Labels[api.LabelIncludedNamespace]; labelled || !settings.Manages(node) {
			return nil
		}
		metav1.SetMetaDataLabel(&after.ObjectMeta, api.LabelIncludedNamespace, "true")
		return r.setMetadata(after)
	}

	// A wrong value, or the label on an unmanaged namespace, is for validation to refuse.
	included, labelled := after.Labels[api.LabelIncludedNamespace]
	if _, err := a.view.Refresh(ctx, node.Parent()); err != nil {
		return err
	}
	lineage := settings.Trace(tree.With(a.view, node), after.Name)
	wanted := lineage.Metadata()
	if !lineage.Managed && !node.External() {
		maps.DeleteFunc(wanted.Labels, func(key, _ string) bool { return tree.IsTreeLabel(key) })
	}
	if labelled {
		wanted.Labels[api.LabelIncludedNamespace] = included
	}
	after.Labels, after.Annotations = wanted.Labels, wanted.Annotations
	return r.setMetadata(after)
}

// nodeWith is the namespace's node as the request would leave it.
func (a *Admission) nodeWith(namespace *corev1.Namespace, isNew bool) tree.Node {
	node := a.view.Node(namespace.Name)
	node.Namespace = namespace
	if isNew {
		node.Hierarchy = nil
	}
	node.Anchor = a.view.Anchors.Get(node.SubnamespaceOf(), namespace.Name)
	return node
}

func (a *Admission) validateNamespace(ctx context.Context, r *request, before, after *corev1.Namespace) error {
	name := cmp.Or(after, before).Name
	if _, err := a.view.Refresh(ctx, name); err != nil {
		return err
	}
	if after == nil {
		return a.validateNamespaceDeletion(ctx, r, name)
	}
	if before == nil && a.view.Node(name).Exists() {
		// Not left to the API server, in case the namespace goes in the meantime.
		return apierrors.NewAlreadyExists(corev1.Resource("namespaces"), name)
	}
	was, will := tree.Node{Name: name}, a.nodeWith(after, before == nil)
	old := cmp.Or(before, &corev1.Namespace{})
	if before != nil {
		was = a.nodeWith(before, false)
	}
	managed := a.view.Settings().Manages(will)
	if value, labelled := after.Labels[api.LabelIncludedNamespace]; differs(old.Labels, after.Labels, api.LabelIncludedNamespace) {
		if managed && value != "true" {
			return forbidden("the label %s must be \"true\" on a managed namespace such as %q; leave it as it is", api.LabelIncludedNamespace, name)
		}
		if !managed && labelled {
			return forbidden("%q is an unmanaged namespace, so it cannot have the label %s; leave it out", name, api.LabelIncludedNamespace)
		}
	}
	if err := a.checkExternal(ctx, r, was, will); err != nil {
		return err
	}
	if before == nil {
		return a.validateNewNamespace(ctx, r, will)
	}
	if err := a.checkGuardedKeys(ctx, r, was, will); err != nil {
		return err
	}
	return a.checkParentAnnotation(ctx, r, was, will)
}

func (a *Admission) checkExternal(ctx context.Context, r *request, was, will tree.Node) error {
	if !was.External() && !will.External() || was.Exists() && !differs(was.Namespace.Annotations, will.Namespace.Annotations, api.AnnotationManagedBy) {
		return nil
	}
	if will.External() && was.Parent() != "" {
		return forbidden("namespace %q has the parent %q, so it cannot be managed by another system; make it a root first", was.Name, was.Parent())
	}
	return a.requireOperator(ctx, r, "the annotation %s lets a namespace state its own place in a tree", api.AnnotationManagedBy)
}

func (a *Admission) validateNewNamespace(ctx context.Context, r *request, node tree.Node) error {
	settings := a.view.Settings()
	if settings.Scope.AdmitsName(node.Name) {
		if err := a.checkNewName(ctx, r, node.Name); err != nil {
			return err
		}
		if node.Parent() != "" {
			if err := a.checkMove(ctx, r, move{to: node, restoring: true}); err != nil {
				return err
			}
		}
	}
	if node.External() {
		return nil
	}
	// Mutation has recomputed them, unless it was skipped.
	lineage := settings.Trace(tree.With(a.view, node), node.Name)
	for _, key := range slices.Sorted(maps.Keys(node.Namespace.Labels)) {
		if tree.IsTreeLabel(key) && (!lineage.Managed || differs(node.Namespace.Labels, lineage.TreeLabels(), key)) {
			return forbidden("the tree label %q does not match the namespace's place; leave it out, and it is set for you", key)
		}
	}
	return nil
}

// checkGuardedKeys refuses edits to the labels and annotations that only the manager writes.
func (a *Admission) checkGuardedKeys(ctx context.Context, r *request, was, will tree.Node) error {
	before, after := was.Namespace, will.Namespace
	managed := a.view.Settings().Manages(was)
	for _, key := range []string{api.AnnotationManagedLabels, api.AnnotationHalted, api.AnnotationClaims} {
		if managed && differs(before.Annotations, after.Annotations, key) {
			return forbidden("the annotation %s is Espalier's own record; leave it as it is", key)
		}
	}
	for _, key := range was.RecordedLabels() {
		if managed && differs(before.Labels, after.Labels, key) {
			return forbidden("the label %q is managed by Espalier; change it where it is declared, which kubectl hns explain -n %s shows", key, was.Name)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(labels.Merge(before.Labels, after.Labels))) {
		_, kept := after.Labels[key]
		switch {
		case !tree.IsTreeLabel(key) || !differs(before.Labels, after.Labels, key) || !managed && !kept:
		case will.External():
			return a.requireOperator(ctx, r, "the tree label %q of an external namespace places it in a tree", key)
		default:
			return forbidden("the tree label %q cannot be added, changed or removed, since it follows the hierarchy; change the namespace's parent instead", key)
		}
	}
	return nil
}

func (a *Admission) checkParentAnnotation(ctx context.Context, r *request, was, will tree.Node) error {
	if was.SubnamespaceOf() == will.SubnamespaceOf() && was.Parent() == will.Parent() || !a.view.Settings().Scope.AdmitsName(was.Name) {
		return nil
	}
	if !a.view.Settings().Manages(was) {
		return forbidden("namespace %q is not managed by HNC, so it cannot be part of a tree", was.Name)
	}
	if was.SubnamespaceOf() != "" && will.SubnamespaceOf() == "" {
		if err := a.require(ctx, r, namespaceCreationRight(),
			"removing the annotation %s makes %q a full namespace, so it needs the right to create namespaces; ask someone who has it",
			api.AnnotationSubnamespaceOf, was.Name); err != nil {
			return err
		}
		if was.Parent() == will.Parent() {
			return nil
		}
	}
	return a.checkMove(ctx, r, move{to: will})
}

func (a *Admission) validateNamespaceDeletion(ctx context.Context, r *request, name string) error {
	node := a.view.Node(name)
	if !node.Active() || !a.view.Settings().Manages(node) {
		return nil
	}
	if node.Anchor != nil {
		return forbidden("%q is a subnamespace of %q, so it goes with its anchor; run: kubectl delete subns %[1]s -n %[2]s", name, node.SubnamespaceOf())
	}
	if _, err := a.view.RefreshBelow(ctx, name); err != nil {
		return err
	}
	if children := policy.NamespaceDeletionBlockers(a.view, name); len(children) > 0 {
		return forbidden("%q contains subnamespaces (%s); delete their anchors first, or run: kubectl hns set %[1]s --allowCascadingDeletion", name, some(children))
	}
	return a.checkCascade(ctx, r, name)
}

// differs goes by presence as well as by value.
func differs(before, after map[string]string, key string) bool {
	was, existed := before[key]
	is, exists := after[key]
	return existed != exists || was != is
}
