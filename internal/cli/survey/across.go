package survey

import (
	"context"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// concurrency bounds the requests in flight, since there is no client-side rate limit.
	concurrency = 16
	// PageSize is how many objects one request asks for.
	PageSize = 500
)

// Across calls read, concurrently, for each namespace, and records where that is forbidden. For many namespaces
// it first tries one call with metav1.NamespaceAll, so read must drop what it finds in others.
func (g *Gaps) Across(ctx context.Context, resource string, namespaces []string, read func(ctx context.Context, namespace string) error) error {
	if len(namespaces) > concurrency {
		if err := read(ctx, metav1.NamespaceAll); !apierrors.IsForbidden(err) {
			return err
		}
	}
	return each(ctx, namespaces, func(ctx context.Context, namespace string) error {
		return g.note(resource, namespace, read(ctx, namespace))
	})
}

// note turns a refusal into a gap.
func (g *Gaps) note(resource, namespace string, err error) error {
	if apierrors.IsForbidden(err) {
		g.Add(resource, namespace)
		return nil
	}
	return err
}

func each(ctx context.Context, namespaces []string, do func(ctx context.Context, namespace string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, namespace := range namespaces {
		group.Go(func() error { return do(ctx, namespace) })
	}
	return group.Wait()
}
