package certs

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/espalier-k8s/espalier/test/pki"
)

const testName = "hnc-webhook-service.hnc-system.svc"

func materialOf(c *pki.Certificate) material { return material{cert: c.Chain, key: c.Key, ca: c.Root} }

func TestUsableCertificatesLoad(t *testing.T) {
	root := pki.NewCA(t)
	good := pki.Issue(t, root, pki.Request{DNSName: testName})
	windows := func(pem string) string { return "\ufeff" + strings.ReplaceAll(pem, "\n", "\r\n") }
	cases := map[string]material{
		"intermediates":    materialOf(pki.Issue(t, pki.Issue(t, pki.Issue(t, root, pki.Request{}), pki.Request{}), pki.Request{DNSName: testName})),
		"self-signed":      materialOf(pki.Issue(t, nil, pki.Request{DNSName: testName})),
		"wildcard":         materialOf(pki.Issue(t, root, pki.Request{DNSName: "*.hnc-system.svc"})),
		"no CA":            {cert: good.Chain, key: good.Key, ca: "\n"},
		"several CAs":      {cert: good.Chain, key: good.Key, ca: pki.NewCA(t).Root + good.Root},
		"saved on Windows": {cert: windows(good.Chain) + windows(good.Root), key: windows(good.Key), ca: windows(good.Root)},
		"openssl preamble": {cert: "Bag Attributes\n    friendlyName: x\n" + good.Chain, key: good.Key, ca: strings.TrimSpace(good.Root)},
	}
	for _, format := range []pki.KeyFormat{pki.ECDSAPKCS8, pki.ECDSASEC1, pki.RSAPKCS1, pki.RSAPKCS8} {
		cases[string(format)] = materialOf(pki.Issue(t, root, pki.Request{DNSName: testName, Key: format}))
	}
	for name, m := range cases {
		if _, err := load(m, testName, time.Now()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEachFaultIsNamed(t *testing.T) {
	now := time.Now()
	root := pki.NewCA(t)
	good := pki.Issue(t, root, pki.Request{DNSName: testName})
	deep := pki.Issue(t, pki.Issue(t, root, pki.Request{}), pki.Request{DNSName: testName})
	leafOnly := strings.SplitAfter(deep.Chain, "-----END CERTIFICATE-----\n")[0]
	for _, c := range []struct {
		material material
		want     string
	}{
		{material{}, "tls.crt holds no certificate"},
		{material{cert: base64.StdEncoding.EncodeToString([]byte(good.Chain)), key: good.Key}, "base64"},
		{material{cert: good.Chain, key: good.Chain}, "tls.key holds no private key"},
		{material{cert: good.Chain, key: deep.Key}, "does not match"},
		{material{cert: good.Root + good.Chain, key: good.Key}, "intermediates last"},
		{material{cert: good.Chain, key: good.Key, ca: "none"}, "ca.crt holds no certificate"},
		{material{cert: good.Chain, key: good.Key, ca: pki.NewCA(t).Root}, "does not lead to a valid CA"},
		{material{cert: leafOnly, key: deep.Key, ca: deep.Root}, "any intermediates in tls.crt"},
		{materialOf(pki.Issue(t, root, pki.Request{DNSName: "hnc-webhook-service.other.svc"})), "DNS name " + testName},
		{materialOf(pki.Issue(t, root, pki.Request{DNSName: testName, NotAfter: now.Add(-time.Hour)})), "expired at"},
		{materialOf(pki.Issue(t, root, pki.Request{DNSName: testName, NotBefore: now.Add(time.Hour)})), "not valid until"},
		{materialOf(pki.Issue(t, pki.Issue(t, nil, pki.Request{NotAfter: now.Add(-time.Hour)}), pki.Request{DNSName: testName})), "is valid only from"},
	} {
		_, err := load(c.material, testName, now)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
			continue
		}
		if _, later := load(c.material, testName, now.Add(time.Minute)); later == nil || later.Error() != err.Error() {
			t.Errorf("the message changes with the time, so it would be logged on each pass: %v, then %v", err, later)
		}
	}
}

func TestCertificateEndsWithItsCA(t *testing.T) {
	root := pki.Issue(t, nil, pki.Request{NotAfter: time.Now().Add(time.Hour)})
	if got := issued(t, root).notAfter; !got.Equal(root.NotAfter) {
		t.Errorf("ends at %s, want the CA's end %s", got, root.NotAfter)
	}
}

func TestFolderNeedsThePairButNoCA(t *testing.T) {
	dir := t.TempDir()
	for _, file := range []string{certFile, keyFile} {
		if _, err := folderSource(dir).read(t.Context()); err == nil || !strings.Contains(err.Error(), filepath.Join(dir, file)) {
			t.Fatalf("got %v, want %s named as missing", err, file)
		}
		if err := os.WriteFile(filepath.Join(dir, file), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if m, err := folderSource(dir).read(t.Context()); err != nil || m != (material{cert: certFile, key: keyFile}) {
		t.Errorf("got %+v, %v", m, err)
	}
}
