package cli

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/survey"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// readNode reads a namespace and its hierarchy, but not its anchor.
func (s *session) readNode(ctx context.Context, name string) (tree.Node, error) {
	node := tree.Node{Name: name, Namespace: &corev1.Namespace{}}
	if err := s.client.Get(ctx, client.ObjectKey{Name: name}, node.Namespace); err != nil {
		return node, failf("Error reading namespace %s: %w", name, err)
	}
	var err error
	node.Hierarchy, err = s.readHierarchy(ctx, name)
	return node, err
}

// readHierarchy gives a missing one as an empty one, with no resourceVersion.
func (s *session) readHierarchy(ctx context.Context, namespace string) (*api.HierarchyConfiguration, error) {
	hierarchy := &api.HierarchyConfiguration{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: api.HierarchyName}}
	if err := s.client.Get(ctx, client.ObjectKeyFromObject(hierarchy), hierarchy); client.IgnoreNotFound(err) != nil {
		return nil, failf("Error reading hierarchy for %s: %w", namespace, err)
	}
	return hierarchy, nil
}

func (s *session) readAnchor(ctx context.Context, parent, name string) (*api.SubnamespaceAnchor, error) {
	anchor := &api.SubnamespaceAnchor{}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: parent, Name: name}, anchor); err != nil {
		return nil, err
	}
	return anchor, nil
}

// readConfiguration gives a missing one as an empty one, with no resourceVersion.
func (s *session) readConfiguration(ctx context.Context) (*api.HNCConfiguration, error) {
	config := &api.HNCConfiguration{ObjectMeta: metav1.ObjectMeta{Name: api.ConfigurationName}}
	if err := s.client.Get(ctx, client.ObjectKeyFromObject(config), config); client.IgnoreNotFound(err) != nil {
		return nil, failf("Error reading the HNC Configuration: %w", err)
	}
	return config, nil
}

// survey starts a survey in which every namespace counts, managed or not.
func (s *session) survey(ctx context.Context) (*survey.Survey, error) {
	settings, err := policy.Compile(api.ManagerSettings{})
	if err != nil {
		return nil, err
	}
	found, err := survey.New(ctx, s.client, settings.Scope)
	if err != nil {
		return nil, failf("Could not list namespaces: %w", err)
	}
	return found, nil
}

// requireNamespace fails, with the server's own reason, on a namespace that the survey has not found.
func (s *session) requireNamespace(ctx context.Context, found *survey.Survey, name string) error {
	if err := found.Read(ctx, name); err != nil {
		return failf("Error reading namespace %s: %w", name, err)
	}
	if found.Node(name).Exists() && !found.Hidden(name) {
		return nil
	}
	node, err := s.readNode(ctx, name)
	if err == nil { // It has just appeared.
		found.SetNamespace(name, node.Namespace)
	}
	return err
}

// visibleNamespaces are all of them for a caller who may list namespaces. For any other they are
// the tree around the namespace of her context, as far as she can read it.
func (s *session) visibleNamespaces(ctx context.Context, found *survey.Survey) ([]string, error) {
	if found.ListsNamespaces() {
		return found.Names(), found.Read(ctx, found.Names()...)
	}
	start, err := s.namespace()
	if err != nil {
		return nil, err
	}
	line, err := found.ReadUpwards(ctx, start)
	if err != nil {
		return nil, err
	}
	remedy := "pass -n with one of your own namespaces, or set it in your context"
	if s.clusterWide {
		remedy = "set one of your own namespaces in your context"
	}
	if len(line) == 0 {
		return nil, failf("Could not list namespaces: you may not list them, nor read %q to start from; %s", start, remedy)
	}
	top := line[len(line)-1]
	s.Warnf("you may not list namespaces, so this covers only the tree of %s; to start from another, %s", top, remedy)
	return found.ReadSubtrees(ctx, top)
}

func (s *session) catalog() (propagate.Catalog, error) {
	lists, err := discovery.ServerPreferredResources(s.discovery)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return propagate.Catalog{}, fmt.Errorf("discovering the cluster's kinds: %w", err)
	}
	return propagate.Catalog{Lists: lists, Err: err}, nil
}

// snapshot starts a snapshot under the manager's configuration, or says that it must do without.
func (s *session) snapshot(ctx context.Context) (*survey.Snapshot, error) {
	config, err := s.readConfiguration(ctx)
	switch {
	case apierrors.IsForbidden(err):
		s.Warnf("you may not read the HNCConfiguration, so this assumes that only Roles and RoleBindings propagate, and leaves out managed labels")
		config = &api.HNCConfiguration{}
	case err != nil:
		return nil, err
	case config.Status.Settings == nil:
		s.Warnf("the manager has not published its settings, so this leaves out managed labels and exclusions; check that it is running")
	}
	catalog, err := s.catalog()
	if err != nil {
		return nil, err
	}
	if catalog.Err != nil {
		s.Warnf("some kinds may be left out: %v", catalog.Err)
	}
	return survey.NewSnapshot(ctx, s.client, config, catalog)
}
