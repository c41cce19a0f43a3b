package view

import (
	"context"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
)

// parallelReads bounds the namespaces that one decision reads at once.
const parallelReads = 8

// Refresh reads these namespaces and all their ancestors live, with their configuration and anchors.
// Afterwards the view is at least as current about them as it was when the call began.
func (v *View) Refresh(ctx context.Context, names ...string) error {
	return v.refreshUpTo(ctx, math.MaxInt, names)
}

// RefreshNear is Refresh at a cost that does not grow with depth: of the distant ancestors it reads only the root.
// It suits a decision that would have been right a moment earlier, and that gives nothing away.
func (v *View) RefreshNear(ctx context.Context, names ...string) error {
	const nearLevels = 3
	return v.refreshUpTo(ctx, nearLevels, names)
}

func (v *View) refreshUpTo(ctx context.Context, levels int, names []string) error {
	for read := sets.New[string](); ; {
		// The cached ancestry is nearly always right, so one round of parallel reads nearly always does.
		unread, walked := sets.New[string](), sets.New("")
		for _, name := range names {
			for level := 0; !walked.Has(name); level++ {
				parent := v.Node(name).Parent()
				walked.Insert(name)
				if !read.Has(name) && (level < levels || parent == "") {
					unread.Insert(name)
				}
				name = parent
			}
		}
		if unread.Len() == 0 {
			return nil
		}
		if err := v.refreshNodes(ctx, unread); err != nil {
			return err
		}
		read = read.Union(unread)
	}
}

func (v *View) refreshNodes(ctx context.Context, names sets.Set[string]) error {
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for name := range names {
		// A parent's name is a user's text, and may not even fit in a URL.
		if len(validation.IsDNS1123Label(name)) == 0 {
			reads.Go(func() error { return v.refreshNode(ctx, name) })
		}
	}
	return reads.Wait()
}

func (v *View) refreshNode(ctx context.Context, name string) error {
	cached := v.Node(name)
	var reads errgroup.Group
	readDetails := func(parent string) {
		reads.Go(func() error { return v.Hierarchies.Refresh(ctx, name, api.HierarchyName) })
		if len(validation.IsDNS1123Label(parent)) == 0 {
			reads.Go(func() error { return v.Anchors.Refresh(ctx, parent, name) })
		}
	}
	if cached.Exists() {
		readDetails(cached.SubnamespaceOf())
	}
	reads.Go(func() error { return v.Namespaces.Refresh(ctx, "", name) })
	if err := reads.Wait(); err != nil {
		return err
	}
	if live := v.Node(name); live.Exists() && (!cached.Exists() || live.SubnamespaceOf() != cached.SubnamespaceOf()) {
		readDetails(live.SubnamespaceOf())
	}
	return reads.Wait()
}

// RefreshBelow reads live who lies below a namespace.
func (v *View) RefreshBelow(ctx context.Context, name string) error {
	// A subnamespace has its tree labels from birth, but a full child shows first in its own configuration.
	stale, err := v.staleHierarchies(ctx)
	if err != nil {
		return err
	}
	labelled := sets.New[string]()
	_, err = v.Namespaces.eachListed(ctx, []client.ListOption{client.HasLabels{api.TreeLabel(name)}}, func(namespace client.Object) {
		labelled.Insert(namespace.GetName())
		v.Namespaces.Observe(namespace)
	})
	if err != nil {
		return err
	}
	for _, member := range v.Subtree(name)[1:] {
		if node := v.Node(member); !labelled.Has(member) || node.SubnamespaceOf() != "" && node.Anchor == nil {
			stale.Insert(member)
		}
	}
	return v.refreshNodes(ctx, stale)
}

// staleHierarchies names the namespaces whose HierarchyConfiguration is not as the view has it.
func (v *View) staleHierarchies(ctx context.Context) (sets.Set[string], error) {
	stale := sets.New[string]()
	for _, cached := range v.Hierarchies.All() {
		stale.Insert(cached.Namespace)
	}
	list := metadataListOf(api.GroupVersion().WithKind("HierarchyConfiguration"))
	if err := v.Client.List(ctx, list); err != nil {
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

// RefreshCRD reads the metadata of one of this API's CRDs live. found is false if it is gone.
func (v *View) RefreshCRD(ctx context.Context, resource string) (crd metav1.ObjectMeta, found bool, err error) {
	if err := v.crds.Refresh(ctx, "", crdName(resource)); err != nil {
		return crd, false, err
	}
	if stored := v.crds.Get("", crdName(resource)); stored != nil {
		return stored.ObjectMeta, true, nil
	}
	return crd, false, nil
}

// Confirm is Refresh for a decision that takes something away from the namespace. It also makes sure
// that a missing parent link is not just the effect of its CRD being deleted.
func (v *View) Confirm(ctx context.Context, name string) error {
	if err := v.Refresh(ctx, name); err != nil {
		return err
	}
	_, _, err := v.RefreshCRD(ctx, api.ResourceHierarchies)
	return err
}
