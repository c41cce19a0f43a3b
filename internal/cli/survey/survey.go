// Package survey reads a cluster with the caller's own rights, and keeps account of what those hide.
package survey

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
)

const resourceNamespaces = "namespaces"

// Survey is the part of the forest that has been read. For a caller who may list across the cluster that is
// all of it, in two requests; for any other it grows by what is asked for.
type Survey struct {
	*tree.Forest
	Gaps *Gaps

	reader                        client.Reader
	allNamespaces, allHierarchies bool
	visited, anchorsRead          sets.Set[string]
	writing                       sync.Mutex
}

// New lists namespaces and hierarchies, as far as the caller may.
func New(ctx context.Context, reader client.Reader, scope tree.Scope) (*Survey, error) {
	s := &Survey{Forest: tree.NewForest(scope), Gaps: &Gaps{}, reader: reader, visited: sets.New[string](), anchorsRead: sets.New[string]()}
	var namespaces corev1.NamespaceList
	err := reader.List(ctx, &namespaces)
	if s.allNamespaces = err == nil; err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	var hierarchies api.HierarchyConfigurationList
	err = reader.List(ctx, &hierarchies)
	if s.allHierarchies = err == nil; err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("listing hierarchies: %w", err)
	}
	for i, namespace := range namespaces.Items {
		s.SetNamespace(namespace.Name, &namespaces.Items[i])
	}
	for i, hierarchy := range hierarchies.Items {
		s.SetHierarchy(hierarchy.Namespace, &hierarchies.Items[i])
	}
	return s, nil
}

// ListsNamespaces reports whether Names is every namespace in the cluster.
func (s *Survey) ListsNamespaces() bool { return s.allNamespaces }

// Hidden reports whether the caller was refused the namespace or its hierarchy, so that its Node is incomplete.
func (s *Survey) Hidden(name string) bool {
	return s.Gaps.Has(resourceNamespaces, name) || s.Gaps.Has(api.ResourceHierarchies, name)
}

// Read reads namespaces with their hierarchies, unless that has been done.
func (s *Survey) Read(ctx context.Context, names ...string) error {
	fresh := sets.List(sets.New(names...).Difference(s.visited))
	s.visited.Insert(fresh...)
	return each(ctx, fresh, func(ctx context.Context, name string) error {
		if !s.allNamespaces {
			namespace := &corev1.Namespace{}
			if err := s.get(ctx, resourceNamespaces, name, client.ObjectKey{Name: name}, namespace, func() { s.SetNamespace(name, namespace) }); err != nil {
				return err
			}
		}
		if s.allHierarchies {
			return nil
		}
		hierarchy, key := &api.HierarchyConfiguration{}, client.ObjectKey{Namespace: name, Name: api.HierarchyName}
		return s.get(ctx, api.ResourceHierarchies, name, key, hierarchy, func() { s.SetHierarchy(name, hierarchy) })
	})
}

func (s *Survey) get(ctx context.Context, resource, namespace string, key client.ObjectKey, into client.Object, record func()) error {
	if err := s.reader.Get(ctx, key, into); err != nil {
		return s.Gaps.note(resource, namespace, client.IgnoreNotFound(err))
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	record()
	return nil
}

// KnownChildren are the children that name has by any account: its own status, or theirs.
func (s *Survey) KnownChildren(name string) []string {
	children := sets.New(s.Children(name)...)
	if hierarchy := s.Node(name).Hierarchy; hierarchy != nil {
		for _, child := range hierarchy.Status.Children {
			// The status can be behind, so a child that could be read speaks for itself.
			if !s.visited.Has(child) || s.Hidden(child) {
				children.Insert(child)
			}
		}
	}
	return sets.List(children)
}

// ReadSubtrees reads these namespaces and all below them, and returns their names, sorted.
func (s *Survey) ReadSubtrees(ctx context.Context, tops ...string) ([]string, error) {
	met := sets.New(tops...)
	for level := tops; len(level) > 0; {
		if err := s.Read(ctx, level...); err != nil {
			return nil, err
		}
		if err := s.readAnchored(ctx, level); err != nil {
			return nil, err
		}
		var next []string
		for _, name := range level {
			children := slices.DeleteFunc(s.KnownChildren(name), met.Has)
			met.Insert(children...)
			next = append(next, children...)
		}
		level = next
	}
	// Only now is it known which of the children that a status named really are.
	members := sets.New(tops...)
	for queue := slices.Clone(tops); len(queue) > 0; queue = queue[1:] {
		children := slices.DeleteFunc(s.KnownChildren(queue[0]), members.Has)
		members.Insert(children...)
		queue = append(queue, children...)
	}
	return sets.List(members), nil
}

// readAnchored finds the subnamespaces that are too new for their parent's status, where no list has shown them.
func (s *Survey) readAnchored(ctx context.Context, parents []string) error {
	if s.allNamespaces {
		return nil
	}
	if err := s.ReadAnchors(ctx, parents); err != nil {
		return err
	}
	return s.Read(ctx, slices.DeleteFunc(s.AnchorNames(), func(name string) bool {
		return s.visited.Has(name) || !slices.ContainsFunc(s.AnchorsNamed(name), func(anchor *api.SubnamespaceAnchor) bool {
			return anchor.Status.State == api.AnchorOk && slices.Contains(parents, anchor.Namespace)
		})
	})...)
}

// ReadUpwards reads name and its ancestors, as far as they can be read, and returns them, nearest first.
func (s *Survey) ReadUpwards(ctx context.Context, name string) ([]string, error) {
	var line []string
	for name != "" && !slices.Contains(line, name) {
		if err := s.Read(ctx, name); err != nil {
			return nil, err
		}
		node := s.Node(name)
		if !node.Exists() {
			break
		}
		line = append(line, name)
		name = node.Parent()
	}
	return line, nil
}

// ReadAnchors reads the anchors in these namespaces.
func (s *Survey) ReadAnchors(ctx context.Context, namespaces []string) error {
	fresh := sets.New(namespaces...).Difference(s.anchorsRead)
	s.anchorsRead.Insert(namespaces...)
	return s.Gaps.Across(ctx, api.ResourceAnchors, sets.List(fresh), func(ctx context.Context, namespace string) error {
		var anchors api.SubnamespaceAnchorList
		if err := s.reader.List(ctx, &anchors, client.InNamespace(namespace)); err != nil {
			return err
		}
		s.writing.Lock()
		defer s.writing.Unlock()
		for i, anchor := range anchors.Items {
			s.SetAnchor(anchor.Namespace, anchor.Name, &anchors.Items[i])
		}
		return nil
	})
}
