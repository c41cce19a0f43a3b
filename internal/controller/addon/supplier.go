package addon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/espalier-k8s/espalier/internal/addon"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
)

var errCRDGone = errors.New("the CRD of Addons is being deleted, so a missing Addon means nothing; install it again")

// Mark is the label on the objects of add-ons. With Supply and Confirm, it makes the registry a propagation.Supplier.
func (*Registry) Mark() propagate.Mark { return propagate.MarkAddon }

// Supply returns what the add-ons place in a namespace.
func (r *Registry) Supply(to *propagate.Destination) propagate.Supply {
	current := r.snapshot()
	supply := current.set.Place(to.Lineage, current).Supply
	supply.Revision = current.revisionIn[to.Self().Name]
	for i, want := range supply.Wants {
		if want.Template != "" && !r.rolledOut(current.set.Find(want.Origin.Name)) {
			supply.Wants[i].Template = ""
		}
	}
	return supply
}

// rolledOut asks the latest status. Until the add-on has reached every target, an outdated object
// could be mistaken for a current one, if a mutating webhook undoes the edit in the namespace that serves as the example.
func (r *Registry) rolledOut(a *addon.Addon) bool {
	stored := r.addons.Get("", a.Name)
	return stored != nil && stored.UID == a.UID && a.RolledOut(stored.Status)
}

// Confirm reads the object's Addon and its home namespace live. All the namespaces that lose an object share those reads.
func (r *Registry) Confirm(ctx context.Context, step propagate.Step, readLineage func() (view.Live, error)) error {
	// The name comes from a label, so it may not be one that can be requested.
	name := step.Have.Origin.Name
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		if err := r.reads.Do(name, func() error { return r.refresh(ctx, name) }); err != nil {
			return err
		}
	}
	// A deleted or disabled add-on places nothing anywhere, so the namespace's ancestors do not matter.
	if stored := r.addons.Get("", name); step.Action == propagate.Delete && (stored == nil || !stored.Spec.IsEnabled()) {
		return nil
	}
	_, err := readLineage()
	return err
}

func (r *Registry) refresh(ctx context.Context, name string) error {
	if err := r.addons.Refresh(ctx, "", name); err != nil {
		return err
	}
	if stored := r.addons.Get("", name); stored != nil {
		if stored.Spec.Home == nil {
			return nil
		}
		_, err := r.View.Refresh(ctx, stored.Spec.Home.Namespace)
		return err
	}
	if served, err := r.served(ctx); !served {
		return cmp.Or(err, errCRDGone)
	}
	return nil
}

// snapshot implements addon.Cluster with the state of one moment.
type snapshot struct {
	*state
	tree.Nodes

	writable tree.Scope
	kinds    *kinds.Set
}

func (r *Registry) snapshot() snapshot {
	return snapshot{state: r.current.Load(), Nodes: r.View, writable: r.writable, kinds: r.Kinds.Current()}
}

// watched returns a kind that is watched for add-ons and has been listed.
func (s snapshot) watched(kind schema.GroupKind) (kinds.Watched, error) {
	if why, unavailable := s.kinds.Unavailable[kind]; unavailable {
		return kinds.Watched{}, errors.New(why)
	}
	i := slices.IndexFunc(s.kinds.Watched, func(t kinds.Watched) bool {
		return t.Kind.GroupKind() == kind && slices.Contains(t.RequiredFor, propagate.MarkAddon)
	})
	if i < 0 {
		return kinds.Watched{}, addon.ErrPending
	}
	watched := s.kinds.Watched[i]
	if watched.Synced() {
		return watched, nil
	}
	return watched, cmp.Or(watched.Err(), addon.ErrPending)
}

// Kind allows a kind only after it has been recorded, so that a crash cannot leave objects that nobody cleans up.
func (s snapshot) Kind(kind schema.GroupKind) (propagate.Kind, error) {
	watched, err := s.watched(kind)
	switch {
	case err != nil:
		return propagate.Kind{}, err
	case slices.Contains(s.recorded, kind):
		return watched.Kind, nil
	case s.recordErr != nil:
		return propagate.Kind{}, fmt.Errorf("the kind cannot be recorded in the HNCConfiguration: %w", s.recordErr)
	}
	return propagate.Kind{}, addon.ErrPending
}

func (s snapshot) awaitsKind(a *addon.Addon) bool {
	return slices.ContainsFunc(a.Kinds(), func(kind schema.GroupVersionKind) bool {
		_, err := s.Kind(kind.GroupKind())
		return errors.Is(err, addon.ErrPending)
	})
}

func (s snapshot) Object(kind propagate.Kind, namespace, name string) *propagate.Object {
	if watched, found := s.kinds.Find(kind.GroupResource()); found {
		return watched.Get(namespace, name)
	}
	return nil
}

func (s snapshot) Writable(namespace string) bool { return s.writable.AdmitsName(namespace) }
