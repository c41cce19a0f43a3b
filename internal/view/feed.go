package view

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const readTimeout = 30 * time.Second

// Feed says how a Store reads its kind.
type Feed[T Summary] struct {
	Name      string
	Client    client.WithWatch
	NewObject func() client.Object
	NewList   func() client.ObjectList
	// PageSize bounds how many whole objects are in memory at once.
	PageSize int64
	// Summarize may keep and change its argument.
	Summarize func(client.Object) T

	// Succeed, if set, carries history from an object's last summary to its next.
	Succeed func(next, previous T)
	// Changed, if set, is called after each change, in order. It may read the store. Either argument can be nil.
	Changed func(before, after T)
	// StateChanged, if set, is called when the store first syncs, and when listing starts or stops failing.
	StateChanged func()
}

// NewStore returns an empty store, to be run.
func NewStore[T Summary](feed Feed[T]) *Store[T] {
	return &Store[T]{feed: feed, items: map[string]map[string]T{}, buried: map[types.UID]struct{}{}}
}

// Run keeps the store current until ctx ends.
func (s *Store[T]) Run(ctx context.Context) {
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			items, resourceVersion, err := s.List(ctx)
			if err == nil {
				s.replace(items, resourceVersion)
			}
			s.listEnded(err)
			return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: resourceVersion}}, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return s.feed.Client.Watch(ctx, s.feed.NewList(), &client.ListOptions{Raw: &options})
		},
	}
	sink := reflectorSink{s.watchEvent}
	cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(source, sink), nil, sink, cache.ReflectorOptions{
		Name: s.feed.Name, TypeDescription: s.feed.Name,
		// The default pause grows to 30 s, which would be added to every restart of the API server.
		Backoff: &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 4, Cap: 2 * time.Second},
	}).RunWithContext(ctx)
}

// List reads summaries from the API server, a page at a time, without storing them.
func (s *Store[T]) List(ctx context.Context, options ...client.ListOption) (items []T, resourceVersion string, err error) {
	resourceVersion, err = s.eachListed(ctx, options, func(object client.Object) { items = append(items, s.feed.Summarize(object)) })
	return items, resourceVersion, err
}

// RefreshAll takes in the objects that a live list finds. It drops none.
func (s *Store[T]) RefreshAll(ctx context.Context, options ...client.ListOption) error {
	_, err := s.eachListed(ctx, options, s.Observe)
	return err
}

func (s *Store[T]) eachListed(ctx context.Context, options []client.ListOption, visit func(client.Object)) (string, error) {
	for next := ""; ; {
		page := s.feed.NewList()
		pageCtx, cancel := context.WithTimeout(ctx, readTimeout)
		err := s.feed.Client.List(pageCtx, page, append([]client.ListOption{client.Limit(s.feed.PageSize), client.Continue(next)}, options...)...)
		cancel()
		if err == nil {
			// Each item is allocated alone, or one that is kept would pin its whole page.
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
	// Callers share a read, as a burst of anchors does for their parent, but only one that began after they asked.
	for asked := time.Now(); ; {
		flight := s.reads.DoChan(namespace+"/"+name, func() (any, error) {
			shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
			defer cancel()
			began, object := time.Now(), s.feed.NewObject()
			found, err := s.read(shared, namespace, name, object)
			if found {
				s.Observe(object)
			}
			return began, err
		})
		select {
		case <-ctx.Done():
			return ctx.Err()
		case done := <-flight:
			if began, _ := done.Val.(time.Time); done.Err != nil || !began.Before(asked) {
				return done.Err
			}
		}
	}
}

// read forgets an object that turns out to be gone.
func (s *Store[T]) read(ctx context.Context, namespace, name string, into client.Object) (found bool, err error) {
	var none T
	// Only what was known before the read can be gone by it.
	known := s.Get(namespace, name)
	err = s.feed.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
	if err == nil {
		return true, nil
	}
	// A kind that is no longer served is a 404 as well, but says nothing of its objects.
	if !namesMissing(err, name) {
		return false, fmt.Errorf("reading %s %q: %w", s.feed.Name, name, err)
	}
	if known != none {
		s.Forget(known)
	}
	return false, nil
}

func namesMissing(err error, name string) bool {
	var status apierrors.APIStatus
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		errors.As(err, &status) && status.Status().Details != nil && status.Status().Details.Name == name
}

// reflectorSink passes watch events on. Lists do not come through it: Run summarizes them page by page,
// where a reflector would first collect every object whole.
type reflectorSink struct {
	event func(object client.Object, deleted bool)
}

func (r reflectorSink) Add(item any) error                  { return r.pass(item, false) }
func (r reflectorSink) Update(item any) error               { return r.pass(item, false) }
func (r reflectorSink) Delete(item any) error               { return r.pass(item, true) }
func (reflectorSink) Replace([]any, string) error           { return nil }
func (reflectorSink) Resync() error                         { return nil }
func (reflectorSink) IsWatchListSemanticsUnSupported() bool { return true }

func (r reflectorSink) pass(item any, deleted bool) error {
	object, ok := item.(client.Object)
	if !ok {
		return fmt.Errorf("a watch delivered a %T", item)
	}
	r.event(object, deleted)
	return nil
}
