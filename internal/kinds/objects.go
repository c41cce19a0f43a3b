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
	feed := wireFormat(kind)
	feed.Name, feed.Client, feed.Summarize = kind.String(), live, newSummarizer(w.Copier, kind).summarize
	feed.CarryOver, feed.Changed, feed.StateChanged = (*propagate.Object).RememberEarlier, changed, stateChanged
	return &Objects{Store: store.New(feed), Kind: kind, Client: live}, nil
}

// wireFormat picks protobuf for the four most numerous kinds, whose schemas no longer change.
// Other kinds use JSON, so that fields which are newer than this program are not lost.
func wireFormat(kind propagate.Kind) store.Feed[*propagate.Object] {
	const smallObjects, largeObjects = 500, 50
	format := func(object client.Object, list client.ObjectList, pageSize int64) store.Feed[*propagate.Object] {
		return store.Feed[*propagate.Object]{Object: object, List: list, PageSize: pageSize}
	}
	switch kind {
	case propagate.Roles():
		return format(&rbacv1.Role{}, &rbacv1.RoleList{}, smallObjects)
	case propagate.RoleBindings():
		return format(&rbacv1.RoleBinding{}, &rbacv1.RoleBindingList{}, smallObjects)
	case propagate.Secrets():
		return format(&corev1.Secret{}, &corev1.SecretList{}, largeObjects)
	case propagate.ConfigMaps():
		return format(&corev1.ConfigMap{}, &corev1.ConfigMapList{}, largeObjects)
	}
	object, list := &unstructured.Unstructured{}, &unstructured.UnstructuredList{}
	object.SetGroupVersionKind(kind.GroupVersionKind())
	list.SetGroupVersionKind(kind.GroupVersionKind().GroupVersion().WithKind(kind.Name + "List"))
	return format(object, list, 2*largeObjects)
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
