package store

import (
	"slices"
	"strings"
)

// items holds each namespace's objects, sorted by name. Most namespaces have one or two of a kind,
// and the smallest map would take more memory than their summaries do.
type items[T Summary] map[string][]T

func (x items[T]) find(namespace, name string) (position int, found bool) {
	return slices.BinarySearchFunc(x[namespace], name, func(item T, name string) int { return strings.Compare(item.GetName(), name) })
}

// get returns an object, or nil.
func (x items[T]) get(namespace, name string) (item T) {
	if i, found := x.find(namespace, name); found {
		return x[namespace][i]
	}
	return item
}

// set stores an item, or removes it if it is nil.
func (x items[T]) set(namespace, name string, item T) {
	var none T
	switch i, found := x.find(namespace, name); {
	case found && item != none:
		x[namespace][i] = item
	case item != none:
		x[namespace] = slices.Insert(x[namespace], i, item)
	case found && len(x[namespace]) == 1:
		delete(x, namespace)
	case found:
		x[namespace] = slices.Delete(x[namespace], i, i+1)
	}
}
