package webhook

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// addonCluster is the addon.Cluster of one request. What has been read live goes before the view.
type addonCluster struct {
	tree.Nodes
	Addons

	kinds   *kinds.Set
	catalog propagate.Catalog
	live    map[objectKey]*propagate.Object
}

type objectKey struct {
	kind            propagate.Kind
	namespace, name string
}

func (a addonAdmission) newAddonCluster(nodes tree.Nodes) *addonCluster {
	return &addonCluster{Nodes: nodes, Addons: a.addons, kinds: a.kinds.Current(), live: map[objectKey]*propagate.Object{}}
}

func (c *addonCluster) Kind(groupKind schema.GroupKind) (propagate.Kind, error) {
	known := []propagate.Kind{propagate.Roles(), propagate.RoleBindings(), propagate.ServiceAccounts()}
	for _, tracked := range c.kinds.Watched {
		known = append(known, tracked.Kind)
	}
	if i := slices.IndexFunc(known, func(kind propagate.Kind) bool { return kind.GroupVersionKind().GroupKind() == groupKind }); i >= 0 {
		return known[i], nil
	}
	kind, failure := c.catalog.FindKind(groupKind)
	if failure != nil {
		return kind, failure
	}
	return kind, nil
}

func (c *addonCluster) Object(kind propagate.Kind, namespace, name string) *propagate.Object {
	if object, read := c.live[objectKey{kind, namespace, name}]; read {
		return object
	}
	if tracked, found := c.kinds.Find(kind.GroupResource()); found {
		return tracked.Get(namespace, name)
	}
	return nil
}

// load reads live the objects of a kind that could be in an add-on's way. A failure only makes the check miss
// a collision, which propagation then finds.
func (a addonAdmission) load(ctx context.Context, cluster *addonCluster, kind propagate.Kind, options ...client.ListOption) {
	access, err := a.kinds.Open(kind)
	var listed []*propagate.Object
	if err == nil {
		listed, _, err = access.List(ctx, append(options, kinds.OwnObjects())...)
	}
	if err != nil {
		logr.FromContextOrDiscard(ctx).V(1).Info("Checking an add-on for collisions from the cache", "kind", kind.String(), "cause", err.Error())
	}
	for _, object := range listed {
		cluster.live[objectKey{kind, object.Namespace, object.Name}] = object
	}
}

// checkEffect refuses an Addon that would overwrite users' own objects, and warns of what else it runs into.
func (a addonAdmission) checkEffect(ctx context.Context, r *request, before *api.Addon, proposed *addon.Addon, cluster *addonCluster, targets []tree.Lineage) error {
	a.loadFor(ctx, cluster, proposed, targets)
	if obstacle := proposed.HomeObstacle(cluster); obstacle != nil && obstacle.Reason != api.ReasonHomeMissing {
		r.warn("%s", obstacle.Message)
	}
	if note := proposed.AccountNote(cluster); note != "" {
		r.warn("%s", note)
	}
	was := a.addons.Set().Without(proposed.Name)
	will := was.With(proposed)
	if before != nil {
		was = was.With(addon.Compile(before))
	}
	var collisions []addon.Collision
	conflicts, replaced := sets.New[string](), map[string][]string{}
	for _, target := range targets {
		self, placement := target.Self(), will.Place(target, cluster)
		if found := placement.Collisions(self.Name, cluster); len(found) > 0 {
			collisions = append(collisions, addon.NewCollisions(was.Place(target, cluster).Collisions(self.Name, cluster), found)...)
		}
		for _, lost := range placement.Conflicts {
			if lost.Addon == proposed.Name {
				conflicts.Insert(lost.Message)
			}
		}
		for key, label := range placement.Labels {
			own, present := self.Namespace.Labels[key]
			if label.Addon == proposed.Name && present && own != label.Value && !slices.Contains(self.RecordedLabels(), key) {
				replaced[key] = append(replaced[key], fmt.Sprintf("%s (%s)", self.Name, own))
			}
		}
	}
	r.warnings = append(r.warnings, fewOf(sets.List(conflicts))...)
	for _, key := range fewOf(slices.Sorted(maps.Keys(replaced))) {
		r.warn("the add-on replaces, for good, the value of the label %q in: %s; to spare a namespace, list it in spec.targets.exclude", key, some(replaced[key]))
	}
	return a.refuseAddonCollisions(ctx, collisions)
}

// loadFor reads a few targets one by one. For more, a kind that is watched goes by the cache, and any other is listed whole.
func (a addonAdmission) loadFor(ctx context.Context, cluster *addonCluster, proposed *addon.Addon, targets []tree.Lineage) {
	if home := proposed.HomeName(); home != "" {
		a.load(ctx, cluster, propagate.ServiceAccounts(), client.InNamespace(home))
	}
	loaded := sets.New[schema.GroupVersionKind]()
	for _, object := range proposed.Objects() {
		kind, err := cluster.Kind(object.Kind.GroupKind())
		if err != nil || loaded.Has(object.Kind) {
			continue
		}
		loaded.Insert(object.Kind)
		if len(targets) <= liveNamespaces {
			for _, target := range targets {
				a.load(ctx, cluster, kind, client.InNamespace(target.Self().Name))
			}
		} else if tracked, found := cluster.kinds.Find(kind.GroupResource()); !found || !tracked.Synced() {
			a.load(ctx, cluster, kind)
		}
	}
}

// checkMovedSubtree refuses a move that would bring an add-on's object to a user's own.
func (a addonAdmission) checkMovedSubtree(ctx context.Context, after tree.Graph, members []string) error {
	set, settings := a.addons.Set(), a.view.Settings()
	if len(set.All()) == 0 {
		return nil
	}
	was, will := a.newAddonCluster(a.view), a.newAddonCluster(after)
	was.live = will.live
	var collisions []addon.Collision
	for i, member := range members {
		placement := set.Place(settings.Trace(after, member), will)
		if i < liveNamespaces && a.view.Node(member).Exists() {
			for kind := range placement.Kinds() {
				a.load(ctx, will, kind, client.InNamespace(member))
			}
		}
		if found := placement.Collisions(member, will); len(found) > 0 {
			collisions = append(collisions, addon.NewCollisions(set.Place(a.view.Trace(member), was).Collisions(member, was), found)...)
		}
	}
	return a.refuseAddonCollisions(ctx, collisions)
}

// refuseAddonCollisions refuses once a live read shows that one of the objects is still there.
func (a addonAdmission) refuseAddonCollisions(ctx context.Context, collisions []addon.Collision) error {
	var described []string
	for _, collision := range collisions {
		if tracked, found := a.kinds.Current().Find(collision.Kind.GroupResource()); found && len(described) == 0 {
			if _, present, err := tracked.Read(ctx, collision.In, collision.Name); err != nil {
				return err
			} else if !present {
				continue
			}
		}
		described = append(described, collision.String())
	}
	if len(described) == 0 {
		return nil
	}
	return conflict("%s; rename or delete one of each pair, or list the namespace in the Addon's spec.targets.exclude", some(described))
}
