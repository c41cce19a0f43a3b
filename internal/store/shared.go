package store

import (
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/cache"
)

// SharedReads lets many callers rely on one live read for a second. Deleting the thousands of copies
// of one source then costs a few reads, and not one for each copy.
type SharedReads struct {
	flights singleflight.Group
	recent  *cache.LRUExpireCache
}

// NewSharedReads remembers the latest reads.
func NewSharedReads() *SharedReads {
	const remembered = 1024
	return &SharedReads{recent: cache.NewLRUExpireCache(remembered)}
}

// Do calls read, unless a read for the key is running or has succeeded within the last second.
func (s *SharedReads) Do(key string, read func() error) error {
	if _, recent := s.recent.Get(key); recent {
		return nil
	}
	_, err, _ := s.flights.Do(key, func() (any, error) {
		err := read()
		if err == nil {
			s.recent.Add(key, struct{}{}, time.Second)
		}
		return nil, err
	})
	return err
}

// Forget makes the next call for the key read again.
func (s *SharedReads) Forget(key string) { s.recent.Remove(key) }
