package admission

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

func anchorDeletion(anchor *api.SubnamespaceAnchor) Verdict {
	// The deletion of a terminating anchor has been admitted already.
	if anchor.DeletionTimestamp != nil {
		return nil
	}
	name := anchor.Name
	return Verdict{afterReading(Reads{Ancestry: []string{name}}, func(f Facts) Verdict {
		node := f.Node(name)
		switch owned := node.SubnamespaceOf() == anchor.Namespace; {
		case !f.Node(anchor.Namespace).Active():
		case owned && node.Protected() && f.Settings.Manages(node):
			return Verdict{protection("the anchor", name)}
		case policy.Retains(anchor):
			return Verdict{when(owned, departure(f, name))}
		case !owned && policy.ClaimPending(anchor, node):
			return Verdict{operatorOnly(api.RefusalClaimPending, "the claim on %q is about to act, and deleting its anchor then would delete the namespace; "+
				"wait until the namespace has moved, and then move it back", name)}
		case owned && node.Active() && f.Settings.Manages(node):
			return subtreeDeletion(name, policy.AnchorDeletionBlockers,
				"the subnamespace %q is not a leaf (it holds %s), and allowCascadingDeletion is set neither on it nor above; remove its children first")
		}
		return nil
	})}
}

func namespaceDeletion(f Facts, name string) Verdict {
	switch node := f.Node(name); {
	case !node.Active() || !f.Settings.Manages(node):
		return nil
	case node.Protected():
		return Verdict{protection("the namespace", name)}
	case node.Anchor != nil:
		return Verdict{forbidden(api.RefusalUndeletable,
			"%q is a subnamespace of %q, so you delete it by deleting its anchor; run: kubectl delete subns %[1]s -n %[2]s", name, node.SubnamespaceOf())}
	}
	return subtreeDeletion(name, policy.NamespaceDeletionBlockers, "%q contains subnamespaces (%s); delete their anchors first")
}

// subtreeDeletion validates what a deletion does to a namespace's descendants. The format takes the name and the blockers.
func subtreeDeletion(name string, blockers func(tree.Graph, string) []string, format string) Verdict {
	check := func(f Facts) Verdict {
		if protected := policy.Protected(f, name); len(protected) > 0 {
			return Verdict{protection(strconv.Quote(name), protected...)}
		}
		if children := blockers(f, name); len(children) > 0 {
			return Verdict{forbidden(api.RefusalCascadeNotAllowed, format+", or run: kubectl hns set %[1]s --allowCascadingDeletion", name, abridge(children))}
		}
		return Verdict{Orphaning(name, policy.Deletion(f, name).Orphaned)}
	}
	return Verdict{afterReading(Reads{Subtree: name}, func(f Facts) Verdict {
		checked := tree.Subtree(f, name)
		return append(check(f), reserve(policy.NewPendingDeletion(f.Node(name), f.Now.Time), func(f Facts) Verdict {
			return Verdict{when(!sets.New(checked...).HasAll(tree.Subtree(f, name)...), then(check))}
		}))
	})}
}

// Orphaning lets only an operator make a deletion that leaves orphans.
func Orphaning(name string, orphans []string) Step {
	return when(len(orphans) > 0, operatorOnly(api.RefusalWouldOrphan, "deleting %q would orphan %s; move or delete those first", name, abridge(orphans)).
		warn("deleting %q orphans %s: they halt and lose their inherited RoleBindings, until an operator gives them another parent", name, abridge(orphans)))
}

// cascadeStop validates the removal of allowCascadingDeletion. Stopping a cascading deletion halfway would leave orphans.
func cascadeStop(name string) Step {
	return afterReading(Reads{Subtree: name}, func(f Facts) Verdict {
		deleting := policy.Cascading(f, name)
		return Verdict{when(len(deleting) > 0, operatorOnly(api.RefusalCascadeInProgress,
			"allowCascadingDeletion must stay set until the deletion of %s has reached every subnamespace, so try again after that", abridge(deleting)))}
	})
}
