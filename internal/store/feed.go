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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const readTimeout = 30 * time.Second

// Feed says how a Store reads its kind.
type Feed[T Summary] struct {
	Name   string
	Client client.WithWatch
	// Object and List are empty values of the kind's types.
	Object client.Object
	List   client.ObjectList
	// Only, if set, narrows the lists and the watch.
	Only []client.ListOption
	// PageSize bounds how many whole objects are in memory at once.
	PageSize int64
	// Summarize may keep and change its argument.
	Summarize func(client.Object) T

	// CarryOver, if set, copies what is worth keeping from an object's previous summary to its next.
	CarryOver func(next, previous T)
	// Changed, if set, is called after each change, in order. It may read the store. Either argument can be nil.
	Changed func(before, after T)
	// StateChanged, if set, is called when the store first syncs, and when listing starts or stops failing.
	StateChanged func()
}

// New returns an empty store, to be run.
func New[T Summary](feed Feed[T]) *Store[T] {
	return &Store[T]{feed: feed, items: map[string]map[string]T{}, tombstones: map[types.UID]struct{}{}}
}

// NewObject returns an empty object of the type that the store's client sends and receives.
func (s *Store[T]) NewObject() client.Object {
	object, _ := s.feed.Object.DeepCopyObject().(client.Object)
	return object
}

func (s *Store[T]) newList() client.ObjectList {
	list, _ := s.feed.List.DeepCopyObject().(client.ObjectList)
	return list
}

// Run keeps the store current until ctx ends.
func (s *Store[T]) Run(ctx context.Context) {
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			items, resourceVersion, err := s.List(ctx, s.feed.Only...)
			if err == nil {
				s.replace(items, resourceVersion)
			}
			s.listEnded(err)
			return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: resourceVersion}}, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return s.feed.Client.Watch(ctx, s.newList(), append([]client.ListOption{&client.ListOptions{Raw: &options}}, s.feed.Only...)...)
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
	resourceVersion, err = s.ForEachLive(ctx, options, func(object client.Object) { items = append(items, s.feed.Summarize(object)) })
	return items, resourceVersion, err
}

// RefreshAll stores the objects that a live list finds. It does not remove those that the list lacks.
func (s *Store[T]) RefreshAll(ctx context.Context, options ...client.ListOption) error {
	_, err := s.ForEachLive(ctx, options, s.Observe)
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
	// Concurrent callers share one read. A caller accepts it only if it began after the call, and otherwise reads again.
	for asked := time.Now(); ; {
		flight := s.reads.DoChan(namespace+"/"+name, func() (any, error) {
			shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
			defer cancel()
			began, object := time.Now(), s.NewObject()
			found, err := s.ReadInto(shared, namespace, name, object)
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

// reflectorSink passes watch events to the store. Run handles lists itself, page by page,
// because a reflector would hold every whole object in memory at once.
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
