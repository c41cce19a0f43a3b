package policy

import (
	"errors"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// ErrRacingMove refuses a change of parent, or a deletion, that is not safe until an earlier one has ended.
var ErrRacingMove = errors.New("another change of parent or a deletion is under way, and the two together could close a cycle, leave orphans or pass a limit on depth; try again")

const (
	// pendingFor is how long an admitted write may still be stored. The API server gives up after 34 s, and clocks can differ.
	pendingFor = 2 * time.Minute
	// keptFor is how long a stored move stays on record. A request that is being admitted may have read the tree before it was stored.
	keptFor = 20 * time.Second
	// maxPendingPerChild keeps a tenant from filling the record with writes that a later admission step refuses.
	maxPendingPerChild = 4
)

// PendingMove is a change of parent, or a deletion, that has been admitted and that the API server may not have stored yet.
type PendingMove struct {
	Child string `json:"child"`
	// Parent is empty for a deletion.
	Parent string `json:"parent,omitempty"`
	// Resource is what the request writes: the namespace, its HierarchyConfiguration or its anchor.
	Resource string `json:"resource"`
	// Base is the resourceVersion of that object. Once it has a later one, the write has been stored or never will be.
	Base    uint64    `json:"base"`
	Expires time.Time `json:"expires"`
}

const resourceNamespaces = "namespaces"

// NewPendingMove describes the write that turns a namespace, as it was read live, into moved.
func NewPendingMove(current, moved tree.Node, now time.Time) PendingMove {
	m := PendingMove{Child: moved.Name, Parent: moved.Parent(), Resource: api.ResourceHierarchies, Expires: now.Add(pendingFor)}
	if moved.SubnamespaceOf() != "" {
		m.Resource = resourceNamespaces
	}
	m.Base = m.versionIn(current)
	return m
}

// NewPendingDeletion describes the deletion of a namespace, which goes through its anchor if it has one.
func NewPendingDeletion(current tree.Node, now time.Time) PendingMove {
	m := PendingMove{Child: current.Name, Resource: resourceNamespaces, Expires: now.Add(pendingFor)}
	if current.Anchor != nil {
		m.Resource = api.ResourceAnchors
	}
	m.Base = m.versionIn(current)
	return m
}

func (m PendingMove) versionIn(node tree.Node) uint64 {
	var text string
	switch {
	case m.Resource == resourceNamespaces && node.Exists():
		text = node.Namespace.ResourceVersion
	case m.Resource == api.ResourceHierarchies && node.Hierarchy != nil:
		text = node.Hierarchy.ResourceVersion
	case m.Resource == api.ResourceAnchors && node.Anchor != nil:
		text = node.Anchor.ResourceVersion
	}
	// An object that does not exist yet has the version 0.
	version, _ := strconv.ParseUint(text, 10, 64)
	return version
}

func (m PendingMove) settled(nodes tree.Nodes) bool { return m.versionIn(nodes.Node(m.Child)) > m.Base }

// PendingMoves are the changes of parent and the deletions in flight in the whole cluster.
type PendingMoves []PendingMove

// above returns a namespace, and all that is or may soon be above it.
func (p PendingMoves) above(nodes tree.Nodes, start string) sets.Set[string] {
	found := sets.New[string]()
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; name != "" && !found.Has(name) {
			found.Insert(name)
			// Look at the moves first. One that settles meanwhile then shows as the parent.
			for _, other := range p {
				if other.Child == name && !other.settled(nodes) {
					queue = append(queue, other.Parent)
				}
			}
			queue = append(queue, nodes.Node(name).Parent())
		}
	}
	return found
}

// Concerned returns the namespaces that With needs live: those above the new parent, and those that move into the child's subtree.
func (p PendingMoves) Concerned(nodes tree.Nodes, move PendingMove) sets.Set[string] {
	concerned := p.above(nodes, move.Parent)
	for _, other := range p {
		if p.above(nodes, other.Parent).Has(move.Child) {
			concerned.Insert(other.Child)
		}
	}
	return concerned
}

// Related returns the changes of parent that may still be stored, and that would then put more levels above or below the move.
func (p PendingMoves) Related(nodes tree.Nodes, move PendingMove) PendingMoves {
	concerned := p.Concerned(nodes, move)
	return slices.DeleteFunc(slices.Clone(p), func(other PendingMove) bool {
		return other.Parent == "" || other.Child == move.Child || !concerned.Has(other.Child) || other.settled(nodes)
	})
}

// Stored returns the graph as it would be if all these changes of parent were stored.
func (p PendingMoves) Stored(graph tree.Graph) tree.Graph {
	moved := make([]tree.Node, len(p))
	for i, move := range p {
		node := graph.Node(move.Child)
		spec := node.Spec()
		spec.Parent = move.Parent
		if moved[i] = node.WithSpec(spec); move.Resource == resourceNamespaces {
			moved[i] = moved[i].Under(&api.SubnamespaceAnchor{ObjectMeta: metav1.ObjectMeta{Namespace: move.Parent}})
		}
	}
	return tree.With(graph, moved...)
}

// Unexpired drops the entries that no longer matter.
func (p PendingMoves) Unexpired(now time.Time) PendingMoves {
	return slices.DeleteFunc(slices.Clone(p), func(m PendingMove) bool { return now.After(m.Expires) })
}

// With adds a move. The namespaces that it concerns must have just been read live.
func (p PendingMoves) With(nodes tree.Nodes, move PendingMove, now time.Time) (PendingMoves, error) {
	if p.conflicts(nodes, move) {
		return nil, ErrRacingMove
	}
	next, ofChild := PendingMoves{move}, 0
	for _, other := range p {
		settled := other.settled(nodes)
		repeated := other.Child == move.Child && other.Parent == move.Parent && other.Resource == move.Resource && other.Base <= move.Base
		switch {
		case repeated:
			continue
		case settled && other.Expires.After(now.Add(keptFor)):
			other.Expires = now.Add(keptFor)
		case !settled && other.Child == move.Child:
			ofChild++
		}
		next = append(next, other)
	}
	if ofChild >= maxPendingPerChild {
		return nil, ErrRacingMove
	}
	return next, nil
}

func (p PendingMoves) conflicts(nodes tree.Nodes, move PendingMove) bool {
	if move.Parent == "" {
		return slices.ContainsFunc(p, func(other PendingMove) bool {
			return p.above(nodes, other.Parent).Has(move.Child) && !other.settled(nodes)
		})
	}
	above, related := p.above(nodes, move.Parent), p.Related(nodes, move)
	// The caller checks the rules on depth with none of the related moves stored, and with all. That covers every outcome
	// if there is one, or if each gives another root a parent, which can only make the tree deeper.
	roots := sets.New[string]()
	for _, other := range related {
		if nodes.Node(other.Child).Parent() == "" {
			roots.Insert(other.Child)
		}
	}
	return above.Has(move.Child) || len(related) > max(1, roots.Len()) ||
		slices.ContainsFunc(p, func(other PendingMove) bool {
			return other.Parent == "" && above.Has(other.Child) && !other.settled(nodes)
		}) ||
		slices.ContainsFunc(above.UnsortedList(), func(name string) bool { return Deleting(nodes.Node(name)) })
}
