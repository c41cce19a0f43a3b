package certs

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
	"github.com/espalier-k8s/espalier/test/pki"
)

// TestModesChangeWithNoFailedRequest follows "Changing the mode" in docs/tasks/install/certificates.md.
func TestModesChangeWithNoFailedRequest(t *testing.T) {
	c := fresh(t)
	installCertManagerCRDs(t, c)
	e2e.Must(t, c.Scale(t.Context(), 2))

	withNoFailure(t, c, func() {
		own := fromNewCA(t)
		e2e.Create(t, c.Admin, secret(ownSecret, own.Files()))
		e2e.Must(t, errors.Join(c.Apply(t.Context(), ownManifest), c.Roll(t.Context())))
		e2e.Must(t, c.Admin.Delete(t.Context(), selfSignedSecret()))
		awaitServing(t, c, own)

		e2e.Must(t, c.Apply(t.Context(), "config/install-cert-manager.yaml", "--validate=strict"))
		refusedAtStart(t, c, []string{"--cert-secret-name=", "--inject-ca"}, "cert-manager.io/inject-ca-from", "remove the annotation")
		managed := actAsCertManager(t, c)
		e2e.Must(t, c.Roll(t.Context()))
		awaitServing(t, c, managed)

		e2e.Must(t, errors.Join(c.Apply(t.Context(), cluster.DefaultManifest), c.Roll(t.Context())))
		e2e.Must(t, servingSelfSigned(t, c))
	})
}

// installCertManagerCRDs takes them from the release that testdata pins, so that the API server checks our objects.
func installCertManagerCRDs(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", "-C", "testdata/cert-manager", "mod", "download", "-json", "github.com/cert-manager/cert-manager").Output()
	var module struct{ Dir string }
	if err = errors.Join(err, json.Unmarshal(output, &module)); err != nil {
		t.Fatalf("downloading cert-manager: %v\n%s", err, output)
	}
	for _, resource := range []string{"certificates", "issuers"} {
		e2e.Must(t, c.Admin.Kubectl(t.Context(), "create", "-f", filepath.Join(module.Dir, "deploy", "crds", "cert-manager.io_"+resource+".yaml")).Err)
		e2e.Eventually(t, "the CRD to be served", func() error { return c.Admin.Kubectl(t.Context(), "get", resource+".cert-manager.io").Err })
	}
}

// actAsCertManager does what the installed objects ask of it: it issues the Certificate that the
// webhook configurations name, and adds its CA to their bundles.
func actAsCertManager(t *testing.T, c *cluster.Cluster) *pki.Certificate {
	t.Helper()
	get := func(path string, object ...string) string {
		result := c.Admin.Kubectl(t.Context(), append([]string{"get", "--output=jsonpath=" + path}, object...)...)
		e2e.Must(t, result.Err)
		return result.Stdout
	}
	references := strings.Fields(get(`{.items[*].metadata.annotations.cert-manager\.io/inject-ca-from}`, "validatingwebhookconfigurations,mutatingwebhookconfigurations"))
	if len(references) != 2 || references[0] != references[1] {
		t.Fatalf("the configurations ask for the CAs of %q", references)
	}
	home, name, _ := strings.Cut(references[0], "/")
	spec := strings.Fields(get("{.spec.secretName} {.spec.dnsNames[0]} {.spec.issuerRef.name}", "certificate", name, "--namespace", home))
	get("{.spec}", "issuer", spec[2], "--namespace", home)
	certificate := pki.Issue(t, pki.NewCA(t), pki.Request{DNSName: spec[1]})
	e2e.Create(t, c.Admin, secret(spec[0], certificate.Files()))
	editBundles(t, c, func(bundle []byte) []byte { return append(bundle, certificate.Root...) })
	return certificate
}
