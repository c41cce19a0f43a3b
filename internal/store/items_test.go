package store

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/espalier-k8s/espalier/test/treetest"
)

func TestItemsBehaveLikeAMap(t *testing.T) {
	namespaces, names := []string{"", "a"}, []string{"a", "a-1", "b", "c", "d"}
	treetest.Check(t, func(t *rapid.T) {
		got, want := items[*metav1.ObjectMeta]{}, map[[2]string]*metav1.ObjectMeta{}
		for range rapid.IntRange(1, 60).Draw(t, "steps") {
			namespace, name := rapid.SampledFrom(namespaces).Draw(t, "namespace"), rapid.SampledFrom(names).Draw(t, "name")
			var item *metav1.ObjectMeta
			if rapid.Bool().Draw(t, "present") {
				item = &metav1.ObjectMeta{Namespace: namespace, Name: name}
			}
			got.set(namespace, name, item)
			want[[2]string{namespace, name}] = item
			for key, item := range want {
				if found := got.get(key[0], key[1]); found != item {
					t.Fatalf("%v is %v, want %v", key, found, item)
				}
			}
			if sorted, listed := got[namespace]; listed && len(sorted) == 0 {
				t.Fatalf("the empty namespace %q is still listed", namespace)
			}
		}
	})
}
