// Package view holds the tree and the object indexes. Every replica keeps its own, fed by watches,
// and can bring any part of it up to date with a live read before a decision that must not be stale.
package view

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/policy"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/tree"
)

// Connection is how the view reaches the API server.
type Connection struct {
	Config *rest.Config
	HTTP   *http.Client
	Scheme *runtime.Scheme
	Mapper meta.RESTMapper
}

// View is this replica's picture of the cluster. Whatever it returns is shared, and must not be changed.
type View struct {
	// Client reads from the API server, never from a cache.
	Client client.WithWatch
	Copier propagate.Copier
	Flags  api.ManagerSettings

	Namespaces     *Store[*corev1.Namespace]
	Hierarchies    *Store[*api.HierarchyConfiguration]
	Anchors        *Store[*api.SubnamespaceAnchor]
	Configurations *Store[*api.HNCConfiguration]

	crds       *Store[*metav1.PartialObjectMetadata]
	feeds      []feeder
	connection Connection
	discovery  discovery.DiscoveryInterface
	kinds      kindTracker
	reports    reportBoard
	observers  atomic.Pointer[[]Observer]

	// mu guards the two below. It is never held during a request or a notification.
	mu       sync.RWMutex
	forest   *tree.Forest
	settings tree.Settings
}

type feeder interface {
	Run(ctx context.Context)
	Synced() bool
}

// New returns a view that fills once it is started.
func New(connection Connection, flags api.ManagerSettings) (*View, error) {
	v := &View{Flags: flags, connection: connection}
	var err error
	if v.settings, err = policy.Compile(flags); err != nil {
		return nil, err
	}
	if v.Copier, err = propagate.NewCopier(flags); err != nil {
		return nil, err
	}
	if v.Client, err = connection.client(connection.Mapper); err != nil {
		return nil, err
	}
	if v.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(connection.Config, connection.HTTP); err != nil {
		return nil, fmt.Errorf("making a discovery client: %w", err)
	}
	v.forest = tree.NewForest(v.settings.Scope)
	v.observers.Store(&[]Observer{})
	v.reports.byNamespace = map[string]Report{}
	v.kinds.init()

	v.Namespaces = Mirror[corev1.Namespace, corev1.NamespaceList](v, "namespaces", v.namespaceChanged)
	v.Hierarchies = Mirror[api.HierarchyConfiguration, api.HierarchyConfigurationList](v, api.ResourceHierarchies, v.hierarchyChanged)
	v.Anchors = Mirror[api.SubnamespaceAnchor, api.SubnamespaceAnchorList](v, api.ResourceAnchors, v.anchorChanged)
	v.Configurations = Mirror[api.HNCConfiguration, api.HNCConfigurationList](v, api.ResourceConfigurations, v.configurationChanged)
	v.crds = Mirror[metav1.PartialObjectMetadata, metav1.PartialObjectMetadataList](v, "customresourcedefinitions", v.crdChanged)
	crd := apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
	v.crds.feed.NewObject = func() client.Object { return metadataOf(crd) }
	v.crds.feed.NewList = func() client.ObjectList { return metadataListOf(crd) }
	return v, nil
}

func (c Connection) client(mapper meta.RESTMapper) (client.WithWatch, error) {
	live, err := client.NewWithWatch(c.Config, client.Options{HTTPClient: c.HTTP, Scheme: c.Scheme, Mapper: mapper})
	if err != nil {
		return nil, fmt.Errorf("making a client: %w", err)
	}
	return live, nil
}

func metadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}

func metadataListOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// Mirror adds a store of whole objects of a typed kind, which the view runs and waits for. Call it before Start.
// The objects lack managedFields and others' annotations, so patch them: never Update from one.
func Mirror[O, L any, PO interface {
	*O
	Summary
	client.Object
}, PL interface {
	*L
	client.ObjectList
}](v *View, name string, changed func(before, after PO),
) *Store[PO] {
	const pageSize = 500
	store := NewStore(Feed[PO]{
		Name: name, Client: v.Client, PageSize: pageSize, Changed: changed, StateChanged: v.kinds.wake,
		NewObject: func() client.Object { return PO(new(O)) },
		NewList:   func() client.ObjectList { return PL(new(L)) },
		Summarize: func(object client.Object) PO {
			trim(object)
			typed, _ := object.(PO)
			return typed
		},
	})
	v.feeds = append(v.feeds, store)
	return store
}

// trim drops what the manager has no use for, and tenants could fill its memory with.
func trim(object client.Object) {
	object.SetManagedFields(nil)
	// Only on a namespace can an annotation be a managed one.
	_, isNamespace := object.(*corev1.Namespace)
	maps.DeleteFunc(object.GetAnnotations(), func(key, _ string) bool {
		return key == corev1.LastAppliedConfigAnnotation || !isNamespace && !tree.OwnKey(key)
	})
}

// Start runs the view until ctx ends.
func (v *View) Start(ctx context.Context) error {
	var running sync.WaitGroup
	for _, feed := range v.feeds {
		running.Go(func() { feed.Run(ctx) })
	}
	v.trackKinds(ctx)
	running.Wait()
	return nil
}

// NeedLeaderElection is false, because every replica answers admission.
func (*View) NeedLeaderElection() bool { return false }

func (v *View) mirrorsSynced() bool {
	return !slices.ContainsFunc(v.feeds, func(feed feeder) bool { return !feed.Synced() })
}

// Synced is closed once the tree is loaded, and each kind is loaded or has failed to be.
func (v *View) Synced() <-chan struct{} { return v.kinds.synced }

// Ready is a readiness check.
func (v *View) Ready(*http.Request) error {
	select {
	case <-v.Synced():
		return nil
	default:
		return errors.New("the caches have not synced yet")
	}
}

// Configuration is the HNCConfiguration, or nil.
func (v *View) Configuration() *api.HNCConfiguration {
	return v.Configurations.Get("", api.ConfigurationName)
}

// SubnamespaceRules are those of the HNCConfiguration, or nil.
func (v *View) SubnamespaceRules() *api.SubnamespaceRules {
	if configuration := v.Configuration(); configuration != nil {
		return configuration.Spec.Subnamespaces
	}
	return nil
}
