package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// NewClaim is the claim by which parent would take over the namespace as it is now. It must exist.
func NewClaim(node tree.Node, parent string) api.Claim {
	return api.Claim{UID: node.Namespace.UID, FromParent: node.Parent(), Repeat: followedClaims(node)[route(node.Parent(), parent)]}
}

// CheckClaim reports why the anchor's claim does not match the namespace, or nil.
func CheckClaim(anchor *api.SubnamespaceAnchor, node tree.Node) error {
	if _, lapsed := anchor.Annotations[api.AnnotationClaimLapsed]; lapsed {
		return errors.New("the claim lapsed, because the namespace changed before it could act; delete this anchor")
	}
	if !node.Active() {
		return fmt.Errorf("namespace %q does not exist or is being deleted; leave out spec.claim to create it", node.Name)
	}
	if node.External() {
		return fmt.Errorf("namespace %q is external, so it can have no parent", node.Name)
	}
	claim, current := anchor.Spec.Claim, NewClaim(node, anchor.Namespace)
	switch {
	case claim.UID != current.UID:
		return fmt.Errorf("spec.claim.uid is not the UID of namespace %q, so the claim was written for another of that name; make a new claim", node.Name)
	case claim.FromParent != current.FromParent:
		return fmt.Errorf("spec.claim.fromParent is %q, but the parent of %q is now %q; make a new claim if it should still move",
			claim.FromParent, node.Name, current.FromParent)
	case claim.Repeat != current.Repeat:
		return fmt.Errorf("a claim acts only once, and %q has followed %d from %q to %q; to move it that way now, set spec.claim.repeat to %d",
			node.Name, current.Repeat, claim.FromParent, anchor.Namespace, current.Repeat)
	}
	return nil
}

// SpendClaim is the value of the namespace's claims annotation once it has followed this anchor.
func SpendClaim(anchor *api.SubnamespaceAnchor, node tree.Node) string {
	counts := followedClaims(node)
	counts[route(anchor.Spec.Claim.FromParent, anchor.Namespace)]++
	var items []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, fmt.Sprintf("%s=%d", key, counts[key]))
	}
	return strings.Join(items, ",")
}

// ClaimSpent reports whether the namespace has followed this anchor's claim, now or in the past.
func ClaimSpent(anchor *api.SubnamespaceAnchor, node tree.Node) bool {
	claim := anchor.Spec.Claim
	return claim != nil && node.Exists() && claim.UID == node.Namespace.UID &&
		claim.Repeat < followedClaims(node)[route(claim.FromParent, anchor.Namespace)]
}

func route(from, to string) string { return from + ">" + to }

func followedClaims(node tree.Node) map[string]int32 {
	counts := map[string]int32{}
	for item := range strings.SplitSeq(node.Namespace.Annotations[api.AnnotationClaims], ",") {
		key, value, _ := strings.Cut(item, "=")
		if count, err := strconv.ParseInt(value, 10, 32); err == nil {
			counts[key] = int32(count)
		}
	}
	return counts
}
