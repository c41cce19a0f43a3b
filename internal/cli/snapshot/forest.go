// Package snapshot reads the cluster with the user's own rights into the types that the manager's rules take,
// and records what the user was not allowed to read.
package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

const resourceNamespaces = "namespaces"

// Forest is the part of the hierarchy that has been read. A user who may list across the cluster gets all of it from List.
// For any other user, it grows as namespaces are read one by one.
type Forest struct {
	*tree.Forest
	Forbidden *Forbidden

	reader                        client.Reader
	allNamespaces, allHierarchies bool
	visited, anchorsRead          sets.Set[string]
	mu                            sync.Mutex
}

// NewForest returns an empty forest.
func NewForest(reader client.Reader, scope tree.Scope) *Forest {
	return &Forest{Forest: tree.NewForest(scope), Forbidden: &Forbidden{}, reader: reader, visited: sets.New[string](), anchorsRead: sets.New[string]()}
}

// List reads all namespaces and all HierarchyConfigurations, each only if the user may list them.
func (f *Forest) List(ctx context.Context) error {
	err := f.list(ctx, &corev1.NamespaceList{})
	if f.allNamespaces = err == nil; err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("listing namespaces: %w", err)
	}
	err = f.list(ctx, &api.HierarchyConfigurationList{})
	if f.allHierarchies = err == nil; err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("listing hierarchies: %w", err)
	}
	return nil
}

func (f *Forest) list(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := f.reader.List(ctx, list, options...); err != nil {
		return err
	}
	return meta.EachListItem(list, f.add)
}

func (f *Forest) get(ctx context.Context, key client.ObjectKey, object client.Object) error {
	if err := f.reader.Get(ctx, key, object); err != nil {
		return client.IgnoreNotFound(err)
	}
	return f.add(object)
}

func (f *Forest) add(object runtime.Object) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch o := object.(type) {
	case *corev1.Namespace:
		f.SetNamespace(o.Name, o)
	case *api.HierarchyConfiguration:
		f.SetHierarchy(o.Namespace, o)
	case *api.SubnamespaceAnchor:
		f.SetAnchor(o.Namespace, o.Name, o)
	}
	return nil
}

// ListsNamespaces reports whether Names is every namespace in the cluster.
func (f *Forest) ListsNamespaces() bool { return f.allNamespaces }

// Hidden reports whether the user may not read the namespace or its HierarchyConfiguration, so that its Node is incomplete.
func (f *Forest) Hidden(name string) bool {
	return f.Forbidden.Has(resourceNamespaces, name) || f.Forbidden.Has(api.ResourceHierarchies, name)
}

// Read reads the namespaces that have not been read yet, with their HierarchyConfigurations.
func (f *Forest) Read(ctx context.Context, names ...string) error {
	unread := sets.List(sets.New(names...).Difference(f.visited))
	f.visited.Insert(unread...)
	return each(ctx, unread, func(ctx context.Context, name string) error {
		var namespaceErr, hierarchyErr error
		if !f.allNamespaces {
			namespaceErr = f.get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{})
		}
		if !f.allHierarchies {
			hierarchyErr = f.get(ctx, client.ObjectKey{Namespace: name, Name: api.HierarchyName}, &api.HierarchyConfiguration{})
		}
		return cmp.Or(f.Forbidden.Record(resourceNamespaces, name, namespaceErr), f.Forbidden.Record(api.ResourceHierarchies, name, hierarchyErr))
	})
}

// KnownChildren returns the namespaces that name this parent, and the unread or hidden ones that its status lists.
func (f *Forest) KnownChildren(name string) []string {
	children := sets.New(f.Children(name)...)
	if hierarchy := f.Node(name).Hierarchy; hierarchy != nil {
		for _, child := range hierarchy.Status.Children {
			// The status may be stale, so use it only for children that have not been read.
			if !f.visited.Has(child) || f.Hidden(child) {
				children.Insert(child)
			}
		}
	}
	return sets.List(children)
}

// ReadSubtrees reads these namespaces and all below them, and returns their names, sorted.
func (f *Forest) ReadSubtrees(ctx context.Context, tops ...string) ([]string, error) {
	read := sets.New[string]()
	// Walk the tree again after each read, which can reveal new children or show that a status listed a stale one.
	for {
		members := sets.New(tops...)
		for queue := slices.Clone(tops); len(queue) > 0; queue = queue[1:] {
			children := slices.DeleteFunc(f.KnownChildren(queue[0]), members.Has)
			members.Insert(children...)
			queue = append(queue, children...)
		}
		unread := sets.List(members.Difference(read))
		if len(unread) == 0 {
			return sets.List(members), nil
		}
		read.Insert(unread...)
		if err := f.Read(ctx, unread...); err != nil {
			return nil, err
		}
		if err := f.readNewSubnamespaces(ctx, unread); err != nil {
			return nil, err
		}
	}
}

// readNewSubnamespaces uses anchors to find subnamespaces that their parent's status does not list yet.
func (f *Forest) readNewSubnamespaces(ctx context.Context, parents []string) error {
	if f.allNamespaces {
		return nil
	}
	if err := f.ReadAnchors(ctx, parents); err != nil {
		return err
	}
	return f.Read(ctx, slices.DeleteFunc(f.AnchorNames(), func(name string) bool {
		return f.visited.Has(name) || !slices.ContainsFunc(f.AnchorsNamed(name), func(anchor *api.SubnamespaceAnchor) bool {
			return anchor.Status.State == api.AnchorOk && slices.Contains(parents, anchor.Namespace)
		})
	})...)
}

// ReadAncestors reads a namespace and its readable ancestors, and returns their names, starting with the namespace.
func (f *Forest) ReadAncestors(ctx context.Context, name string) ([]string, error) {
	var names []string
	for name != "" && !slices.Contains(names, name) {
		if err := f.Read(ctx, name); err != nil {
			return nil, err
		}
		node := f.Node(name)
		if !node.Exists() {
			break
		}
		names = append(names, name)
		name = node.Parent()
	}
	return names, nil
}

// ReadAnchors reads the anchors in these namespaces.
func (f *Forest) ReadAnchors(ctx context.Context, namespaces []string) error {
	unread := sets.New(namespaces...).Difference(f.anchorsRead)
	f.anchorsRead.Insert(namespaces...)
	return f.Forbidden.ForEachNamespace(ctx, api.ResourceAnchors, sets.List(unread), func(ctx context.Context, namespace string) error {
		return f.list(ctx, &api.SubnamespaceAnchorList{}, client.InNamespace(namespace))
	})
}

// ListAnchors reads every anchor with one request, if the user may list across the cluster.
func (f *Forest) ListAnchors(ctx context.Context) error {
	if !f.allHierarchies {
		return nil
	}
	return utilerrors.FilterOut(f.list(ctx, &api.SubnamespaceAnchorList{}), apierrors.IsForbidden, meta.IsNoMatchError)
}

// Tops filters names in place, and keeps those that are not below another: roots, orphans and members of cycles.
func (f *Forest) Tops(names []string) []string {
	below := map[string]bool{}
	for _, name := range names {
		for _, child := range f.KnownChildren(name) {
			below[child] = !f.InCycle(child)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return below[name] })
}

// InCycle reports whether a namespace is its own ancestor.
func (f *Forest) InCycle(name string) bool {
	seen := map[string]bool{"": true}
	for above := f.Node(name).Parent(); !seen[above]; above = f.Node(above).Parent() {
		seen[above] = true
	}
	return seen[name]
}
