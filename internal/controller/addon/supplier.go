package addon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
)

const (
	// readLifetime is how long one live read of an Addon vouches for deleting its objects.
	readLifetime    = time.Second
	rememberedReads = 256
)

var errCRDGone = errors.New("the CRD of Addons is being deleted, so a missing Addon means nothing; install it again")

// Supplier tells propagation what the add-ons place.
type Supplier struct {
	registry *Registry
	flights  singleflight.Group
	checked  *cache.LRUExpireCache
}

// NewSupplier supplies the registry's add-ons.
func NewSupplier(registry *Registry) *Supplier {
	return &Supplier{registry: registry, checked: cache.NewLRUExpireCache(rememberedReads)}
}

// Mark is the label on the objects of add-ons.
func (*Supplier) Mark() propagate.Mark { return propagate.MarkAddon }

// Supply is what the add-ons place in a namespace.
func (s *Supplier) Supply(to *propagate.Destination) propagate.Supply {
	current := s.registry.snapshot()
	supply := current.set.Place(to.Lineage, current).Supply
	supply.Revision = current.revision
	return supply
}

// Withdrawn reports whether the Addon that placed an object is deleted or disabled.
func (s *Supplier) Withdrawn(ctx context.Context, doomed *propagate.Object) (bool, error) {
	if err := s.Confirm(ctx, nil, doomed); err != nil {
		return false, err
	}
	stored := s.registry.addons.Get("", doomed.Origin.Name)
	return stored == nil || !stored.Spec.IsEnabled(), nil
}

// Confirm reads live the Addon that placed an object, and its home: once for all the namespaces that lose something.
func (s *Supplier) Confirm(ctx context.Context, _ *propagate.Destination, doomed *propagate.Object) error {
	name := doomed.Origin.Name
	// The label's value can be a user's text, which may not even fit in a URL.
	if _, recent := s.checked.Get(name); recent || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil
	}
	_, err, _ := s.flights.Do(name, func() (any, error) {
		err := s.refresh(ctx, name)
		if err == nil {
			s.checked.Add(name, struct{}{}, readLifetime)
		}
		return struct{}{}, err
	})
	return err
}

func (s *Supplier) refresh(ctx context.Context, name string) error {
	r := s.registry
	if err := r.addons.Refresh(ctx, "", name); err != nil {
		return err
	}
	if stored := r.addons.Get("", name); stored != nil {
		if stored.Spec.Home == nil {
			return nil
		}
		return r.view.Refresh(ctx, stored.Spec.Home.Namespace)
	}
	served, err := r.served(ctx)
	if !served && err == nil {
		return errCRDGone
	}
	return err
}

// snapshot is the addon.Cluster of one moment.
type snapshot struct {
	*state
	tree.Nodes

	writable tree.Scope
	kinds    *view.Kinds
}

func (r *Registry) snapshot() snapshot {
	return snapshot{state: r.current.Load(), Nodes: r.view, writable: r.writable, kinds: r.view.Kinds()}
}

// watched returns the index of a kind that is tracked for add-ons, and has been listed.
func (s snapshot) watched(kind schema.GroupKind) (view.Tracked, error) {
	if why, unavailable := s.kinds.Unavailable[kind]; unavailable {
		return view.Tracked{}, errors.New(why)
	}
	i := slices.IndexFunc(s.kinds.Tracked, func(t view.Tracked) bool {
		return t.Kind.GroupVersionKind().GroupKind() == kind && slices.Contains(t.RequiredFor, propagate.MarkAddon)
	})
	if i < 0 {
		return view.Tracked{}, addon.ErrPending
	}
	tracked := s.kinds.Tracked[i]
	if tracked.Synced() {
		return tracked, nil
	}
	if err := tracked.Err(); err != nil {
		return tracked, err
	}
	return tracked, addon.ErrPending
}

// Kind admits a kind only once it is on record, so that no crash can leave an object that nothing remembers.
func (s snapshot) Kind(kind schema.GroupKind) (propagate.Kind, error) {
	tracked, err := s.watched(kind)
	switch {
	case err != nil:
		return propagate.Kind{}, err
	case slices.Contains(s.recorded, kind):
		return tracked.Kind, nil
	case s.recordErr != nil:
		return propagate.Kind{}, fmt.Errorf("the kind cannot be recorded in the HNCConfiguration: %w", s.recordErr)
	}
	return propagate.Kind{}, addon.ErrPending
}

func (s snapshot) Object(kind propagate.Kind, namespace, name string) *propagate.Object {
	if tracked, found := s.kinds.Find(kind.GroupResource()); found {
		return tracked.Get(namespace, name)
	}
	return nil
}

func (s snapshot) Writable(namespace string) bool { return s.writable.AdmitsName(namespace) }
