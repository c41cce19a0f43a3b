package e2e

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/espalier-k8s/espalier/test/cluster"
)

// WatchChanges returns a function that lists the changes to these objects so far, in the order in which they were stored:
// "ADDED ConfigMap, DELETED RoleBinding". Writes cannot tell that order, because a cancelled request may or may not have been stored.
// The local cluster has one etcd, so the resource versions of all kinds can be compared.
func WatchChanges(t testing.TB, c *cluster.Cluster, objects ...client.Object) func() string {
	t.Helper()
	var mu sync.Mutex
	byVersion := map[int]string{}
	for _, object := range objects {
		kind, err := c.Admin.GroupVersionKindFor(object)
		Must(t, err)
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		// Version 0 starts from the API server's cache as it is. Without it, the watch can time out while that cache catches up.
		watch, err := c.Admin.Watch(t.Context(), list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}},
			client.InNamespace(object.GetNamespace()), client.MatchingFields{"metadata.name": object.GetName()})
		Must(t, err)
		go func() {
			for event := range watch.ResultChan() {
				if changed, ok := event.Object.(client.Object); ok {
					version, _ := strconv.Atoi(changed.GetResourceVersion())
					mu.Lock()
					byVersion[version] = string(event.Type) + " " + kind.Kind
					mu.Unlock()
				}
			}
		}()
	}
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		var changes []string
		for _, version := range slices.Sorted(maps.Keys(byVersion)) {
			changes = append(changes, byVersion[version])
		}
		return strings.Join(changes, ", ")
	}
}
