package kinds

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Set is the kinds that are in use, and their health. It never changes: the Watcher replaces it.
type Set struct {
	// Configuration is the HNCConfiguration that the set was made from, or nil if there is none.
	Configuration *api.HNCConfiguration
	// Catalog is what the API server served when the set was made.
	Catalog propagate.Catalog
	// Rules cover Roles, RoleBindings and each valid entry of the configuration.
	Rules []propagate.Rule
	// Watched are the kinds that a rule acts on, and those that add-ons or quotas require.
	Watched []Watched
	// Problems are the conditions for the HNCConfiguration: every bad entry, missing right and failed list.
	Problems []tree.Problem
	// Unavailable says why a kind has no watch. Add-ons quote it in their status.
	Unavailable map[schema.GroupKind]string
	// Unlistable are the kinds that should propagate, but whose sources the manager cannot see. They keep anchors from being Ready.
	Unlistable []Unlistable
	// UnlistableSince is when Unlistable was last empty. It is zero if that was before this replica was ready.
	UnlistableSince time.Time
	// Uncertain says that a kind may be missing from Watched because a request failed, so its guards must stay.
	Uncertain bool
}

// Watched is a kind's cache and its rule. A kind that is only required has the mode Ignore.
type Watched struct {
	*Objects

	Rule propagate.Rule
	// RequiredFor are the marks of the suppliers that need the kind.
	RequiredFor []propagate.Mark
}

// Unlistable is a rule that cannot be applied. Its Kind is zero if discovery failed.
type Unlistable struct {
	Rule   propagate.Rule
	Remedy string
}

// Guards reports whether admission keeps everybody but operators from putting this mark on an object of the kind.
func (w Watched) Guards(mark propagate.Mark) bool {
	if mark == propagate.MarkCopy {
		return w.Rule.Spec.Mode.Propagates()
	}
	return slices.Contains(w.RequiredFor, mark)
}

// Find returns a watched kind.
func (s *Set) Find(resource schema.GroupResource) (Watched, bool) {
	i := slices.IndexFunc(s.Watched, func(w Watched) bool { return w.Kind.GroupResource() == resource })
	if i < 0 {
		return Watched{}, false
	}
	return s.Watched[i], true
}

// Loading reports whether a kind is still being listed for the first time.
func (s *Set) Loading() bool {
	return slices.ContainsFunc(s.Watched, func(w Watched) bool { return w.Loading() })
}

// Incomplete reports whether a kind is loading, or has failed to load and is not in Unlistable yet.
func (s *Set) Incomplete() bool {
	return slices.ContainsFunc(s.Watched, func(w Watched) bool {
		return w.Loading() || !w.Synced() && w.Rule.Spec.Mode.Propagates() && !slices.ContainsFunc(s.Unlistable, func(u Unlistable) bool { return u.Rule.Kind == w.Kind })
	})
}

// MadeFrom reports whether the set was made from this generation of the configuration.
func (s *Set) MadeFrom(configuration *api.HNCConfiguration) bool {
	if s.Configuration == nil || configuration == nil {
		return s.Configuration == configuration
	}
	return s.Configuration.UID == configuration.UID && s.Configuration.Generation == configuration.Generation
}

func (s *Set) equal(other *Set) bool {
	return s.MadeFrom(other.Configuration) && slices.Equal(s.Problems, other.Problems) && maps.Equal(s.Unavailable, other.Unavailable) &&
		s.Uncertain == other.Uncertain && slices.EqualFunc(s.Rules, other.Rules, func(a, b propagate.Rule) bool { return a.Kind == b.Kind }) &&
		slices.EqualFunc(s.Watched, other.Watched, func(a, b Watched) bool {
			return a.Objects == b.Objects && slices.Equal(a.RequiredFor, b.RequiredFor) && equality.Semantic.DeepEqual(a.Rule.Spec, b.Rule.Spec)
		})
}
