package view_test

import (
	"context"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/internal/view"
	"github.com/espalier-k8s/espalier/test/treetest"
)

// family serves namespaces that no watch has delivered. It fails a test that lists the whole cluster.
type family struct {
	client.WithWatch
	t *testing.T
	// anchors, parents and recorded give each subnamespace's parent, each full namespace's, and each status's children.
	anchors, parents map[string]string
	recorded         map[string][]string
}

func stored(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, ResourceVersion: "1"}
}

func (f family) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch into := into.(type) {
	case *corev1.Namespace:
		into.ObjectMeta = stored("", key.Name)
		into.Annotations = map[string]string{api.AnnotationSubnamespaceOf: f.anchors[key.Name]}
	case *api.HierarchyConfiguration:
		into.ObjectMeta, into.Spec.Parent, into.Status.Children = stored(key.Namespace, key.Name), f.parents[key.Namespace], f.recorded[key.Namespace]
	default:
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return nil
}

func (f family) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	anchors, isAnchors := into.(*api.SubnamespaceAnchorList)
	namespace := (&client.ListOptions{}).ApplyOptions(options).Namespace
	if !isAnchors || namespace == "" {
		f.t.Errorf("the whole cluster was listed, as %T", into)
		return nil
	}
	for name, parent := range f.anchors {
		if parent == namespace {
			anchors.Items = append(anchors.Items, api.SubnamespaceAnchor{ObjectMeta: stored(parent, name)})
		}
	}
	return nil
}

func TestASmallSubtreeIsFoundWithoutTheWatches(t *testing.T) {
	server := family{
		t:        t,
		anchors:  map[string]string{"sub": "top", "below-moved": "moved", "elsewhere": "other"},
		parents:  map[string]string{"full": "sub", "moved": "top", "left": "other", "refused": "other"},
		recorded: map[string][]string{"sub": {"full", "left"}},
	}
	movedUnder := map[string][]string{"top": {"moved", "refused"}}
	subtree, err := view.New(server, treetest.Parse(t, "").Settings).RefreshBelow(t.Context(), time.Now(), view.Everything, "top", func(parent string) []string { return movedUnder[parent] })
	if err != nil {
		t.Fatal(err)
	}
	if got, want := tree.Subtree(subtree, "top"), []string{"top", "moved", "sub", "below-moved", "full"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
