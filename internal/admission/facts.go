package admission

import (
	"iter"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Facts are what a rule knows. The graph and the watched kinds are caches, which Reads update in place.
type Facts struct {
	tree.Graph

	// These are lookups in the forest that a graph does not have.
	Names          func() []string
	Anchor         func(namespace, name string) *api.SubnamespaceAnchor
	AnchorsIn      func(namespace string) iter.Seq[*api.SubnamespaceAnchor]
	ExternalBelow  func(name string) string
	FewDescendants func(name string, most int) (descendants []string, few bool)

	Settings          tree.Settings
	SubnamespaceRules *api.SubnamespaceRules
	Addons            Addons
	Copier            propagate.Copier
	Watched           []WatchedKind
	// KnownKinds is from the last discovery. It serves the rules that tenants can trigger, since a discovery is costly.
	KnownKinds propagate.Catalog
	// Quotas is nil if hierarchical quotas are turned off.
	Quotas quota.UsageReader
	User   string
	Now    metav1.Time

	// The rest answer the Reads of the same names, in the same order. Only Catalog is kept for later rules.
	Catalog      propagate.Catalog
	Lists        []Listing
	Rights       []bool
	ClusterRoles []*rbacv1.ClusterRole
	DryRuns      []error
	// Raced says that Reads.Move could not be recorded, because of another one.
	Raced bool
	// RelatedMoves are in flight above or below Reads.Move.
	RelatedMoves policy.PendingMoves
}

// Reads name what must be fetched from the API server before a rule is asked.
type Reads struct {
	// Ancestry reads these namespaces and all their ancestors. NearAncestry reads only the nearest ones and the root.
	Ancestry, NearAncestry []string
	// Members reads which namespaces lie below this one. Subtree reads their HierarchyConfigurations too.
	Members, Subtree string
	// Configuration reads the HNCConfiguration, and Catalog the kinds that the cluster serves.
	Configuration, Catalog bool
	// Quotas reads the hierarchical quotas in these namespaces.
	Quotas []string
	// Objects reads objects of watched kinds into the cache. Prefetch does too, but gives up on a read that fails or is slow.
	Objects, Prefetch []ObjectKey
	// Lists lists users' own objects, whether or not their kind is watched.
	Lists []ObjectKey
	// Rights asks which of these the requester holds.
	Rights []Right
	// ClusterRoles reads these by name. The answer is nil for one that is missing, or that the manager may not read.
	ClusterRoles []string
	// DryRuns creates these objects, as the manager, without storing them.
	DryRuns []Object
	// Move records a change of parent or a deletion as in flight, unless the request is a dry run.
	Move *policy.PendingMove
}

// Object is a whole object of any kind.
type Object interface {
	metav1.Object
	runtime.Object
}

func (r *Reads) list(kind propagate.Kind, namespace string) {
	if key := (ObjectKey{Kind: kind, Namespace: namespace}); !slices.Contains(r.Lists, key) {
		r.Lists = append(r.Lists, key)
	}
}

// ObjectKey names an object. An empty name or namespace stands for all.
type ObjectKey struct {
	Kind            propagate.Kind
	Namespace, Name string
}

// Listing is the answer to one of Reads.Lists.
type Listing struct {
	Kind    propagate.Kind
	Objects propagate.Objects
	Err     error
}

// Addons are the add-ons in effect.
type Addons interface {
	Set() addon.Set
	// Writable reports whether the manager may write in a namespace.
	Writable(namespace string) bool
}

// WatchedKind is a kind whose objects are cached.
type WatchedKind struct {
	Rule  propagate.Rule
	Cache interface {
		propagate.Inventory
		Get(namespace, name string) *propagate.Object
		Named(name string) []*propagate.Object
		Synced() bool
	}
}

func (f Facts) trace(name string) tree.Lineage { return f.Settings.Trace(f.Graph, name) }

// with returns the facts as they would be with this node in place.
func (f Facts) with(node tree.Node) Facts {
	f.Graph = tree.With(f.Graph, node)
	return f
}

func (f Facts) watched(kind schema.GroupKind) (WatchedKind, bool) {
	if i := slices.IndexFunc(f.Watched, func(w WatchedKind) bool { return w.Rule.Kind.GroupKind() == kind }); i >= 0 {
		return f.Watched[i], true
	}
	return WatchedKind{}, false
}

// Kind implements addon.Cluster.
func (f Facts) Kind(groupKind schema.GroupKind) (propagate.Kind, error) {
	if watched, found := f.watched(groupKind); found {
		return watched.Rule.Kind, nil
	}
	// Every cluster has the three kinds that an add-on's rules need, even if discovery has failed.
	for _, kind := range []propagate.Kind{propagate.Roles(), propagate.RoleBindings(), propagate.ServiceAccounts()} {
		if kind.GroupKind() == groupKind {
			return kind, nil
		}
	}
	return f.Catalog.Kind(groupKind)
}

// Writable implements addon.Cluster.
func (f Facts) Writable(namespace string) bool { return f.Addons.Writable(namespace) }

// Object implements addon.Cluster. It prefers an object that was listed live to the cache.
func (f Facts) Object(kind propagate.Kind, namespace, name string) *propagate.Object {
	for _, listing := range f.Lists {
		for _, object := range listing.Objects[namespace] {
			if listing.Kind == kind && object.Name == name {
				return object
			}
		}
	}
	if watched, found := f.watched(kind.GroupKind()); found {
		return watched.Cache.Get(namespace, name)
	}
	return nil
}
