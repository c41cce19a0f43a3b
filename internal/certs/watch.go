package certs

import (
	"context"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// watched follows one object by name, which is all that the manager's rights allow for some kinds.
type watched[T runtime.Object] struct {
	store      cache.Store
	controller cache.Controller
}

func watch[T runtime.Object](client rest.Interface, resource, namespace, name string, kind T, changed func()) *watched[T] {
	w := &watched[T]{}
	w.store, w.controller = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, namespace, fields.OneTermEqualSelector("metadata.name", name)),
		ObjectType:    kind,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { changed() },
			UpdateFunc: func(_, _ any) { changed() },
			DeleteFunc: func(any) { changed() },
		},
	})
	return w
}

// start returns once the object has been read, or ctx has ended.
func (w *watched[T]) start(ctx context.Context) {
	go w.controller.RunWithContext(ctx)
	cache.WaitForCacheSync(ctx.Done(), w.controller.HasSynced)
}

func (w *watched[T]) get() (object T, exists bool) {
	if items := w.store.List(); len(items) > 0 {
		object, exists = items[0].(T)
	}
	return object, exists
}
