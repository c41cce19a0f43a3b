package disruption

import (
	"testing"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestOperatorRestoresChildrenFirst(t *testing.T) {
	c := exclusive(t)
	root, sub, full := e2e.Name("root"), e2e.Namespace(e2e.Name("sub")), e2e.Hierarchy(e2e.Name("full"))
	sub.Annotations = map[string]string{api.AnnotationSubnamespaceOf: root}
	sub.Labels = map[string]string{api.TreeLabel(sub.Name): "0", api.TreeLabel(root): "1"}
	full.Spec.Parent = sub.Name
	source := e2e.ConfigMap(root, "policy", "saved")
	restored := e2e.In(full.Namespace, source)
	restored.Labels = map[string]string{api.LabelInheritedFrom: root, api.LabelManagedBy: api.Group}

	e2e.Create(t, c.Admin, e2e.Namespace(full.Namespace), restored, full, sub, e2e.Namespace(root), e2e.Anchor(root, sub.Name))
	e2e.Flush(t, c, root, full.Namespace)
	e2e.Must(t, e2e.Unchanged(t, c, restored))

	e2e.Create(t, c.Admin, source)
	e2e.AwaitCopy(t, c, source, sub.Name)
	e2e.Must(t, e2e.Equal(e2e.AwaitCopy(t, c, source, full.Namespace).UID, restored.UID))
	e2e.AwaitHealthy(t, c, sub.Name)
	e2e.AwaitHealthy(t, c, full.Namespace)

	// Once its source has come, it is a copy like any other.
	e2e.Flush(t, c, root, full.Namespace)
	e2e.Must(t, c.Admin.Delete(t.Context(), source))
	e2e.AwaitGone(t, c.Admin, restored)
}
