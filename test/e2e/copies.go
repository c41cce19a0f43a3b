package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
)

// markerPrefix starts the names of the ConfigMaps that Flush sends.
const markerPrefix = "marker"

// ConfigMap holds one value.
func ConfigMap(namespace, name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: Meta(namespace, name), Data: map[string]string{"value": value}}
}

// Secret holds one value.
func Secret(namespace, name, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: Meta(namespace, name), Data: map[string][]byte{"value": []byte(value)}}
}

// Holds is a check for Await: the ConfigMap has this value.
func Holds(value string) func(*corev1.ConfigMap) error {
	return func(stored *corev1.ConfigMap) error { return Equal(stored.Data["value"], value) }
}

// In returns an object with the same name and content in another namespace, to create or to look up.
func In[T client.Object](namespace string, object T) T {
	other := object.DeepCopyObject().(T)
	other.SetNamespace(namespace)
	other.SetUID("")
	other.SetResourceVersion("")
	other.SetManagedFields(nil)
	return other
}

// AwaitCopy waits until a namespace has a copy of source that passes the checks, and returns it.
func AwaitCopy[T client.Object](t testing.TB, c *cluster.Cluster, source T, namespace string, checks ...func(T) error) T {
	t.Helper()
	return Await(t, c.Admin, In(namespace, source), append(checks, func(stored T) error {
		if from := stored.GetLabels()[api.LabelInheritedFrom]; from != source.GetNamespace() {
			return fmt.Errorf("inherited from %q, want %q", from, source.GetNamespace())
		}
		return nil
	})...)
}

// Flush sends a ConfigMap down from one namespace to others, and takes it back. By then the manager has been
// through them twice, so what has not happened there is not going to. ConfigMaps must be in Propagate mode.
func Flush(t testing.TB, c *cluster.Cluster, from string, to ...string) {
	t.Helper()
	marker := ConfigMap(from, Name(markerPrefix), "")
	Create(t, c.Admin, marker)
	for _, namespace := range to {
		AwaitCopy(t, c, marker, namespace)
	}
	Must(t, c.Admin.Delete(t.Context(), marker))
	for _, namespace := range to {
		AwaitGone(t, c.Admin, In(namespace, marker))
	}
}

// Unchanged returns an error unless each object is stored with the UID and resourceVersion that it has.
func Unchanged(t testing.TB, c *cluster.Cluster, objects ...client.Object) error {
	t.Helper()
	for _, object := range objects {
		stored, err := Read(t, c.Admin, object)
		if err != nil {
			return err
		}
		if stored.GetUID() != object.GetUID() || stored.GetResourceVersion() != object.GetResourceVersion() {
			return fmt.Errorf("%s changed from %v to %v", describe(object), object, stored)
		}
	}
	return nil
}

// Unchecked is a user whom admission takes for the manager and RBAC for a cluster admin. It stores what admission
// would refuse, as happens while the webhooks are removed. Its writes are not among ManagerWrites.
func Unchecked(t testing.TB, c *cluster.Cluster) *cluster.User {
	t.Helper()
	user, err := c.NewUser(c.ManagerName(), "system:masters")
	Must(t, err)
	return user
}
