package soak

import (
	"math/rand/v2"
	"slices"
)

// The requests of these operations must all be refused.
const (
	trespassing = "trespass"
	pruning     = "prune what is protected"
)

// operation makes up requests that suit the world, or none if it offers no chance.
type operation struct {
	name string
	// weight is how many cards it has in the deck.
	weight  int
	compose func(*run) []request
}

func operations() []operation {
	return []operation{
		{"create subnamespace", 10, (*run).newSubnamespace},
		{"create full namespace", 2, (*run).newFullNamespace},
		{"move by claim", 7, (*run).moveByClaim},
		{"drop old anchor", 3, (*run).dropOldAnchor},
		{"move full namespace", 5, (*run).moveFull},
		{"rescue orphan", 1, (*run).rescue},
		{"set cascading", 2, (*run).setCascade},
		{"retain", 1, (*run).retain},
		{"delete namespace", 7, (*run).deleteNamespace},
		{trespassing, 3, (*run).trespass},
		{"declare labels", 5, (*run).declare},
		{"relabel", 3, (*run).relabel},
		{"create source", 12, (*run).newSource},
		{"edit source", 10, (*run).editSource},
		{"delete source", 4, (*run).deleteSource},
		{"change mode", 3, (*run).changeMode},
		{"set quota", 3, (*run).setQuota},
		{"delete quota", 1, (*run).deleteQuota},
		{"race for quota", 6, (*run).racePods},
		{"delete pod", 8, (*run).deletePod},
		{"set add-on", 3, (*run).setAddon},
		{"delete add-on", 1, (*run).deleteAddon},
		{"change home source", 4, (*run).changeHomeSource},
		{"create login", 3, (*run).newLogin},
		{"set account", 4, (*run).setAccount},
		{"create preview", 3, (*run).newPreview},
		{"set ttl", 2, (*run).setTTL},
		{"shorten ttl", 2, (*run).shorten},
		{"reprieve", 2, (*run).reprieve},
		{"set maxTTL", 2, (*run).setMaxTTL},
		{"renew", 2, (*run).renew},
		{"protect", 3, (*run).protect},
		{pruning, 2, (*run).prune},
	}
}

// deck deals its cards in a seeded order, and each before any comes again.
type deck[T any] struct {
	dice        *rand.Rand
	cards, left []T
}

func (d *deck[T]) draw() T {
	if len(d.left) == 0 {
		d.left = slices.Clone(d.cards)
		d.dice.Shuffle(len(d.left), func(i, j int) { d.left[i], d.left[j] = d.left[j], d.left[i] })
	}
	card := d.left[0]
	d.left = d.left[1:]
	return card
}

func oneOf[T any](r *run, choices ...T) T { return choices[r.dice.IntN(len(choices))] }

func pick[T any](r *run, choices []T) (choice T, found bool) {
	if len(choices) == 0 {
		return choice, false
	}
	return oneOf(r, choices...), true
}

// chance is true one time in so many.
func (r *run) chance(times int) bool { return r.dice.IntN(times) == 0 }

// namespace picks one that has been born and passes a test.
func (r *run) namespace(test func(name string) bool) (string, bool) {
	return pick(r, r.world.Where(func(name string) bool { return !r.unborn(name) && test(name) }))
}

func anywhere(string) bool { return true }

// someNamespaces picks up to count that have children.
func (r *run) someNamespaces(count int) []string {
	var names []string
	for range count {
		if name, found := r.namespace(func(name string) bool { return len(r.world.Children(name)) > 0 && !slices.Contains(names, name) }); found {
			names = append(names, name)
		}
	}
	return names
}
