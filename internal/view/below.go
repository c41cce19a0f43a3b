package view

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// LiveSubtree is a graph in which the descendants of one namespace have just been read from the API server.
// Only RefreshBelow returns one.
type LiveSubtree struct{ graph }

type graph = tree.Graph

// walkLimit is how many namespaces cost less to read one by one than with a list, for which the API server looks at
// the whole cluster. Listing only larger subtrees keeps the cost in proportion to the subtree.
func walkLimit(f *tree.Forest) int {
	const atLeast, listedForOneRead = 8, 50
	return max(atLeast, f.Len()/listedForOneRead)
}

func (v *View) worthListing(top string) bool {
	return Read(v, func(f *tree.Forest) bool {
		_, few := f.FewDescendants(top, walkLimit(f))
		return !few
	})
}

// RefreshBelow reads a namespace's descendants live. movedUnder names the namespaces that have lately asked for a parent,
// because nothing in that parent shows them at first.
func (v *View) RefreshBelow(ctx context.Context, since time.Time, detail Detail, name string, movedUnder func(parent string) []string) (LiveSubtree, error) {
	if v.worthListing(name) {
		return LiveSubtree{v}, v.listBelow(ctx, detail, name, movedUnder)
	}
	limit, read, walked := Read(v, walkLimit), sets.New[string](), sets.New[string]()
	for candidates := sets.New(name); ; {
		if read = read.Union(candidates); read.Len() > 1+limit {
			return LiveSubtree{v}, v.listBelow(ctx, detail, name, movedUnder)
		}
		if err := v.refreshNodes(ctx, since, Everything, candidates); err != nil {
			return LiveSubtree{}, err
		}
		parents := sets.New(v.Subtree(name)...).Difference(walked)
		if parents.Len() == 0 {
			return LiveSubtree{v}, nil
		}
		if err := v.listAnchors(ctx, parents); err != nil {
			return LiveSubtree{}, err
		}
		walked, candidates = walked.Union(parents), parents.Clone()
		for parent := range parents {
			candidates.Insert(v.possibleChildren(parent)...).Insert(movedUnder(parent)...)
		}
	}
}

func (v *View) listAnchors(ctx context.Context, namespaces sets.Set[string]) error {
	var lists errgroup.Group
	lists.SetLimit(parallelReads)
	for namespace := range namespaces {
		lists.Go(func() error { return v.Anchors.RefreshAll(ctx, client.InNamespace(namespace)) })
	}
	return lists.Wait()
}

// possibleChildren names the children in the view, those that the leader has recorded in the status, and those that anchors ask for.
func (v *View) possibleChildren(parent string) []string {
	names := v.Children(parent)
	if hierarchy := v.Node(parent).Hierarchy; hierarchy != nil {
		names = append(names, hierarchy.Status.Children...)
	}
	for anchor := range v.Anchors.In(parent) {
		names = append(names, anchor.Name)
	}
	return names
}

func (v *View) listBelow(ctx context.Context, detail Detail, name string, movedUnder func(parent string) []string) (err error) {
	stale := sets.New[string]()
	if detail == Everything {
		if stale, err = v.staleHierarchies(ctx); err != nil {
			return err
		}
	}
	// Tree labels find every subnamespace. A full namespace gets them only after its HierarchyConfiguration has changed.
	labelled := sets.New[string]()
	_, err = v.Namespaces.ForEachLive(ctx, []client.ListOption{client.HasLabels{api.TreeLabel(name)}}, func(namespace client.Object) {
		labelled.Insert(namespace.GetName())
		v.Namespaces.Observe(namespace)
	})
	if err != nil {
		return err
	}
	members := sets.New(v.Subtree(name)...)
	stale = stale.Union(labelled.SymmetricDifference(members))
	for member := range members {
		if node := v.Node(member); node.SubnamespaceOf() != "" && node.Anchor == nil {
			stale.Insert(member)
		}
		stale.Insert(movedUnder(member)...)
	}
	return v.refreshNodes(ctx, time.Now(), Everything, stale)
}

// staleHierarchies names the namespaces whose HierarchyConfiguration is not as the view has it.
func (v *View) staleHierarchies(ctx context.Context) (sets.Set[string], error) {
	stale := sets.New[string]()
	for _, cached := range v.Hierarchies.All() {
		stale.Insert(cached.Namespace)
	}
	list := metadataListOf(api.GroupVersion().WithKind("HierarchyConfiguration"))
	if err := v.client.List(ctx, list); err != nil {
		return nil, fmt.Errorf("listing %s: %w", api.ResourceHierarchies, err)
	}
	for i := range list.Items {
		live := &list.Items[i]
		if cached := v.Hierarchies.Get(live.Namespace, live.Name); cached != nil && cached.UID == live.UID && cached.Generation >= live.Generation {
			stale.Delete(live.Namespace)
		} else {
			stale.Insert(live.Namespace)
		}
	}
	return stale, nil
}
