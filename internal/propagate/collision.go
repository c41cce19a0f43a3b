package propagate

import (
	"fmt"
	"maps"
	"slices"
)

// Collision is a user's own object that has the name of a copy that its namespace should get.
type Collision struct {
	Kind Kind
	Name string
	// In is the namespace of the user's object, and From is that of the source.
	In, From string
	// Overwrite says that the source is annotated to win.
	Overwrite bool
}

func (c Collision) String() string {
	return fmt.Sprintf("%s %q from %q would overwrite the one in %q", c.Kind.Name, c.Name, c.From, c.In)
}

// Collisions lists the collisions of one kind in one namespace. An object that a platform made and nobody has edited does not count.
func Collisions(to *Destination, rule Rule, objects Inventory) []Collision {
	have := Present(objects, to)
	maps.DeleteFunc(have, func(_ string, object *Object) bool { return object.Source == nil || object.Untouched(rule.Kind) })
	if len(have) == 0 {
		return nil
	}
	wants := Wanted(to, rule, objects, have)
	var found []Collision
	for _, name := range slices.Sorted(maps.Keys(have)) {
		if want := wants[name]; want != nil {
			found = append(found, Collision{Kind: rule.Kind, Name: name, In: to.Self().Name, From: want.Origin.Name, Overwrite: want.Overwrite})
		}
	}
	return found
}

// NewCollisions returns the collisions that a change adds, so that an existing one does not block unrelated changes.
func NewCollisions(before, after []Collision) []Collision {
	return slices.DeleteFunc(after, func(c Collision) bool {
		return slices.ContainsFunc(before, func(old Collision) bool { return old.In == c.In && old.Name == c.Name })
	})
}
