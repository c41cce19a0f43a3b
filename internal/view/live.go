package view

import (
	"context"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

const (
	// parallelReads bounds the namespaces that one decision reads at once.
	parallelReads = 8
	// readsCountFor is how long one live read of a namespace can stand in for another. The record of pending moves
	// relies on this being well below the time for which it keeps a stored move.
	readsCountFor   = 10 * time.Second
	rememberedReads = 4096
)

// Live is a namespace that has just been read from the API server, with all its ancestors. Only Refresh and
// its variants return one, so a function that takes a Live cannot be called with cached data.
type Live struct {
	view *View
	name string
}

// Self returns the namespace's node.
func (l Live) Self() tree.Node { return l.view.Node(l.name) }

// Lineage returns the namespace with its ancestors.
func (l Live) Lineage() tree.Lineage { return l.view.Trace(l.name) }

// LiveSubtree is a graph in which the descendants of one namespace have just been read from the API server.
// Only RefreshBelow returns one.
type LiveSubtree struct{ graph }

type graph = tree.Graph

// Refresh reads a namespace, any others, and all their ancestors live, with their HierarchyConfigurations and anchors.
// Afterwards the view is at least as current about them as the API server was when the call began.
func (v *View) Refresh(ctx context.Context, name string, others ...string) (Live, error) {
	return v.RefreshSince(ctx, time.Now, name, others...)
}

// RefreshSince is Refresh, but skips the namespaces that any caller has read after the moment that since returns. So a change
// to a large subtree reads each ancestor once, and not once for each descendant. The moment may advance during the call.
func (v *View) RefreshSince(ctx context.Context, since func() time.Time, name string, others ...string) (Live, error) {
	return Live{v, name}, v.refreshUpTo(ctx, since, math.MaxInt, append([]string{name}, others...))
}

// RefreshWithCRD is RefreshSince, and also reads the HierarchyConfiguration CRD. Use it before acting on the absence of a parent,
// because deleting that CRD makes every parent link disappear.
func (v *View) RefreshWithCRD(ctx context.Context, since func() time.Time, name string, others ...string) (Live, error) {
	live, err := v.RefreshSince(ctx, since, name, others...)
	if err == nil {
		_, err = v.RefreshCRD(ctx, api.ResourceHierarchies)
	}
	return live, err
}

// RefreshNear reads only the nearest ancestors and the root, so that its cost does not grow with the depth.
// Use it only where acting on a slightly older tree does no harm.
func (v *View) RefreshNear(ctx context.Context, since func() time.Time, names ...string) error {
	const nearLevels = 3
	return v.refreshUpTo(ctx, since, nearLevels, names)
}

func (v *View) refreshUpTo(ctx context.Context, since func() time.Time, levels int, names []string) error {
	for read := sets.New[string](); ; {
		// Read the cached ancestors in parallel. Another round is needed only if that reveals a different parent.
		unread, walked, moment := sets.New[string](), sets.New(""), since()
		for _, name := range names {
			for level := 0; !walked.Has(name); level++ {
				parent := v.Node(name).Parent()
				walked.Insert(name)
				if !read.Has(name) && (level < levels || parent == "") && !v.readSince(name, moment) {
					unread.Insert(name)
				}
				name = parent
			}
		}
		if unread.Len() == 0 {
			return nil
		}
		if err := v.refreshNodes(ctx, moment, unread); err != nil {
			return err
		}
		read = read.Union(unread)
	}
}

func (v *View) readSince(name string, moment time.Time) bool {
	cached, _ := v.reads.Get(name)
	began, found := cached.(time.Time)
	return found && !began.Before(moment)
}

func (v *View) refreshNodes(ctx context.Context, since time.Time, names sets.Set[string]) error {
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for name := range names {
		// Users type spec.parent, so it may not be a name that can be requested.
		if len(validation.IsDNS1123Label(name)) == 0 {
			reads.Go(func() error {
				if v.readSince(name, since) {
					return nil
				}
				began := time.Now()
				err := v.refreshNode(ctx, name)
				if err == nil {
					v.reads.Add(name, began, readsCountFor-time.Since(began))
				}
				return err
			})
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

// RefreshBelow reads a namespace's descendants live.
func (v *View) RefreshBelow(ctx context.Context, name string) (LiveSubtree, error) {
	// Tree labels find every subnamespace. A full namespace gets them only after its HierarchyConfiguration has changed.
	stale, err := v.staleHierarchies(ctx)
	if err != nil {
		return LiveSubtree{}, err
	}
	labelled := sets.New[string]()
	_, err = v.Namespaces.ForEachLive(ctx, []client.ListOption{client.HasLabels{api.TreeLabel(name)}}, func(namespace client.Object) {
		labelled.Insert(namespace.GetName())
		v.Namespaces.Observe(namespace)
	})
	if err != nil {
		return LiveSubtree{}, err
	}
	for _, member := range v.Subtree(name)[1:] {
		if node := v.Node(member); !labelled.Has(member) || node.SubnamespaceOf() != "" && node.Anchor == nil {
			stale.Insert(member)
		}
	}
	return LiveSubtree{v}, v.refreshNodes(ctx, time.Now(), stale)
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

// RefreshCRD reads the metadata of one of our CRDs live. It returns nil if the CRD is gone or being deleted.
func (v *View) RefreshCRD(ctx context.Context, resource string) (*metav1.PartialObjectMetadata, error) {
	if err := v.crds.Refresh(ctx, "", crdName(resource)); err != nil {
		return nil, err
	}
	if crd := v.crds.Get("", crdName(resource)); crd != nil && crd.DeletionTimestamp == nil {
		return crd, nil
	}
	return nil, nil
}
