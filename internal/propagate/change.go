package propagate

import (
	"maps"
	"reflect"
)

func propagates(object *Object) bool {
	return object != nil && object.Source != nil && object.Source.Exception == ""
}

// PlansAlike reports whether two versions of an object that Espalier placed lead to the same plan.
func PlansAlike(before, after *Object) bool {
	return before != nil && after != nil && after.Source == nil && before.UID == after.UID &&
		before.Origin == after.Origin && before.Digest == after.Digest && before.Terminating == after.Terminating
}

// ChangesReach reports whether a change to an object can alter where it goes. Either version can be nil.
func ChangesReach(before, after *Object) bool {
	if !propagates(before) || !propagates(after) {
		return propagates(before) != propagates(after)
	}
	return before.HasFinalizers != after.HasFinalizers || !maps.Equal(before.Source.Labels, after.Source.Labels) || !sameSelectors(before.Source, after.Source)
}

// ChangesDescendants reports whether a change to an object can alter any copy.
func ChangesDescendants(before, after *Object) bool {
	return ChangesReach(before, after) || propagates(after) && before.Digest != after.Digest
}

// MayRevoke reports whether a change to a Role or RoleBinding may take a right away in some descendant.
func MayRevoke(before, after *Object) bool {
	return propagates(before) && (ChangesReach(before, after) || !subset(before.Grants, after.Grants))
}

func sameSelectors(a, b *Source) bool {
	return (a.SelectorErr == nil) == (b.SelectorErr == nil) && reflect.DeepEqual(a.Selectors, b.Selectors)
}
