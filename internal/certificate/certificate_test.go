package certificate

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/espalier-k8s/espalier/test/pki"
)

const testName = "hnc-webhook-service.hnc-system.svc"

func filesOf(c *pki.Certificate) Files { return Files{Cert: c.Chain, Key: c.Key, CA: c.Root} }

func TestUsableCertificatesLoad(t *testing.T) {
	root := pki.NewCA(t)
	good := pki.Issue(t, root, pki.Request{DNSName: testName})
	windows := func(pem string) string { return "\ufeff" + strings.ReplaceAll(pem, "\n", "\r\n") }
	cases := map[string]Files{
		"intermediates":    filesOf(pki.Issue(t, pki.Issue(t, pki.Issue(t, root, pki.Request{}), pki.Request{}), pki.Request{DNSName: testName})),
		"self-signed":      filesOf(pki.Issue(t, nil, pki.Request{DNSName: testName})),
		"wildcard":         filesOf(pki.Issue(t, root, pki.Request{DNSName: "*.hnc-system.svc"})),
		"no CA":            {Cert: good.Chain, Key: good.Key, CA: "\n"},
		"several CAs":      {Cert: good.Chain, Key: good.Key, CA: pki.NewCA(t).Root + good.Root},
		"saved on Windows": {Cert: windows(good.Chain) + windows(good.Root), Key: windows(good.Key), CA: windows(good.Root)},
		"openssl preamble": {Cert: "Bag Attributes\n    friendlyName: x\n" + good.Chain, Key: good.Key, CA: strings.TrimSpace(good.Root)},
	}
	for _, format := range []pki.KeyFormat{pki.ECDSAPKCS8, pki.ECDSASEC1, pki.RSAPKCS1, pki.RSAPKCS8} {
		cases[string(format)] = filesOf(pki.Issue(t, root, pki.Request{DNSName: testName, Key: format}))
	}
	for name, m := range cases {
		if _, err := Load(m, testName, time.Now()); err != nil {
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
		files Files
		want  string
	}{
		{Files{}, "tls.crt holds no certificate"},
		{Files{Cert: base64.StdEncoding.EncodeToString([]byte(good.Chain)), Key: good.Key}, "base64"},
		{Files{Cert: good.Chain, Key: good.Chain}, "tls.key holds no private key"},
		{Files{Cert: good.Chain, Key: deep.Key}, "does not match"},
		{Files{Cert: good.Root + good.Chain, Key: good.Key}, "intermediates last"},
		{Files{Cert: good.Chain, Key: good.Key, CA: "none"}, "ca.crt holds no certificate"},
		{Files{Cert: good.Chain, Key: good.Key, CA: pki.NewCA(t).Root}, "does not lead to a valid CA"},
		{Files{Cert: leafOnly, Key: deep.Key, CA: deep.Root}, "any intermediates in tls.crt"},
		{filesOf(pki.Issue(t, root, pki.Request{DNSName: "hnc-webhook-service.other.svc"})), "DNS name " + testName},
		{filesOf(pki.Issue(t, root, pki.Request{DNSName: testName, NotAfter: now.Add(-time.Hour)})), "expired at"},
		{filesOf(pki.Issue(t, root, pki.Request{DNSName: testName, NotBefore: now.Add(time.Hour)})), "not valid until"},
		{filesOf(pki.Issue(t, pki.Issue(t, nil, pki.Request{NotAfter: now.Add(-time.Hour)}), pki.Request{DNSName: testName})), "is valid only from"},
	} {
		_, err := Load(c.files, testName, now)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
			continue
		}
		if _, later := Load(c.files, testName, now.Add(time.Minute)); later == nil || later.Error() != err.Error() {
			t.Errorf("the message changes with the time, so it would be logged on each pass: %v, then %v", err, later)
		}
	}
}

func TestCertificateEndsWithItsCA(t *testing.T) {
	root := pki.Issue(t, nil, pki.Request{NotAfter: time.Now().Add(time.Hour)})
	c, err := Load(filesOf(pki.Issue(t, root, pki.Request{DNSName: testName})), testName, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	if got := c.NotAfter; !got.Equal(root.NotAfter) {
		t.Errorf("ends at %s, want the CA's end %s", got, root.NotAfter)
	}
}

func TestFilesLoadAsUsersSaveThem(t *testing.T) {
	leaf := pki.Issue(t, pki.Issue(t, pki.NewCA(t), pki.Request{}), pki.Request{DNSName: testName})
	blocks := strings.SplitAfter(strings.TrimSpace(leaf.Chain), "-----END CERTIFICATE-----\n")
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	inUTF16 := func(order binary.AppendByteOrder) func(string) string {
		return func(pem string) string {
			var file []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + crlf(pem))) {
				file = order.AppendUint16(file, unit)
			}
			return string(file)
		}
	}
	for name, save := range map[string]func(string) string{
		"a byte order mark":        func(pem string) string { return "\ufeff" + pem },
		"CRLF":                     crlf,
		"CR":                       strings.NewReplacer("\n", "\r").Replace,
		"UTF-16 from PowerShell":   inUTF16(binary.LittleEndian),
		"big-endian UTF-16":        inUTF16(binary.BigEndian),
		"no final newline":         strings.TrimSpace,
		"indented":                 func(pem string) string { return "    " + strings.ReplaceAll(pem, "\n", "\n    ") },
		"trailing spaces and gaps": strings.NewReplacer("\n", " \t\n\n").Replace,
		"a comment first":          func(pem string) string { return "# Zürich office\n" + pem },
	} {
		// The leaf and the intermediate are saved one by one, and then joined.
		files := Files{Cert: save(blocks[0]) + save(blocks[1]), Key: save(leaf.Key), CA: save(leaf.Root)}
		if c, err := Load(files, testName, time.Now()); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if len(c.KeyPair.Certificate) != 2 || len(c.CAs) != 1 {
			t.Errorf("%s: serves %d certificates and has %d CAs, want 2 and 1", name, len(c.KeyPair.Certificate), len(c.CAs))
		}
	}
}

func TestABundleIsReadAsTheAPIServerReadsIt(t *testing.T) {
	root := pki.NewCA(t).Root
	for _, pem := range []string{root, "\ufeff" + root, strings.ReplaceAll(root, "\n", "\r\n"), "  " + root, ""} {
		_, err := ParseBundle([]byte(pem))
		if want := x509.NewCertPool().AppendCertsFromPEM([]byte(pem)); (err == nil) != want {
			t.Errorf("%.30q: got %v, but usable by the API server is %t", pem, err, want)
		}
	}
}
