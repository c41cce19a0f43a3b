package view

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Kinds is the HNCConfiguration as it is in effect. It never changes; the view makes a new one.
type Kinds struct {
	// Configuration is the version that was resolved; nil if there is none.
	Configuration *api.HNCConfiguration
	// Rules hold Roles, RoleBindings and each valid entry.
	Rules []propagate.Rule
	// Tracked are the kinds that are watched: those that a rule acts on, and those that something requires.
	Tracked []Tracked
	// Unavailable says why a kind that should be tracked is not.
	Unavailable map[schema.GroupKind]string
	Problems    []tree.Problem
	// Uncertain says that a failure may be hiding a kind.
	Uncertain bool
}

// Tracked is a kind's index, and its rule. The rule of a kind that is only required is Ignore.
type Tracked struct {
	*Objects

	Rule propagate.Rule
	// RequiredFor are the marks of the suppliers that need the kind.
	RequiredFor []propagate.Mark
}

// Guards reports whether admission keeps everybody but operators from putting this mark on an object of the kind.
func (t Tracked) Guards(mark propagate.Mark) bool {
	if mark == propagate.MarkCopy {
		return t.Rule.Spec.Mode.Propagates()
	}
	return slices.Contains(t.RequiredFor, mark)
}

// Find returns a tracked kind.
func (k *Kinds) Find(resource schema.GroupResource) (Tracked, bool) {
	i := slices.IndexFunc(k.Tracked, func(t Tracked) bool { return t.Kind.GroupResource() == resource })
	if i < 0 {
		return Tracked{}, false
	}
	return k.Tracked[i], true
}

// Loading reports whether a kind is still being listed for the first time.
func (k *Kinds) Loading() bool {
	return slices.ContainsFunc(k.Tracked, func(t Tracked) bool { return t.Loading() })
}

// Reflects reports whether this is what the given configuration resolves to.
func (k *Kinds) Reflects(configuration *api.HNCConfiguration) bool {
	if k.Configuration == nil || configuration == nil {
		return k.Configuration == configuration
	}
	return k.Configuration.UID == configuration.UID && k.Configuration.Generation == configuration.Generation
}

// Kinds returns the kinds in effect.
func (v *View) Kinds() *Kinds { return v.kinds.current.Load() }

// Require has the view track these kinds for a supplier, in place of those that it required before.
func (v *View) Require(supplier propagate.Mark, kinds ...schema.GroupKind) {
	t := &v.kinds
	t.mu.Lock()
	changed := !slices.Equal(t.required[supplier], kinds)
	t.required[supplier] = kinds
	t.mu.Unlock()
	if changed {
		t.reconsider()
	}
}

// Catalog asks the API server what it serves.
func (v *View) Catalog() propagate.Catalog {
	lists, err := discovery.ServerPreferredResources(v.discovery)
	return propagate.Catalog{Lists: lists, Err: err}
}
