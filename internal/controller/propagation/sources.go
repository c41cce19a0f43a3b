package propagation

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/validation"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"

	"github.com/espalier-k8s/espalier/internal/controller"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/store"
	"github.com/espalier-k8s/espalier/internal/work"
)

const (
	rememberedSources = 1024
	// Fewer sources are remembered if they are larger than largeBody bytes, so that tenants cannot fill the memory.
	rememberedLargeSources = 16
	largeBody              = 16 << 10
	bodyLifetime           = time.Hour
	// editsAtFullSpeed is how many edits in a row are copied in the bulk lane. A source earns one more each second.
	editsAtFullSpeed = 10
)

// sources reads each source from the API server once for all its copies, and tracks how often it changes.
type sources struct {
	*controller.Env

	flights     singleflight.Group
	bodies      *cache.LRUExpireCache
	largeBodies *cache.LRUExpireCache
	reads       *store.SharedReads
	allowances  *lru.Cache
}

// rendered is a source's copy, with the summary of the version that it was made from.
type rendered struct {
	source *propagate.Object
	body   *unstructured.Unstructured
}

func newSources(env *controller.Env) *sources {
	return &sources{
		Env: env, reads: store.NewSharedReads(), allowances: lru.New(rememberedSources),
		bodies: cache.NewLRUExpireCache(rememberedSources), largeBodies: cache.NewLRUExpireCache(rememberedLargeSources),
	}
}

func sourceKey(kind propagate.Kind, namespace, name string) string {
	return kind.String() + "/" + namespace + "/" + name
}

// body returns the object to write, and its digest. The source may have changed since the plan was made.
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
	result, err, _ := s.flights.Do(key, func() (any, error) {
		ctx, cancel := uninterrupted(ctx)
		defer cancel()
		source, found, err := objects.Read(ctx, want.Source.Namespace, want.Name)
		if !found {
			return nil, cmp.Or(err, work.ErrStale)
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
	// Accept newer content, or a source that changes fast would never be copied. Plan again if the source
	// now goes to other namespaces, or grants other rights, because that can change the order of the steps.
	r, _ := result.(rendered)
	if propagate.ChangesReach(want.Source, r.source) || objects.Kind.GivesAccess() && r.source.Digest != want.Digest {
		return nil, want.Digest, work.ErrStale
	}
	return r.body, r.source.Digest, nil
}

// refresh reads a source live, and then its namespace. In that order, a source that disappeared because
// its namespace is being deleted cannot be mistaken for one that its owner deleted.
func (s *sources) refresh(ctx context.Context, objects *kinds.Objects, namespace, name string) error {
	// The namespace comes from a label, so it may not be a name that can be requested.
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil
	}
	return s.reads.Do(sourceKey(objects.Kind, namespace, name), func() error {
		if err := objects.Refresh(ctx, namespace, name); err != nil {
			return err
		}
		return s.View.Namespaces.Refresh(ctx, "", namespace)
	})
}

// forget drops what is remembered of a source that has gone.
func (s *sources) forget(kind propagate.Kind, namespace, name string) {
	key := sourceKey(kind, namespace, name)
	s.bodies.Remove(key)
	s.largeBodies.Remove(key)
	s.reads.Forget(key)
}

// noteEdit counts an edit, so that lane can slow the copying of a source whose edits would overload the API server.
func (s *sources) noteEdit(source string) {
	allowance := s.allowance(source)
	if allowance == nil {
		allowance = rate.NewLimiter(rate.Every(time.Second), editsAtFullSpeed)
		s.allowances.Add(source, allowance)
	}
	allowance.Allow()
}

// lane returns the lane in which a source's edits are copied.
func (s *sources) lane(source string) work.Lane {
	// Require two tokens. With one, a source that never rests would get a full-speed fan-out every second.
	if allowance := s.allowance(source); allowance != nil && allowance.Tokens() < 2 {
		return work.Retry
	}
	return work.Bulk
}

func (s *sources) allowance(source string) *rate.Limiter {
	cached, _ := s.allowances.Get(source)
	allowance, _ := cached.(*rate.Limiter)
	return allowance
}
