package tree

import (
	"fmt"
	"slices"
	"strings"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Problem is the type, reason and message of a condition.
type Problem struct {
	Type    string
	Reason  string
	Message string
}

// Lineage is a namespace together with its ancestors.
type Lineage struct {
	// Nodes holds the namespace and then its ancestors, nearest first. It ends at the root, or at the first namespace whose parent
	// is missing, unmanaged or in a cycle. It is never empty.
	Nodes   []Node
	Managed bool
	// Break says why the lineage ends before a root, or is nil. All its namespaces are then halted: nothing propagates into them.
	Break *Problem

	settings Settings
}

// Trace returns the lineage of the named namespace.
func (s Settings) Trace(nodes Nodes, name string) Lineage {
	self := nodes.Node(name)
	lineage := Lineage{Nodes: []Node{self}, Managed: s.Manages(self), settings: s}
	if !lineage.Managed {
		return lineage
	}
	if s.HierarchyCRDGone {
		return lineage.broken(api.ReasonDeletingCRD,
			"The HierarchyConfiguration CRD is being deleted; nothing changes here until it is installed again")
	}
	for next := self.Parent(); next != ""; {
		if i := lineage.Distance(next); i >= 0 {
			cycle := describeCycle(lineage.Nodes[i:])
			lineage.Nodes = lineage.Nodes[:i+1]
			return lineage.broken(api.ReasonInCycle, "An operator must give one of these namespaces another parent, to break the cycle: "+cycle)
		}
		if !s.Scope.AdmitsName(next) {
			return lineage.broken(api.ReasonIllegalParent, fmt.Sprintf("Parent %q is an unmanaged namespace", next))
		}
		parent := nodes.Node(next)
		if !parent.Active() {
			// Use the same words for a terminating parent, so that the condition does not change when it is gone.
			return lineage.broken(api.ReasonParentMissing, fmt.Sprintf("Parent %q does not exist", next))
		}
		lineage.Nodes = append(lineage.Nodes, parent)
		next = parent.Parent()
	}
	return lineage
}

func (l Lineage) broken(reason, message string) Lineage {
	l.Break = &Problem{Type: api.ConditionActivitiesHalted, Reason: reason, Message: message}
	return l
}

// describeCycle starts and ends with the smallest name, and puts each parent before its child.
func describeCycle(members []Node) string {
	names := make([]string, 0, len(members))
	for _, member := range slices.Backward(members) {
		names = append(names, member.Name)
	}
	first := slices.Index(names, slices.Min(names))
	return strings.Join(slices.Concat(names[first:], names[:first+1]), " <- ")
}

// Self returns the namespace that was traced.
func (l Lineage) Self() Node { return l.Nodes[0] }

// Root returns the topmost namespace of the lineage.
func (l Lineage) Root() Node { return l.Nodes[len(l.Nodes)-1] }

// Ancestors are the nodes above the namespace, nearest first.
func (l Lineage) Ancestors() []Node { return l.Nodes[1:] }

// Depth is the number of levels below the root.
func (l Lineage) Depth() int { return len(l.Nodes) - 1 }

// NameAtLevel names the namespace of the lineage that is so many levels below the root.
// If the lineage is not that deep, it names the namespace that was traced.
func (l Lineage) NameAtLevel(level int) string { return l.Nodes[max(l.Depth()-level, 0)].Name }

// Distance is how many levels up name is, 0 for the namespace itself, and -1 if it is not in the lineage.
func (l Lineage) Distance(name string) int {
	return slices.IndexFunc(l.Nodes, func(n Node) bool { return n.Name == name })
}

// Within reports whether the namespace is one of these or lies below one.
func (l Lineage) Within(subtrees []string) bool {
	return slices.ContainsFunc(subtrees, func(name string) bool { return l.Distance(name) >= 0 })
}

// Above returns the lineage of the ancestor that is so many levels up.
func (l Lineage) Above(distance int) Lineage {
	l.Nodes = l.Nodes[distance:]
	return l
}

// WithoutLabelSource returns the same lineage, but without the labels that add-ons set.
func (l Lineage) WithoutLabelSource() Lineage {
	l.settings.LabelSource = nil
	return l
}

// Halted reports whether the namespace or an ancestor is halted.
func (l Lineage) Halted() bool { return l.Break != nil }

// HaltedFor reports whether the lineage breaks for this reason.
func (l Lineage) HaltedFor(reason string) bool { return l.Halted() && l.Break.Reason == reason }

// Halt returns the namespace's ActivitiesHalted condition, or nil.
func (l Lineage) Halt() *Problem {
	if !l.Halted() || l.Depth() == 0 {
		return l.Break
	}
	return &Problem{
		Type:   api.ConditionActivitiesHalted,
		Reason: api.ReasonAncestorHalted,
		Message: fmt.Sprintf("Propagation into %q is paused until the %s condition of its ancestor %q is resolved",
			l.Self().Name, l.Break.Reason, l.Root().Name),
	}
}

// Problems lists what is wrong with the namespace's ancestry and its managed labels and annotations. A halt comes first.
func (l Lineage) Problems() []Problem {
	if !l.Managed {
		return nil
	}
	var problems []Problem
	if halt := l.Halt(); halt != nil {
		problems = append(problems, *halt)
	}
	bad := func(reason, message string) {
		problems = append(problems, Problem{Type: api.ConditionBadConfiguration, Reason: reason, Message: message})
	}
	self := l.Self()
	if parent := self.SubnamespaceOf(); parent != "" && self.Anchor == nil && self.Active() {
		bad(api.ReasonAnchorMissing, fmt.Sprintf("Parent %q has no anchor for this subnamespace; create one named %q there", parent, self.Name))
	}
	labels, annotations := self.Declared()
	if keys := rejectedKeys(labels, l.settings.usableLabel); keys != "" {
		bad(api.ReasonIllegalManagedLabel, "Skipped, because it is invalid or no --managed-namespace-label pattern covers it: "+keys)
	}
	if keys := rejectedKeys(annotations, l.settings.usableAnnotation); keys != "" {
		bad(api.ReasonIllegalManagedAnnotation, "Skipped, because it is invalid or no --managed-namespace-annotation pattern covers it: "+keys)
	} else if _, skipped := l.fitAnnotations(); len(skipped) > 0 {
		bad(api.ReasonIllegalManagedAnnotation, fmt.Sprintf("Skipped, because a namespace inherits at most %d KiB of annotations; shorten some: %s",
			api.MaxManagedAnnotationBytes>>10, strings.Join(skipped, ", ")))
	}
	if overrides := l.Overrides(); len(overrides) > 0 {
		bad(api.ReasonOverriddenByAncestor, strings.Join(overrides, "; "))
	}
	return problems
}

func rejectedKeys(entries []api.MetaKVP, usable func(api.MetaKVP) bool) string {
	var keys []string
	for _, entry := range entries {
		if !usable(entry) {
			keys = append(keys, entry.Key)
		}
	}
	return strings.Join(keys, ", ")
}
