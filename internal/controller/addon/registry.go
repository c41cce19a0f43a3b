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
		compiled := addon.Compile(after)
		r.publish(work.Revoke, func(next *state) bool {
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
	r.publish(work.Bulk, func(next *state) bool {
		same := slices.Equal(next.recorded, recorded)
		next.recorded = recorded
		return !same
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
	r.publish(work.Revoke, func(next *state) bool {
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

// publish makes a new state, if change reports true, and has every namespace planned again in the given lane.
// A changed add-on uses the revocation lane, because its Roles and its labels can both take access away.
func (r *Registry) publish(lane work.Lane, change func(next *state) bool) {
	if !r.advance(change) {
		return
	}
	r.Replan(lane, r.View.Names()...)
	r.changed()
}

func (r *Registry) advance(change func(next *state) bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := *r.current.Load()
	if !change(&next) {
		return false
	}
	next.revision++
	// Set the labels first, so that a report with the new revision always includes them.
	r.View.SetLabelSource(next.set)
	r.Kinds.Require(propagate.MarkAddon, addon.SortedKinds(next.placedKinds().Insert(next.recorded...))...)
	r.current.Store(&next)
	return true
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
