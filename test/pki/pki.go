// Package pki issues certificates as an operator's own CA would.
package pki

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"testing"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// KeyFormat is an algorithm together with the encoding of its private key.
type KeyFormat string

// The formats that people's tools write.
const (
	ECDSAPKCS8 KeyFormat = "ECDSA in PKCS#8"
	ECDSASEC1  KeyFormat = "ECDSA in SEC 1"
	RSAPKCS1   KeyFormat = "RSA in PKCS#1"
	RSAPKCS8   KeyFormat = "RSA in PKCS#8"
)

// Request describes a certificate. With no DNSName it is a CA. By default it is valid for a day either side of now.
type Request struct {
	DNSName             string
	Key                 KeyFormat
	NotBefore, NotAfter time.Time
}

// Certificate is an issued certificate, with the PEM that goes into a Secret.
type Certificate struct {
	*x509.Certificate
	// Chain is this certificate and its intermediates, and Root the CA that they lead to.
	Chain, Root, Key string

	signer crypto.Signer
}

// NewCA makes a root.
func NewCA(t testing.TB) *Certificate {
	t.Helper()
	return Issue(t, nil, Request{})
}

// Issue has issuer sign a new certificate. A nil issuer makes it self-signed.
func Issue(t testing.TB, issuer *Certificate, request Request) *Certificate {
	t.Helper()
	c := &Certificate{}
	var err error
	if c.signer, c.Key, err = newKey(request.Key); err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: cmp.Or(request.DNSName, "ca-"+rand.Text())},
		NotBefore:             cmp.Or(request.NotBefore, time.Now().Add(-24*time.Hour)),
		NotAfter:              cmp.Or(request.NotAfter, time.Now().Add(24*time.Hour)),
		BasicConstraintsValid: true,
		IsCA:                  request.DNSName == "",
	}
	if !template.IsCA {
		template.DNSNames = []string{request.DNSName}
	}
	parent := cmp.Or(issuer, &Certificate{Certificate: template, signer: c.signer})
	der, err := x509.CreateCertificate(rand.Reader, template, parent.Certificate, c.signer.Public(), parent.signer)
	if err == nil {
		c.Certificate, err = x509.ParseCertificate(der)
	}
	if err != nil {
		t.Fatal(err)
	}
	c.Chain = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	c.Root = cmp.Or(parent.Root, c.Chain)
	if parent.Chain != parent.Root {
		c.Chain += parent.Chain
	}
	return c
}

// Files are the entries of a TLS Secret.
func (c *Certificate) Files() map[string][]byte {
	return map[string][]byte{"tls.crt": []byte(c.Chain), "tls.key": []byte(c.Key), "ca.crt": []byte(c.Root)}
}

func newKey(format KeyFormat) (key crypto.Signer, encoded string, err error) {
	if format == RSAPKCS1 || format == RSAPKCS8 {
		key, err = rsa.GenerateKey(rand.Reader, 2048)
	} else {
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	if err != nil {
		return nil, "", err
	}
	if format == RSAPKCS1 || format == ECDSASEC1 {
		traditional, err := keyutil.MarshalPrivateKeyToPEM(key)
		return key, string(traditional), err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return key, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), err
}
