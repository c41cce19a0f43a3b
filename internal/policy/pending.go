package policy

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/espalier-k8s/espalier/internal/tree"
)

// ErrRacingMove refuses a change of parent that is not safe until an earlier one has been stored, or has failed.
var ErrRacingMove = errors.New("another change of parent is under way, and the two together could close a cycle; try again")

const (
	// pendingFor is how long an admitted write may still be stored. The API server gives up after 34 s, and clocks can differ.
	pendingFor = 2 * time.Minute
	// maxPendingPerChild keeps a tenant from filling the record with writes that a later admission step refuses.
	maxPendingPerChild = 4
)

// PendingMove is a change of parent that has been admitted, and that the API server may not have stored yet.
type PendingMove struct {
	Child  string `json:"child"`
	Parent string `json:"parent"`
	// OnNamespace says that the write is to the namespace's annotation, and not to its HierarchyConfiguration.
	OnNamespace bool `json:"onNamespace,omitempty"`
	// Base is the resourceVersion of that object. Once it has a later one, the write has been stored or never will be.
	Base     uint64    `json:"base"`
	Admitted time.Time `json:"admitted"`
}

// NewPendingMove describes the write that turns a namespace, as it was read live, into moved.
func NewPendingMove(current, moved tree.Node, now time.Time) PendingMove {
	m := PendingMove{Child: moved.Name, Parent: moved.Parent(), OnNamespace: moved.SubnamespaceOf() != "", Admitted: now}
	m.Base = m.versionIn(current)
	return m
}

func (m PendingMove) versionIn(node tree.Node) (version uint64) {
	if m.OnNamespace && node.Exists() {
		version, _ = strconv.ParseUint(node.Namespace.ResourceVersion, 10, 64)
	} else if !m.OnNamespace && node.Hierarchy != nil {
		version, _ = strconv.ParseUint(node.Hierarchy.ResourceVersion, 10, 64)
	}
	return version
}

func (m PendingMove) settled(child tree.Node, now time.Time) bool {
	return m.versionIn(child) > m.Base || now.Sub(m.Admitted) > pendingFor
}

// PendingMoves are the changes of parent in flight in the whole cluster.
type PendingMoves []PendingMove

// Above returns the move's new parent, and all that is or may soon be above it.
func (p PendingMoves) Above(nodes tree.Nodes, move PendingMove) sets.Set[string] {
	found := sets.New[string]()
	for queue := []string{move.Parent}; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; name != "" && !found.Has(name) {
			found.Insert(name)
			node := nodes.Node(name)
			queue = append(queue, node.Parent())
			for _, other := range p {
				if other.Child == name && !other.settled(node, move.Admitted) {
					queue = append(queue, other.Parent)
				}
			}
		}
	}
	return found
}

// With adds a move, and drops those that have settled. The namespaces in Above must have been read live, after p was.
func (p PendingMoves) With(nodes tree.Nodes, move PendingMove) (PendingMoves, error) {
	ofChild := 0
	open := slices.DeleteFunc(slices.Clone(p), func(other PendingMove) bool {
		repeated := other.Child == move.Child && other.Parent == move.Parent && other.OnNamespace == move.OnNamespace && other.Base <= move.Base
		drop := repeated || other.settled(nodes.Node(other.Child), move.Admitted)
		if !drop && other.Child == move.Child {
			ofChild++
		}
		return drop
	})
	if ofChild >= maxPendingPerChild || p.Above(nodes, move).Has(move.Child) {
		return nil, ErrRacingMove
	}
	return append(open, move), nil
}
