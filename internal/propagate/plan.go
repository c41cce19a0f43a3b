package propagate

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// Want is an object that a namespace should have.
type Want struct {
	Kind   Kind
	Name   string
	Origin Origin
	Digest Digest
	Grants Grants
	// Overwrite says that admission lets it displace a user's own object.
	Overwrite bool
	// Source is set for a copy, also one from an add-on's home, and Body for any other supplied object.
	Source *Object
	Body   *unstructured.Unstructured
	// Template, if set, is the same for all the bodies that differ only in an add-on's variables. The supplier leaves it out
	// until that version of the add-on has reached every target.
	Template string
	// Held, if set, says why the content is not known. An object of this origin then stays as it is, and none is made.
	Held string
}

// FromHome reports whether an add-on copies the object from its home.
func (w *Want) FromHome() bool { return w.Origin.Mark == MarkAddon && w.Source != nil }

// claims reports whether the want takes the name, given the object that has it, if any. One that is held keeps only its own object.
func (w *Want) claims(present *Object) bool {
	return w.Held == "" || present != nil && present.Origin == w.Origin
}

// Supplied returns the Want for an object of a quota or an add-on. The body must carry its mark.
func Supplied(kind Kind, body *unstructured.Unstructured) Want {
	return Want{
		Kind: kind, Name: body.GetName(), Origin: OriginOf(kind, body.GetLabels()),
		Digest: DigestOf(body), Grants: NewGrants(grantsOf(kind, body)...), Body: body,
	}
}

// Supply is all that quotas, or add-ons, place in one namespace. It wins over what is inherited.
type Supply struct {
	// Mark is the label of its objects. One that has it and is not wanted is deleted.
	Mark  Mark
	Wants []Want
	// Keep, if set, can prevent that deletion.
	Keep func(Kind, *Object) bool
	// Wait, if set, says what the namespace's grants and readiness are waiting for.
	Wait string
	// RecheckAfter is set if the wait ends with time, and no event will say so.
	RecheckAfter time.Duration
	// Refused lists what cannot be placed. It is reported as a failure.
	Refused []Refusal
	// Revision is copied into the namespace's report, so that the supplier can tell which namespaces are up to date.
	Revision uint64
}

// Refusal is something that a supplier cannot place.
type Refusal struct {
	Origin  Origin
	Message string
	// Restricts says that the object would limit what tenants can do, so access must wait for it.
	Restricts bool
}

// Action is what a step does.
type Action string

// Actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Overwrite replaces a user's own object.
	Overwrite Action = "overwrite"
	// Collide writes nothing: a user's own object is in the way, and stays.
	Collide Action = "collide"
)

// Step is one difference between what a namespace has and what it should have.
type Step struct {
	Action Action
	Kind   Kind
	Name   string
	// Want is nil for a Delete, and Have for a Create.
	Want *Want
	Have *Object
}

// Origin returns where the step's object comes from.
func (s Step) Origin() Origin {
	switch {
	case s.Want != nil:
		return s.Want.Origin
	case s.Have != nil:
		return s.Have.Origin
	}
	return Origin{}
}

// Verb says in a message what the step does.
func (s Step) Verb() string {
	if s.Action == Delete {
		return "remove"
	}
	return "write"
}

// Present returns the objects of one kind that a namespace has, by name.
func Present(objects Inventory, to *Destination) map[string]*Object {
	byName := map[string]*Object{}
	for object := range objects.In(to.Self().Name) {
		byName[object.Name] = object
	}
	return byName
}

