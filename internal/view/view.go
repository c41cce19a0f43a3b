// Package view caches the tree: namespaces, HierarchyConfigurations, anchors and the HNCConfiguration. It only reads.
// Every replica has one. Before a decision that must not be stale, callers refresh the part that matters.
package view

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"unique"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/store"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/work"
)

// manyChildren is the length from which the list in a HierarchyConfiguration's status makes it slow to read.
const manyChildren = 200

// View is this replica's cache of the tree. Whatever it returns is shared, and must not be changed.
type View struct {
	Namespaces     *store.Store[*corev1.Namespace]
	Hierarchies    *store.Store[*api.HierarchyConfiguration]
	Anchors        *store.Store[*api.SubnamespaceAnchor]
	Configurations *store.Store[*api.HNCConfiguration]

	TreeChanges work.Topic[TreeChange]
	// SetupChanges fires when the HNCConfiguration's spec or one of our CRDs changes, and when a store has synced.
	SetupChanges work.Topic[struct{}]
	// OtherCRDChanges fires when any other CRD changes.
	OtherCRDChanges work.Topic[struct{}]

	client client.WithWatch
	crds   *store.Store[*metav1.PartialObjectMetadata]
	stores []runningStore
	// subtreeLists lets the namespaces of a subtree share one list.
	subtreeLists *store.SharedReads

	// mu guards the two fields below. It is never held during a request or a notification.
	mu       sync.RWMutex
	forest   *tree.Forest
	settings tree.Settings
}

type runningStore interface {
	Run(ctx context.Context)
	Synced() bool
}

// New returns a view that fills once it is started. The client must read from the API server, not from a cache.
func New(live client.WithWatch, settings tree.Settings) *View {
	v := &View{client: live, settings: settings, forest: tree.NewForest(settings.Scope), subtreeLists: store.NewSharedReads()}
	v.Namespaces = AddStore(v, "namespaces", &corev1.Namespace{}, &corev1.NamespaceList{}, v.namespaceChanged)
	v.Hierarchies = AddStore(v, api.ResourceHierarchies, &api.HierarchyConfiguration{}, &api.HierarchyConfigurationList{}, v.hierarchyChanged)
	v.Hierarchies.Large = func(hierarchy *api.HierarchyConfiguration) bool { return len(hierarchy.Status.Children) > manyChildren }
	v.Anchors = AddStore(v, api.ResourceAnchors, &api.SubnamespaceAnchor{}, &api.SubnamespaceAnchorList{}, v.anchorChanged)
	v.Configurations = AddStore(v, api.ResourceConfigurations, &api.HNCConfiguration{}, &api.HNCConfigurationList{}, v.configurationChanged)
	kind, crd := apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(kind)
	v.crds = AddStore(v, "customresourcedefinitions", crd, metadataListOf(kind), v.crdChanged)
	return v
}

func metadataListOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// AddStore caches one more kind, given by an empty object and an empty list. Call it before Start.
// The cached objects lack managedFields and other people's annotations, so patch them and never update them.
func AddStore[T interface {
	store.Summary
	client.Object
}](v *View, name string, object T, list client.ObjectList, changed func(before, after T),
) *store.Store[T] {
	const pageSize = 500
	added := store.New(store.Feed[T]{
		Name: name, Client: v.client, Object: object, List: list, PageSize: pageSize, Changed: changed,
		StateChanged: func() { v.SetupChanges.Publish(struct{}{}) },
		Summarize: func(object client.Object) T {
			trim(object)
			typed, _ := object.(T)
			return typed
		},
	})
	v.stores = append(v.stores, added)
	return added
}

// trim drops what the manager does not need, so that tenants cannot fill its memory with it.
func trim(object client.Object) {
	object.SetManagedFields(nil)
	// A namespace keeps other annotations, because they may be managed ones.
	_, isNamespace := object.(*corev1.Namespace)
	maps.DeleteFunc(object.GetAnnotations(), func(key, _ string) bool {
		return key == corev1.LastAppliedConfigAnnotation || !isNamespace && !tree.OwnKey(key)
	})
	internKeys(object.GetLabels())
	internKeys(object.GetAnnotations())
}

// internKeys makes objects share their keys. Every namespace of a tree has the same long ones, one for each ancestor.
func internKeys(set map[string]string) {
	for key, value := range set {
		// Assigning to an equal key replaces the stored key too.
		set[unique.Make(key).Value()] = value
	}
}

// Start runs the stores until ctx ends.
func (v *View) Start(ctx context.Context) error {
	var running sync.WaitGroup
	for _, s := range v.stores {
		running.Go(func() { s.Run(ctx) })
	}
	running.Wait()
	return nil
}

// Synced reports whether every store has listed its kind.
func (v *View) Synced() bool {
	return !slices.ContainsFunc(v.stores, func(s runningStore) bool { return !s.Synced() })
}

// Configuration returns the HNCConfiguration, or nil.
func (v *View) Configuration() *api.HNCConfiguration {
	return v.Configurations.Get("", api.ConfigurationName)
}

// HasCRD reports whether a CRD defines the resource, and is not being deleted.
func (v *View) HasCRD(resource schema.GroupResource) bool {
	crd := v.crds.Get("", resource.String())
	return crd != nil && crd.DeletionTimestamp == nil
}

// SubnamespaceRules returns the rules of the HNCConfiguration, or nil.
func (v *View) SubnamespaceRules() *api.SubnamespaceRules {
	return cmp.Or(v.Configuration(), &api.HNCConfiguration{}).Spec.Subnamespaces
}
