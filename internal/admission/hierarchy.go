package admission

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Hierarchy validates a write to a HierarchyConfiguration.
func Hierarchy(_ Facts, before, after *api.HierarchyConfiguration) Verdict {
	sameSpec := before != nil && after != nil && equality.Semantic.DeepEqual(before.Spec, after.Spec)
	// Let other controllers finish a deletion. Protection can be lifted whatever else is wrong, even in a halted tree.
	if onlyUnprotects(before, after) || sameSpec && (!slices.Equal(before.Finalizers, after.Finalizers) || len(before.OwnerReferences) != len(after.OwnerReferences)) {
		return Verdict{metadataLimit(before, after)}
	}
	name := cmp.Or(after, before).Namespace
	return Verdict{metadataLimit(before, after), afterReading(Reads{Ancestry: []string{name}}, func(f Facts) Verdict {
		switch node := f.Node(name); {
		case !f.Settings.Manages(node) && (after == nil || sameSpec):
			return nil
		case after == nil && !node.Active():
			// A full namespace's deletion leaves no record, so its subnamespaces still need this object. Kubernetes tries again.
			return Verdict{when(before.Spec.AllowCascadingDeletion && !node.Cascading(), cascadeStop(name))}
		case !f.Settings.Manages(node):
			return Verdict{forbidden(api.RefusalUnmanaged,
				"namespace %q is not managed by HNC, so it cannot be part of a tree; ask an operator to have Espalier manage it", name)}
		case after == nil && before.Spec.DeletionProtection:
			return Verdict{protection("the HierarchyConfiguration", name)}
		case after == nil:
			return hierarchyDeletion(node, before.Spec)
		}
		return hierarchyWrite(f, before, after)
	})}
}

func onlyUnprotects(before, after *api.HierarchyConfiguration) bool {
	if before == nil || after == nil || !before.Spec.DeletionProtection {
		return false
	}
	unprotected := before.Spec
	unprotected.DeletionProtection = false
	return equality.Semantic.DeepEqual(unprotected, after.Spec)
}

func hierarchyWrite(f Facts, before, after *api.HierarchyConfiguration) Verdict {
	old, spec := cmp.Or(before, &api.HierarchyConfiguration{}).Spec, after.Spec
	oldEntries := policy.Entries{Labels: old.Labels, Annotations: old.Annotations}
	newEntries := policy.Entries{Labels: spec.Labels, Annotations: spec.Annotations}
	problems := append(policy.CheckEntries(f.Settings, oldEntries, newEntries), checkRules(old.Subnamespaces, spec.Subnamespaces)...)
	v := Verdict{
		invalid("HierarchyConfiguration", after.Name, problems), patternSlips(old.Subnamespaces, spec.Subnamespaces),
		entrySlips(f, cmp.Or(before, &api.HierarchyConfiguration{}), after, oldEntries, newEntries),
	}
	lineage := f.trace(after.Namespace)
	self, moved := lineage.Self(), old.Parent != spec.Parent
	if lineage.Halted() && lineage.Depth() > 0 {
		// An operator may still restore the namespace, or move it out of the halted tree.
		refusal := forbidden
		if before == nil || moved {
			refusal = operatorOnly
		}
		v = append(v, refusal(api.RefusalHalted, "the hierarchy of %q cannot be changed while its ancestor %q is halted (%s); repair that ancestor first",
			self.Name, lineage.Root().Name, lineage.Break.Reason))
	}
	v = append(v, when(old.AllowCascadingDeletion && !spec.AllowCascadingDeletion, cascadeStop(self.Name)),
		when(spec.DeletionProtection && !old.DeletionProtection, protecting(self.WithSpec(spec), after)))
	switch parent := self.SubnamespaceOf(); {
	case moved && self.External() && spec.Parent != "":
		return append(v, forbidden(api.RefusalIllegalParent, "namespace %q is managed by %q, so it cannot have a parent here; remove its annotation %s first",
			self.Name, self.Namespace.Annotations[api.AnnotationManagedBy], api.AnnotationManagedBy))
	case moved && parent != "" && spec.Parent != parent:
		return append(v, conflict(api.RefusalIllegalParent,
			"illegal parent: %q is a subnamespace of %q, and spec.parent must say so; to move it, use kubectl hns move", self.Name, parent))
	case moved && parent == "" && !self.External():
		return append(v, move{moved: self.WithSpec(spec), creating: before == nil}.check())
	case newEntries.Equal(oldEntries):
	case self.Anchor == nil:
		return append(v, changedEntries(self.WithSpec(spec)))
	case !newEntries.Equal(anchorEntries(self.Anchor)):
		return append(v, warning("the labels and annotations of a subnamespace follow its anchor, so these will be reset; edit the anchor %q in %q", self.Name, parent))
	}
	return v
}

// changedEntries validates new managed labels or annotations on a namespace that keeps its parent.
func changedEntries(to tree.Node) Step {
	return then(func(f Facts) Verdict {
		oldLabels, _ := f.Node(to.Name).Declared()
		labels, _ := to.Declared()
		// Selectors match labels, so new labels can bring new objects.
		return Verdict{treeLimit(f, f.with(to), to.Name), overrideSlips(f, f.with(to), to.Name), when(!slices.Equal(oldLabels, labels), subtreeCollisions(to))}
	})
}

// hierarchyDeletion treats the loss of spec.parent as becoming a root.
func hierarchyDeletion(node tree.Node, old api.HierarchyConfigurationSpec) Verdict {
	return Verdict{
		when(old.AllowCascadingDeletion, cascadeStop(node.Name)),
		// A subnamespace keeps its parent, but it needs the same consent, because it loses the rules that were set on it.
		when(old.Parent != "" && !node.External(), move{moved: tree.Node{Name: node.Name}}.check()),
	}
}

// checkRules validates the rules that have changed.
func checkRules(before, after *api.SubnamespaceRules) field.ErrorList {
	path, old, rules := field.NewPath("spec", "subnamespaces"), cmp.Or(before, &api.SubnamespaceRules{}), cmp.Or(after, &api.SubnamespaceRules{})
	problems := checkTTL(path.Child("maxTTL"), old.MaxTTL, rules.MaxTTL)
	if err := policy.CheckPattern(rules); err != nil && old.NamePattern != rules.NamePattern {
		problems = append(problems, field.Invalid(path.Child("namePattern"), rules.NamePattern, "write an RE2 expression, such as \"$(ROOT)-.*\": "+err.Error()))
	}
	return problems
}
