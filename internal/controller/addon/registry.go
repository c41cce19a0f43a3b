// Package addon tells the propagation controller which objects and labels the add-ons place. It also creates their home
// namespaces, records their kinds, and writes their status.
package addon

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/store"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/internal/work"
)

// crdRecheck is how often to look whether the CRD of Addons is back.
const crdRecheck = 5 * time.Second

// Registry holds the add-ons in effect. Every replica runs one, since admission needs their labels.
type Registry struct {
	*controller.Env

	writable tree.Scope
	addons   *store.Store[*api.Addon]
	// configurations is a second cache of the HNCConfiguration. It tells us the recorded kinds before the view has synced.
	configurations *store.Store[*api.HNCConfiguration]
	// deletions holds the names of deleted Addons. They stay in effect until a live read confirms the deletion.
	deletions *work.Queue
	reads     *store.SharedReads
	// changed is called after any change to an Addon or to the state.
	changed func()

	// mu orders the changes to current.
	mu      sync.Mutex
	current atomic.Pointer[state]
}

// state is what supplies are made from. It never changes: the registry replaces it.
type state struct {
	set addon.Set
	// recorded are the kinds in the HNCConfiguration's record, and recordErr is why it cannot be extended.
	recorded  []schema.GroupKind
	recordErr error
	// revision rises with every change to the state.
	revision uint64
	// revisionIn is the latest revision that changed something in each namespace.
	revisionIn map[string]uint64
}

// NewRegistry adds its stores to the view, so call it before the view starts.
func NewRegistry(env *controller.Env) (*Registry, error) {
	writable, err := addon.WritableScope(env.Flags)
	if err != nil {
		return nil, err
	}
	r := &Registry{Env: env, writable: writable, deletions: env.Scheduler.NewQueue("addon-departures"), reads: store.NewSharedReads(), changed: func() {}}
	r.current.Store(&state{})
	r.addons = view.AddStore(env.View, api.ResourceAddons, &api.Addon{}, &api.AddonList{}, r.addonChanged)
	r.configurations = view.AddStore(env.View, api.ResourceConfigurations, &api.HNCConfiguration{}, &api.HNCConfigurationList{}, r.configurationChanged)
	env.Kinds.ObjectChanges.Subscribe(r.objectChanged)
	return r, nil
}

// objectChanged keeps a namespace managed for as long as it holds an add-on's object.
func (r *Registry) objectChanged(change kinds.ObjectChange) {
	placed := func(object *propagate.Object) bool { return object != nil && object.Origin.Mark == propagate.MarkAddon }
	if object := cmp.Or(change.After, change.Before); placed(change.Before) != placed(change.After) {
		r.View.SetInUse(object.Namespace, change.Kind.String()+"/"+object.Name, placed(change.After))
	}
}

// Start confirms deletions until ctx ends.
func (r *Registry) Start(ctx context.Context) error {
	r.deletions.Run(ctx, r.confirmDeletion)
	return nil
}

// Set returns the add-ons in effect.
func (r *Registry) Set() addon.Set { return r.current.Load().set }

// Writable reports whether the manager may write in a namespace.
func (r *Registry) Writable(namespace string) bool { return r.writable.AdmitsName(namespace) }

func (r *Registry) addonChanged(before, after *api.Addon) {
	switch {
	case after == nil:
		r.deletions.Add(work.Revoke, before.Name)
	case before == nil || before.UID != after.UID || before.Generation != after.Generation || addon.CompareAge(before, after) != 0:
		// An add-on that was off before takes nothing away, unless its labels make a selector choose differently.
		compiled, lane := addon.Compile(after), work.Revoke
		if earlier := r.Set().Find(after.Name); (earlier == nil || !earlier.On()) && len(after.Spec.NamespaceLabels) == 0 {
			lane = work.Bulk
		}
		r.publish(lane, named(after.Name), func(next *state) bool {
			next.set = next.set.With(compiled)
			return true
		})
	default:
		r.changed()
	}
}

func (r *Registry) configurationChanged(before, after *api.HNCConfiguration) {
	if after == nil {
		return
	}
	recorded := addon.RecordedKinds(after)
	var changed sets.Set[schema.GroupKind]
	r.publish(work.Bulk, func(a *addon.Addon) bool { return placesAny(a, changed) }, func(next *state) bool {
		changed = sets.New(next.recorded...).SymmetricDifference(sets.New(recorded...))
		next.recorded = recorded
		return changed.Len() > 0
	})
	if before == nil {
		r.changed()
	}
}

