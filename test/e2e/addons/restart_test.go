package addons

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// awaitRest waits until the manager has written nothing for longer than it gathers its counts.
func awaitRest(t *testing.T, c *cluster.Cluster) (writes int) {
	t.Helper()
	e2e.Eventually(t, "the manager to rest", func() error {
		all := e2e.Writes(t, c)
		if writes = len(all); time.Since(all[writes-1].Time) < 2500*time.Millisecond {
			return fmt.Errorf("it has just sent %v", all[writes-1])
		}
		return nil
	})
	return writes
}

func TestRestartTakesBackWhatWasDroppedAndWritesNothingElse(t *testing.T) {
	c := suite.Cluster(t)
	steady, changing := e2e.Root(t, c), e2e.Root(t, c)
	e2e.Subnamespace(t, c.Admin, steady)
	install(t, c, fullAddon(t, steady))
	awaitReason(t, c, create(t, c, fullAddon(t, steady)), api.ReasonConflict)
	deleted := install(t, c, newAddon(t, `
		targets: {subtrees: [%s]}
		namespaceLabels: {addon.test/deleted: "yes"}
		objects: [{apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: []}}]`, changing))
	trimmed := install(t, c, newAddon(t, `{targets: {subtrees: [%s]}, objects: [%s, {apiVersion: v1, kind: Secret, metadata: {name: key}}]}`, changing, noteObject))
	limits := e2e.Get(t, c.Admin, &corev1.LimitRange{ObjectMeta: e2e.Meta(changing, "limits")})
	earlier := awaitRest(t, c)

	e2e.Must(t, c.Scale(t.Context(), 0))
	e2e.Refused(t, c.Admin.Delete(t.Context(), limits), http.StatusForbidden, deleted.Name)
	e2e.Refused(t, c.Admin.Create(t.Context(), fullAddon(t, changing)), http.StatusInternalServerError, "addons.hnc.x-k8s.io")
	e2e.Must(t, c.Admin.Delete(t.Context(), deleted))
	e2e.Must(t, e2e.Edit(t, e2e.Unchecked(t, c), trimmed, func(a *api.Addon) { a.Spec.Objects = a.Spec.Objects[:1] }))
	e2e.Must(t, c.Scale(t.Context(), replicas))

	e2e.AwaitGone(t, c.Admin, limits, e2e.Secret(changing, "key", ""))
	awaitLabel(t, c, changing, "addon.test/deleted", "")
	awaitReason(t, c, trimmed, api.ReasonReady)
	e2e.Await(t, c.Admin, e2e.Configuration(), func(config *api.HNCConfiguration) error {
		if kinds := config.Annotations[api.AnnotationAddonKinds]; strings.Contains(kinds, "LimitRange") || strings.Contains(kinds, "Secret") {
			return fmt.Errorf("the record still reads %q", kinds)
		}
		return nil
	})
	for _, write := range e2e.Writes(t, c)[earlier:] {
		if write.Namespace != changing && write.Name != trimmed.Name && write.Name != api.ConfigurationName && !strings.HasPrefix(write.Name, "hnc-addon-objects") {
			t.Errorf("the restart sent %v", write)
		}
	}
}

func TestLosingTheCRDTakesNothingAway(t *testing.T) {
	c := suite.Cluster(t)
	root := e2e.Root(t, c)
	addon := install(t, c, fullAddon(t, root))
	placed := []client.Object{e2e.Get(t, c.Admin, note(root)), e2e.Get(t, c.Admin, bindingOf(addon, root)), e2e.Get(t, c.Admin, e2e.Namespace(root))}
	var others api.AddonList
	e2e.Must(t, c.Admin.List(t.Context(), &others))

	crd := e2e.Get(t, c.Admin, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: e2e.Meta("", api.ResourceAddons+"."+api.Group)})
	e2e.Must(t, c.Admin.Delete(t.Context(), crd))
	e2e.AwaitGone(t, c.Admin, crd)
	e2e.Subnamespace(t, c.Admin, root)
	e2e.Consistently(t, time.Second, "all stays in place", func() error { return e2e.Unchanged(t, c, placed...) })

	crd.ResourceVersion = ""
	e2e.Create(t, c.Admin, crd)
	for _, other := range others.Items {
		if other.Name != addon.Name {
			other.ResourceVersion = ""
			e2e.Eventually(t, "an Addon to be restored", func() error { return c.Admin.Create(t.Context(), other.DeepCopy()) })
		}
	}
	awaitBare(t, c, addon, root)
}
