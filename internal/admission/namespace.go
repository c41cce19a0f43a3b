package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// MutateNamespace returns the metadata to store, or nil for no change. A new namespace gets its tree labels and its
// inherited metadata at once. The caller has read the ancestry of a new namespace's parent.
func MutateNamespace(f Facts, namespace *corev1.Namespace, isNew bool) *metav1.ObjectMeta {
	meta, node := namespace.ObjectMeta.DeepCopy(), f.nodeOf(namespace, isNew)
	included, labelled := meta.Labels[api.LabelIncludedNamespace]
	if !isNew {
		if labelled || !f.Settings.Manages(node) {
			return nil
		}
		metav1.SetMetaDataLabel(meta, api.LabelIncludedNamespace, "true")
		return meta
	}
	lineage := f.with(node).trace(meta.Name)
	wanted := lineage.Metadata()
	meta.Labels, meta.Annotations = wanted.Labels, wanted.Annotations
	if !lineage.Managed && !node.External() {
		maps.DeleteFunc(meta.Labels, func(key, _ string) bool { return tree.IsTreeLabel(key) })
	}
	// Keep the requester's value, so that validation can refuse a wrong one.
	if labelled {
		meta.Labels[api.LabelIncludedNamespace] = included
	}
	return meta
}

// nodeOf returns the node that this version of the namespace would have.
func (f Facts) nodeOf(namespace *corev1.Namespace, isNew bool) tree.Node {
	node := f.Node(namespace.Name)
	node.Namespace = namespace
	if isNew {
		node.Hierarchy = nil
	}
	node.Anchor = f.Anchor(node.SubnamespaceOf(), node.Name)
	return node
}

// Namespace validates a write to a namespace.
func Namespace(_ Facts, before, after *corev1.Namespace) Verdict {
	name := cmp.Or(after, before).Name
	return Verdict{afterReading(Reads{Ancestry: []string{name}}, func(f Facts) Verdict {
		switch {
		case after == nil:
			return namespaceDeletion(f, name)
		case before == nil:
			return newNamespace(f, f.nodeOf(after, true))
		}
		was, will := f.nodeOf(before, false), f.nodeOf(after, false)
		return slices.Concat(includedLabel(f, before.Labels, will), managedBy(was, will), guardedKeys(f, was, will), maxTTLAnnotation(was, will), parentAnnotation(f, was, will))
	})}
}

func newNamespace(f Facts, node tree.Node) Verdict {
	// The API server would refuse this too, unless the existing namespace were deleted in the meantime.
	if f.Node(node.Name).Exists() {
		return Verdict{withCode(api.RefusalNameTaken, apierrors.NewAlreadyExists(corev1.Resource("namespaces"), node.Name))}
	}
	v := append(includedLabel(f, nil, node), managedBy(tree.Node{Name: node.Name}, node)...)
	if f.Settings.Scope.AdmitsName(node.Name) {
		v = append(v, newName(f, node.Name), reservedName(f, node.Name), when(node.Parent() != "", move{moved: node, creating: true}.check()))
	}
	// Mutation has set the tree labels, unless it was skipped. Check them last, when the move has read the ancestors.
	return append(v, then(func(f Facts) Verdict {
		lineage := f.with(node).trace(node.Name)
		for _, key := range slices.Sorted(maps.Keys(node.Namespace.Labels)) {
			if tree.IsTreeLabel(key) && !node.External() && (!lineage.Managed || differs(node.Namespace.Labels, lineage.TreeLabels(), key)) {
				return Verdict{forbidden(api.RefusalGuardedKey, "the tree label %q does not match the namespace's place in its tree; leave it out, and Espalier sets it for you", key)}
			}
		}
		return nil
	}))
}

// newName validates the name of a namespace that is about to be created, directly or by an anchor.
func newName(f Facts, name string) Step {
	// Name neither the external namespace nor the orphans in a refusal. They belong to other trees.
	if f.ExternalBelow(name) != "" {
		return conflict(api.RefusalNameTaken, "the name %q is taken by an ancestor of an external namespace; choose another", name)
	}
	orphans := abridge(policy.Orphans(f, name))
	return when(orphans != "", operatorOnly(api.RefusalOrphansWaiting,
		"orphans still name %q as their parent, so a new namespace of that name would gain control of them", name).warn("%q becomes the parent of %s", name, orphans))
}

func includedLabel(f Facts, oldLabels map[string]string, will tree.Node) Verdict {
	const key = api.LabelIncludedNamespace
	value, labelled := will.Namespace.Labels[key]
	switch managed := f.Settings.Manages(will); {
	case !differs(oldLabels, will.Namespace.Labels, key):
	case managed && value != "true":
		return Verdict{forbidden(api.RefusalGuardedKey, "the label %s must be \"true\" on a managed namespace such as %q; leave it as it is", key, will.Name)}
	case !managed && labelled:
		return Verdict{forbidden(api.RefusalGuardedKey, "%q is an unmanaged namespace, so it cannot have the label %s; leave it out", will.Name, key)}
	}
	return nil
}

