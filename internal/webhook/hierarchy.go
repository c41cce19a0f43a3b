package webhook

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

func (a *Admission) validateHierarchy(ctx context.Context, r *request, before, after *api.HierarchyConfiguration) error {
	var old api.HierarchyConfigurationSpec
	if before != nil {
		old = before.Spec
	}
	sameSpec := before != nil && after != nil && equality.Semantic.DeepEqual(old, after.Spec)
	// Other controllers must be able to finish a deletion.
	if sameSpec && (!slices.Equal(before.Finalizers, after.Finalizers) || len(before.OwnerReferences) != len(after.OwnerReferences)) {
		return nil
	}
	if _, err := a.view.Refresh(ctx, r.Namespace); err != nil {
		return err
	}
	lineage := a.view.Trace(r.Namespace)
	switch {
	case after == nil:
		return a.validateHierarchyDeletion(ctx, r, lineage, old)
	case !lineage.Managed && sameSpec:
		return nil
	case !lineage.Managed:
		return forbidden("namespace %q is not managed by HNC, so it cannot be part of a tree; an operator chooses which namespaces are", r.Namespace)
	}

	oldEntries, entries := policy.Entries{Labels: old.Labels, Annotations: old.Annotations}, policy.Entries{Labels: after.Spec.Labels, Annotations: after.Spec.Annotations}
	problems := append(policy.CheckEntries(a.view.Settings(), oldEntries, entries), checkRules(old.Subnamespaces, after.Spec.Subnamespaces)...)
	if err := invalid("HierarchyConfiguration", after.Name, problems); err != nil {
		return err
	}
	self, moved := lineage.Self(), old.Parent != after.Spec.Parent
	if lineage.Halted() && lineage.Depth() > 0 {
		refusal := "the hierarchy of %q cannot be changed while its ancestor %q is halted (%s); put that right first"
		if before != nil && !moved {
			return forbidden(refusal, self.Name, lineage.Root().Name, lineage.Break.Reason)
		}
		if err := a.requireOperator(ctx, r, refusal, self.Name, lineage.Root().Name, lineage.Break.Reason); err != nil {
			return err
		}
	}

	if old.AllowCascadingDeletion && !after.Spec.AllowCascadingDeletion {
		if err := a.checkNoCascade(ctx, r); err != nil {
			return err
		}
	}

	to := self.WithSpec(after.Spec)
	switch parent := self.SubnamespaceOf(); {
	case moved && self.External() && after.Spec.Parent != "":
		return forbidden("namespace %q is managed by %q, so it cannot have a parent here; remove its annotation %s first",
			self.Name, self.Namespace.Annotations[api.AnnotationManagedBy], api.AnnotationManagedBy)
	case moved && parent != "" && after.Spec.Parent != parent:
		return conflict("illegal parent: %q is a subnamespace of %q, and spec.parent must say so; to move it, use kubectl hns move", self.Name, parent)
	case moved && parent == "" && !self.External():
		return a.checkMove(ctx, r, move{to: to, restoring: before == nil})
	case entries.Equal(oldEntries):
		return nil
	case self.Anchor != nil:
		if labels, annotations := self.Declared(); !entries.Equal(policy.Entries{Labels: labels, Annotations: annotations}) {
			r.warn("the labels and annotations of a subnamespace follow its anchor, so these will be reset; edit the anchor %q in %q", self.Name, parent)
		}
		return nil
	}
	return a.checkDeclarations(ctx, r, to)
}

// validateHierarchyDeletion treats the loss of a parent link as becoming a root.
func (a *Admission) validateHierarchyDeletion(ctx context.Context, r *request, lineage tree.Lineage, old api.HierarchyConfigurationSpec) error {
	self := lineage.Self()
	if !lineage.Managed || !self.Active() {
		return nil
	}
	if old.AllowCascadingDeletion {
		if err := a.checkNoCascade(ctx, r); err != nil {
			return err
		}
	}
	if old.Parent == "" || self.External() {
		return nil
	}
	// A subnamespace keeps its parent, but loses the rules that were set on it.
	return a.checkMove(ctx, r, move{to: tree.Node{Name: self.Name}})
}

// checkNoCascade keeps a tenant from stopping a deletion halfway, which would leave her orphans.
func (a *Admission) checkNoCascade(ctx context.Context, r *request) error {
	if _, err := a.view.RefreshBelow(ctx, r.Namespace); err != nil {
		return err
	}
	going := policy.Cascading(a.view, a.view.Subtree(r.Namespace))
	if len(going) == 0 {
		return nil
	}
	return a.requireOperator(ctx, r, "allowCascadingDeletion must stay set until the deletion of %s has reached every subnamespace", some(going))
}

// checkRules judges a namePattern that has changed.
func checkRules(before, after *api.SubnamespaceRules) field.ErrorList {
	if after == nil || before != nil && before.NamePattern == after.NamePattern {
		return nil
	}
	if err := policy.CheckPattern(after); err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("spec", "subnamespaces", "namePattern"), after.NamePattern,
			"write an RE2 expression, such as \"$(ROOT)-.*\": "+err.Error())}
	}
	return nil
}
