package propagation

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/work"
)

const (
	rememberedSources = 1024
	// Of sources past largeBody bytes, fewer are remembered: tenants must not be able to fill the memory.
	rememberedLargeSources = 16
	largeBody              = 16 << 10
	bodyLifetime           = time.Hour
	// readLifetime is how long one live read vouches for deleting the copies of a source.
	readLifetime = time.Second
)

// sources reads sources live, once for all their copies.
type sources struct {
	*controller.Env

	flights     singleflight.Group
	bodies      *cache.LRUExpireCache
	largeBodies *cache.LRUExpireCache
	checked     *cache.LRUExpireCache
}

// rendered is a source's copy, with the summary of the version that it was made from.
type rendered struct {
	source *propagate.Object
	body   *unstructured.Unstructured
}

func newSources(env *controller.Env) *sources {
	return &sources{
		Env: env, checked: cache.NewLRUExpireCache(rememberedSources),
		bodies: cache.NewLRUExpireCache(rememberedSources), largeBodies: cache.NewLRUExpireCache(rememberedLargeSources),
	}
}

func sourceKey(kind propagate.Kind, namespace, name string) string {
	return kind.String() + "/" + namespace + "/" + name
}

// body returns what is to be written for a want, and its digest. It may be newer than the want.
func (s *sources) body(ctx context.Context, objects *kinds.Objects, want *propagate.Want) (*unstructured.Unstructured, propagate.Digest, error) {
	if want.Body != nil {
		return want.Body, want.Digest, nil
	}
	key := sourceKey(objects.Kind, want.Source.Namespace, want.Name)
	for _, bodies := range []*cache.LRUExpireCache{s.bodies, s.largeBodies} {
		cached, _ := bodies.Get(key)
		if r, found := cached.(rendered); found && r.source.Digest == want.Digest {
			return r.body, want.Digest, nil
		}
	}
	result, err, _ := s.flights.Do("body/"+key, func() (any, error) {
		source, found, err := objects.Read(ctx, want.Source.Namespace, want.Name)
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, work.ErrStale
		}
		r := rendered{source: s.Kinds.Copier.Summarize(objects.Kind, source), body: s.Kinds.Copier.Copy(objects.Kind, source)}
		encoded, err := r.body.MarshalJSON()
		if err != nil {
			return nil, err
		}
		bodies := s.bodies
		if len(encoded) > largeBody {
			bodies = s.largeBodies
		}
		bodies.Add(key, r, bodyLifetime)
		return r, nil
	})
	if err != nil {
		return nil, want.Digest, err
	}
	// Newer content will do, or a source that changes fast would never be copied. A newer audience will not,
	// and neither will subjects that the plan has not put in order.
	r, _ := result.(rendered)
	if propagate.ChangesReach(want.Source, r.source) || objects.Kind == propagate.RoleBindings() && r.source.Digest != want.Digest {
		return nil, want.Digest, work.ErrStale
	}
	return r.body, r.source.Digest, nil
}

// check brings the view up to date on a source, and then on its namespace. In that order, a source that
// went because its namespace is being deleted cannot pass for one that its owner withdrew.
func (s *sources) check(ctx context.Context, objects *kinds.Objects, namespace, name string) error {
	key := sourceKey(objects.Kind, namespace, name)
	if _, recent := s.checked.Get(key); recent || len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil
	}
	_, err, _ := s.flights.Do("check/"+key, func() (any, error) {
		if err := objects.Refresh(ctx, namespace, name); err != nil {
			return nil, err
		}
		if err := s.View.Namespaces.Refresh(ctx, "", namespace); err != nil {
			return nil, err
		}
		s.checked.Add(key, struct{}{}, readLifetime)
		return struct{}{}, nil
	})
	return err
}

// forget drops what is remembered of a source that has gone.
func (s *sources) forget(kind propagate.Kind, namespace, name string) {
	key := sourceKey(kind, namespace, name)
	s.bodies.Remove(key)
	s.largeBodies.Remove(key)
	s.checked.Remove(key)
}
