package view

import (
	"cmp"
	"context"
	"errors"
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

// parallelReads bounds the namespaces that one decision reads at once.
const parallelReads = 8

// Detail says how much of each namespace is read live. Each value includes the ones before it.
type Detail int

const (
	// Parents reads which parent each namespace has.
	Parents Detail = iota + 1
	// Metadata also reads the labels and annotations that each namespace declares.
	Metadata
	// Everything also reads the rest of a subnamespace's HierarchyConfiguration, such as its protection.
	Everything
)

// Live is a namespace that has just been read from the API server, with all its ancestors. Only Refresh and
// its variants return one, so a function that takes a Live cannot be called with cached data.
type Live struct {
	view  *View
	name  string
	since time.Time
}

// Since returns a moment after which all the reads began.
func (l Live) Since() time.Time { return l.since }

// Self returns the namespace's node.
func (l Live) Self() tree.Node { return l.view.Node(l.name) }

// Lineage returns the namespace with its ancestors.
func (l Live) Lineage() tree.Lineage { return l.view.Trace(l.name) }

// Refresh reads a namespace, any others, and all their ancestors live, with their HierarchyConfigurations and anchors.
// Afterwards the view is at least as current about them as the API server was when the call began.
func (v *View) Refresh(ctx context.Context, name string, others ...string) (Live, error) {
	return v.RefreshSince(ctx, time.Now, name, others...)
}

// RefreshSince is Refresh, but skips the namespaces that any caller has read after the moment that since returns. So a change
// to a large subtree reads each ancestor once, and not once for each descendant. The moment may advance during the call.
func (v *View) RefreshSince(ctx context.Context, since func() time.Time, name string, others ...string) (Live, error) {
	return Live{v, name, since()}, v.refreshUpTo(ctx, since, Everything, math.MaxInt, append([]string{name}, others...))
}

// RefreshInheritance reads what decides the objects and labels that a namespace inherits: its ancestry, the HNCConfiguration
// and the HierarchyConfiguration CRD. If the change concerns a whole subtree, top names it, and its namespaces share one list.
func (v *View) RefreshInheritance(ctx context.Context, since func() time.Time, detail Detail, top, name string) (Live, error) {
	began := since()
	if top != "" && !v.Namespaces.ReadSince(began, "", name) && v.worthListing(top) {
		if err := v.subtreeLists.Do(top, func() error { return v.Namespaces.RefreshAll(ctx, client.HasLabels{api.TreeLabel(top)}) }); err != nil {
			return Live{}, err
		}
	}
	if err := v.refreshUpTo(ctx, since, detail, math.MaxInt, []string{name}); err != nil {
		return Live{}, err
	}
	// A root with no HierarchyConfiguration may have just lost it with the CRD, so no earlier read of the CRD counts.
	crdSince := since()
	if v.Trace(name).Root().Hierarchy == nil {
		crdSince = time.Now()
	}
	return Live{v, name, began}, cmp.Or(
		v.crds.RefreshSince(ctx, crdSince, "", crdName(api.ResourceHierarchies)),
		v.Configurations.RefreshSince(ctx, since(), "", api.ConfigurationName))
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
	return v.refreshUpTo(ctx, since, Everything, nearLevels, names)
}

func (v *View) refreshUpTo(ctx context.Context, since func() time.Time, detail Detail, levels int, names []string) error {
	for read := sets.New[string](); ; {
		// Read the cached ancestors in parallel. Another round is needed only if that reveals a different parent.
		unread, walked, moment := sets.New[string](), sets.New(""), since()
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
		if err := v.refreshNodes(ctx, moment, detail, unread); err != nil {
			return err
		}
		read = read.Union(unread)
	}
}

func (v *View) refreshNodes(ctx context.Context, since time.Time, detail Detail, names sets.Set[string]) error {
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for name := range names {
		// Users type spec.parent, so it may not be a name that can be requested.
		if len(validation.IsDNS1123Label(name)) == 0 {
			reads.Go(func() error { return v.refreshNode(ctx, since, detail, name) })
		}
	}
	return reads.Wait()
}

// refreshNode reads in parallel what the cached node needs, and goes on if the answers show that it needs more.
func (v *View) refreshNode(ctx context.Context, since time.Time, detail Detail, name string) error {
	for read := (parts{}); ; {
		var reads errgroup.Group
		needed := partsOf(v.Node(name), detail)
		if needed.hierarchy && !read.hierarchy {
			reads.Go(func() error { return v.Hierarchies.RefreshSince(ctx, since, name, api.HierarchyName) })
		}
		if needed.anchorIn != "" && needed.anchorIn != read.anchorIn {
			reads.Go(func() error { return v.Anchors.RefreshSince(ctx, since, needed.anchorIn, name) })
		}
		if err := errors.Join(v.Namespaces.RefreshSince(ctx, since, "", name), reads.Wait()); err != nil {
			return err
		}
		if read = needed; partsOf(v.Node(name), detail) == read {
			return nil
		}
	}
}

// parts are the objects of a node that must be read besides its namespace.
type parts struct {
	hierarchy bool
	// anchorIn is the namespace that holds the anchor.
	anchorIn string
}

func partsOf(node tree.Node, detail Detail) (needed parts) {
	parent := node.SubnamespaceOf()
	if detail >= Metadata && len(validation.IsDNS1123Label(parent)) == 0 {
		needed.anchorIn = parent
	}
	// A subnamespace takes its parent from its annotation, and its labels from its anchor if it has one.
	needed.hierarchy = node.Exists() && (detail == Everything || parent == "" || detail == Metadata && node.Anchor == nil)
	return needed
}

// CheckAPIServer returns an error if the API server does not serve the manager at all, as when it is down, or has just started and
// not read its RBAC yet. A request that fails then says nothing of its own kind or object. Callers share the reads.
func (v *View) CheckAPIServer(ctx context.Context) error {
	const recent = 250 * time.Millisecond
	return v.Configurations.RefreshSince(ctx, time.Now().Add(-recent), "", api.ConfigurationName)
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
