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
				if next, err := pending.With(world, move, time.Time{}); err == nil {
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

func TestWhatAPendingWriteHoldsUp(t *testing.T) {
	world, start := treetest.Parse(t, "r a<r b<r s<<r t<<s going<<r! below<<going x y"), time.Unix(0, 0)
	move := func(child, parent string) policy.PendingMove {
		return policy.NewPendingMove(world.Node(child), world.Node(child).WithSpec(api.HierarchyConfigurationSpec{Parent: parent}), start)
	}
	deletion := func(name string) policy.PendingMove { return policy.NewPendingDeletion(world.Node(name), start) }
	for _, tc := range []struct {
		name    string
		pending policy.PendingMoves
		next    policy.PendingMove
		after   time.Duration
		refused bool
	}{
		{"a cycle", policy.PendingMoves{move("a", "b")}, move("b", "a"), time.Minute, true},
		{"a write that was never stored", policy.PendingMoves{move("a", "b")}, move("b", "a"), 3 * time.Minute, false},
		{"a move below a deletion", policy.PendingMoves{deletion("s")}, move("a", "t"), 0, true},
		{"a move below a stored deletion", nil, move("a", "below"), 0, true},
		{"a deletion above a move", policy.PendingMoves{move("a", "t")}, deletion("s"), 0, true},
		{"a deletion beside a move", policy.PendingMoves{move("a", "b")}, deletion("s"), 0, false},
		{"two deletions", policy.PendingMoves{deletion("t")}, deletion("s"), 0, false},
		{"one related move", policy.PendingMoves{move("b", "t")}, move("a", "b"), 0, false},
		{"roots that join above and below", policy.PendingMoves{move("r", "x"), move("y", "a")}, move("a", "b"), 0, false},
		{"related moves with too many outcomes", policy.PendingMoves{move("b", "t"), move("y", "a")}, move("a", "b"), 0, true},
		{"a retry", policy.PendingMoves{move("a", "b")}, move("a", "b"), 0, false},
		{"too many for one child", policy.PendingMoves{move("a", "b"), move("a", "s"), move("a", "t"), move("a", "x")}, move("a", "r"), 0, true},
	} {
		now := start.Add(tc.after)
		if _, err := tc.pending.Unexpired(now).With(world, tc.next, now); errors.Is(err, policy.ErrRacingMove) != tc.refused {
			t.Errorf("%s: got %v", tc.name, err)
		}
	}
}

func TestARefusedRivalIsNotTakenForTheRequester(t *testing.T) {
	world, start := treetest.Parse(t, "a b<<a"), time.Unix(1000, 0)
	world.Node("b").Anchor.ResourceVersion = "5"
	var pending policy.PendingMoves
	deletion := func(user string) policy.PendingMove {
		move := policy.NewPendingDeletion(world.Node("b"), start)
		move.User = user
		return move
	}
	record := func(move policy.PendingMove) {
		var err error
		if pending, err = pending.With(world, move, start); err != nil {
			t.Fatal(err)
		}
	}
	record(deletion("refused"))
	if !pending.HasRival(world, deletion("bob"), start) || pending.HasRival(world, deletion("refused"), start) || pending.HasRival(world, deletion("bob"), start.Add(policy.RivalWait)) {
		t.Error("only another user's request must wait, and only briefly")
	}
	record(deletion("bob"))
	waiting := deletion("waiting")
	world.Node("b").Anchor.ResourceVersion = "6"
	record(waiting)
	record(deletion("late"))
	if got := pending.Requester(policy.PendingMove{Child: "b"}, world.Node("b")); got != "bob" {
		t.Errorf("got %q from %+v", got, pending)
	}
}

func TestOnlyAFullNamespacesLatestMoveStaysOnRecordForLong(t *testing.T) {
	world, start := treetest.Parse(t, "r a<r b<r c<r gone"), time.Unix(0, 0)
	var pending policy.PendingMoves
	record := func(move policy.PendingMove) {
		var err error
		if pending, err = pending.With(world, move, start); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 10 {
		parent := []string{"a", "b"}[i%2]
		move := policy.NewPendingMove(world.Node("c"), world.Node("c").WithSpec(api.HierarchyConfigurationSpec{Parent: parent}), start)
		move.User = fmt.Sprint("user-", i)
		record(move)
		world.EditSpec("c", func(spec *api.HierarchyConfigurationSpec) { spec.Parent = parent })
		world.Node("c").Hierarchy.ResourceVersion = fmt.Sprint(i + 1)
	}
	record(policy.NewPendingDeletion(world.Node("gone"), start))
	later := pending.Unexpired(start.Add(time.Minute))
	if a, b := later.Under("a"), later.Under("b"); len(a) != 0 || len(b) != 1 {
		t.Errorf("a minute later, the record has %v under a and %v under b", a, b)
	}
}
