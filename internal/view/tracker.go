package view

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/work"
)

type kindTracker struct {
	current atomic.Pointer[Kinds]
	synced  chan struct{}
	woken   chan struct{}
	// outdated says that the next waking must resolve the configuration again.
	outdated atomic.Bool
	// watches belongs to the goroutine of trackKinds.
	watches map[propagate.Kind]kindWatch

	mu       sync.Mutex
	required map[propagate.Mark][]schema.GroupKind
}

type kindWatch struct {
	objects *Objects
	stop    context.CancelFunc
}

func (t *kindTracker) init() {
	t.current.Store(&Kinds{})
	t.synced, t.woken = make(chan struct{}), make(chan struct{}, 1)
	t.watches = map[propagate.Kind]kindWatch{}
	t.required = map[propagate.Mark][]schema.GroupKind{}
	t.outdated.Store(true)
}

func (t *kindTracker) wake() {
	select {
	case t.woken <- struct{}{}:
	default:
	}
}

func (t *kindTracker) reconsider() {
	t.outdated.Store(true)
	t.wake()
}

// trackKinds starts and stops a watch for each kind, so that one that cannot sync holds up no other.
func (v *View) trackKinds(ctx context.Context) {
	t := &v.kinds
	announceSync := sync.OnceFunc(func() { close(t.synced) })
	var retry <-chan time.Time
	for attempts := 0; ; {
		woken := false
		select {
		case <-ctx.Done():
			return
		case <-t.woken:
			woken, attempts = true, 0
		case <-retry:
			t.outdated.Store(true)
		}
		if !v.mirrorsSynced() {
			continue
		}
		previous := v.Kinds()
		if t.outdated.Swap(false) {
			t.current.Store(v.resolveKinds(ctx, previous))
		}
		kinds := v.Kinds()
		if woken || !kinds.sameAs(previous) {
			v.reset()
		}
		if !kinds.Loading() {
			announceSync()
		}
		// No event says that a grant has been made, or that discovery has caught up with a CRD.
		if retry = nil; len(kinds.Problems)+len(kinds.Unavailable) > 0 {
			attempts++
			retry = time.After(min(work.Backoff(attempts), 5*time.Second))
		}
	}
}

func (k *Kinds) sameAs(other *Kinds) bool {
	return k.Reflects(other.Configuration) && slices.Equal(k.Problems, other.Problems) && maps.Equal(k.Unavailable, other.Unavailable) &&
		slices.EqualFunc(k.Tracked, other.Tracked, func(a, b Tracked) bool {
			return a.Objects == b.Objects && slices.Equal(a.RequiredFor, b.RequiredFor) && equality.Semantic.DeepEqual(a.Rule.Spec, b.Rule.Spec)
		})
}

func (v *View) resolveKinds(ctx context.Context, previous *Kinds) *Kinds {
	kinds := &Kinds{Configuration: v.Configuration(), Unavailable: map[schema.GroupKind]string{}}
	var entries []api.ResourceSpec
	if kinds.Configuration != nil {
		entries = kinds.Configuration.Spec.Resources
	}
	catalog := v.Catalog()
	if catalog.Err != nil {
		// A failed discovery never means that a kind is gone.
		for _, tracked := range previous.Tracked {
			catalog = catalog.With(tracked.Kind)
		}
	}
	var rejections []propagate.Rejection
	kinds.Rules, rejections = propagate.Resolve(entries, catalog)
	for _, rejection := range rejections {
		kinds.Uncertain = kinds.Uncertain || rejection.Reason == api.ReasonUnknown
		kinds.Problems = append(kinds.Problems, tree.Problem{Type: api.ConditionBadConfiguration, Reason: rejection.Reason, Message: rejection.Message})
	}

	running := map[propagate.Kind]bool{}
	for _, tracked := range v.kindsToTrack(kinds, catalog) {
		kind := tracked.Rule.Kind
		objects, problem := v.watchKind(ctx, kind)
		if problem != nil {
			kinds.Problems = append(kinds.Problems, *problem)
			kinds.Uncertain = true
		}
		if objects == nil {
			kinds.Unavailable[kind.GroupVersionKind().GroupKind()] = problem.Message
			continue
		}
		tracked.Objects, running[kind] = objects, true
		kinds.Tracked = append(kinds.Tracked, tracked)
	}
	for kind, watch := range v.kinds.watches {
		if !running[kind] {
			watch.stop()
			delete(v.kinds.watches, kind)
		}
	}
	return kinds
}

