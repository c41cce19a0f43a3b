package takeover

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/tree"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

type object = *unstructured.Unstructured

// stateFlags are those that HNC had when it left the state, besides --enable-hrq.
func stateFlags() []string {
	return []string{"--managed-namespace-label=example.com/.*", "--managed-namespace-annotation=example.com/.*"}
}

// seed stores the objects as HNC left them, over whatever has become of them, and returns them as stored.
// It writes statuses as HNC does, with the object, so it also proves that HNC's CRDs are the ones in force.
func seed(t *testing.T, c *cluster.Cluster) []object {
	t.Helper()
	left, err := cluster.ReadObjects("testdata/hnc-v1.1.0-state.yaml")
	e2e.Must(t, err)
	var others, quotas, state []object
	for _, o := range left {
		if o.GetKind() == "ResourceQuota" {
			quotas = append(quotas, o)
		} else {
			others = append(others, o)
		}
	}
	// Quotas last: what is made while Kubernetes first counts one is missed until its recount, minutes later.
	for _, want := range slices.Concat(others, quotas) {
		want.SetUID("")
		want.SetResourceVersion("")
		e2e.Eventually(t, "HNC's "+e2e.ID(want), func() error {
			o := want.DeepCopy()
			present, err := e2e.Read(t, c.Admin, o)
			if apierrors.IsNotFound(err) {
				err = c.Admin.Create(t.Context(), o)
			} else if err == nil {
				o.SetResourceVersion(present.GetResourceVersion())
				err = c.Admin.Update(t.Context(), o)
			}
			if err == nil && o.GroupVersionKind().Group == api.Group {
				err = e2e.Equal(o.Object["status"], want.Object["status"])
			}
			if err == nil {
				state = append(state, o)
			}
			return err
		})
	}
	return state
}

// survives returns an error unless an object of HNC's is still itself, and has changed only as it should.
func survives(t *testing.T, c *cluster.Cluster, was object) error {
	t.Helper()
	is, err := e2e.Read(t, c.Admin, was)
	if err != nil {
		return err
	}
	want := was.DeepCopy()
	_, isCopy := was.GetLabels()[api.LabelInheritedFrom]
	switch kind := was.GetKind(); {
	case isCopy && (kind == "ConfigMap" || kind == "Secret"):
		// Their sources' ownership marks come off.
		unstructured.RemoveNestedField(want.Object, "metadata", "labels", "argocd.argoproj.io/instance")
		unstructured.RemoveNestedField(want.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	case kind != "Namespace" && kind != "ResourceQuota" && was.GroupVersionKind().Group != api.Group:
		return e2e.Unchanged(t, c, was)
	}
	if err := errors.Join(e2e.Equal(essence(is), essence(want)), keepsAnnotations(is, want)); err != nil {
		return fmt.Errorf("%s: %w", e2e.ID(was), err)
	}
	return nil
}

// essence leaves out the status, the annotations, and what the API server changes with any write.
func essence(o object) map[string]any {
	o = o.DeepCopy()
	delete(o.Object, "status")
	for _, field := range []string{"resourceVersion", "generation", "managedFields", "annotations"} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	return o.Object
}

// keepsAnnotations lets Espalier add records of its own.
func keepsAnnotations(is, want object) error {
	annotations := is.GetAnnotations()
	for key := range annotations {
		if _, had := want.GetAnnotations()[key]; !had && tree.OwnKey(key) {
			delete(annotations, key)
		}
	}
	return e2e.Equal(annotations, want.GetAnnotations())
}
