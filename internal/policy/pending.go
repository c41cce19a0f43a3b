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
	// RivalWait is how long a request waits for another user's request for the same change. If both were admitted at once,
	// and a later step of admission refused one, nothing would show whose had been stored.
	RivalWait = time.Second
	// maxPendingPerChild keeps a tenant from filling the record with writes that a later admission step refuses.
	maxPendingPerChild = 4
)

// PendingMove is a change of parent, or a deletion, that has been admitted and that the API server may not have stored yet.
type PendingMove struct {
	Child string `json:"child"`
	// Parent is empty for a deletion, and with Leaves.
	Parent string `json:"parent,omitempty"`
	// Resource is what the request writes: the namespace, its HierarchyConfiguration or its anchor.
	Resource string `json:"resource"`
	// Base is the resourceVersion of that object. Once it has a later one, the write has been stored or never will be.
	Base    uint64    `json:"base"`
	Expires time.Time `json:"expires"`
	// User sent the request. The audit log names her once the change is seen to be stored.
	User string `json:"user,omitempty"`
	// Leaves says that the namespace only leaves its tree or its anchor. That can clash with nothing, and is recorded for User alone.
	Leaves bool `json:"leaves,omitempty"`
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

// NewPendingDeparture describes a write that makes a namespace a root, or a full namespace.
func NewPendingDeparture(current tree.Node, now time.Time) PendingMove {
	m := NewPendingDeletion(current, now)
	if m.Leaves = true; current.SubnamespaceOf() == "" {
		m.Resource = api.ResourceHierarchies
		m.Base = m.versionIn(current)
	}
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

// leavesNoTrace reports whether the new parent gets no anchor for the child. Such a move stays on record for all of pendingFor,
// so that a replica with a slow watch still finds the child. By then the leader has listed it in the parent's status.
func (m PendingMove) leavesNoTrace() bool {
	return m.Parent != "" && m.Resource == api.ResourceHierarchies
}

// PendingMoves are the changes of parent and the deletions in flight in the whole cluster, newest first.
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

// Under names the namespaces that have asked for this parent.
func (p PendingMoves) Under(parent string) (children []string) {
	for _, move := range p {
		if move.Parent == parent {
			children = append(children, move.Child)
		}
	}
	return children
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

// Requester returns who asked for the change that left a namespace as it is in after, or "" if that is not on record.
// It is the last to ask before the change: an earlier request must have been refused by a later step of admission.
func (p PendingMoves) Requester(change PendingMove, after tree.Node) string {
	for _, m := range p {
		if version := m.versionIn(after); change.sameChange(m) && m.User != "" && (m.Leaves || version == 0 || m.Base < version) {
			return m.User
		}
	}
	return ""
}

// HasRival reports whether another user has just asked for the same change, and it is not stored yet.
func (p PendingMoves) HasRival(nodes tree.Nodes, move PendingMove, now time.Time) bool {
	return move.User != "" && slices.ContainsFunc(p, func(other PendingMove) bool {
		return move.sameChange(other) && other.User != "" && other.User != move.User && !other.settled(nodes) && other.Expires.Sub(now) > pendingFor-RivalWait
	})
}

func (m PendingMove) sameChange(other PendingMove) bool {
	return other.Child == m.Child && other.Parent == m.Parent && other.Leaves == m.Leaves
}

// Unexpired drops the entries that no longer matter.
func (p PendingMoves) Unexpired(now time.Time) PendingMoves {
	return slices.DeleteFunc(slices.Clone(p), func(m PendingMove) bool { return now.After(m.Expires) })
}

// With adds a move. The namespaces that it concerns must have just been read live.
func (p PendingMoves) With(nodes tree.Nodes, move PendingMove, now time.Time) (PendingMoves, error) {
	if !move.Leaves && p.conflicts(nodes, move) {
		return nil, ErrRacingMove
	}
	next, ofChild, traced := PendingMoves{move}, 0, sets.New[string]()
	for _, other := range p {
		settled := other.settled(nodes)
		repeated := move.sameChange(other) && other.Resource == move.Resource && other.Base <= move.Base
		switch {
		case repeated && (other.Base == move.Base || other.User == move.User):
			// If the object has changed since, it was the earlier request that changed it.
			if settled && other.Base == move.Base {
				next[0].User = other.User
			}
			continue
		case settled && other.leavesNoTrace() && nodes.Node(other.Child).Parent() == other.Parent && !traced.Has(other.Child):
			// Only one entry for each namespace stays this long, so that moving one to and fro cannot fill the record.
			traced.Insert(other.Child)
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
			return other.Parent == "" && !other.Leaves && above.Has(other.Child) && !other.settled(nodes)
		}) ||
		slices.ContainsFunc(above.UnsortedList(), func(name string) bool { return Deleting(nodes.Node(name)) })
}
