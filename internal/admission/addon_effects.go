package admission

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// objectReads lists the objects that could collide with the add-on's. With few targets it lists each of them.
// With more, it leaves a watched kind to the cache, and lists any other kind across the cluster.
func (c addonChange) objectReads(f Facts, targets []tree.Lineage) (reads Reads) {
	if home := c.proposed.HomeName(); home != "" {
		reads.list(propagate.ServiceAccounts(), home)
	}
	var kinds []schema.GroupKind
	for _, object := range c.proposed.Objects() {
		kinds = append(kinds, object.Kind.GroupKind())
	}
	for _, entry := range c.proposed.Copies {
		kinds = append(kinds, entry.Kind.GroupKind())
	}
	for _, groupKind := range kinds {
		kind, err := f.Kind(groupKind)
		switch watched, found := f.watched(groupKind); {
		case err != nil:
		case len(targets) <= liveNamespaces:
			for _, target := range targets {
				reads.list(kind, target.Self().Name)
			}
		case !found || !watched.Cache.Synced():
			reads.list(kind, "")
		}
	}
	return reads
}

// effects refuses an Addon that would overwrite users' own objects. It warns about its home, about conflicts with
// older add-ons, and about the namespace labels that it replaces.
func (c addonChange) effects(f Facts, targets []tree.Lineage) (v Verdict) {
	if problem := c.proposed.CheckHome(f); problem != nil && problem.Reason != api.ReasonHomeMissing {
		v = append(v, warning("%s", problem.Message))
	}
	note := c.proposed.AccountNote(f)
	v = append(v, when(note != "", warning("%s", note)))
	others := f.Addons.Set().Without(c.proposed.Name)
	was, will := others.With(c.old), others.With(c.proposed)
	var collisions []propagate.Collision
	conflicts, replaced := sets.New[string](), map[string][]string{}
	for _, target := range targets {
		self, placement := target.Self(), will.Place(target, f)
		collisions = append(collisions, newAddonCollisions(f, self.Name, placement, func() *addon.Placement { return was.Place(target, f) })...)
		for _, lost := range placement.Conflicts {
			if lost.Addon == c.proposed.Name {
				conflicts.Insert(lost.Message)
			}
		}
		for key, label := range placement.Labels {
			own, present := self.Namespace.Labels[key]
			if label.Addon == c.proposed.Name && present && own != label.Value && !slices.Contains(self.RecordedLabels(), key) {
				replaced[key] = append(replaced[key], fmt.Sprintf("%s (%s)", self.Name, own))
			}
		}
	}
	v = append(v, Step{Warnings: firstFew(sets.List(conflicts))})
	for _, key := range firstFew(slices.Sorted(maps.Keys(replaced))) {
		v = append(v, warning("the add-on permanently replaces the value of the label %q in: %s; to keep a namespace's own value, list it in spec.targets.exclude", key, abridge(replaced[key])))
	}
	return append(v, confirmAddonCollisions(collisions)...)
}

// newAddonCollisions lists a placement's collisions, leaving out those that the earlier placement had too.
func newAddonCollisions(f Facts, namespace string, placement *addon.Placement, earlier func() *addon.Placement) []propagate.Collision {
	found := placement.Collisions(namespace, f)
	if len(found) == 0 {
		return nil
	}
	old := earlier().Collisions(namespace, f)
	return slices.DeleteFunc(found, func(c propagate.Collision) bool { return slices.Contains(old, c) })
}

// confirmAddonCollisions refuses as soon as a live read shows that one of the objects is still there.
func confirmAddonCollisions(all []propagate.Collision) Verdict {
	describe := func(c propagate.Collision) string {
		return fmt.Sprintf("%s %q of add-on %q would overwrite the one in %q", c.Kind.Name, c.Name, c.From, c.In)
	}
	found, v := displacements(all, describe)
	if len(found) == 0 {
		return v
	}
	first := found[0]
	return append(v, afterReading(Reads{Objects: []ObjectKey{{first.Kind, first.In, first.Name}}}, func(f Facts) Verdict {
		if kind, watched := f.watched(first.Kind.GroupKind()); watched && kind.Cache.Get(first.In, first.Name) == nil {
			return confirmAddonCollisions(found[1:])
		}
		return Verdict{conflict(api.RefusalCollision, "%s; rename or delete one of each pair, or list the namespace in the Addon's spec.targets.exclude%s",
			describeCollisions(found, describe), overwriteHint(found))}
	}))
}
