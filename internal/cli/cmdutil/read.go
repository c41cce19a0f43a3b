package cmdutil

import (
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/restmapper"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/cli/snapshot"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// ReadNode reads a namespace and its HierarchyConfiguration, but not its anchor.
func (s *Session) ReadNode(ctx context.Context, name string) (tree.Node, error) {
	node := tree.Node{Name: name, Namespace: &corev1.Namespace{}}
	if err := s.Client.Get(ctx, client.ObjectKey{Name: name}, node.Namespace); err != nil {
		return node, Failf("Error reading namespace %s: %w", name, err)
	}
	var err error
	node.Hierarchy, err = s.ReadHierarchy(ctx, name)
	return node, err
}

// ReadHierarchy reads a HierarchyConfiguration. If there is none, it returns an empty one with no resourceVersion.
func (s *Session) ReadHierarchy(ctx context.Context, namespace string) (*api.HierarchyConfiguration, error) {
	hierarchy := &api.HierarchyConfiguration{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: api.HierarchyName}}
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(hierarchy), hierarchy); client.IgnoreNotFound(err) != nil {
		return nil, Failf("Error reading hierarchy for %s: %w", namespace, err)
	}
	return hierarchy, nil
}

// ReadAnchor reads the anchor of a subnamespace.
func (s *Session) ReadAnchor(ctx context.Context, parent, name string) (*api.SubnamespaceAnchor, error) {
	anchor := &api.SubnamespaceAnchor{}
	return anchor, s.Client.Get(ctx, client.ObjectKey{Namespace: parent, Name: name}, anchor)
}

// CanI asks the server whether the user has a right.
func (s *Session) CanI(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
	err := s.Client.Create(ctx, review)
	return review.Status.Allowed, err
}

// ReadConfiguration reads the HNCConfiguration. If there is none, it returns an empty one with no resourceVersion.
func (s *Session) ReadConfiguration(ctx context.Context) (*api.HNCConfiguration, error) {
	config := &api.HNCConfiguration{ObjectMeta: metav1.ObjectMeta{Name: api.ConfigurationName}}
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(config), config); client.IgnoreNotFound(err) != nil {
		return config, Failf("Error reading the HNC Configuration: %w", err)
	}
	return config, nil
}

// ReadKinds reads the HNCConfiguration and the served kinds. If the HNCConfiguration is forbidden or has no CRD,
// it returns an empty one and the kinds along with that error.
func (s *Session) ReadKinds(ctx context.Context) (*api.HNCConfiguration, propagate.Catalog, error) {
	config, configErr := s.ReadConfiguration(ctx)
	if configErr != nil && !apierrors.IsForbidden(configErr) && !meta.IsNoMatchError(configErr) {
		return nil, propagate.Catalog{}, configErr
	}
	// Tolerate groups that are down, as HNC's APIService often is.
	lists, err := discovery.ServerPreferredResources(s.Discovery)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		configErr = fmt.Errorf("discovering the cluster's kinds: %w", err)
	}
	return config, propagate.Catalog{Lists: lists, Err: err}, configErr
}

// Forest starts reading the forest, for commands that show unmanaged namespaces too.
func (s *Session) Forest(ctx context.Context) (*snapshot.Forest, error) {
	settings, _ := policy.Compile(api.ManagerSettings{}) // Empty settings are valid, and admit every namespace.
	forest := snapshot.NewForest(s.Client, settings.Scope)
	if err := forest.List(ctx); err != nil {
		return nil, Failf("Could not list namespaces: %w", err)
	}
	return forest, nil
}

// RequireNamespace reads a namespace into the forest. If it cannot, it returns the server's error.
func (s *Session) RequireNamespace(ctx context.Context, forest *snapshot.Forest, name string) error {
	if err := forest.Read(ctx, name); err != nil {
		return Failf("Error reading namespace %s: %w", name, err)
	}
	if forest.Node(name).Exists() && !forest.Hidden(name) {
		return nil
	}
	node, err := s.ReadNode(ctx, name)
	if err == nil { // The namespace was created after the forest was read.
		forest.SetNamespace(name, node.Namespace)
	}
	return err
}

// Snapshot starts a snapshot with the manager's configuration, and warns if that is unavailable.
func (s *Session) Snapshot(ctx context.Context) (*snapshot.Snapshot, error) {
	config, catalog, err := s.ReadKinds(ctx)
	switch {
	case apierrors.IsForbidden(err):
		s.Warnf("you may not read the HNCConfiguration, so this assumes that only Roles and RoleBindings propagate, and leaves out managed labels")
	case err != nil:
		return nil, err
	case config.Status.Settings == nil:
		s.Warnf("the manager has not published its settings, so this leaves out managed labels and exclusions; check that it is running")
	}
	if catalog.Err != nil {
		s.Warnf("some kinds may be left out: %v", catalog.Err)
	}
	snap, err := snapshot.New(s.Client, config, ptr.Deref(config.Status.Settings, api.ManagerSettings{}), catalog)
	if err != nil {
		return nil, err
	}
	return snap, snap.List(ctx)
}

// FindKind is FindResource for a resource that must exist and be namespaced.
func (s *Session) FindKind(text string) (propagate.Kind, error) {
	mapping, err := s.FindResource(text)
	switch {
	case err != nil:
		return propagate.Kind{}, err
	case mapping == nil:
		return propagate.Kind{}, fmt.Errorf("the server has no resource type %q; see kubectl api-resources", text)
	case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
		return propagate.Kind{}, fmt.Errorf("%q is cluster-scoped, so it is in no namespace; use kubectl get", text)
	}
	kind := mapping.GroupVersionKind
	return propagate.Kind{Group: kind.Group, Version: kind.Version, Resource: mapping.Resource.Resource, Name: kind.Kind}, nil
}

// FindResource resolves a resource as kubectl spells it ("deploy", "deployments.apps"), or with
// its group first ("apps.deployments"). It returns nil if the server has none.
func (s *Session) FindResource(text string) (*meta.RESTMapping, error) {
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(s.Discovery), s.Discovery,
		func(warning string) { s.Warnf("%s", warning) })
	name := strings.ToLower(text)
	versioned, plain := schema.ParseResourceArg(name)
	spellings := []schema.GroupVersionResource{plain.WithVersion("")}
	if versioned != nil {
		spellings = append(spellings, *versioned)
	}
	if i := strings.LastIndex(name, "."); i >= 0 {
		spellings = append(spellings, schema.GroupVersionResource{Group: name[:i], Resource: name[i+1:]})
	}
	for _, spelling := range spellings {
		kind, err := mapper.KindFor(spelling)
		if meta.IsNoMatchError(err) || spelling.Resource == "" {
			continue
		} else if err != nil {
			return nil, err
		}
		return mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	return nil, nil
}
