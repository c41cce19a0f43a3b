package explain

import (
	"fmt"
	"maps"
	"slices"

	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// State is the state of an object in a namespace.
type State string

// States.
const (
	// Inherited means that Espalier placed the object, and it is up to date.
	Inherited State = "Inherited"
	// Own means that a user created the object in this namespace.
	Own State = "Own"
	// Absent means that the object does not exist, and should not.
	Absent State = "Absent"
	// Pending means that the manager has yet to create, update or delete the object.
	Pending State = "Pending"
	// Collision means that a user's own object has the name of an inherited one.
	Collision State = "Collision"
	// Halted means that the manager leaves the object as it is, because the namespace is halted.
	Halted State = "Halted"
	// Leftover means that Espalier placed the object, but no longer manages it.
	Leftover State = "Leftover"
	// Unknown means that the user may not list the kind in this namespace.
	Unknown State = "Unknown"
)

// Answer says where an object came from, or why it is not there. It holds none of the object's content.
type Answer struct {
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	State State  `json:"state"`
	// From is where it comes from, or would.
	From   string `json:"from,omitempty"`
	Detail string `json:"detail"`
	// Skipped lists the ancestors' sources of that name that do not propagate here, from the root down.
	Skipped []SkippedSource `json:"passedOver,omitempty"`
}

// SkippedSource is a source that does not propagate to the namespace.
type SkippedSource struct {
	Namespace string          `json:"namespace"`
	Cause     propagate.Cause `json:"cause"`
	Detail    string          `json:"detail"`
}

// Outranked is the cause for a source that loses to another source of the same name.
const Outranked propagate.Cause = "Outranked"

// explainer explains the objects of one kind in one namespace.
type explainer struct {
	snap  *snapshot.Snapshot
	to    *propagate.Destination
	rule  propagate.Rule
	have  map[string]*propagate.Object
	wants map[string]*propagate.Want
	steps map[string]propagate.Step
	// held are the objects that an add-on cannot copy from its home at present.
	held map[string]propagate.Want
	// sources are the ancestors' own objects, by name, from the root down.
	sources map[string][]*propagate.Object
}

// newExplainer requires that the snapshot has read the kind in the namespace and its ancestors.
func newExplainer(snap *snapshot.Snapshot, to *propagate.Destination, rule propagate.Rule) *explainer {
	objects := snap.Objects(rule.Kind)
	e := &explainer{
		snap: snap, to: to, rule: rule, have: propagate.Present(objects, to),
		steps: map[string]propagate.Step{}, held: map[string]propagate.Want{}, sources: map[string][]*propagate.Object{},
	}
	supplies := snap.Supplies(snap, to)
	e.wants = propagate.Wanted(to, rule, objects, e.have, supplies...)
	for _, supply := range supplies {
		for _, want := range supply.Wants {
			if want.Kind == rule.Kind && want.Held != "" {
				e.held[want.Name] = want
			}
		}
	}
	for _, step := range slices.DeleteFunc(snap.Plan(snap, to, rule), snap.OnlyDefaults) {
		e.steps[step.Name] = step
	}
	for _, ancestor := range slices.Backward(to.Ancestors()) {
		for object := range objects.In(ancestor.Name) {
			if object.Source != nil {
				e.sources[object.Name] = append(e.sources[object.Name], object)
			}
		}
	}
	return e
}

// names returns the sorted names of the objects that the namespace inherits, or that an ancestor has as a source.
func (e *explainer) names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(e.wants)), maps.Keys(e.held))
	if e.rule.Spec.Mode.Propagates() {
		names = slices.AppendSeq(names, maps.Keys(e.sources))
	}
	for name, object := range e.have {
		if object.Source == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (e *explainer) explain(name string) Answer {
	answer := Answer{Kind: e.rule.Kind.Name, Name: name}
	have, want := e.have[name], e.wants[name]
	hidden := e.snap.FromHiddenSource(e.rule.Kind, have, e.to)
	var origin propagate.Origin
	switch {
	case have != nil && (want == nil || hidden):
		origin = have.Origin
	case want != nil:
		origin = want.Origin
	}
	answer.From = preview.Source(origin)
	answer.State, answer.Detail = e.state(name, answer.From, hidden)
	for _, source := range e.sources[name] {
		verdict := propagate.Reach(source, e.rule, e.to, have)
		if verdict.Cause == propagate.Reaches {
			if origin == (propagate.Origin{Mark: propagate.MarkCopy, Name: source.Namespace}) {
				continue
			}
			verdict = propagate.Verdict{Cause: Outranked, Detail: "the one from " + answer.From + " wins"}
		}
		answer.Skipped = append(answer.Skipped, SkippedSource{Namespace: source.Namespace, Cause: verdict.Cause, Detail: verdict.Detail})
	}
	return answer
}

func (e *explainer) state(name, from string, hiddenSource bool) (State, string) {
	have, want := e.have[name], e.wants[name]
	if step, planned := e.steps[name]; planned {
		return stepState(step, from)
	}
	switch placed := have != nil && have.Source == nil; {
	case e.snap.Forbidden.Has(e.rule.Kind.Resource, e.to.Self().Name):
		return Unknown, fmt.Sprintf("you may not list %s in this namespace", e.rule.Kind)
	case e.to.Halted() && (placed || want != nil) && (want == nil || want.Origin.Mark == propagate.MarkCopy):
		return Halted, "no copy is made, changed or deleted while the namespace is halted: " + e.to.Halt().Message
	case placed && have.Origin.Mark == propagate.MarkCopy && !e.rule.Spec.Mode.Propagates():
		return Leftover, fmt.Sprintf("it was copied from %s, but the mode of %s is now %s", from, e.rule.Kind, e.rule.Spec.Mode)
	case placed && !e.to.Managed:
		return Leftover, fmt.Sprintf("it came from %s, but the namespace is no longer managed", from)
	case hiddenSource:
		return Inherited, fmt.Sprintf("it is inherited from %s, where you may not read its source", from)
	case placed && want != nil && want.Held != "":
		return Inherited, fmt.Sprintf("it was copied by %s, and stays as it is: %s", from, want.Held)
	case placed && have.FromHome:
		return Inherited, fmt.Sprintf("it is inherited from %s, which copies it from its home", from)
	case placed:
		return Inherited, "it is inherited from " + from
	case have != nil:
		return Own, "it is the namespace's own"
	default:
		return Absent, "it is not there" + e.whyAbsent(name)
	}
}

func stepState(step propagate.Step, from string) (State, string) {
	switch step.Action {
	case propagate.Collide:
		return Collision, fmt.Sprintf("the namespace's own is in the way of the one from %s; rename or delete one of them", from)
	case propagate.Overwrite:
		return Collision, fmt.Sprintf("the namespace's own is about to be replaced by the one from %s", from)
	case propagate.Delete:
		return Pending, fmt.Sprintf("it came from %s, but no longer belongs here; the manager has yet to delete it", from)
	default:
		return Pending, fmt.Sprintf("it is inherited from %s, but the manager has yet to %s it", from, step.Action)
	}
}

func (e *explainer) whyAbsent(name string) string {
	hidden := slices.ContainsFunc(e.to.Ancestors(), func(ancestor tree.Node) bool { return e.snap.Forbidden.Has(e.rule.Kind.Resource, ancestor.Name) })
	switch held := e.held[name]; {
	case held.Held != "":
		return fmt.Sprintf(", because %s cannot copy it: %s", preview.Source(held.Origin), held.Held)
	case len(e.sources[name]) > 0:
		return ""
	case !e.to.Managed:
		return ", and the namespace is not managed, so it inherits nothing"
	case e.to.Halted():
		return ", and the namespace is halted: " + e.to.Halt().Message
	case !e.rule.Spec.Mode.Propagates():
		return fmt.Sprintf(", and the mode of %s is %s, so none is inherited", e.rule.Kind, e.rule.Spec.Mode)
	case hidden:
		return ", and no ancestor that you may read has one of that name"
	default:
		return ", and no ancestor has one of that name"
	}
}
