package admission

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// AnchorWrite is a request to create or update an anchor, of which only the metadata has been read.
type AnchorWrite struct {
	// Before is nil on a create.
	Before, After *api.SubnamespaceAnchor
	FieldManager  string
	HasClaim      bool
	// ByOperator needs to be set only if DependsOnOperator says so.
	ByOperator bool
}

// DependsOnOperator reports whether MutateAnchor treats an operator's request differently from this user's.
func (w AnchorWrite) DependsOnOperator(user string) bool {
	creator, given := w.After.Annotations[api.AnnotationCreatedBy]
	return w.Before == nil && (w.HasClaim || given && creator != user)
}

// MutateAnchor returns the metadata to store. It records the creator, and it adds the finalizer,
// which saves the controller a write.
func MutateAnchor(f Facts, w AnchorWrite) *metav1.ObjectMeta {
	meta, isNew := w.After.ObjectMeta.DeepCopy(), w.Before == nil
	switch _, given := meta.Annotations[api.AnnotationCreatedBy]; {
	case isNew && (!given || !w.ByOperator):
		// Only an operator, who may be restoring a backup, can keep another creator.
		metav1.SetMetaDataAnnotation(meta, api.AnnotationCreatedBy, f.User)
	case !isNew && !given && metav1.HasAnnotation(w.Before.ObjectMeta, api.AnnotationCreatedBy):
		// A manifest has no such annotation, and kubectl replace would drop it.
		metav1.SetMetaDataAnnotation(meta, api.AnnotationCreatedBy, w.Before.Annotations[api.AnnotationCreatedBy])
	}
	if meta.DeletionTimestamp != nil || !f.Settings.Scope.AdmitsName(meta.Namespace) || !f.Settings.Scope.AdmitsName(meta.Name) {
		return meta
	}
	// Scripts written for HNC may look for its finalizer. So for kubectl the controller adds that one, before it creates
	// the namespace. If the namespace is there already, its cascade relies on a finalizer from now on.
	if !policy.HasFinalizer(w.After) && (!isNew || !strings.HasPrefix(w.FieldManager, "kubectl") || f.Node(meta.Name).SubnamespaceOf() == meta.Namespace) {
		meta.Finalizers = append(meta.Finalizers, api.FinalizerSubnamespace)
	}
	// Validation admits these two annotations only from an operator.
	if isNew {
		delete(meta.Annotations, api.AnnotationOperatorClaim)
	}
	if isNew && w.HasClaim && w.ByOperator {
		metav1.SetMetaDataAnnotation(meta, api.AnnotationOperatorClaim, "true")
	}
	if isNew && len(policy.Orphans(f, meta.Name)) > 0 {
		metav1.SetMetaDataAnnotation(meta, api.AnnotationAdoptOrphans, "true")
	}
	return meta
}

// Anchor validates a write to a SubnamespaceAnchor.
func Anchor(f Facts, before, after *api.SubnamespaceAnchor) Verdict {
	if after == nil {
		return anchorDeletion(before)
	}
	old := cmp.Or(before, &api.SubnamespaceAnchor{})
	oldEntries, newEntries := anchorEntries(old), anchorEntries(after)
	problems := policy.CheckEntries(f.Settings, oldEntries, newEntries)
	problems = append(problems, checkTTL(field.NewPath("spec", "ttl"), old.Spec.TTL, after.Spec.TTL)...)
	if causes := validation.IsDNS1123Label(after.Name); before == nil && len(causes) > 0 {
		problems = append(problems, field.Invalid(field.NewPath("metadata", "name"), after.Name, "it must be a valid namespace name: "+strings.Join(causes, "; ")))
	}
	v := Verdict{metadataLimit(before, after), invalid("SubnamespaceAnchor", after.Name, problems), entrySlips(f, old, after, oldEntries, newEntries)}
	dropsFinalizer := policy.HasFinalizer(old) && !policy.HasFinalizer(after)
	if before == nil {
		v = append(v, anchorCreation(after))
	} else if dropsFinalizer || !oldEntries.Equal(newEntries) {
		v = append(v, afterReading(Reads{Ancestry: []string{after.Name}}, func(f Facts) Verdict { return anchorUpdate(f, after, dropsFinalizer) }))
	}
	v = append(v, when(old.Spec.Claim != nil && after.Spec.Claim == nil, claimRemoval(old)), newOwner(before, after),
		then(func(f Facts) Verdict { return retention(f, before, after) }))
	return slices.Concat(v, lifetime(before, after), guardedAnnotations(f.User, before, after), Verdict{when(before == nil, hasCreator(after))})
}

// hasCreator keeps a subnamespace from being anonymous. The API server goes on without the mutating webhook if that fails.
func hasCreator(anchor *api.SubnamespaceAnchor) Step {
	return when(!metav1.HasAnnotation(anchor.ObjectMeta, api.AnnotationCreatedBy), retryShortly(api.RefusalCreatorMissing,
		"Espalier's mutating webhook did not record who creates %q; try again, and if this goes on, ask an operator to run kubectl hns doctor", anchor.Name))
}

// guardedAnnotations refuses a tenant's changes to the annotations that record who did what.
func guardedAnnotations(user string, before, after *api.SubnamespaceAnchor) Verdict {
	old := cmp.Or(before, &api.SubnamespaceAnchor{})
	if differs(old.Annotations, after.Annotations, api.AnnotationCreatedBy) && (before != nil || after.Annotations[api.AnnotationCreatedBy] != user) {
		return Verdict{operatorOnly(api.RefusalOperatorOnly, "the annotation %s records who created the anchor, so leave it out of your manifest", api.AnnotationCreatedBy)}
	}
	for _, key := range []string{api.AnnotationAdoptOrphans, api.AnnotationClaimLapsed, api.AnnotationOperatorClaim} {
		if differs(old.Annotations, after.Annotations, key) && (key != api.AnnotationOperatorClaim || policy.OperatorClaim(after)) {
			return Verdict{operatorOnly(api.RefusalOperatorOnly, "the annotation %s cannot be changed by a tenant", key)}
		}
	}
	return nil
}

