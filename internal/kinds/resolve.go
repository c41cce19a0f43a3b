package kinds

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// resolve makes the Set for the present configuration, and starts and stops watches to match it.
func (w *Watcher) resolve(ctx context.Context, previous *Set) *Set {
	catalog := w.Catalog()
	// A failed discovery never means that a kind is gone, and an API server that has just started leaves out custom kinds with no error.
	// Keep the kinds that we were watching, and those that every cluster has.
	for _, watched := range previous.Watched {
		if catalog.Err != nil || w.View.HasCRD(watched.Kind.GroupResource()) {
			catalog = catalog.With(watched.Kind)
		}
	}
	if catalog.Err != nil {
		for _, kind := range propagate.Restrictions() {
			catalog = catalog.With(kind)
		}
	}
	set := newSet(w.View.Configuration(), catalog)
	for _, wanted := range w.kindsToWatch(set, catalog) {
		var problem *tree.Problem
		if wanted.Objects, problem = w.watchKind(ctx, wanted.Rule.Kind); problem != nil {
			set.Problems, set.Uncertain = append(set.Problems, *problem), true
			set.addUnlistable(wanted.Rule, *problem)
		}
		if wanted.Objects == nil {
			set.Unavailable[wanted.Rule.Kind.GroupKind()] = problem.Message
		} else {
			set.Watched = append(set.Watched, wanted)
		}
	}
	// Keep the time of a failure that goes on. One that a starting replica finds may be old, so it gets no time and no grace.
	set.UnlistableSince = previous.UnlistableSince
	if started := w.Ready(nil) == nil; started && len(previous.Unlistable) == 0 {
		set.UnlistableSince = time.Now()
	}
	// Stop the watches that the new set does not use.
	for kind, running := range w.watches {
		if watched, _ := set.Find(kind.GroupResource()); watched.Objects != running.objects {
			running.stop()
			delete(w.watches, kind)
		}
	}
	return set
}

// newSet turns the configuration's entries into rules, and the bad ones into problems.
func newSet(configuration *api.HNCConfiguration, catalog propagate.Catalog) *Set {
	set := &Set{Configuration: configuration, Catalog: catalog, Unavailable: map[schema.GroupKind]string{}}
	entries := cmp.Or(configuration, &api.HNCConfiguration{}).Spec.Resources
	var rejections []propagate.Rejection
	set.Rules, rejections = propagate.Resolve(entries, catalog)
	for _, rejection := range rejections {
		problem := tree.Problem{Type: api.ConditionBadConfiguration, Reason: rejection.Reason, Message: rejection.Message}
		discoveryFailed := rejection.Reason == api.ReasonUnknown
		set.Problems, set.Uncertain = append(set.Problems, problem), set.Uncertain || discoveryFailed
		if entry := entries[rejection.Index]; discoveryFailed && mayHide(catalog.Err, entry.Group) {
			// The kind is unknown, but the entry still says which namespaces could inherit it.
			rule, _ := propagate.NewRule(propagate.Kind{}, entry)
			set.addUnlistable(rule, problem)
		}
	}
	return set
}

// addUnlistable does not quote errors. Their wording can vary, and each change would be written to every namespace's status.
func (s *Set) addUnlistable(rule propagate.Rule, problem tree.Problem) {
	remedy := problem.Message
	if problem.Reason != api.ReasonMissingGrant {
		remedy = "Its API is failing, as the HNCConfiguration's conditions show. An operator must repair that API, or remove the kind there"
	}
	if rule.Spec.Mode.Propagates() {
		s.Unlistable = append(s.Unlistable, Unlistable{rule, remedy})
	}
}

// mayHide reports whether a failed discovery can hide an entry's kind. An entry that names no group may mean any group.
func mayHide(err error, group string) bool {
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	return !partial || group == "" || slices.ContainsFunc(slices.Collect(maps.Keys(failed)), func(gv schema.GroupVersion) bool { return gv.Group == group })
}

// kindsToWatch lists the kinds that rules act on, and those that add-ons and quotas place. It records in set any that it cannot find.
func (w *Watcher) kindsToWatch(set *Set, catalog propagate.Catalog) []Watched {
	var wanted []Watched
	for _, rule := range set.Rules {
		if rule.Spec.Mode != api.Ignore {
			wanted = append(wanted, Watched{Rule: rule})
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, supplier := range slices.Sorted(maps.Keys(w.required)) {
		for _, groupKind := range w.required[supplier] {
			kind, err := catalog.Kind(groupKind)
			if err != nil {
				set.Unavailable[groupKind], set.Uncertain = err.Error(), set.Uncertain || catalog.Err != nil
				continue
			}
			i := slices.IndexFunc(wanted, func(other Watched) bool { return other.Rule.Kind == kind })
			if i < 0 {
				// The mode Ignore gives the kind a cache, and propagates nothing.
				i = len(wanted)
				wanted = append(wanted, Watched{Rule: propagate.Rule{Kind: kind, Spec: api.ResourceSpec{Mode: api.Ignore}}})
			}
			wanted[i].RequiredFor = append(wanted[i].RequiredFor, supplier)
		}
	}
	return wanted
}

// watchKind returns the kind's cache, and starts its watch if the manager has the rights.
// It returns a problem if there is no cache, and also if the cache's latest list failed.
func (w *Watcher) watchKind(ctx context.Context, kind propagate.Kind) (*Objects, *tree.Problem) {
	outOfSync := func(reason, message string) *tree.Problem {
		return &tree.Problem{Type: api.ConditionOutOfSync, Reason: reason, Message: message}
	}
	objects := w.watches[kind].objects
	var listErr error
	if objects != nil {
		if listErr = objects.Err(); listErr == nil {
			return objects, nil
		}
	}
	// If the review itself fails, the list will show whether the kind can be read.
	if missing, err := w.missingVerbs(ctx, kind); err == nil && len(missing) > 0 {
		return nil, outOfSync(api.ReasonMissingGrant, fmt.Sprintf("The manager may not %s %s. To grant it, run: %s",
			strings.Join(missing, ", "), kind, kind.GrantCommand()))
	}
	if objects != nil {
		return objects, outOfSync(api.ReasonUnknown, listErr.Error())
	}
	var err error
	objects, err = w.open(kind,
		func(before, after *propagate.Object) { w.ObjectChanges.Publish(ObjectChange{kind, before, after}) },
		func() {
			healthChanged := objects.Err() != nil || w.Current().Uncertain
			w.wake(healthChanged)
		})
	if err != nil {
		return nil, outOfSync(api.ReasonUnknown, fmt.Sprintf("Cannot watch %s: %v", kind, err))
	}
	watchCtx, stop := context.WithCancel(ctx)
	w.watches[kind] = watch{objects: objects, stop: stop}
	go objects.Run(watchCtx)
	return objects, nil
}

func (w *Watcher) missingVerbs(ctx context.Context, kind propagate.Kind) ([]string, error) {
	return propagate.MissingVerbs(func(verb string) (bool, error) {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: kind.Group, Resource: kind.Resource},
		}}
		err := w.Client.Create(ctx, review)
		return review.Status.Allowed, err
	})
}
