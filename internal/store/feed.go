package store

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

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
	// BeforeList, if set, is called before Run lists. If it fails, Run tries again later, and the store's state stays as it is.
	BeforeList func(context.Context) error
	// Changed, if set, is called after each change, in order. It may read the store. Either argument can be nil.
	Changed func(before, after T)
	// StateChanged, if set, is called when the store first syncs, and when listing starts or stops failing.
	StateChanged func()
}

// New returns an empty store, to be run.
func New[T Summary](feed Feed[T]) *Store[T] {
	return &Store[T]{feed: feed, items: items[T]{}, tombstones: map[types.UID]struct{}{}, readAt: utilcache.NewExpiring()}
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
			if s.feed.BeforeList != nil {
				if err := s.feed.BeforeList(ctx); err != nil {
					return nil, err
				}
			}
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