// claimRemoval keeps a claim until it has acted. An anchor with no claim can be deleted, and the namespace may be moving under it just then.
func claimRemoval(anchor *api.SubnamespaceAnchor) Step {
	return afterReading(Reads{Ancestry: []string{anchor.Name}}, func(f Facts) Verdict {
		node := f.Node(anchor.Name)
		return Verdict{when(node.SubnamespaceOf() != anchor.Namespace && policy.ClaimPending(anchor, node),
			operatorOnly(api.RefusalClaimPending, "the claim on %q has not acted yet; remove it once the namespace has moved", anchor.Name))}
	})
}

func anchorEntries(anchor *api.SubnamespaceAnchor) policy.Entries {
	return policy.Entries{Labels: anchor.Spec.Labels, Annotations: anchor.Spec.Annotations}
}

// anchorCreation admits an ordinary anchor after a few reads. A claim or a refusal needs the whole ancestry read.
func anchorCreation(anchor *api.SubnamespaceAnchor) Step {
	names, rule := []string{anchor.Namespace, anchor.Name}, func(f Facts) Verdict { return newAnchor(f, anchor) }
	thorough := afterReading(Reads{Ancestry: names}, rule)
	if anchor.Spec.Claim != nil {
		return thorough
	}
	return Step{Reads: Reads{NearAncestry: names, Configuration: true}, Next: rule, Fallback: Verdict{thorough}}
}

func newAnchor(f Facts, anchor *api.SubnamespaceAnchor) Verdict {
	node := f.Node(anchor.Name)
	switch {
	case !f.Settings.Manages(f.Node(anchor.Namespace)):
		return Verdict{forbidden(api.RefusalUnmanaged, "%q is an unmanaged namespace, so it cannot have subnamespaces; choose another parent", anchor.Namespace)}
	case !f.Settings.Scope.AdmitsName(anchor.Name):
		return Verdict{forbidden(api.RefusalUnmanaged, "%q is the name of an unmanaged namespace; choose another", anchor.Name)}
	case node.SubnamespaceOf() == anchor.Namespace:
		// The anchor is being repaired or restored, and nothing moves.
		return nil
	}
	var haltedParent Step
	if halt := f.trace(anchor.Namespace).Halt(); halt != nil {
		haltedParent = forbidden(api.RefusalHalted, "%q is halted (%s), and takes no new subnamespace; ask an operator to repair its tree", anchor.Namespace, halt.Message)
	}
	// With no namespace to claim, the anchor creates one. So a file that still has a claim can fill an empty cluster.
	if anchor.Spec.Claim != nil && node.Exists() {
		mismatch := policy.CheckClaim(anchor, node)
		return Verdict{
			when(mismatch != nil, conflict(api.RefusalClaimMismatch, "the claim does not match: %v", mismatch)),
			when(!f.Settings.Manages(node), forbidden(api.RefusalUnmanaged, "%q is an unmanaged namespace, so it cannot be claimed; ask an operator to have Espalier manage it first", anchor.Name)),
			haltedParent,
			move{moved: node.Under(anchor), adopting: node.SubnamespaceOf() == "", byClaim: true}.check(),
		}
	}
	if node.Exists() {
		return Verdict{conflict(api.RefusalNameTaken,
			"%q is an existing namespace; choose another name, or take it over with kubectl hns adopt or kubectl hns move", anchor.Name)}
	}
	after := f.with(node.Under(anchor))
	return Verdict{haltedParent, newName(f, anchor.Name), reservedName(f, anchor.Name), overrideSlips(f, after, anchor.Name),
		placement(after, anchor.Name), treeLimit(f, after, anchor.Name)}
}

func anchorUpdate(f Facts, anchor *api.SubnamespaceAnchor, dropsFinalizer bool) Verdict {
	node := f.Node(anchor.Name)
	if node.SubnamespaceOf() != anchor.Namespace || !node.Active() || !f.Settings.Manages(node) {
		// The anchor has no namespace to change, but every replica holds it.
		added := declaredBytes(tree.Node{Anchor: anchor}) - declaredBytes(tree.Node{Anchor: f.Anchor(anchor.Namespace, anchor.Name)})
		return Verdict{when(added > 0, then(func(f Facts) Verdict { return f.roomInTree(anchor.Namespace, added) }))}
	}
	if dropsFinalizer {
		return Verdict{operatorOnly(api.RefusalOperatorOnly, "without the finalizer that Espalier put there, the subnamespace would outlive its anchor")}
	}
	return Verdict{changedEntries(node.Under(anchor))}
}

// retention validates a deletionPolicy that becomes Retain. A claim may carry it over from the anchor that it replaces.
func retention(f Facts, before, after *api.SubnamespaceAnchor) Verdict {
	if before == nil && after.Spec.Claim != nil {
		before = f.Node(after.Name).Anchor
	}
	return Verdict{when(policy.Retains(after) && !policy.Retains(before), fullNamespace("deletionPolicy: Retain can leave %q as a full namespace", after.Name))}
}

// fullNamespace refuses a way to get a full namespace, unless the requester could create one directly.
func fullNamespace(format string, args ...any) Step {
	return forbidden(api.RefusalFullNamespace, format+", so it needs the right to create namespaces; ask someone who has it", args...).
		unless(Right{Verb: "create", Version: "*", Resource: "namespaces"})
}
