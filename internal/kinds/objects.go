package kinds

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"crypto/sha256"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/propagate"
	"github.com/espalier-k8s/espalier/internal/store"
)

// Objects caches the summaries of one kind, and reads whole objects from the API server.
type Objects struct {
	*store.Store[*propagate.Object]

	Kind propagate.Kind
	// Client knows this kind only.
	Client client.Client
}

// Open gives access to a kind for live reads. It starts no watch.
func (w *Watcher) Open(kind propagate.Kind) (*Objects, error) { return w.open(kind, nil, nil) }

func (w *Watcher) open(kind propagate.Kind, changed func(before, after *propagate.Object), stateChanged func()) (*Objects, error) {
	// A mapper for this kind alone cannot go stale when a CRD is replaced, nor fail with another group's discovery.
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.AddSpecific(kind.GroupVersionKind(), kind.GroupVersionResource(), kind.GroupVersionResource(), meta.RESTScopeNamespace)
	live, err := w.NewClient(mapper)
	if err != nil {
		return nil, err
	}
	feed := store.Feed[*propagate.Object]{Name: kind.String(), Client: live, Summarize: newSummarizer(w.Copier, kind).summarize}
	feed.Object, feed.List, feed.PageSize = wireFormat(kind)
	feed.Changed, feed.StateChanged = changed, stateChanged
	// A failed list is reported in every namespace that could inherit the kind, so an outage must not count as one.
	feed.BeforeList = w.View.CheckAPIServer
	return &Objects{Store: store.New(feed), Kind: kind, Client: live}, nil
}

// wireFormat picks protobuf for the four most numerous kinds, whose schemas no longer change. Other kinds use JSON,
// so that fields which are newer than this program are not lost. Kinds with large objects get small pages.
func wireFormat(kind propagate.Kind) (_ client.Object, _ client.ObjectList, pageSize int64) {
	switch kind {
	case propagate.Roles():
		return &rbacv1.Role{}, &rbacv1.RoleList{}, 500
	case propagate.RoleBindings():
		return &rbacv1.RoleBinding{}, &rbacv1.RoleBindingList{}, 500
	case propagate.Secrets():
		return &corev1.Secret{}, &corev1.SecretList{}, 50
	case propagate.ConfigMaps():
		return &corev1.ConfigMap{}, &corev1.ConfigMapList{}, 50
	}
	object, list := &unstructured.Unstructured{}, &unstructured.UnstructuredList{}
	object.SetGroupVersionKind(kind.GroupVersionKind())
	list.SetGroupVersionKind(kind.GroupVersionKind().GroupVersion().WithKind(kind.Name + "List"))
	return object, list, 100
}

// BodyOf converts an object from its wire format.
func BodyOf(kind propagate.Kind, object client.Object) *unstructured.Unstructured {
	// The four typed kinds always convert.
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	body := &unstructured.Unstructured{Object: content}
	body.SetGroupVersionKind(kind.GroupVersionKind())
	return body
}

// Read returns a whole object from the API server. found is false if there is none.
func (o *Objects) Read(ctx context.Context, namespace, name string) (body *unstructured.Unstructured, found bool, err error) {
	object := o.NewObject()
	if found, err = o.ReadInto(ctx, namespace, name, object); !found {
		return nil, false, err
	}
	body = BodyOf(o.Kind, object)
	o.Observe(object)
	return body, true, nil
}

// OwnObjects selects the objects that are not copies.
func OwnObjects() client.ListOption {
	// Parsing cannot fail for this constant.
	own, _ := labels.Parse("!" + api.LabelInheritedFrom)
	return client.MatchingLabelsSelector{Selector: own}
}

// summarizer reduces the objects of one kind to summaries. The copies of one source differ only in their
// namespace, UID and version, so it works their summary out once.
type summarizer struct {
	copier propagate.Copier
	kind   propagate.Kind
	recent *lru.Cache
}

type protobufObject interface {
	client.Object
	Marshal() ([]byte, error)
}

func newSummarizer(copier propagate.Copier, kind propagate.Kind) summarizer {
	const remembered = 64
	return summarizer{copier: copier, kind: kind, recent: lru.New(remembered)}
}

func (s summarizer) summarize(object client.Object) *propagate.Object {
	typed, isTyped := object.(protobufObject)
	if !isTyped || !propagate.Placed(object) {
		// Decoding the field sets would cost more than all the rest, and the summary of a source does not need them.
		for i := 0; isTyped && i < len(object.GetManagedFields()); i++ {
			object.GetManagedFields()[i].FieldsV1 = nil
		}
		return s.copier.Summarize(s.kind, BodyOf(s.kind, object))
	}
	key := contentHash(typed)
	cached, _ := s.recent.Get(key)
	first, found := cached.(*propagate.Object)
	if !found {
		first = s.copier.Summarize(s.kind, BodyOf(s.kind, object))
		s.recent.Add(key, first)
	}
	summary := *first
	summary.Identity = propagate.IdentityOf(object)
	return &summary
}

// contentHash hashes an object without its namespace, UID and version.
func contentHash(object protobufObject) [sha256.Size]byte {
	identify := func(namespace string, uid types.UID, version string) {
		object.SetNamespace(namespace)
		object.SetUID(uid)
		object.SetResourceVersion(version)
	}
	defer identify(object.GetNamespace(), object.GetUID(), object.GetResourceVersion())
	identify("", "", "")
	// This cannot fail for an object that was decoded from protobuf.
	encoded, _ := object.Marshal()
	return sha256.Sum256(encoded)
}
