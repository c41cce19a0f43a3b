package propagation

import (
	"cmp"
	"slices"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
)

const rememberedTemplates = 1024

// memory is what one turn passes to the next for a namespace. A new leader finds it out again in its first turn.
type memory struct {
	history rollout.History
	// equivalent holds the objects that differ from what we sent only by what the API server or a webhook added.
	// Its keys are interned, because thousands of namespaces hold the same ones.
	equivalent map[unique.Handle[objectKey]]digestPair
	// seenWithSource holds the UIDs of restored objects whose source has been there since.
	seenWithSource map[objectKey]types.UID
	// warned holds the Warning events that are already recorded.
	warned map[warning]bool
}

type objectKey struct {
	kind propagate.Kind
	name string
}

func keyOf(step propagate.Step) objectKey { return objectKey{step.Kind, step.Name} }

type digestPair struct{ stored, sent propagate.Digest }

// put sets a key in a map that is made on first use, because most namespaces need none.
func put[K comparable, V any](set *map[K]V, key K, value V) {
	if *set == nil {
		*set = map[K]V{}
	}
	(*set)[key] = value
}

// takeMemory hands a namespace's memory to its turn. No two turns of a namespace overlap.
func (c *Controller) takeMemory(namespace string) *memory {
	stored, _ := c.memories.LoadAndDelete(namespace)
	m, _ := stored.(*memory)
	if m = cmp.Or(m, &memory{}); m.history == nil {
		m.history = rollout.History{}
	}
	return m
}

func (c *Controller) keepMemory(namespace string, m *memory, planned []propagate.Step) {
	// An emptied map keeps the room that its entries had, which is over 2 KiB for each namespace.
	if m.history.Prune(planned); len(m.history) == 0 {
		m.history = nil
	}
	if len(m.history)+len(m.equivalent)+len(m.seenWithSource)+len(m.warned) > 0 {
		c.memories.Store(namespace, m)
	}
}

// rememberMutation remembers that a successful write stored something other than what was sent.
func (t *turn) rememberMutation(step propagate.Step, sent propagate.Digest) {
	if step.Action == propagate.Delete || step.Action == rollout.Shrink || step.Action == rollout.SetPullSecrets {
		return
	}
	if stored := t.objectsOf(step).Get(t.Key, step.Name); stored != nil && stored.Digest != sent {
		put(&t.memory.equivalent, unique.Make(keyOf(step)), digestPair{stored: stored.Digest, sent: sent})
	}
}

// learnDefaults keeps an add-on's object that has proved to be current as an example for the other namespaces.
func (c *Controller) learnDefaults(step propagate.Step, actual *unstructured.Unstructured) {
	if step.Want.Template != "" {
		c.defaults.Add(step.Want.Template, c.Kinds.Copier.LearnDefaults(step.Kind, step.Want.Body, actual))
	}
}

// differsByDefaults reports whether an object differs from what is wanted in just the way that its template's example does.
// So a new leader asks the API server about a few objects of each template, and not about each object.
func (c *Controller) differsByDefaults(step propagate.Step) bool {
	cached, _ := c.defaults.Get(step.Want.Template)
	defaults, learnt := cached.(propagate.Defaults)
	return learnt && defaults.Digest(step.Want.Body) == step.Have.Digest
}

// withoutEquivalent drops the updates that are known to change nothing, and forgets the pairs that no step matches.
func (t *turn) withoutEquivalent(steps []propagate.Step) []propagate.Step {
	known := t.memory.equivalent
	t.memory.equivalent = nil
	return slices.DeleteFunc(steps, func(step propagate.Step) bool {
		if step.Action != propagate.Update || step.Have.Origin != step.Want.Origin {
			return false
		}
		key, pair := unique.Make(keyOf(step)), digestPair{step.Have.Digest, step.Want.Digest}
		if known[key] != pair && !t.differsByDefaults(step) {
			return false
		}
		put(&t.memory.equivalent, key, pair)
		return true
	})
}
