package webhook

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/kinds"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// liveNamespaces is the most namespaces that one check reads live. Beyond that it goes by the cache, which
// can miss an object made moments ago; propagation then finds the collision, and loses nothing by it.
const liveNamespaces = 8

// freshen makes as many of the reads as it can in a moment. The cache does for the rest,
// so that a kind that is slow or failing holds up no request.
func freshen(ctx context.Context, reads []func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var running errgroup.Group
	running.SetLimit(liveNamespaces)
	for _, read := range reads {
		running.Go(func() error { return read(ctx) })
	}
	if err := running.Wait(); err != nil {
		logr.FromContextOrDiscard(ctx).V(1).Info("Checking for collisions from the cache", "error", err)
	}
}

// checkSubtreeCollisions refuses a change to the tree that would bring a source to a user's own object.
func (a *Admission) checkSubtreeCollisions(ctx context.Context, after tree.Graph, name string) error {
	settings := a.view.Settings()
	members := tree.Subtree(after, name)
	nearest := slices.Clone(members[:min(len(members), liveNamespaces)])
	ancestors := settings.Trace(after, name).Ancestors()
	for _, ancestor := range ancestors[:min(len(ancestors), liveNamespaces)] {
		nearest = append(nearest, ancestor.Name)
	}
	watched := slices.DeleteFunc(slices.Clone(a.kinds.Current().Watched), func(t kinds.Watched) bool { return !t.Rule.Spec.Mode.Propagates() || !t.Synced() })
	var reads []func(context.Context) error
	for _, namespace := range nearest {
		for _, tracked := range watched {
			reads = append(reads, func(ctx context.Context) error {
				return tracked.RefreshAll(ctx, client.InNamespace(namespace), kinds.OwnObjects())
			})
		}
	}
	freshen(ctx, reads)

	for _, check := range a.subtreeChecks {
		if err := check(ctx, after, members); err != nil {
			return err
		}
	}
	return a.refuseCollisions(ctx, func() (found []propagate.Collision) {
		for _, member := range members {
			was, will := propagate.To(a.view.Trace(member)), propagate.To(settings.Trace(after, member))
			for _, tracked := range watched {
				if collisions := propagate.Collisions(will, tracked.Rule, tracked); len(collisions) > 0 {
					found = append(found, propagate.NewCollisions(propagate.Collisions(was, tracked.Rule, tracked), collisions)...)
				}
			}
		}
		return found
	})
}

// refuseCollisions refuses what find reports from the cache, once live reads show that the objects are still there.
func (a *Admission) refuseCollisions(ctx context.Context, find func() []propagate.Collision) error {
	found := find()
	if len(found) == 0 {
		return nil
	}
	for _, collision := range found[:min(len(found), liveNamespaces)] {
		tracked, ok := a.kinds.Current().Find(collision.Kind.GroupResource())
		if !ok {
			continue
		}
		if err := errors.Join(tracked.Refresh(ctx, collision.In, collision.Name), tracked.Refresh(ctx, collision.From, collision.Name)); err != nil {
			return err
		}
	}
	return collisionRefusal(find())
}

func collisionRefusal(found []propagate.Collision) error {
	if len(found) == 0 {
		return nil
	}
	var described []string
	for _, collision := range found {
		described = append(described, collision.String())
	}
	return conflict("%s; rename or delete one of each pair, or keep the source away with the annotation %s",
		some(described), api.AnnotationTreeSelect)
}

// namesakes is the part of an index that has one name, with one object as a request would have it.
type namesakes struct {
	objects  *kinds.Objects
	name     string
	proposed *propagate.Object
}

func (n namesakes) In(namespace string) iter.Seq[*propagate.Object] {
	object := n.objects.Get(namespace, n.name)
	if n.proposed != nil && namespace == n.proposed.Namespace {
		object = n.proposed
	}
	return func(yield func(*propagate.Object) bool) {
		if object != nil {
			yield(object)
		}
	}
}
