// Package upgrade starts today's manager on what an earlier release stored. Each folder of testdata holds one
// release's manifest, and the objects that its manager left after the story in story_test.go.
package upgrade

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "github.com/espalier-k8s/espalier/api/v1alpha2"
	"github.com/espalier-k8s/espalier/internal/quota"
	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

const (
	manifestFile = "install.yaml"
	stateFile    = "state.yaml"

	certificateSecret = "hnc-webhook-ca"
)

type object = *unstructured.Unstructured

// managerFlags are given to the manager before and after the upgrade.
func managerFlags() []string {
	return []string{`--managed-namespace-label=example\.com/.*`, `--managed-namespace-annotation=example\.com/.*`}
}

func TestUpgradeFromRelease1(t *testing.T) {
	release, err := filepath.Abs("testdata/release-1")
	e2e.Must(t, err)
	state, err := cluster.ReadObjects(filepath.Join(release, stateFile))
	e2e.Must(t, err)
	c := e2e.Start(t, cluster.Options{Manifest: filepath.Join(release, manifestFile), Stored: state, NoManager: true, Args: managerFlags()})
	e2e.Must(t, c.Apply(t.Context(), cluster.DefaultManifest))
	e2e.Must(t, c.Scale(t.Context(), 1))

	t.Run("nothing is rewritten", func(t *testing.T) { nothingIsRewritten(t, c, state) })
	t.Run("the stored certificate is served", func(t *testing.T) { storedCertificateIsServed(t, c) })
	t.Run("the ledger's format is kept", func(t *testing.T) { ledgerFormatIsKept(t, c) })
	promisesHold(t, c)
	t.Run("every UID is kept", func(t *testing.T) {
		for _, was := range state {
			if is := e2e.Get(t, c.Admin, was); is.GetUID() != was.GetUID() || is.GetDeletionTimestamp() != nil {
				t.Errorf("%s was replaced, or is being deleted", e2e.ID(was))
			}
		}
		e2e.NothingDeleted(t, c, 0)
	})
}

func nothingIsRewritten(t *testing.T, c *cluster.Cluster, state []object) {
	e2e.Flush(t, c, "shop", "cart", "cart-dev", "search", "checkout", "archive", "legacy", "ops")
	e2e.Flush(t, c, "lab", "lab-gpu")
	// Flush shows that propagation has been by. The statuses of quotas and add-ons follow within a second.
	e2e.Consistently(t, 2*time.Second, "the manager leaves the stored objects alone", func() (err error) {
		for _, write := range e2e.WritesSince(t, c, 0) {
			if !expected(write) {
				err = errors.Join(err, fmt.Errorf("it sent %s", write))
			}
		}
		return err
	})
	e2e.Eventually(t, "every object to be as it was stored", func() (err error) {
		for _, was := range state {
			if diff := cmp.Diff(lasting(reworded(t, was)), lasting(e2e.Get(t, c.Admin, was))); diff != "" {
				err = errors.Join(err, fmt.Errorf("%s (-stored +now):\n%s", e2e.ID(was), diff))
			}
		}
		return err
	})
}

// expected reports whether a write has a cause other than the upgrade. The state holds no Events and no admission
// configuration, and Flush changes the counts in the HNCConfiguration's status for a moment.
func expected(write cluster.Write) bool {
	switch write.Resource {
	case "events", "validatingwebhookconfigurations", "mutatingwebhookconfigurations", "validatingadmissionpolicybindings",
		api.ResourceConfigurations + "/status":
		return true
	}
	return false
}

// reworded is the object as today's manager words it. The HNCConfiguration's status no longer names namespaces.
func reworded(t *testing.T, was object) object {
	t.Helper()
	text, err := was.MarshalJSON()
	e2e.Must(t, err)
	now := was.DeepCopy()
	e2e.Must(t, now.UnmarshalJSON(bytes.Replace(text,
		[]byte(`Namespace \"annex\" is affected by \"ParentMissing\"`), []byte(`1 namespace is affected by \"ParentMissing\"; see kubectl hns doctor`), 1)))
	return now
}

// lasting is the whole object, except for the traces that Flush leaves on the HNCConfiguration.
func lasting(o object) object {
	o = o.DeepCopy()
	if o.GetKind() == "HNCConfiguration" {
		o.SetResourceVersion("")
		o.SetManagedFields(nil)
	}
	return o
}

// storedCertificateIsServed follows nothingIsRewritten, which shows that the Secret is still the stored one.
func storedCertificateIsServed(t *testing.T, c *cluster.Cluster) {
	stored := e2e.Get(t, c.Admin, &corev1.Secret{ObjectMeta: e2e.Meta(c.Namespace(), certificateSecret)})
	dialer := tls.Dialer{Config: &tls.Config{ServerName: "hnc-webhook-service." + c.Namespace() + ".svc", RootCAs: x509.NewCertPool()}}
	dialer.Config.RootCAs.AppendCertsFromPEM(stored.Data["ca.crt"])
	connection, err := dialer.DialContext(t.Context(), "tcp", c.Replicas()[0].WebhookAddress())
	e2e.Must(t, err)
	defer connection.Close()
	served := &pem.Block{Type: "CERTIFICATE", Bytes: connection.(*tls.Conn).ConnectionState().PeerCertificates[0].Raw}
	e2e.Must(t, e2e.Equal(string(pem.EncodeToMemory(served)), string(stored.Data[corev1.TLSCertKey])))
}

// ledgerFormatIsKept matters during a rolling update, when replicas of both releases read each other's reservations.
// The stored ones have all landed, so no budget would show that one was misread.
func ledgerFormatIsKept(t *testing.T, c *cluster.Cluster) {
	stored := e2e.Get(t, c.Admin, &corev1.ConfigMap{ObjectMeta: e2e.Meta(c.Namespace(), api.QuotaLedgerName)})
	text := stored.Data["ledger.json"]
	ledger, err := quota.DecodeLedger(text, stored.UID)
	e2e.Must(t, err)
	again, err := ledger.Encode(stored.UID)
	e2e.Must(t, errors.Join(err, e2e.Contains(text, "reservations"), e2e.Equal(again, text)))
}
