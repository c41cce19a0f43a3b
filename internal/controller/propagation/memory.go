package propagation

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/rollout"
)

// memory is what one turn passes to the next for a namespace. A new leader finds it out again in its first turn.
type memory struct {
	history rollout.History
	// equivalent holds the objects that differ from what we sent only by what the API server or a webhook added.
	equivalent map[objectKey]digestPair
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
	return cmp.Or(m, &memory{history: rollout.History{}})
}

func (c *Controller) keepMemory(namespace string, m *memory, planned []propagate.Step) {
	if m.history.Prune(planned); len(m.history)+len(m.equivalent)+len(m.seenWithSource)+len(m.warned) > 0 {
		c.memories.Store(namespace, m)
	}
}

// rememberMutation remembers that a successful write stored something other than what was sent.
func (t *turn) rememberMutation(step propagate.Step, sent propagate.Digest) {
	if step.Action == propagate.Delete || step.Action == rollout.Shrink {
		return
	}
	if stored := t.objectsOf(step).Get(t.Key, step.Name); stored != nil && stored.Digest != sent {
		put(&t.memory.equivalent, keyOf(step), digestPair{stored: stored.Digest, sent: sent})
	}
}

// withoutEquivalent drops the updates that are known to change nothing, and forgets the pairs that no step matches.
func (m *memory) withoutEquivalent(steps []propagate.Step) []propagate.Step {
	known := m.equivalent
	m.equivalent = nil
	return slices.DeleteFunc(steps, func(step propagate.Step) bool {
		if step.Action != propagate.Update || step.Have.Origin != step.Want.Origin || known[keyOf(step)] != (digestPair{step.Have.Digest, step.Want.Digest}) {
			return false
		}
		put(&m.equivalent, keyOf(step), known[keyOf(step)])
		return true
	})
}
