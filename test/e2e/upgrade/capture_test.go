//go:build capture

package upgrade

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const stateHeader = `# What the release's own manager stored, written by make capture-state. Do not edit it.
# The keys in the certificate Secret were made for this file, and protect nothing.
`

// TestCapture plays the story on the release that is built in the checkout FROM, and writes testdata/RELEASE.
func TestCapture(t *testing.T) {
	from, release := os.Getenv("FROM"), os.Getenv("RELEASE")
	if !filepath.IsAbs(from) || release == "" {
		t.Fatal("give a name and an absolute path, as in: make capture-state RELEASE=release-1 FROM=/path/to/its/checkout")
	}
	t.Setenv("ESPALIER_BIN", filepath.Join(from, "bin"))
	manifestPath := filepath.Join(from, cluster.DefaultManifest)
	// The certificate lasts a century, so that no later manager has cause to renew it.
	flags := append(managerFlags(), "--cert-duration=876000h", "--ca-duration=876000h")
	c := e2e.Start(t, cluster.Options{Manifest: manifestPath, Args: flags})
	playStory(t, c)
	awaitRest(t, c)
	state := dump(t, c)

	// The release must keep the promises itself, or the upgrade test would ask for more than it offered.
	if promisesHold(t, c); t.Failed() {
		return
	}
	manifest, err := os.ReadFile(manifestPath)
	dir := filepath.Join("testdata", release)
	e2e.Must(t, errors.Join(err, os.MkdirAll(dir, 0o750)))
	e2e.Must(t, errors.Join(os.WriteFile(filepath.Join(dir, manifestFile), manifest, 0o600), os.WriteFile(filepath.Join(dir, stateFile), state, 0o600)))
}

// awaitRest waits until the manager has been silent for longer than it takes to expire a quota reservation.
func awaitRest(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	e2e.Eventually(t, "the manager to rest", func() error {
		writes := e2e.WritesSince(t, c, 0)
		if last := writes[len(writes)-1]; time.Since(last.Time) < 10*time.Second {
			return fmt.Errorf("it has just sent %s", last)
		}
		return nil
	})
}

func dump(t *testing.T, c *cluster.Cluster) []byte {
	t.Helper()
	result := c.Admin.Kubectl(t.Context(), "get", "-A", "-o=json", "--show-managed-fields", strings.Join([]string{
		"namespaces", api.ResourceConfigurations, api.ResourceHierarchies, api.ResourceAnchors, api.ResourceQuotas, api.ResourceAddons,
		"roles", "rolebindings", "serviceaccounts", "configmaps", "secrets", "networkpolicies", "limitranges", "resourcequotas", "pods",
	}, ","))
	e2e.Must(t, result.Err)
	var list unstructured.UnstructuredList
	e2e.Must(t, list.UnmarshalJSON([]byte(result.Stdout)))
	state := bytes.NewBufferString(stateHeader)
	for _, o := range list.Items {
		if belongsToState(&o, c.Namespace()) {
			document, err := yaml.Marshal(o.Object)
			e2e.Must(t, err)
			fmt.Fprintf(state, "---\n%s", document)
		}
	}
	return state.Bytes()
}

// belongsToState leaves out what each new cluster gets from Kubernetes itself, or from the manifest.
func belongsToState(o object, managerNamespace string) bool {
	namespace := o.GetNamespace()
	if o.GetKind() == "Namespace" {
		namespace = o.GetName()
	}
	if namespace == managerNamespace {
		return o.GetName() == certificateSecret || o.GetName() == api.QuotaLedgerName
	}
	return !strings.HasPrefix(namespace, "kube-") && o.GetName() != "kube-root-ca.crt"
}
