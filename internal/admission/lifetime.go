package admission

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// checkTTL validates a ttl or a maxTTL that has changed.
func checkTTL(path *field.Path, before, after api.Duration) field.ErrorList {
	if _, err := policy.ParseTTL(after); err != nil && after != "" && after != before {
		return field.ErrorList{field.Invalid(path, after, err.Error())}
	}
	return nil
}

// lifetime validates an anchor's ttl and its renewal. before is nil on a create, for which the ancestry has been read.
func lifetime(before, after *api.SubnamespaceAnchor) Verdict {
	if before == nil {
		return Verdict{then(func(f Facts) Verdict {
			node := f.Node(after.Name)
			// The ancestry of a namespace that exists changes only by a move, which gives this warning itself.
			return append(changedTTL(f, node.Anchor, after), when(!node.Exists(), endsWithAncestor(f, f.with(node.Under(after)), after.Name)))
		})}
	}
	changed := before.Spec.TTL != after.Spec.TTL
	if before.DeletionTimestamp != nil {
		return Verdict{when(changed || policy.Renewed(after, before.Annotations[api.AnnotationRenew]), conflict(api.RefusalAlreadyDeleted,
			"it is too late to renew %q or change its ttl, because its anchor has been deleted; create it again once it is gone", after.Name))}
	}
	return Verdict{when(changed || stopsRetaining(before, after), afterReading(Reads{Ancestry: []string{after.Name, after.Namespace}, Configuration: true}, func(f Facts) Verdict {
		return changedTTL(f, before, after)
	}))}
}

// changedTTL compares an anchor with its previous version, or with the one that it takes the namespace from. That can be nil.
func changedTTL(f Facts, previous, anchor *api.SubnamespaceAnchor) Verdict {
	node := f.Node(anchor.Name)
	was, is := policy.TTL(previous, node), anchor.Spec.TTL
	if previous != nil && previous.Spec.TTL == is {
		return Verdict{when(was != "" && stopsRetaining(previous, anchor), needsDeleteRight(anchor, "without deletionPolicy: Retain, the anchor's ttl"))}
	}
	var limit, recorded policy.MaxTTL
	// An anchor that is restored for its namespace may be older than the rules.
	restored := previous == nil && node.SubnamespaceOf() == anchor.Namespace
	if !restored {
		limit = policy.MaxTTLBelow(f.trace(anchor.Namespace).Nodes, f.SubnamespaceRules)
	}
	takesNamespace := node.SubnamespaceOf() == anchor.Namespace || anchor.Spec.Claim != nil && node.Exists()
	if takesNamespace {
		recorded = policy.RecordedMaxTTL(node)
	}
	limit, is = limit.Or(recorded), cmp.Or(is, recorded.TTL)
	// A restored anchor with no ttl only takes up the end that its namespace has already.
	givesEnd := was == "" && (anchor.Spec.TTL != "" || !restored)
	endsSooner := is != "" && (givesEnd || policy.Length(is) < policy.Length(was) || stopsRetaining(previous, anchor))
	return Verdict{
		when(anchor.Spec.TTL != "" && !limit.Allows(is), forbidden(api.RefusalMaxTTL, "the ttl %s of %q is too long: %s; ask for at most that, and renew it when you need more",
			is, anchor.Name, limit)),
		when(takesNamespace && was != "" && is == "" && limit.Set(), operatorOnly(api.RefusalMaxTTL, "%q must keep its ttl, because %s", anchor.Name, limit)),
		when(endsSooner && (takesNamespace || previous != nil), needsDeleteRight(anchor, "a new or shorter ttl")),
	}
}

func stopsRetaining(before, after *api.SubnamespaceAnchor) bool {
	return policy.Retains(before) && !policy.Retains(after)
}

// needsDeleteRight keeps somebody who may only edit an anchor from having its namespace deleted.
func needsDeleteRight(anchor *api.SubnamespaceAnchor, cause string) Step {
	return forbidden(api.RefusalCannotDelete, "%s can delete %q, so this needs the right to delete its anchor in %q; ask someone who has it", cause, anchor.Name, anchor.Namespace).
		unless(Right{Namespace: anchor.Namespace, Verb: "delete", Group: api.Group, Version: "*", Resource: api.ResourceAnchors, Name: anchor.Name})
}

// newOwner validates an edit that gives an anchor an owner. The garbage collector deletes the anchor if there is no such object.
func newOwner(before, after *api.SubnamespaceAnchor) Step {
	return when(before != nil && addsOwner(before, after), needsDeleteRight(after, "a new owner"))
}

func addsOwner(before, after metav1.Object) bool {
	return slices.ContainsFunc(after.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return !slices.ContainsFunc(before.GetOwnerReferences(), func(old metav1.OwnerReference) bool {
			return old.UID == owner.UID && old.Name == owner.Name && old.Kind == owner.Kind && old.APIVersion == owner.APIVersion
		})
	})
}

// movedLifetimes validates what a move does to lifetimes.
func movedLifetimes(before, after Facts, name string) Step {
	return then(func(Facts) Verdict {
		outlives := policy.CheckMovedLifetimes(before.Settings, before.Graph, after.Graph, name, before.SubnamespaceRules)
		return Verdict{
			when(outlives != nil, forbidden(api.RefusalMaxTTL, "%v, or ask an operator", outlives).unless(policy.OperatorRight()).warn("%v", outlives)),
			endsWithAncestor(before, after, name),
		}
	})
}

// endsWithAncestor warns that a namespace comes below an ancestor whose expiry will delete it, whatever its own ttl says.
func endsWithAncestor(before, after Facts, name string) Step {
	ancestor := policy.ExpiresWith(after, after.trace(name))
	return when(ancestor != "" && ancestor != policy.ExpiresWith(before, before.trace(name)),
		warning("%q will be deleted when %q expires, because cascading deletion is allowed there; a namespace above that one may expire sooner", name, ancestor))
}

// protecting validates deletionProtection when it is turned on. to is the namespace as it would be.
func protecting(to tree.Node, hierarchy *api.HierarchyConfiguration) Step {
	return afterReading(Reads{Configuration: true}, func(f Facts) Verdict {
		ending, limit := policy.MustExpire(f.with(to).trace(to.Name), f.SubnamespaceRules)
		return Verdict{
			when(policy.Deleting(to) || hierarchy.DeletionTimestamp != nil, conflict(api.RefusalAlreadyDeleted,
				"it is too late to protect %q, because it, its anchor or its HierarchyConfiguration has been deleted", to.Name)),
			when(ending != "", operatorOnly(api.RefusalMaxTTL, "deletionProtection would keep %q from expiring, but %s", ending, limit).
				warn("%q will not expire while %q is protected, although %s", ending, to.Name, limit)),
		}
	})
}

// protection refuses a deletion that would reach these namespaces, whoever asks.
func protection(what string, protected ...string) Step {
	if len(protected) == 0 {
		return Step{}
	}
	return forbidden(api.RefusalProtected, "%s cannot be deleted, because %s is protected by deletionProtection; to lift that, run: kubectl hns set %s --unprotect",
		what, abridge(protected), protected[0])
}
