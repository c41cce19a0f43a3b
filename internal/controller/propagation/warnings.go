package propagation

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// warning identifies a Warning event about a user's own object.
type warning struct {
	about   types.UID
	message string
}

// reference points at an object for an event. object is nil if it does not exist yet.
func reference(kind propagate.Kind, namespace, name string, object *propagate.Object) corev1.ObjectReference {
	ref := corev1.ObjectReference{APIVersion: kind.GroupVersionKind().GroupVersion().String(), Kind: kind.Name, Namespace: namespace, Name: name}
	if object != nil {
		ref.UID = object.UID
	}
	return ref
}

// warnOfFailure records an event on the object that could not be written, and one on its source.
func (t *turn) warnOfFailure(step propagate.Step, err error) {
	t.Events.Warn(reference(step.Kind, t.Key, step.Name, step.Have), api.EventCannotUpdate,
		fmt.Sprintf("Could not %s %s: %v", step.Verb(), step.Origin().Phrase(), err))
	// An add-on's home may be an excluded namespace, and the Addon's status reports the failure.
	if step.Want != nil && step.Want.Source != nil && !step.Want.FromHome() {
		source := step.Want.Source
		t.Events.Warn(reference(step.Kind, source.Namespace, source.Name, source), api.EventCannotPropagate,
			fmt.Sprintf("Could not write to destination namespace %q: %v", t.Key, err))
	}
}

// warnOfOwnObjects records an event for each of the namespace's own objects that is in the way of a copy, or that cannot be copied.
// It returns a message about those that are too large.
func (t *turn) warnOfOwnObjects() string {
	var tooLarge []string
	earlier := t.memory.warned
	t.memory.warned = nil
	isNew := func(object *propagate.Object, message string) bool {
		put(&t.memory.warned, warning{object.UID, message}, true)
		return !earlier[warning{object.UID, message}]
	}
	for _, step := range t.plan.Steps {
		if step.Action == propagate.Collide && isNew(step.Have, step.Origin().Phrase()) {
			t.warnOfFailure(step, rollout.CollisionCause(step))
		}
	}
	for _, watched := range t.kinds.Watched {
		if !t.plan.namespace.Managed || !t.plan.namespace.Self().Active() || !watched.Rule.Spec.Mode.Propagates() {
			continue
		}
		for object := range watched.In(t.Key) {
			if reason, message := whyNotCopied(object, watched.Rule); message != "" && isNew(object, message) {
				t.Events.Warn(reference(watched.Kind, object.Namespace, object.Name, object), reason, message)
			}
			if object.Source != nil && object.Source.TooLarge != nil {
				tooLarge = append(tooLarge, fmt.Sprintf("%s %q gets no new copies, because %v", watched.Kind.Name, object.Name, object.Source.TooLarge))
			}
		}
	}
	slices.Sort(tooLarge)
	if t.plan.tooManyPullSecrets != "" {
		tooLarge = slices.Insert(tooLarge, 0, t.plan.tooManyPullSecrets)
	}
	return tree.Abridge(tooLarge, 3, ". ")
}

func whyNotCopied(object *propagate.Object, rule propagate.Rule) (api.EventReason, string) {
	switch source := object.Source; {
	case source == nil || source.Exception != "":
	case source.TooLarge != nil:
		return api.EventCannotPropagate, "The object gets no new copies, because " + source.TooLarge.Error()
	case source.SelectorErr != nil:
		return api.EventCannotParseSelector, source.SelectorErr.Error()
	case object.HeldBack(rule).Cause == propagate.HeldByFinalizers && !source.Selectors.None && (rule.Spec.Mode == api.Propagate || source.Selectors.OptIn()):
		return api.EventCannotPropagate, "An object with finalizers gets no new copies; those that it has stay in sync. To copy it anyway, annotate it " + api.AnnotationAll + "=true"
	}
	return "", ""
}
