package policy_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/test/treetest"
)

// Admitted writes are stored in any order, or never. As in the API server, a write fails if its object has changed since.
func TestRacingMovesNeverCloseACycle(t *testing.T) {
	names, stored, refused := []string{"a", "b", "c", "d"}, 0, 0
	for seed := range uint64(300) {
		dice, world, version := rand.New(rand.NewPCG(seed, 0)), treetest.Parse(t, "r a<r b<r c<r d<r"), 0
		var (
			pending  policy.PendingMoves
			inFlight []policy.PendingMove
		)
		for range 60 {
			if len(inFlight) == 0 || dice.IntN(3) > 0 {
				node := world.Node(names[dice.IntN(len(names))])
				move := policy.NewPendingMove(node, node.WithSpec(api.HierarchyConfigurationSpec{Parent: append(names, "r")[dice.IntN(len(names)+1)]}), time.Time{})
				if next, err := pending.With(world, move); err == nil {
					pending, inFlight = next, append(inFlight, move)
				} else {
					refused++
				}
				continue
			}
			move := inFlight[dice.IntN(len(inFlight))]
			if node := world.Node(move.Child); policy.NewPendingMove(node, node, time.Time{}).Base == move.Base {
				world.EditSpec(move.Child, func(spec *api.HierarchyConfigurationSpec) { spec.Parent = move.Parent })
				version, stored = version+1, stored+1
				world.Node(move.Child).Hierarchy.ResourceVersion = fmt.Sprint(version)
			}
			if lineage := world.Settings.Trace(world, move.Child); lineage.Halted() {
				t.Fatalf("seed %d: %s", seed, lineage.Break.Message)
			}
		}
	}
	if stored < 1000 || refused < 1000 {
		t.Errorf("only %d moves were stored, and %d refused", stored, refused)
	}
}

func TestAMoveThatIsNeverStoredStopsBlockingOthers(t *testing.T) {
	world, start := treetest.Parse(t, "r a<r b<r"), time.Unix(0, 0)
	move := func(child, parent string, after time.Duration) policy.PendingMove {
		return policy.NewPendingMove(world.Node(child), world.Node(child).WithSpec(api.HierarchyConfigurationSpec{Parent: parent}), start.Add(after))
	}
	pending := policy.PendingMoves{move("a", "b", 0)}
	if _, err := pending.With(world, move("b", "a", time.Minute)); !errors.Is(err, policy.ErrRacingMove) {
		t.Errorf("after a minute: got %v", err)
	}
	if next, err := pending.With(world, move("b", "a", 3*time.Minute)); err != nil || len(next) != 1 {
		t.Errorf("after three minutes: got %v, %v", next, err)
	}
}
