package addon

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/espalier-k8s/espalier/internal/propagate"
)

// Collision is a user's own object that stands where an add-on's would go.
type Collision struct {
	Kind            propagate.Kind
	Name, In, Addon string
}

func (c Collision) String() string {
	return fmt.Sprintf("%s %q of add-on %q would overwrite the one in %q", c.Kind.Name, c.Name, c.Addon, c.In)
}

// Kinds are those of the objects to place.
func (p *Placement) Kinds() sets.Set[propagate.Kind] {
	kinds := sets.New[propagate.Kind]()
	for _, want := range p.Supply.Wants {
		kinds.Insert(want.Kind)
	}
	return kinds
}

// Collisions lists those in the namespace that the placement is for. An untouched default ServiceAccount is none.
func (p *Placement) Collisions(namespace string, cluster Cluster) (found []Collision) {
	for _, want := range p.Supply.Wants {
		held := cluster.Object(want.Kind, namespace, want.Name)
		if held != nil && held.Source != nil && (want.Kind != propagate.ServiceAccounts() || !held.Empty) {
			found = append(found, Collision{Kind: want.Kind, Name: want.Name, In: namespace, Addon: want.Origin.Name})
		}
	}
	return found
}

// NewCollisions are those of after that were not there before, so that an old one blocks no other change.
func NewCollisions(before, after []Collision) []Collision {
	return slices.DeleteFunc(after, func(c Collision) bool { return slices.Contains(before, c) })
}
