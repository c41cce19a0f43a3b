package audit

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/events"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// action is what happened to a namespace, as the log spells it.
type action string

const (
	created  action = "create"
	deleted  action = "delete"
	moved    action = "move"
	adopted  action = "adopt"
	released action = "release"
	// anchorDeleted is not logged. It leads to deleted or released, or to nothing if the manager must keep the namespace.
	anchorDeleted action = "delete anchor"
)

// change is one change to a tree that the API server has stored.
type change struct {
	action        action
	before, after tree.Node
	seen          time.Time
	// user is empty if no request for the change is on record.
	user string
}

// classify returns what the step from before to after did to a namespace, or "" if its place in the tree is the same.
func classify(before, after tree.Node) action {
	switch {
	case before.Active() && !after.Active():
		return deleted
	case !after.Active():
		return ""
	case !before.Exists() || before.Namespace.UID != after.Namespace.UID:
		if after.SubnamespaceOf() != "" {
			return created
		}
		// A new namespace and its HierarchyConfiguration can be seen in either order.
		before = tree.Node{}
	}
	switch was, is := before.SubnamespaceOf(), after.SubnamespaceOf(); {
	case was == "" && is != "":
		return adopted
	case was != "" && is == "":
		return released
	case before.Parent() != after.Parent():
		return moved
	case anchorTerminating(after) && !anchorTerminating(before):
		return anchorDeleted
	}
	return ""
}

func anchorTerminating(node tree.Node) bool {
	return node.Anchor != nil && node.Anchor.DeletionTimestamp != nil
}

// byAnchor reports whether the change is what a new anchor asked for, so that the anchor's creator made it.
func (c change) byAnchor() bool {
	claims := func(node tree.Node) string { return node.Namespace.Annotations[api.AnnotationClaims] }
	return c.action == created || c.before.Exists() && c.after.Exists() && claims(c.before) != claims(c.after)
}

// request describes the change as admission records it.
func (c change) request() policy.PendingMove {
	request := policy.PendingMove{Child: c.after.Name}
	switch c.action {
	case deleted:
	case anchorDeleted:
		request.Leaves = policy.Retains(c.after.Anchor)
	case released:
		request.Leaves = true
	default:
		request.Parent, request.Leaves = c.after.Parent(), c.after.Parent() == ""
	}
	return request
}

// subject returns the namespace as it last existed.
func (c change) subject() tree.Node {
	if c.action == deleted {
		return c.before
	}
	return c.after
}

// previousParent is empty unless the namespace left a parent and still exists.
func (c change) previousParent() string {
	if c.action == created || c.before.Parent() == c.subject().Parent() {
		return ""
	}
	return c.before.Parent()
}

// wording returns the reason of the change's events, and its verb in the past tense.
func (c change) wording() (api.EventReason, string) {
	switch c.action {
	case created:
		return api.EventCreated, "created"
	case deleted:
		return api.EventDeleted, "deleted"
	case adopted:
		return api.EventAdopted, "adopted"
	case released:
		return api.EventReleased, "released"
	default:
		return api.EventMoved, "moved"
	}
}

// events returns an event for the parent, and one for the previous parent if there is one.
func (c change) events(nodes tree.Nodes) (all []*corev1.Event) {
	self := c.subject()
	reason, verb := c.wording()
	message := fmt.Sprintf("Namespace %q was %s by %s", self.Name, verb, cmp.Or(c.user, "an unknown user"))
	if c.action == moved {
		message += fmt.Sprintf(", from %s to %s", cmp.Or(c.previousParent(), "no parent"), cmp.Or(self.Parent(), "no parent"))
	}
	// A namespace can make the same move twice. The count of claims or the generation tells the two apart.
	identity := []string{string(c.action), string(self.Namespace.UID), c.previousParent(), self.Parent(), self.Namespace.Annotations[api.AnnotationClaims]}
	if c.action == moved && self.SubnamespaceOf() == "" {
		spec := cmp.Or(c.after.Hierarchy, c.before.Hierarchy, &api.HierarchyConfiguration{})
		identity = append(identity, string(spec.UID), strconv.FormatInt(spec.Generation, 10))
	}
	for _, parent := range []string{self.Parent(), c.previousParent()} {
		// Kubernetes takes no event in a namespace that is being deleted, so use the nearest ancestor that stays.
		for depth := 0; nodes.Node(parent).Terminating() && depth < api.MaxDepth; depth++ {
			parent = nodes.Node(parent).Parent()
		}
		if nodes.Node(parent).Active() {
			all = append(all, events.New(c.about(nodes.Node(parent)), corev1.EventTypeNormal, reason, message, identity...))
		}
	}
	return all
}

// about returns the object in a parent that an event belongs to: the namespace's anchor, or else the parent's HierarchyConfiguration.
func (c change) about(parent tree.Node) corev1.ObjectReference {
	about := corev1.ObjectReference{APIVersion: api.GroupVersion().String(), Namespace: parent.Name, Kind: "HierarchyConfiguration", Name: api.HierarchyName}
	if parent.Hierarchy != nil {
		about.UID = parent.Hierarchy.UID
	}
	for _, anchor := range []*api.SubnamespaceAnchor{c.before.Anchor, c.after.Anchor} {
		if anchor != nil && anchor.Namespace == parent.Name {
			about.Kind, about.Name, about.UID = "SubnamespaceAnchor", anchor.Name, anchor.UID
		}
	}
	return about
}