// kindsToTrack joins the kinds that rules act on and those that suppliers require.
func (v *View) kindsToTrack(kinds *Kinds, catalog propagate.Catalog) []Tracked {
	var wanted []Tracked
	for _, rule := range kinds.Rules {
		if rule.Spec.Mode != api.Ignore {
			wanted = append(wanted, Tracked{Rule: rule})
		}
	}
	v.kinds.mu.Lock()
	defer v.kinds.mu.Unlock()
	for _, supplier := range slices.Sorted(maps.Keys(v.kinds.required)) {
		for _, groupKind := range v.kinds.required[supplier] {
			kind, failure := catalog.FindKind(groupKind)
			if failure != nil {
				kinds.Unavailable[groupKind] = failure.Message
				kinds.Uncertain = kinds.Uncertain || failure.Reason == api.ReasonUnknown
				continue
			}
			i := slices.IndexFunc(wanted, func(t Tracked) bool { return t.Rule.Kind == kind })
			if i < 0 {
				i = len(wanted)
				wanted = append(wanted, Tracked{Rule: propagate.Rule{Kind: kind, Spec: api.ResourceSpec{Mode: api.Ignore}}})
			}
			wanted[i].RequiredFor = append(wanted[i].RequiredFor, supplier)
		}
	}
	return wanted
}

// watchKind returns the kind's index, which it starts if the manager has the rights.
// It can return both an index and a problem, but never neither.
func (v *View) watchKind(ctx context.Context, kind propagate.Kind) (*Objects, *tree.Problem) {
	outOfSync := func(reason, message string) *tree.Problem {
		return &tree.Problem{Type: api.ConditionOutOfSync, Reason: reason, Message: message}
	}
	watch, running := v.kinds.watches[kind]
	var listErr error
	if running {
		if listErr = watch.objects.Err(); listErr == nil {
			return watch.objects, nil
		}
	}
	// If the review itself fails, the list will show whether the kind can be read.
	if missing, err := v.missingVerbs(ctx, kind); err == nil && len(missing) > 0 {
		return nil, outOfSync(api.ReasonMissingGrant, fmt.Sprintf("The manager may not %s %s. To grant it, run: %s",
			strings.Join(missing, ", "), kind, kind.GrantCommand()))
	}
	if running {
		return watch.objects, outOfSync(api.ReasonUnknown, listErr.Error())
	}
	objects, err := v.OpenObjects(kind)
	if err != nil {
		return nil, outOfSync(api.ReasonUnknown, fmt.Sprintf("Cannot watch %s: %v", kind, err))
	}
	objects.feed.Changed = func(before, after *propagate.Object) { v.objectChanged(kind, before, after) }
	objects.feed.StateChanged = func() {
		if objects.Err() != nil || v.Kinds().Uncertain {
			v.kinds.outdated.Store(true)
		}
		v.kinds.wake()
	}
	watchCtx, stop := context.WithCancel(ctx)
	v.kinds.watches[kind] = kindWatch{objects: objects, stop: stop}
	go objects.Run(watchCtx)
	return objects, nil
}

func (v *View) missingVerbs(ctx context.Context, kind propagate.Kind) ([]string, error) {
	var missing []string
	for _, verb := range []string{"get", "list", "watch", "create", "update", "delete"} {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: kind.Group, Resource: kind.Resource},
		}}
		if err := v.Client.Create(ctx, review); err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			missing = append(missing, verb)
		}
	}
	return missing, nil
}
