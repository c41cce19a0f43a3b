package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	readTimeout = 30 * time.Second
	// readsCountFor is how long one live read of an object can stand in for another. The record of pending moves
	// relies on this being well below the time for which it keeps a stored move.
	readsCountFor = 10 * time.Second
)

// List reads summaries from the API server, a page at a time, without storing them.
func (s *Store[T]) List(ctx context.Context, options ...client.ListOption) (items []T, resourceVersion string, err error) {
	resourceVersion, err = s.ForEachLive(ctx, options, func(object client.Object) { items = append(items, s.feed.Summarize(object)) })
	return items, resourceVersion, err
}

// RefreshAll stores the objects that a live list finds. It does not remove those that the list lacks.
func (s *Store[T]) RefreshAll(ctx context.Context, options ...client.ListOption) error {
	began := time.Now()
	_, err := s.ForEachLive(ctx, options, func(object client.Object) {
		s.Observe(object)
		s.noteRead(object.GetNamespace(), object.GetName(), began)
	})
	return err
}

// ForEachLive lists objects from the API server, a page at a time, and returns the list's resourceVersion.
func (s *Store[T]) ForEachLive(ctx context.Context, options []client.ListOption, visit func(client.Object)) (string, error) {
	for next := ""; ; {
		page := s.newList()
		pageCtx, cancel := context.WithTimeout(ctx, readTimeout)
		err := s.feed.Client.List(pageCtx, page, append([]client.ListOption{client.Limit(s.feed.PageSize), client.Continue(next)}, options...)...)
		cancel()
		if err == nil {
			// Allocate each item separately, so that keeping one does not keep its whole page in memory.
			err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
				if object, ok := item.(client.Object); ok {
					visit(object)
				}
				return nil
			})
		}
		if err != nil {
			return "", fmt.Errorf("listing %s: %w", s.feed.Name, err)
		}
		if next = page.GetContinue(); next == "" {
			return page.GetResourceVersion(), nil
		}
	}
}

// Refresh reads one object from the API server, so that the store is no older than that read.
func (s *Store[T]) Refresh(ctx context.Context, namespace, name string) error {
	return s.RefreshSince(ctx, time.Now(), namespace, name)
}

// RefreshSince is Refresh, but accepts any caller's read that began after that moment.
func (s *Store[T]) RefreshSince(ctx context.Context, moment time.Time, namespace, name string) error {
	for !s.ReadSince(moment, namespace, name) {
		flight := s.reads.DoChan(namespace+"/"+name, func() (any, error) {
			shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
			defer cancel()
			began := time.Now()
			err := s.read(shared, namespace, name)
			if err == nil {
				s.noteRead(namespace, name, began)
			}
			return began, err
		})
		select {
		case <-ctx.Done():
			return ctx.Err()
		case done := <-flight:
			if began, _ := done.Val.(time.Time); done.Err != nil || !began.Before(moment) {
				return done.Err
			}
		}
	}
	return nil
}

func (s *Store[T]) read(ctx context.Context, namespace, name string) error {
	var none T
	if known := s.Get(namespace, name); known != none && s.Large != nil && s.Large(known) && s.isCurrent(ctx, known) {
		return nil
	}
	object := s.NewObject()
	found, err := s.ReadInto(ctx, namespace, name, object)
	if found {
		s.Observe(object)
	}
	return err
}

// isCurrent reads only an object's metadata. After an error it reports false, so that the full read meets the error.
func (s *Store[T]) isCurrent(ctx context.Context, known T) bool {
	kind, err := s.feed.Client.GroupVersionKindFor(s.feed.Object)
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(kind)
	return err == nil && s.feed.Client.Get(ctx, client.ObjectKey{Namespace: known.GetNamespace(), Name: known.GetName()}, live) == nil &&
		live.ResourceVersion == known.GetResourceVersion()
}

// ReadSince reports whether a recent live read of the object began after that moment.
func (s *Store[T]) ReadSince(moment time.Time, namespace, name string) bool {
	cached, _ := s.readAt.Get(namespace + "/" + name)
	began, found := cached.(time.Time)
	return found && !began.Before(moment)
}

func (s *Store[T]) noteRead(namespace, name string, began time.Time) {
	s.readAt.Set(namespace+"/"+name, began, readsCountFor-time.Since(began))
}

// ReadInto gets a whole object from the API server. If it is gone, the store forgets it.
func (s *Store[T]) ReadInto(ctx context.Context, namespace, name string, into client.Object) (found bool, err error) {
	var none T
	// Look before the read, so that a 404 cannot remove an object that was created after it.
	known := s.Get(namespace, name)
	err = s.feed.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
	if err == nil {
		return true, nil
	}
	// A kind that is no longer served is a 404 as well, but says nothing of its objects.
	if !isObjectNotFound(err, name) {
		return false, fmt.Errorf("reading %s %q: %w", s.feed.Name, name, err)
	}
	if known != none {
		s.Forget(known)
	}
	return false, nil
}

func isObjectNotFound(err error, name string) bool {
	var status apierrors.APIStatus
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		errors.As(err, &status) && status.Status().Details != nil && status.Status().Details.Name == name
}
