package work

import "sync"

// Topic passes events to its subscribers, on the publisher's goroutine. The zero value is ready to use.
type Topic[T any] struct {
	mu          sync.RWMutex
	subscribers []func(T)
}

// Subscribe adds a subscriber for good, unless it is nil. It must be quick, and must not write to a store.
func (t *Topic[T]) Subscribe(subscriber func(T)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if subscriber != nil {
		t.subscribers = append(t.subscribers, subscriber)
	}
}

// Publish calls every subscriber.
func (t *Topic[T]) Publish(event T) {
	t.mu.RLock()
	subscribers := t.subscribers
	t.mu.RUnlock()
	for _, subscriber := range subscribers {
		subscriber(event)
	}
}