// confirmDeletion drops a deleted Addon, unless it was deleted along with its CRD. Uninstalling Espalier must not remove policy.
func (r *Registry) confirmDeletion(ctx context.Context, turn work.Turn) error {
	if served, err := r.served(ctx); !served {
		r.deletions.AddAfter(work.Retry, turn.Key, crdRecheck)
		return err
	}
	r.publish(work.Revoke, named(turn.Key), func(next *state) bool {
		next.set = next.set.Without(turn.Key)
		return r.addons.Get("", turn.Key) == nil
	})
	return nil
}

// served reads live whether the Addon CRD exists and is not being deleted.
func (r *Registry) served(ctx context.Context) (bool, error) {
	crd, err := r.View.RefreshCRD(ctx, api.ResourceAddons)
	return crd != nil, err
}

// publish makes a new state, if change reports true. The namespaces that the concerned add-ons reach, before or after,
// are planned again in the given lane.
func (r *Registry) publish(lane work.Lane, concerned func(*addon.Addon) bool, change func(next *state) bool) {
	addons, reached, changed := r.advance(concerned, change)
	if !changed {
		return
	}
	r.changed()
	// Nothing can be placed until a new kind is watched and recorded, and each of those asks for the plans again.
	if lane == work.Bulk && len(addons) == 1 && addons[0].On() && r.snapshot().awaitsKind(addons[0]) {
		return
	}
	// Look again, because a namespace that has only just become a target may have been planned with the earlier state.
	r.Replan(lane, sets.List(sets.New(reached...).Insert(r.reachedBy(addons)...))...)
}

func (r *Registry) advance(concerned func(*addon.Addon) bool, change func(next *state) bool) (addons []*addon.Addon, reached []string, changed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	previous := r.current.Load()
	next := *previous
	if !change(&next) {
		return nil, nil, false
	}
	addons = slices.DeleteFunc(sets.New(previous.set.All()...).Insert(next.set.All()...).UnsortedList(), func(a *addon.Addon) bool { return !concerned(a) })
	reached = r.reachedBy(addons)
	next.revision, next.revisionIn = next.revision+1, map[string]uint64{}
	for name, revision := range previous.revisionIn {
		if r.View.Node(name).Exists() {
			next.revisionIn[name] = revision
		}
	}
	for _, name := range reached {
		next.revisionIn[name] = next.revision
	}
	// Set the labels first, so that a report with the new revision always includes them.
	r.View.SetLabelSource(next.set)
	r.Kinds.Require(propagate.MarkAddon, addon.SortedKinds(next.placedKinds().Insert(next.recorded...))...)
	r.current.Store(&next)
	return addons, reached, true
}

// reachedBy lists the homes and the targets of these add-ons. A halted namespace is no target, but may hold their objects.
func (r *Registry) reachedBy(addons []*addon.Addon) []string {
	if len(addons) == 0 {
		return nil
	}
	// An add-on with an invalid spec keeps its objects where it had placed them.
	if slices.ContainsFunc(addons, func(a *addon.Addon) bool { return len(a.Problems) > 0 }) {
		return r.View.Names()
	}
	return slices.DeleteFunc(r.View.Names(), func(name string) bool {
		candidate := addon.Consider(r.View.Trace(name))
		return !candidate.Self().Exists() ||
			!candidate.Halted() && !slices.ContainsFunc(addons, func(a *addon.Addon) bool { return a.HomeName() == name || a.Targets(candidate) })
	})
}

func named(name string) func(*addon.Addon) bool {
	return func(a *addon.Addon) bool { return a.Name == name }
}

func placesAny(a *addon.Addon, kinds sets.Set[schema.GroupKind]) bool {
	return slices.ContainsFunc(a.Kinds(), func(kind schema.GroupVersionKind) bool { return kinds.Has(kind.GroupKind()) })
}

// placedKinds returns the kinds of the enabled add-ons.
func (s *state) placedKinds() sets.Set[schema.GroupKind] {
	kinds := sets.New[schema.GroupKind]()
	for _, a := range s.set.All() {
		for _, kind := range a.Kinds() {
			if a.On() {
				kinds.Insert(kind.GroupKind())
			}
		}
	}
	return kinds
}

// idle reports whether there are no add-ons, and no objects left to clean up.
func (s *state) idle() bool { return len(s.set.All())+len(s.recorded) == 0 }
