package interop

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/utils"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// sample is config/samples/gitops under a Flux that has only a tenant's rights.
type sample struct {
	tenant     e2e.Tenant
	tree, cart *kustomization
	// namespace is the one that the anchor makes.
	namespace string
	// These are Flux's names for the three objects.
	anchor, account, settings string
}

func loadSample(t *testing.T, c *cluster.Cluster) sample {
	t.Helper()
	tenant := e2e.NewTenant(t, c)
	byName := loadKustomizations(t, "config/samples/gitops", tenant)
	namespace := tenant.Root + "-cart"
	return sample{
		tenant: tenant, tree: byName["tree"], cart: byName["cart"], namespace: namespace,
		anchor:  "SubnamespaceAnchor/" + tenant.Root + "/" + namespace,
		account: "ServiceAccount/" + namespace + "/cart", settings: "ConfigMap/" + namespace + "/cart",
	}
}

// apply syncs each Kustomization once, with no retry, in the order that dependsOn gives.
func (s sample) apply(t *testing.T) {
	t.Helper()
	e2e.Must(t, errors.Join(e2e.Equal(s.tree.dependsOn, nil), e2e.Equal(s.cart.dependsOn, []string{s.tree.name})))
	s.tree.mustSync(t, changes{s.anchor: ssa.CreatedAction})
	s.cart.mustSync(t, changes{s.account: ssa.CreatedAction, s.settings: ssa.CreatedAction})
}

func TestFluxAppliesAndPrunesTheSample(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	s := loadSample(t, c)
	_, err := s.cart.sync(t)
	e2e.Refused(t, err, http.StatusForbidden, s.namespace)
	s.apply(t)
	settings := e2e.Get(t, s.tenant, e2e.ConfigMap(s.namespace, "cart", ""))
	e2e.Must(t, e2e.Equal(settings.Data["currency"], "EUR"))

	t.Log("A second sync finds no drift")
	s.tree.mustSync(t, changes{s.anchor: ssa.UnchangedAction})
	s.cart.mustSync(t, changes{s.account: ssa.UnchangedAction, s.settings: ssa.UnchangedAction})

	t.Log("Contents that leave the repository are pruned")
	s.cart.objects = slices.DeleteFunc(s.cart.objects, func(o object) bool { return o.GetKind() == "ConfigMap" })
	s.cart.mustSync(t, changes{s.account: ssa.UnchangedAction, s.settings: ssa.DeletedAction})
	e2e.Must(t, e2e.Absent(t, s.tenant, settings))

	t.Log("The anchor is not")
	anchor := s.tree.objects[0]
	s.tree.objects = nil
	s.tree.mustSync(t, changes{s.anchor: ssa.SkippedAction})
	e2e.Must(t, e2e.Equal(e2e.Get(t, s.tenant, anchor).GetDeletionTimestamp(), nil))

	t.Log("Without its annotation it is, and the namespace goes with it")
	unstructured.RemoveNestedField(anchor.Object, "metadata", "annotations", pruneMarker)
	s.tree.objects = []object{anchor}
	s.tree.mustSync(t, changes{s.anchor: ssa.ConfiguredAction})
	s.tree.objects = nil
	s.tree.mustSync(t, changes{s.anchor: ssa.DeletedAction})
	e2e.AwaitGone(t, c.Admin, e2e.Namespace(s.namespace), anchor)

	t.Log("The tenant's rights have gone with the namespace, so only a cluster-wide Flux can prune what was in it")
	s.cart.objects = nil
	_, err = s.cart.sync(t)
	e2e.Must(t, e2e.Contains(fmt.Sprint(err), s.account+" query failed", "forbidden"))
	s.cart.manager = newResourceManager(c.Admin)
	s.cart.mustSync(t, changes{s.account: ssa.DeletedAction})
}

func TestFluxPrunesARetainedAnchorAndLeavesItsNamespace(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	s := loadSample(t, c)
	anchor := s.tree.objects[0]
	unstructured.RemoveNestedField(anchor.Object, "metadata", "annotations", pruneMarker)
	e2e.Must(t, unstructured.SetNestedField(anchor.Object, "Retain", "spec", "deletionPolicy"))
	_, err := s.tree.sync(t)
	e2e.Refused(t, err, http.StatusForbidden, "needs the right to create namespaces")
	s.tree.manager = newResourceManager(c.Admin)
	s.apply(t)

	s.tree.objects = nil
	s.tree.mustSync(t, changes{s.anchor: ssa.DeletedAction})
	e2e.AwaitGone(t, c.Admin, anchor)
	e2e.Must(t, e2e.Equal(e2e.Get(t, c.Admin, e2e.Namespace(s.namespace)).Status.Phase, corev1.NamespaceActive))
	s.cart.mustSync(t, changes{s.account: ssa.UnchangedAction, s.settings: ssa.UnchangedAction})
}

func TestFluxOwnsASourceAndNotItsCopies(t *testing.T) {
	t.Parallel()
	c := suite.Cluster(t)
	s := loadSample(t, c)
	s.apply(t)
	source := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role",
		"metadata": map[string]any{"namespace": s.tenant.Root, "name": "reader"},
	}}
	id := utils.FmtUnstructured(source)
	s.tree.objects = append(s.tree.objects, source)
	s.tree.mustSync(t, changes{s.anchor: ssa.UnchangedAction, id: ssa.CreatedAction})
	e2e.Must(t, e2e.Equal(e2e.Get(t, s.tenant, source).GetLabels(), s.tree.manager.GetOwnerLabels("tree", s.tenant.Root)))

	inherited := e2e.Await(t, s.tenant, e2e.In(s.namespace, source))
	e2e.Must(t, e2e.Equal(slices.Sorted(maps.Keys(inherited.GetLabels())), []string{api.LabelManagedBy, api.LabelInheritedFrom}))

	s.tree.objects = s.tree.objects[:1]
	s.tree.mustSync(t, changes{s.anchor: ssa.UnchangedAction, id: ssa.DeletedAction})
	e2e.AwaitGone(t, s.tenant, source, inherited)
}
