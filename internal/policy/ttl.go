package policy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// ParseTTL reads a ttl or a maxTTL.
func ParseTTL(ttl api.Duration) (time.Duration, error) {
	const shortest = 10 * time.Second
	length, err := time.ParseDuration(string(ttl))
	if number, inDays := strings.CutSuffix(string(ttl), "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		length = time.Duration(days) * 24 * time.Hour
	}
	switch {
	case err != nil:
		return 0, errors.New("write a number and a unit, such as 90m, 72h or 1h30m, or whole days by themselves, from 1d to 65535d")
	case length < shortest:
		return 0, fmt.Errorf("it must be at least %s; leave it out if you want no time limit", shortest)
	}
	return length, nil
}

// Length returns 0 for a ttl that is empty or cannot be read, so that nothing is deleted because of it.
func Length(ttl api.Duration) time.Duration {
	length, _ := ParseTTL(ttl)
	return length
}

// TTL returns an anchor's lifetime, or "" if it has no end. node is the namespace of its name. The anchor can be nil.
func TTL(anchor *api.SubnamespaceAnchor, node tree.Node) api.Duration {
	switch {
	case anchor == nil:
	case anchor.Spec.TTL != "":
		return anchor.Spec.TTL
	case node.SubnamespaceOf() == anchor.Namespace:
		return RecordedMaxTTL(node).TTL
	}
	return ""
}

// MaxTTL is a limit on the lifetime of a subnamespace. The zero value is no limit.
type MaxTTL struct {
	TTL api.Duration
	// Where says where the limit is set, as in "in the HNCConfiguration".
	Where string
}

// Set reports whether there is a limit.
func (m MaxTTL) Set() bool { return Length(m.TTL) > 0 }

// Allows reports whether a lifetime is within the limit. An empty ttl has no end.
func (m MaxTTL) Allows(ttl api.Duration) bool {
	return !m.Set() || Length(ttl) > 0 && Length(ttl) <= Length(m.TTL)
}

// Or returns the shorter limit, and m in a tie.
func (m MaxTTL) Or(other MaxTTL) MaxTTL {
	if other.Allows(m.TTL) {
		return m
	}
	return other
}

func (m MaxTTL) String() string { return fmt.Sprintf("maxTTL is %s %s", m.TTL, m.Where) }

// MaxTTLBelow returns the shortest limit that these ancestors and the HNCConfiguration's rules set now. cluster may be nil.
// A limit that an ancestor was created under counts too, because a child with no end would keep that ancestor alive.
func MaxTTLBelow(ancestors []tree.Node, cluster *api.SubnamespaceRules) (shortest MaxTTL) {
	if cluster != nil {
		shortest = shortest.Or(MaxTTL{cluster.MaxTTL, "in the HNCConfiguration"})
	}
	for _, ancestor := range slices.Backward(ancestors) {
		if rules := ancestor.Spec().Subnamespaces; rules != nil {
			shortest = shortest.Or(MaxTTL{rules.MaxTTL, fmt.Sprintf("in the HierarchyConfiguration of %q", ancestor.Name)})
		}
		shortest = shortest.Or(RecordedMaxTTL(ancestor))
	}
	return shortest
}

// RecordedMaxTTL returns the limit that applied when a subnamespace was created.
func RecordedMaxTTL(node tree.Node) MaxTTL {
	if node.SubnamespaceOf() == "" || node.Namespace.Annotations[api.AnnotationMaxTTL] == "" {
		return MaxTTL{}
	}
	return MaxTTL{
		api.Duration(node.Namespace.Annotations[api.AnnotationMaxTTL]),
		fmt.Sprintf("in the annotation %s of namespace %q, which records the rule that it was created under", api.AnnotationMaxTTL, node.Name),
	}
}

// MustExpire returns the nearest namespace of a lineage that a maxTTL gives an end, and that limit.
// Protecting the namespace, or any below it, would keep it alive.
func MustExpire(lineage tree.Lineage, cluster *api.SubnamespaceRules) (name string, limit MaxTTL) {
	for i, node := range lineage.Nodes {
		if TTL(node.Anchor, node) == "" {
			continue
		}
		if limit = MaxTTLBelow(lineage.Nodes[i+1:], cluster).Or(RecordedMaxTTL(node)); limit.Set() {
			return node.Name, limit
		}
	}
	return "", MaxTTL{}
}

// CheckMovedLifetimes returns why a move would let a subnamespace outlive a maxTTL that it comes under, or nil.
// A move never gives a namespace an end by itself. after must show the move as done.
func CheckMovedLifetimes(settings tree.Settings, before, after tree.Graph, name string, cluster *api.SubnamespaceRules) error {
	from, to := settings.Trace(before, name), settings.Trace(after, name)
	if to.Depth() == 0 {
		return nil
	}
	limit := MaxTTLBelow(slices.DeleteFunc(slices.Clone(to.Ancestors()), func(n tree.Node) bool { return from.Distance(n.Name) > 0 }), nil)
	ending, endsBy := MustExpire(to.Above(1), cluster)
	joinsEnding := ending != "" && from.Distance(ending) < 0
	if joinsEnding {
		limit = limit.Or(endsBy)
	}
	if !limit.Set() {
		return nil
	}
	for _, member := range tree.Subtree(after, name) {
		// A full namespace has no end, and adopting it does not give it one.
		switch node := after.Node(member); {
		case joinsEnding && (node.Protected() || !deletedWithAnchor(node)):
			return fmt.Errorf("%q would keep %q from expiring, because it is protected or has no anchor that deletes it, but %s; choose another parent", member, ending, endsBy)
		case !joinsEnding && before.Node(member).SubnamespaceOf() == "":
		case node.Protected():
			return fmt.Errorf("%q has deletionProtection, and would never expire, but %s; lift the protection first", member, limit)
		case !limit.Allows(TTL(node.Anchor, node)):
			return fmt.Errorf("%q would live longer than is allowed there: %s; give it a ttl of at most that, with --ttl", member, limit)
		}
	}
	return nil
}

// ExpiresWith returns the ancestor whose expiry would delete the namespace too, or "".
func ExpiresWith(nodes tree.Nodes, lineage tree.Lineage) string {
	for i, ancestor := range lineage.Ancestors() {
		if !deletedWithAnchor(lineage.Nodes[i]) {
			break
		}
		if deletedWithAnchor(ancestor) && TTL(ancestor.Anchor, ancestor) != "" && tree.CascadeAllowed(nodes, ancestor.Name) {
			return ancestor.Name
		}
	}
	return ""
}
