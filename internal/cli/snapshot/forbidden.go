package snapshot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// concurrency bounds the requests in flight, since there is no client-side rate limit.
	concurrency = 16
	// PageSize is how many objects one request asks for.
	PageSize = 500
	// WholeCluster is the namespace under which a forbidden cluster-wide list is recorded.
	WholeCluster = "the cluster"
)

// Forbidden records what the user was not allowed to read. The zero value is empty. It is safe for concurrent use.
type Forbidden struct {
	mu      sync.Mutex
	refused map[string]sets.Set[string] // resources, by namespace
	// fatal makes ForEachNamespace read the whole cluster at once, and return Forbidden errors instead of recording them.
	fatal bool
}

// Add records that a resource could not be read in a namespace.
func (f *Forbidden) Add(resource, namespace string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refused == nil {
		f.refused = map[string]sets.Set[string]{}
	}
	f.refused[namespace] = sets.New(resource).Union(f.refused[namespace])
}

// Forget drops what was recorded for a namespace that turned out not to matter.
func (f *Forbidden) Forget(namespace string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.refused, namespace)
}

// Has reports whether a resource could not be read in a namespace.
func (f *Forbidden) Has(resource, namespace string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.refused[namespace].Has(resource)
}

// Describe returns phrases such as "roles, secrets in org". Namespaces with the same forbidden resources share one.
func (f *Forbidden) Describe() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	namespacesFor := map[string][]string{}
	for _, namespace := range slices.Sorted(maps.Keys(f.refused)) {
		resources := strings.Join(sets.List(f.refused[namespace]), ", ")
		namespacesFor[resources] = append(namespacesFor[resources], namespace)
	}
	var phrases []string
	for _, resources := range slices.Sorted(maps.Keys(namespacesFor)) {
		phrases = append(phrases, fmt.Sprintf("%s in %s", resources, strings.Join(namespacesFor[resources], ", ")))
	}
	return phrases
}

// ForEachNamespace calls read concurrently for each namespace, and records where it is forbidden. For many namespaces
// it first tries one call with metav1.NamespaceAll, so read must ignore objects in other namespaces.
func (f *Forbidden) ForEachNamespace(ctx context.Context, resource string, namespaces []string, read func(ctx context.Context, namespace string) error) error {
	if f.fatal || len(namespaces) > concurrency {
		if err := read(ctx, metav1.NamespaceAll); f.fatal || !apierrors.IsForbidden(err) {
			return err
		}
	}
	return each(ctx, namespaces, func(ctx context.Context, namespace string) error {
		return f.Record(resource, namespace, read(ctx, namespace))
	})
}

// Record records err and returns nil if err is Forbidden. It returns any other error.
func (f *Forbidden) Record(resource, namespace string, err error) error {
	if apierrors.IsForbidden(err) {
		f.Add(resource, namespace)
		return nil
	}
	return err
}

func each(ctx context.Context, namespaces []string, do func(ctx context.Context, namespace string) error) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, namespace := range namespaces {
		group.Go(func() error {
			// After an error, let the running requests end. client-go would log each cancelled one to the user's terminal.
			if err := failed.Err(); err != nil {
				return err
			}
			return do(ctx, namespace)
		})
	}
	return group.Wait()
}
