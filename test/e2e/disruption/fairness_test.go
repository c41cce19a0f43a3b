package disruption

import (
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestOneTenantsFanOutDoesNotStallAnother(t *testing.T) {
	const namespaces, sources = 50, 20
	c := exclusive(t)
	library, big, tenant := e2e.Root(t, c), e2e.Root(t, c), e2e.NewTenant(t, c)
	subnamespaces(t, c, big, namespaces-1)
	for i := range sources {
		e2e.Create(t, c.Admin, e2e.ConfigMap(library, "bulk-"+strconv.Itoa(i), ""))
	}
	grant := e2e.Binding(tenant.Root, "guest", "view", "guest")
	e2e.Create(t, tenant, grant)
	granted := e2e.AwaitCopy(t, c, grant, e2e.Subnamespace(t, tenant, tenant.Root))
	written := func() int {
		var copies metav1.PartialObjectMetadataList
		copies.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		e2e.Must(t, c.Admin.List(t.Context(), &copies, client.MatchingLabels{api.LabelInheritedFrom: library}))
		return meta.LenList(&copies)
	}

	e2e.Must(t, e2e.SetParent(t, c.Admin, big, library))
	e2e.Eventually(t, "the fan-out to begin", func() error { return e2e.Equal(written() > 0, true) })
	anchor := e2e.Anchor(tenant.Root, e2e.Name("sub"))
	e2e.Create(t, tenant, anchor)
	e2e.Must(t, tenant.Delete(t.Context(), grant))
	e2e.AwaitGone(t, c.Admin, granted)
	e2e.Await(t, tenant, anchor, e2e.AnchorReady)
	e2e.Eventually(t, "the fan-out to end", func() error { return e2e.Equal(written(), namespaces*sources) })

	// The order of the writes shows who waited, whatever the speed of the machine.
	var lastBulk, lastOther cluster.Write
	for _, write := range e2e.Writes(t, c) {
		switch {
		case strings.HasPrefix(write.Name, "bulk-"):
			lastBulk = write
		case write.Name == anchor.Name && write.Resource == api.ResourceAnchors+"/status", write.Name == grant.Name && write.Namespace == granted.Namespace:
			lastOther = write
		}
	}
	if lastOther.Time.IsZero() || !lastOther.Time.Before(lastBulk.Time) {
		t.Errorf("%v waited for %v", lastOther, lastBulk)
	}
}
