package admission

import (
	"slices"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// liveNamespaces is the most namespaces that one check reads live. For the rest it uses the cache, which can miss
// an object that was created moments ago. Propagation then finds the collision, and no data is lost.
const liveNamespaces = 8

func firstFew[T any](items []T) []T { return items[:min(len(items), liveNamespaces)] }

// subtreeCollisions refuses a change to a namespace that would bring an add-on's object or a source to a user's own
// object, there or below.
func subtreeCollisions(to tree.Node) Step {
	return then(func(f Facts) Verdict {
		members := tree.Subtree(f.with(to), to.Name)
		kinds := slices.DeleteFunc(slices.Clone(f.Watched), func(w WatchedKind) bool { return !w.Rule.Spec.Mode.Propagates() || !w.Cache.Synced() })
		return Verdict{afterReading(subtreeReads(f, f.with(to), members, kinds), func(f Facts) Verdict {
			return append(confirmAddonCollisions(addonCollisions(f, f.with(to), members)),
				confirmCollisions(func() []propagate.Collision { return sourceCollisions(f, f.with(to), members, kinds) }))
		})}
	})
}

// subtreeReads covers the first few members of a subtree, and its nearest ancestors.
func subtreeReads(f, after Facts, members []string, kinds []WatchedKind) (reads Reads) {
	nearest := slices.Clone(firstFew(members))
	for _, ancestor := range firstFew(after.trace(members[0]).Ancestors()) {
		nearest = append(nearest, ancestor.Name)
	}
	for _, namespace := range nearest {
		for _, kind := range kinds {
			reads.Prefetch = append(reads.Prefetch, ObjectKey{Kind: kind.Rule.Kind, Namespace: namespace})
		}
	}
	for _, member := range firstFew(members) {
		if f.Node(member).Exists() {
			for _, want := range f.Addons.Set().Place(after.trace(member), after).Supply.Wants {
				reads.list(want.Kind, member)
			}
		}
	}
	return reads
}

func addonCollisions(f, after Facts, members []string) (found []propagate.Collision) {
	set := f.Addons.Set()
	for _, member := range members {
		earlier := func() *addon.Placement { return set.Place(f.trace(member), f) }
		found = append(found, newAddonCollisions(f, member, set.Place(after.trace(member), after), earlier)...)
	}
	return found
}

func sourceCollisions(f, after Facts, members []string, kinds []WatchedKind) (found []propagate.Collision) {
	for _, member := range members {
		was, will := propagate.To(f.trace(member)), propagate.To(after.trace(member))
		for _, kind := range kinds {
			if collisions := propagate.Collisions(will, kind.Rule, kind.Cache); len(collisions) > 0 {
				found = append(found, propagate.NewCollisions(propagate.Collisions(was, kind.Rule, kind.Cache), collisions)...)
			}
		}
	}
	return found
}

// confirmCollisions refuses the collisions that find sees in the cache, if it still sees them after live reads.
func confirmCollisions(find func() []propagate.Collision, waivers ...Right) Step {
	var reads Reads
	for _, c := range firstFew(find()) {
		reads.Objects = append(reads.Objects, ObjectKey{c.Kind, c.In, c.Name}, ObjectKey{c.Kind, c.From, c.Name})
	}
	return when(len(reads.Objects) > 0, afterReading(reads, func(Facts) Verdict { return refuseCollisions(find(), waivers...) }))
}

// refuseCollisions refuses the request. A requester who holds one of the waivers gets a warning instead.
func refuseCollisions(found []propagate.Collision, waivers ...Right) Verdict {
	refused, v := displacements(found, propagate.Collision.String)
	if len(refused) == 0 {
		return v
	}
	refusal := conflict(api.RefusalCollision, "%s; rename or delete one of each pair, or keep the source away with the annotation %s%s",
		describeCollisions(refused, propagate.Collision.String), api.AnnotationTreeSelect, overwriteHint(refused))
	return append(v, refusal.unless(waivers...).warn("%v", refusal.Err))
}

// displacements turns the collisions that were asked for into a warning, which a dry run shows too. It returns the others.
func displacements(found []propagate.Collision, describe func(propagate.Collision) string) (others []propagate.Collision, v Verdict) {
	var wanted []propagate.Collision
	for _, c := range found {
		if c.Overwrite {
			wanted = append(wanted, c)
		} else {
			others = append(others, c)
		}
	}
	return others, Verdict{when(len(wanted) > 0, warning("as %s asks, %s", api.AnnotationOverwrite, describeCollisions(wanted, describe)))}
}

func describeCollisions(found []propagate.Collision, describe func(propagate.Collision) string) string {
	described := make([]string, len(found))
	for i, c := range found {
		described[i] = describe(c)
	}
	return abridge(described)
}

func overwriteHint(found []propagate.Collision) string {
	if slices.ContainsFunc(found, func(c propagate.Collision) bool { return c.Kind.AncestorWins() }) {
		return "; or annotate the policy " + api.AnnotationOverwrite + "=true, so that it replaces the other"
	}
	return ""
}
