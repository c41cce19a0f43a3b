package propagate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"maps"
	"reflect"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Destination is a namespace that objects may flow into. It is not safe for concurrent use.
type Destination struct {
	tree.Lineage

	metadata *tree.Metadata
}

// To makes a destination of an existing namespace.
func To(lineage tree.Lineage) *Destination { return &Destination{Lineage: lineage} }

// Labels returns the labels that the namespace should have. Selectors use these, so that copies do not wait for the relabelling.
func (d *Destination) Labels() labels.Set { return d.Metadata().Labels }

// Metadata caches the result of Lineage.Metadata. The caller must not change it.
func (d *Destination) Metadata() tree.Metadata {
	if d.metadata == nil {
		d.metadata = new(d.Lineage.Metadata())
	}
	return *d.metadata
}

// Cause is why a source does or does not reach a namespace.
type Cause string

// Causes.
const (
	Reaches          Cause = "Reaches"
	Unmanaged        Cause = "Unmanaged"
	NotASource       Cause = "NotASource"
	NotAnAncestor    Cause = "NotAnAncestor"
	ModeForbids      Cause = "Mode"
	NeverPropagated  Cause = "NeverPropagated"
	OutsideSubtrees  Cause = "OutsideSubtrees"
	BadSelector      Cause = "BadSelector"
	TooLarge         Cause = "TooLarge"
	Excluded         Cause = "Excluded"
	NotOptedIn       Cause = "NotOptedIn"
	NotSelected      Cause = "NotSelected"
	HeldByFinalizers Cause = "Finalizers"
	PerNamespace     Cause = "PerNamespace"
	Controlled       Cause = "Controlled"
)

// Verdict is a cause with its explanation.
type Verdict struct {
	Cause  Cause
	Detail string
}

// Reach decides whether a source is copied to a namespace. Admission, the controllers and the plugin all call it. present is the
// object of that name in the namespace, or nil. Wanted and Plan deal with sources of the same name, collisions and halts.
func Reach(source *Object, rule Rule, to *Destination, present *Object) Verdict {
	distance := to.Distance(source.Namespace)
	switch traits := source.Source; {
	case !to.Managed:
		return Verdict{Unmanaged, "the namespace is not managed"}
	case traits == nil:
		return Verdict{NotASource, "Espalier placed it, so it is not a source"}
	case distance < 1:
		return Verdict{NotAnAncestor, "it is not in an ancestor"}
	case !rule.Spec.Mode.Propagates():
		return Verdict{ModeForbids, fmt.Sprintf("the mode of %s is %s", rule.Kind, rule.Spec.Mode)}
	case traits.Exception != "":
		return Verdict{NeverPropagated, traits.Exception}
	case len(rule.Spec.Subtrees) > 0 && !to.Above(distance).Within(rule.Spec.Subtrees):
		return Verdict{OutsideSubtrees, fmt.Sprintf("%s propagate only from the subtrees %s", rule.Kind, strings.Join(rule.Spec.Subtrees, ", "))}
	case traits.TooLarge != nil && (present == nil || present.Origin != source.copyOrigin()):
		return Verdict{TooLarge, "it gets no new copies, because " + traits.TooLarge.Error()}
	case traits.TooLarge != nil:
		// It was stored before the limit, or during an outage. Deleting its copies could take away policy or data.
		return Verdict{Reaches, "it is inherited"}
	case traits.SelectorErr != nil:
		return Verdict{BadSelector, traits.SelectorErr.Error()}
	}
	if exclusion := rule.exclusion(source); exclusion != "" {
		return Verdict{Excluded, exclusion}
	}
	if rule.Spec.Mode == api.AllowPropagate && !source.Source.Selectors.OptIn() {
		return Verdict{NotOptedIn, "the mode is AllowPropagate, and it has no selector that opts in, such as " + api.AnnotationAll}
	}
	if annotation := source.Source.Selectors.refusedBy(to); annotation != "" {
		return Verdict{NotSelected, "its selector " + annotation + " leaves the namespace out"}
	}
	if held := source.HeldBack(rule); held.Cause != "" && (present == nil || present.Origin != source.copyOrigin()) {
		return Verdict{held.Cause, held.Detail + ", so it gets no new copies; to copy it anyway, annotate it " + api.AnnotationAll + "=true"}
	}
	return Verdict{Reaches, "it is inherited"}
}

// HeldBack says why a source that seems to be another controller's gets no new copies, or returns the zero Verdict.
// The copies that it has stay in sync, because somebody may rely on them.
func (o *Object) HeldBack(rule Rule) Verdict {
	switch {
	case o.Source.Selectors.All:
	case o.Source.PerNamespace:
		return Verdict{PerNamespace, "each namespace gets its own from the platform"}
	case slices.Contains(rule.propagating, o.Source.Controller):
		return Verdict{Controlled, fmt.Sprintf("its controller makes another from each copy of its owner, a %s", o.Source.Controller.Kind)}
	case o.HasFinalizers && !rule.Kind.Restricts():
		// Restrictions are copied anyway, because some platforms put a finalizer on each one.
		return Verdict{HeldByFinalizers, "it has finalizers"}
	}
	return Verdict{}
}

func (o *Object) copyOrigin() Origin { return Origin{Mark: MarkCopy, Name: o.Namespace} }

func (r Rule) exclusion(source *Object) string {
	if source.Source.Selectors.All {
		return ""
	}
	i := slices.IndexFunc(r.Spec.ExcludeNames, func(glob string) bool {
		// No object's name contains a slash, so "*" matches any name.
		matched, _ := path.Match(glob, source.Name)
		return matched
	})
	if i >= 0 {
		return fmt.Sprintf("its name matches %q in excludeNames", r.Spec.ExcludeNames[i])
	}
	if r.excludeSelector != nil && r.excludeSelector.Matches(source.Source.Labels) {
		return fmt.Sprintf("its labels match the excludeSelector %q", r.excludeSelector.String())
	}
	return ""
}

func propagates(object *Object) bool {
	return object != nil && object.Source != nil && object.Source.Exception == ""
}

// PlansAlike reports whether two versions of an object that Espalier placed lead to the same plan.
func PlansAlike(before, after *Object) bool {
	return before != nil && after != nil && after.Source == nil && before.UID == after.UID &&
		before.Origin == after.Origin && before.Digest == after.Digest && before.Terminating == after.Terminating
}

// ChangesReach reports whether a change to an object can alter where it goes. Either version can be nil.
func ChangesReach(before, after *Object) bool {
	if !propagates(before) || !propagates(after) {
		return propagates(before) != propagates(after)
	}
	return before.HasFinalizers != after.HasFinalizers || before.Source.PerNamespace != after.Source.PerNamespace ||
		before.Source.Controller != after.Source.Controller || !maps.Equal(before.Source.Labels, after.Source.Labels) || !sameSelectors(before.Source, after.Source)
}

// ChangesDescendants reports whether a change to an object can alter any copy.
func ChangesDescendants(before, after *Object) bool {
	return ChangesReach(before, after) || propagates(after) && before.Digest != after.Digest
}

// MayRevoke reports whether a change to a Role or RoleBinding may take a right away in some descendant.
func MayRevoke(before, after *Object) bool {
	return propagates(before) && (ChangesReach(before, after) || !subset(before.Grants, after.Grants))
}

func sameSelectors(a, b *Source) bool {
	return (a.SelectorErr == nil) == (b.SelectorErr == nil) && (a.TooLarge == nil) == (b.TooLarge == nil) && reflect.DeepEqual(a.Selectors, b.Selectors)
}
