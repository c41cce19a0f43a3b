package admission

import (
	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// move is a change of parent, whether by spec.parent, by a claim or by the subnamespace annotation.
type move struct {
	// moved is the namespace as it would be afterwards.
	moved tree.Node
	// creating is set when the namespace or its HierarchyConfiguration is new. An operator who restores a backup may create
	// it before its parent.
	creating bool
	// adopting is set when a full namespace becomes a subnamespace, which the parent's admins can then delete.
	adopting bool
	// byClaim is set when the request only stores a claim. The controller makes the move later.
	byClaim bool
}

// check validates the move in this order: the new parent, the requester's rights, and the effects on the subtree.
// The caller has read the ancestry from before the move.
func (m move) check() Step {
	return afterReading(Reads{Ancestry: []string{m.moved.Parent()}}, func(f Facts) Verdict {
		name, before := m.moved.Name, f.trace(m.moved.Name)
		parent, v := m.newParent(f)
		if before.Halted() {
			v = append(v, operatorOnly(api.RefusalHalted, "%q is halted (%s), so nobody in its tree can agree to a change of its parent", name, before.Halt().Message))
		}
		for _, consent := range policy.Consents(before, parent) {
			v = append(v, m.requireAdmin(f.User, consent))
		}
		v = append(v, when(m.adopting, m.requireAdmin(f.User, policy.Consent{Namespace: name, Side: policy.SideItself})))
		if parent == nil {
			// A root is under nobody's policy or budget, so making one is like creating a namespace.
			leaves := m.moved.Parent() == "" && before.Self().Parent() != "" && (m.moved.Exists() || before.Self().SubnamespaceOf() == "")
			return append(v, when(leaves, fullNamespace("this makes %q a root, outside the policy and budget of its tree", name)), when(leaves, departure(f, name)))
		}
		self, reads := before.Self(), Reads{Configuration: true}
		if self.Exists() {
			reads.Members = name
			v = append(v, when(self.Parent() == "" && f.Quotas != nil, guardRootQuota(name)))
		}
		return append(v, afterReading(reads, func(f Facts) Verdict { return m.effects(f, self.Exists()) }),
			when(self.Exists() && !m.byClaim, reserve(policy.NewPendingMove(self, m.moved, f.Now.Time), m.placementAfterRaces)))
	})
}

// reserve comes last, so that only a move or a deletion that is otherwise admitted can hold up another.
// Reserving can reveal the moves that came just before, so recheck is asked afterwards.
func reserve(change policy.PendingMove, recheck func(Facts) Verdict) Step {
	return afterReading(Reads{Move: &change}, func(f Facts) Verdict {
		if f.Raced {
			return Verdict{conflict(api.RefusalRacingMove, "%v", policy.ErrRacingMove)}
		}
		return recheck(f)
	})
}

// departure records who makes a namespace a root or a full namespace.
func departure(f Facts, name string) Step {
	return reserve(policy.NewPendingDeparture(f.Node(name), f.Now.Time), func(Facts) Verdict { return nil })
}

// placementAfterRaces checks the rules on names and depth whether or not the related moves are stored.
func (m move) placementAfterRaces(f Facts) Verdict {
	v := Verdict{m.placement(f.with(m.moved))}
	if len(f.RelatedMoves) > 0 {
		f.Graph = f.RelatedMoves.Stored(f.Graph)
		v = append(v, m.placement(f.with(m.moved)))
	}
	// The first check has given its warning already.
	v[0].Warnings = nil
	return v
}

// newParent validates the new parent and returns its lineage. That is nil if there is no usable parent.
func (m move) newParent(f Facts) (*tree.Lineage, Verdict) {
	name, parentName := m.moved.Name, m.moved.Parent()
	parent, after := f.trace(parentName), f.with(m.moved).trace(name)
	switch {
	case parentName == "":
		return nil, nil
	case !f.Settings.Scope.AdmitsName(parentName) || parent.Self().Exists() && !parent.Managed:
		return nil, Verdict{forbidden(api.RefusalUnmanaged, "namespace %q is not managed by HNC, so it cannot be a parent; choose another", parentName)}
	case after.HaltedFor(api.ReasonInCycle) && after.Depth() == 0:
		// Depth 0 means that the namespace is itself on the cycle, not merely below one.
		return nil, Verdict{conflict(api.RefusalIllegalParent,
			"illegal parent: %q is %q itself or lies below it, which would make a cycle; choose a parent outside its subtree", parentName, name)}
	case !parent.Self().Active():
		missing := forbidden(api.RefusalParentMissing, "the parent %q does not exist, or is being deleted; create it first, or choose another", parentName)
		if m.creating && !parent.Self().Exists() {
			missing = missing.unless(policy.OperatorRight()).warn("the parent %q does not exist yet; %q is halted until it does", parentName, name)
		}
		return nil, Verdict{missing}
	case parent.Halted():
		// Give only the reason. The message names ancestors, and the requester may be a stranger to that tree.
		return &parent, Verdict{operatorOnly(api.RefusalHalted, "%q is halted (%s), and takes no new child", parentName, parent.Break.Reason)}
	}
	return &parent, nil
}

func (m move) requireAdmin(user string, consent policy.Consent) Step {
	return forbidden(api.RefusalNotAdmin,
		"user %q is not authorized to modify the subtree of %s; moving %q needs an admin of %s, so ask someone who may also update %s in %[2]s",
		user, consent.Namespace, m.moved.Name, consent.Side, api.ResourceHierarchies).unless(policy.AdminRight(consent.Namespace))
}

// effects validates what the move does to the namespace's subtree.
func (m move) effects(f Facts, exists bool) Verdict {
	name, after := m.moved.Name, f.with(m.moved)
	misplaced := m.placement(after)
	// A backup can hold a namespace that is older than the rule, and an operator must be able to restore it.
	if misplaced.Err != nil && !exists {
		misplaced = misplaced.unless(policy.OperatorRight()).warn("%v", misplaced.Err)
	}
	v := Verdict{misplaced, when(exists, movedLifetimes(f, after, name)), treeLimit(f, after, name), subtreeCollisions(m.moved), overrideSlips(f, after, name)}
	if exists && f.Quotas != nil {
		alreadyCountedIn, newPath := append(quota.Path(f.trace(name)), name), quota.Path(after.trace(name))
		v = append(v, Step{Warnings: quota.MoveWarnings(f.Quotas, tree.Subtree(f, name), alreadyCountedIn, newPath)})
	}
	return v
}

// placement lets an operator move a namespace whose name does not fit, because a name cannot change.
// The controller checks a claim again before it acts, so the claim must say that it is an operator's.
func (m move) placement(after Facts) Step {
	err := policy.CheckPlacement(after.Settings, after.Graph, m.moved.Name, after.SubnamespaceRules)
	if policy.IsNameError(err) && (!m.byClaim || policy.OperatorClaim(m.moved.Anchor)) {
		return forbidden(api.RefusalPlacement, "%v", err).unless(policy.OperatorRight()).warn("%v. That does not stop an operator's move", err)
	}
	return when(err != nil, forbidden(api.RefusalPlacement, "%v", err))
}

// placement refuses a namespace that breaks a rule on names or depth, itself or by a descendant.
func placement(after Facts, name string) Step {
	err := policy.CheckPlacement(after.Settings, after.Graph, name, after.SubnamespaceRules)
	return when(err != nil, forbidden(api.RefusalPlacement, "%v", err))
}