// Wanted returns, by name, the objects of one kind that a namespace should have, given those that it has.
// Of several sources of one name, the one nearest the root that reaches it wins.
func Wanted(to *Destination, rule Rule, objects Inventory, have map[string]*Object, supplies ...Supply) map[string]*Want {
	wants := map[string]*Want{}
	for _, supply := range supplies {
		for i, want := range supply.Wants {
			if want.Kind == rule.Kind && wants[want.Name] == nil && want.claims(have[want.Name]) {
				wants[want.Name] = &supply.Wants[i]
			}
		}
	}
	if !rule.Spec.Mode.Propagates() {
		return wants
	}
	want := func(source *Object) {
		if wants[source.Name] == nil {
			wants[source.Name] = &Want{
				Kind: rule.Kind, Name: source.Name, Origin: source.copyOrigin(),
				Digest: source.Digest, Grants: source.Grants, Overwrite: source.Source.Overwrite, Source: source,
			}
		}
	}
	var lastResort []*Object
	for _, ancestor := range slices.Backward(to.Ancestors()) {
		for source := range objects.In(ancestor.Name) {
			if source.Source == nil || wants[source.Name] != nil {
				continue
			}
			present := have[source.Name]
			switch cause := Reach(source, rule, to, present).Cause; {
			case source.Untouched(rule.Kind) && (cause == Reaches || cause == PerNamespace) && source.HeldBack(rule).Cause == PerNamespace:
				// A platform's own account only keeps an existing copy alive. Deleting that would end the tokens of running pods.
				if present != nil && present.Origin.Mark == MarkCopy {
					lastResort = append(lastResort, source)
				}
			case cause == Reaches:
				want(source)
			}
		}
	}
	for _, source := range lastResort {
		want(source)
	}
	return wants
}

// Plan lists the steps that bring one kind in a namespace to what is wanted, by name. Package rollout puts them in order.
func Plan(to *Destination, rule Rule, objects Inventory, supplies ...Supply) []Step {
	if to.HaltedFor(api.ReasonDeletingCRD) {
		return nil
	}
	have := Present(objects, to)
	wants := Wanted(to, rule, objects, have, supplies...)
	var steps []Step
	for name, want := range wants {
		if action := actionFor(want, have[name]); action != "" && (!to.Halted() || want.Origin.Mark != MarkCopy) {
			steps = append(steps, Step{Action: action, Kind: rule.Kind, Name: name, Want: want, Have: have[name]})
		}
	}
	for name, object := range have {
		// A halted namespace gets no new copies, so a source that is not being copied must not keep an old binding alive.
		shielded := wants[name] != nil && (!to.Halted() || wants[name].Origin.Mark != MarkCopy)
		if !shielded && mustGo(to, rule, object, supplies) {
			steps = append(steps, Step{Action: Delete, Kind: rule.Kind, Name: name, Have: object})
		}
	}
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Compare(a.Name, b.Name) })
	return steps
}

// actionFor returns "" if the namespace already has what is wanted.
func actionFor(want *Want, have *Object) Action {
	switch {
	case want.Held != "":
	case have == nil:
		return Create
	case have.Source != nil && want.Kind.AncestorWins():
		return Overwrite
	case have.Source != nil:
		return Collide
	case have.Origin != want.Origin || have.Digest != want.Digest:
		return Update
	}
	return ""
}

// mustGo reports whether to delete an object that is not wanted.
func mustGo(to *Destination, rule Rule, object *Object, supplies []Supply) bool {
	// RBAC still honours a terminating Role or RoleBinding, so one that a finalizer keeps must be emptied.
	if object.Source != nil || object.Terminating && (object.Empty || !rule.Kind.GivesAccess()) {
		return false
	}
	if object.Origin.Mark != MarkCopy {
		return slices.ContainsFunc(supplies, func(s Supply) bool {
			return s.Mark == object.Origin.Mark && (s.Keep == nil || !s.Keep(rule.Kind, object))
		})
	}
	if !to.Managed || rule.Spec.Mode == api.Ignore {
		return false
	}
	if to.Halted() {
		return to.HaltedFor(api.ReasonParentMissing) && rule.Kind == RoleBindings() && to.Distance(object.Origin.Name) < 1
	}
	return true
}
