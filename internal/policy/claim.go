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

// NewClaim returns the claim that an anchor in parent needs to take over the namespace, which must exist.
func NewClaim(node tree.Node, parent string) api.Claim {
	return api.Claim{UID: node.Namespace.UID, FromParent: node.Parent(), Repeat: moveCounts(node)[route(node.Parent(), parent)]}
}

// CheckClaim returns why the anchor's claim does not match the namespace, or nil.
func CheckClaim(anchor *api.SubnamespaceAnchor, node tree.Node) error {
	if _, lapsed := anchor.Annotations[api.AnnotationClaimLapsed]; lapsed {
		return errors.New("the claim lapsed, because the namespace changed before it could act; delete this anchor")
	}
	if !node.Active() {
		return fmt.Errorf("namespace %q does not exist or is being deleted; once it is gone, a new anchor creates it again", node.Name)
	}
	if node.External() {
		return fmt.Errorf("namespace %q is external, so it can have no parent; ask an operator to remove its annotation %s first", node.Name, api.AnnotationManagedBy)
	}
	claim, current := anchor.Spec.Claim, NewClaim(node, anchor.Namespace)
	switch {
	case claim.UID != current.UID:
		return fmt.Errorf("spec.claim.uid is not the UID of namespace %q, so the claim was written for another namespace of that name; make a new claim", node.Name)
	case claim.FromParent != current.FromParent:
		return fmt.Errorf("spec.claim.fromParent is %q, but %q now has another parent; make a new claim if it should still move", claim.FromParent, node.Name)
	case claim.Repeat != current.Repeat:
		return fmt.Errorf("a claim acts only once, and claims have moved %q %d time(s) from %q to %q; to move it that way now, set spec.claim.repeat to %d",
			node.Name, current.Repeat, claim.FromParent, anchor.Namespace, current.Repeat)
	}
	return nil
}

// ClaimPending reports whether the anchor has a claim that matches the namespace, and so is about to move it.
func ClaimPending(anchor *api.SubnamespaceAnchor, node tree.Node) bool {
	return anchor.Spec.Claim != nil && anchor.DeletionTimestamp == nil && CheckClaim(anchor, node) == nil
}

// RecheckClaim returns why an admitted claim must lapse, or nil. It repeats the checks that a later move can invalidate.
func RecheckClaim(settings tree.Settings, graph tree.Graph, anchor *api.SubnamespaceAnchor, cluster *api.SubnamespaceRules) error {
	node := graph.Node(anchor.Name)
	if err := CheckClaim(anchor, node); err != nil {
		return err
	}
	after := tree.With(graph, node.Under(anchor))
	if lineage := settings.Trace(after, anchor.Name); lineage.Halted() {
		return fmt.Errorf("the namespace would be halted: %s", lineage.Break.Message)
	}
	if err := CheckPlacement(settings, after, anchor.Name, cluster); !IsNameError(err) || !OperatorClaim(anchor) {
		return err
	}
	return nil
}

// OperatorClaim reports whether an operator made the anchor's claim.
func OperatorClaim(anchor *api.SubnamespaceAnchor) bool {
	return anchor.Annotations[api.AnnotationOperatorClaim] != ""
}

// UseClaim returns the namespace's claims annotation with this anchor's move counted, so that the claim cannot act again.
func UseClaim(anchor *api.SubnamespaceAnchor, node tree.Node) string {
	counts := moveCounts(node)
	counts[route(anchor.Spec.Claim.FromParent, anchor.Namespace)]++
	var items []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, fmt.Sprintf("%s=%d", key, counts[key]))
	}
	return strings.Join(items, ",")
}

// ClaimUsed reports whether this anchor's claim has already moved the namespace.
func ClaimUsed(anchor *api.SubnamespaceAnchor, node tree.Node) bool {
	claim := anchor.Spec.Claim
	return claim != nil && node.Exists() && claim.UID == node.Namespace.UID &&
		claim.Repeat < moveCounts(node)[route(claim.FromParent, anchor.Namespace)]
}

func route(from, to string) string { return from + ">" + to }

// moveCounts parses the claims annotation, which counts how often claims have moved the namespace along each route.
func moveCounts(node tree.Node) map[string]int32 {
	counts := map[string]int32{}
	for item := range strings.SplitSeq(node.Namespace.Annotations[api.AnnotationClaims], ",") {
		key, value, _ := strings.Cut(item, "=")
		if count, err := strconv.ParseInt(value, 10, 32); err == nil {
			counts[key] = int32(count)
		}
	}
	return counts
}
