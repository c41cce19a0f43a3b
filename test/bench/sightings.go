package main

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// sighting is something that a watch can show.
type sighting string

func ready(anchor string) sighting  { return sighting("ready " + anchor) }
func bound(binding string) sighting { return sighting("bound " + binding) }
func placed(name string) sighting   { return sighting("placed " + name) }
func edited(name string) sighting   { return sighting("edited " + name) }
func removed(name string) sighting  { return sighting("removed " + name) }
func labelled(namespace, value string) sighting {
	return sighting("labelled " + namespace + " " + value)
}

// sightings counts them, so that waiting adds no load.
type sightings struct {
	changed *sync.Cond
	counts  map[sighting]int
}

func watchCluster(ctx context.Context, admin client.WithWatch) (*sightings, error) {
	s := &sightings{changed: sync.NewCond(&sync.Mutex{}), counts: map[sighting]int{}}
	context.AfterFunc(ctx, func() { s.note("") })
	for _, list := range []client.ObjectList{&api.SubnamespaceAnchorList{}, &rbacv1.RoleList{}, &rbacv1.RoleBindingList{}, &networkingv1.NetworkPolicyList{}, &corev1.NamespaceList{}} {
		if err := admin.List(ctx, list, client.Limit(1)); meta.IsNoMatchError(err) {
			continue // The bare control plane has no anchors.
		} else if err != nil {
			return nil, err
		}
		watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				return admin.Watch(ctx, list, &client.ListOptions{Raw: &options})
			},
		})
		if err != nil {
			return nil, err
		}
		go func() {
			for event := range watcher.ResultChan() {
				s.see(event)
			}
		}()
	}
	return s, nil
}

func (s *sightings) see(event watch.Event) {
	if object, ok := event.Object.(client.Object); ok && event.Type != watch.Bookmark {
		s.note(map[watch.EventType]func(string) sighting{watch.Added: placed, watch.Modified: edited, watch.Deleted: removed}[event.Type](object.GetName()))
	}
	switch object := event.Object.(type) {
	case *api.SubnamespaceAnchor:
		if meta.IsStatusConditionTrue(object.Status.Conditions, api.ConditionReady) {
			s.note(ready(object.Name))
		}
	case *rbacv1.RoleBinding:
		if event.Type == watch.Added {
			s.note(bound(object.Name))
		}
	case *corev1.Namespace:
		s.note(labelled(object.Name, object.Labels[managedLabel]))
	}
}

func (s *sightings) note(what sighting) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	s.counts[what]++
	s.changed.Broadcast()
}

func (s *sightings) count(what sighting) int {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	return s.counts[what]
}

func (s *sightings) await(ctx context.Context, what sighting, count int) error {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	for s.counts[what] < count {
		if ctx.Err() != nil {
			return fmt.Errorf("saw %q %d times of %d: %w", what, s.counts[what], count, ctx.Err())
		}
		s.changed.Wait()
	}
	return nil
}
