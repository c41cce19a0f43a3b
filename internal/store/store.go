// Package store caches one kind from a watch, and can bring single objects up to date with live reads.
package store

import (
	"iter"
	"strconv"
	"sync"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Summary is what a Store keeps of an object: a pointer that nobody changes once it is stored.
type Summary interface {
	comparable
	GetNamespace() string
	GetName() string
	GetUID() types.UID
	GetResourceVersion() string
}

// Store caches one kind. Unlike an informer, it also takes in the answers to this process's own requests,
// ordered by resourceVersion. So a controller never repeats a write because the watch was slow.
type Store[T Summary] struct {
	// Large, if set before the store is used, picks the objects that a refresh reads whole only if their version has changed.
	Large func(T) bool

	feed  Feed[T]
	reads singleflight.Group
	// readAt holds the time at which the latest live read of each object began.
	readAt *cache.Expiring

	// order is held from a change until Feed.Changed returns. mu is held only while the fields below change.
	order sync.Mutex
	mu    sync.RWMutex
	items items[T]
	// watched is the revision up to which the watch has delivered every event.
	watched uint64
	// tombstones holds the UIDs of deleted objects, so that a late watch event does not bring one back.
	tombstones map[types.UID]struct{}
	synced     bool
	err        error
}

// revision parses a resourceVersion. An aggregated API may give one that is not a number, which counts as 0.
func revision(resourceVersion string) uint64 {
	n, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return n
}

// Get returns an object, or nil.
func (s *Store[T]) Get(namespace, name string) T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.items.get(namespace, name)
}

// In yields one namespace's objects. The loop's body must not use the store.
func (s *Store[T]) In(namespace string) iter.Seq[T] {
	return func(yield func(T) bool) {
		s.mu.RLock()
		defer s.mu.RUnlock()
		for _, item := range s.items[namespace] {
			if !yield(item) {
				return
			}
		}
	}
}

// Named returns the objects of one name, in no order.
func (s *Store[T]) Named(name string) (found []T) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var none T
	for namespace := range s.items {
		if item := s.items.get(namespace, name); item != none {
			found = append(found, item)
		}
	}
	return found
}

// All returns every object, in no order.
func (s *Store[T]) All() (all []T) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, sorted := range s.items {
		all = append(all, sorted...)
	}
	return all
}

// Synced reports whether the store has ever listed its kind. Until then an absent object means nothing.
func (s *Store[T]) Synced() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.synced
}

// Err is why the latest list failed, or nil.
func (s *Store[T]) Err() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.err
}

// Watched is the revision up to which the watch has delivered everything.
func (s *Store[T]) Watched() uint64 {
	s.order.Lock()
	defer s.order.Unlock()
	return s.watched
}

// Loading reports whether the first list has neither ended nor failed.
func (s *Store[T]) Loading() bool { return !s.Synced() && s.Err() == nil }

// Observe takes in an object that the API server returned. The caller must not change it afterwards.
func (s *Store[T]) Observe(object client.Object) {
	s.order.Lock()
	defer s.order.Unlock()
	at := revision(object.GetResourceVersion())
	if (at == 0 || at > s.watched) && s.isNewer(object.GetNamespace(), object.GetName(), object.GetUID(), at) {
		s.set(object.GetNamespace(), object.GetName(), s.feed.Summarize(object))
	}
}

// Forget drops an object that the API server has said is gone.
func (s *Store[T]) Forget(gone T) {
	var none T
	s.order.Lock()
	defer s.order.Unlock()
	if stored := s.items.get(gone.GetNamespace(), gone.GetName()); stored != none && stored.GetUID() == gone.GetUID() {
		s.tombstones[gone.GetUID()] = struct{}{}
		s.set(gone.GetNamespace(), gone.GetName(), none)
	}
}

// Hide drops an object that we have asked to delete. Unlike Forget, it lets a later version back in,
// because a finalizer may keep the object.
func (s *Store[T]) Hide(outdated T) {
	var none T
	s.order.Lock()
	defer s.order.Unlock()
	if s.items.get(outdated.GetNamespace(), outdated.GetName()) == outdated {
		s.set(outdated.GetNamespace(), outdated.GetName(), none)
	}
}

func (s *Store[T]) isNewer(namespace, name string, uid types.UID, at uint64) bool {
	var none T
	if _, gone := s.tombstones[uid]; gone {
		return false
	}
	stored := s.items.get(namespace, name)
	return stored == none || at == 0 || at > revision(stored.GetResourceVersion())
}

// set stores an item, or removes it if it is nil. The caller holds order.
func (s *Store[T]) set(namespace, name string, item T) {
	var none T
	before := s.items.get(namespace, name)
	if s.feed.CarryOver != nil && before != none && item != none {
		s.feed.CarryOver(item, before)
	}
	s.mu.Lock()
	s.items.set(namespace, name, item)
	s.mu.Unlock()
	if s.feed.Changed != nil {
		s.feed.Changed(before, item)
	}
}

func (s *Store[T]) watchEvent(object client.Object, deleted bool) {
	var none T
	s.order.Lock()
	defer s.order.Unlock()
	namespace, name, at := object.GetNamespace(), object.GetName(), revision(object.GetResourceVersion())
	s.watched = at
	if !deleted {
		if s.isNewer(namespace, name, object.GetUID(), at) {
			s.set(namespace, name, s.feed.Summarize(object))
		}
		return
	}
	delete(s.tombstones, object.GetUID())
	if stored := s.items.get(namespace, name); stored != none && (stored.GetUID() == object.GetUID() || revision(stored.GetResourceVersion()) < at) {
		s.set(namespace, name, none)
	}
}

// replace takes in a complete list, and keeps only what is newer than it.
func (s *Store[T]) replace(listed []T, resourceVersion string) {
	var none T
	s.order.Lock()
	defer s.order.Unlock()
	at := revision(resourceVersion)
	// After etcd is restored from a backup, revisions go backwards. The list then replaces everything.
	rewound := at < s.watched || at == 0
	s.watched = at
	stillGone := map[types.UID]struct{}{}
	present := make(map[types.UID]bool, len(listed))
	for _, item := range listed {
		present[item.GetUID()] = true
		if _, gone := s.tombstones[item.GetUID()]; gone && !rewound {
			stillGone[item.GetUID()] = struct{}{}
		} else if rewound || s.isNewer(item.GetNamespace(), item.GetName(), item.GetUID(), revision(item.GetResourceVersion())) {
			s.set(item.GetNamespace(), item.GetName(), item)
		}
	}
	s.tombstones = stillGone
	for _, stored := range s.All() {
		if !present[stored.GetUID()] && (rewound || revision(stored.GetResourceVersion()) <= at) {
			s.set(stored.GetNamespace(), stored.GetName(), none)
		}
	}
}

func (s *Store[T]) listEnded(err error) {
	s.mu.Lock()
	changed := (s.err == nil) != (err == nil) || !s.synced && err == nil
	s.err, s.synced = err, s.synced || err == nil
	s.mu.Unlock()
	if changed && s.feed.StateChanged != nil {
		s.feed.StateChanged()
	}
}