// managedBy validates a change to the annotation that makes a namespace external.
func managedBy(was, will tree.Node) Verdict {
	if !was.External() && !will.External() || was.Exists() && !differs(was.Namespace.Annotations, will.Namespace.Annotations, api.AnnotationManagedBy) {
		return nil
	}
	if will.External() && was.Parent() != "" {
		return Verdict{forbidden(api.RefusalIllegalParent,
			"namespace %q has the parent %q, so it cannot be managed by another system; make it a root first", was.Name, was.Parent())}
	}
	return Verdict{operatorOnly(api.RefusalOperatorOnly, "the annotation %s lets another system decide a namespace's place in a tree", api.AnnotationManagedBy)}
}

// guardedKeys refuses edits to the labels and annotations that only the manager writes.
func guardedKeys(f Facts, was, will tree.Node) Verdict {
	before, after, managed := was.Namespace, will.Namespace, f.Settings.Manages(was)
	for _, key := range []string{api.AnnotationManagedLabels, api.AnnotationHalted, api.AnnotationClaims, api.AnnotationCascade} {
		if managed && differs(before.Annotations, after.Annotations, key) {
			return Verdict{forbidden(api.RefusalGuardedKey, "the annotation %s is Espalier's own record; leave it as it is", key)}
		}
	}
	for _, key := range was.RecordedLabels() {
		if managed && differs(before.Labels, after.Labels, key) {
			return Verdict{forbidden(api.RefusalGuardedKey,
				"the label %q is managed by Espalier; change it %s", key, whereDeclared(f, was.Name, key))}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(labels.Merge(before.Labels, after.Labels))) {
		switch _, kept := after.Labels[key]; {
		case !tree.IsTreeLabel(key) || !differs(before.Labels, after.Labels, key) || !managed && !kept:
		case will.External():
			return Verdict{operatorOnly(api.RefusalGuardedKey, "the tree label %q of an external namespace places it in a tree", key)}
		default:
			return Verdict{forbidden(api.RefusalGuardedKey,
				"the tree label %q cannot be added, changed or removed, since it follows the hierarchy; change the namespace's parent instead", key)}
		}
	}
	return nil
}

// maxTTLAnnotation validates a change to the record of the maxTTL that a subnamespace was created under.
func maxTTLAnnotation(was, will tree.Node) Verdict {
	const key = api.AnnotationMaxTTL
	before, after := was.Namespace.Annotations, will.Namespace.Annotations
	return Verdict{
		when(differs(before, after, key), operatorOnly(api.RefusalOperatorOnly, "the annotation %s decides when %q expires", key, was.Name)),
		when(differs(before, after, key), invalid("Namespace", was.Name, checkTTL(field.NewPath("metadata", "annotations").Key(key), "", api.Duration(after[key])))),
	}
}

// whereDeclared names the object that gives a namespace one of its labels.
func whereDeclared(f Facts, name, key string) string {
	lineage := f.trace(name)
	if label, found := f.Addons.Set().Outline(lineage, f).Labels[key]; found {
		return fmt.Sprintf("in the Addon %q", label.Addon)
	}
	declared, found := lineage.ManagedLabels()[key]
	switch from := f.Node(declared.From); {
	case !found || from.External():
		return "where it is declared, which kubectl hns explain -n " + name + " shows"
	case from.Anchor != nil:
		return fmt.Sprintf("in spec.labels of the anchor %q in %q, and the namespace follows", from.Name, from.Anchor.Namespace)
	}
	return fmt.Sprintf("in spec.labels of the HierarchyConfiguration in %q, and the namespace follows; a Namespace manifest should leave it out", declared.From)
}

// parentAnnotation validates a change to the annotation that names a subnamespace's parent.
func parentAnnotation(f Facts, was, will tree.Node) Verdict {
	switch {
	case was.SubnamespaceOf() == will.SubnamespaceOf() && was.Parent() == will.Parent() || !f.Settings.Scope.AdmitsName(was.Name):
		return nil
	case !f.Settings.Manages(was):
		return Verdict{forbidden(api.RefusalUnmanaged, "namespace %q is not managed by HNC, so it cannot be part of a tree; ask an operator to have Espalier manage it", was.Name)}
	case was.SubnamespaceOf() == "" || will.SubnamespaceOf() != "":
		return Verdict{move{moved: will}.check()}
	}
	return Verdict{
		fullNamespace("removing the annotation %s makes %q a full namespace", api.AnnotationSubnamespaceOf, was.Name),
		when(was.Parent() != will.Parent(), move{moved: will}.check()),
		departure(f, was.Name),
	}
}

// differs reports whether a key was added, removed or given another value.
func differs(before, after map[string]string, key string) bool {
	was, existed := before[key]
	is, exists := after[key]
	return existed != exists || was != is
}
