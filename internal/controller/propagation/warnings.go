package propagation

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// reference points at an object, which is nil if it is yet to be made.
func reference(kind propagate.Kind, namespace, name string, object *propagate.Object) corev1.ObjectReference {
	ref := corev1.ObjectReference{APIVersion: kind.GroupVersionKind().GroupVersion().String(), Kind: kind.Name, Namespace: namespace, Name: name}
	if object != nil {
		ref.UID = object.UID
	}
	return ref
}

func (p *pass) warnOfFailure(step propagate.Step, err error) {
	p.Events.Warn(reference(step.Kind, p.turn.Key, step.Name, step.Have), api.EventCannotUpdate,
		fmt.Sprintf("Could not %s %s: %v", verbOf(step), provenance(originOf(step)), err))
	if step.Want != nil && step.Want.Source != nil {
		source := step.Want.Source
		p.Events.Warn(reference(step.Kind, source.Namespace, source.Name, source), api.EventCannotPropagate,
			fmt.Sprintf("Could not write to destination namespace %q: %v", p.turn.Key, err))
	}
}

// warnOfSources tells the owners of this namespace's sources why one goes nowhere.
func (p *pass) warnOfSources() {
	var warned map[types.UID]string
	for _, watched := range p.kinds.Watched {
		if !p.to.Managed || !p.to.Self().Active() || !watched.Rule.Spec.Mode.Propagates() {
			continue
		}
		for object := range watched.In(p.turn.Key) {
			reason, message := warningFor(object, watched.Rule)
			if message == "" {
				continue
			}
			put(&warned, object.UID, message)
			if p.memory.warned[object.UID] != message {
				p.Events.Warn(reference(watched.Kind, object.Namespace, object.Name, object), reason, message)
			}
		}
	}
	p.memory.warned = warned
}

func warningFor(object *propagate.Object, rule propagate.Rule) (api.EventReason, string) {
	switch source := object.Source; {
	case source == nil || source.Exception != "":
	case source.SelectorErr != nil:
		return api.EventCannotParseSelector, source.SelectorErr.Error()
	case object.HasFinalizers && !source.Selectors.None && (rule.Spec.Mode == api.Propagate || source.Selectors.OptIn()):
		return api.EventCannotPropagate, "An object with finalizers gets no new copies; those that it has stay in sync"
	}
	return "", ""
}
