package install

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// release1Addon is what release 1's chart rendered. Its manager would refuse today's spec, so the hand-over must not change it.
const release1Addon = `
apiVersion: hnc.x-k8s.io/v1alpha2
kind: Addon
metadata: {name: network-isolation, labels: {app.kubernetes.io/name: espalier}}
spec:
  targets: {namespaceSelector: {}, exclude: []}
  objects:
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: same-tree-only}
    spec:
      podSelector: {}
      policyTypes: [Ingress]
      ingress: [{from: [{namespaceSelector: {matchExpressions: [{key: $(ROOT).tree.hnc.x-k8s.io/depth, operator: Exists}]}}]}]
`

// No replica runs, as none of today's does yet when Helm deletes what it no longer renders.
func TestHelmKeepsTheAddonsOfRelease1(t *testing.T) {
	c, namespace := suite.Cluster(t), e2e.Name("release")
	e2e.Must(t, c.Scale(t.Context(), 0))
	helm := func(args ...string) string {
		result := c.Admin.Run(t.Context(), "", chart.Helm(), append(args, "--namespace", namespace)...)
		e2e.Must(t, result.Err)
		return result.Stdout
	}
	e2e.Must(t, c.Apply(t.Context(), cluster.DefaultManifest))
	marker := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: e2e.Meta("", "addonhandovers.chart.hnc.x-k8s.io")}
	e2e.Must(t, c.Admin.Delete(t.Context(), marker))
	e2e.AwaitGone(t, c.Admin, marker)

	release1 := filepath.Join(t.TempDir(), "addon.yaml")
	e2e.Must(t, os.WriteFile(release1, []byte(release1Addon), 0o600))
	helm("install", "hnc", chart.Wrap(t, release1), "--create-namespace")
	addon := e2e.Get(t, c.Admin, &api.Addon{ObjectMeta: e2e.Meta("", "network-isolation")})
	for _, handsOver := range []bool{true, false} {
		helm("upgrade", "hnc", chart.Dir, "--take-ownership", "--force-conflicts", "--set=addons.network-isolation.enabled=true")
		now := e2e.Get(t, c.Admin, addon)
		e2e.Must(t, errors.Join(e2e.Equal(now.UID, addon.UID), e2e.Equal(now.Generation, addon.Generation),
			e2e.Equal(strings.Contains(helm("get", "manifest", "hnc"), "\nkind: Addon\n"), handsOver)))
	}
	helm("uninstall", "hnc")
	e2e.Must(t, c.Admin.Delete(t.Context(), addon))
}
