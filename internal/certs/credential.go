package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// The keys of a Secret, and the files of a folder.
const (
	certFile = "tls.crt"
	keyFile  = "tls.key"
	caFile   = "ca.crt"
)

// material is what a source holds, unparsed.
type material struct{ cert, key, ca string }

// credential is a certificate with its key, and the CAs that came with it.
type credential struct {
	pair  tls.Certificate
	chain []*x509.Certificate
	cas   bundle
	// notBefore and notAfter bound the time in which every certificate up to the CA is valid.
	notBefore, notAfter time.Time
}

// parse checks all that does not depend on the time.
func parse(m material, dnsName string) (*credential, error) {
	c := &credential{}
	var err error
	if c.chain, err = cert.ParseCertsPEM(asPEM(m.cert)); err != nil {
		return nil, fmt.Errorf("%s holds no certificate; it must be PEM, and not base64-encoded a second time: %w", certFile, err)
	}
	if _, err = keyutil.ParsePrivateKeyPEM(asPEM(m.key)); err != nil {
		return nil, fmt.Errorf("%s holds no private key; it must be PEM, with no passphrase: %w", keyFile, err)
	}
	if c.pair, err = tls.X509KeyPair(asPEM(m.cert), asPEM(m.key)); err != nil {
		return nil, fmt.Errorf("%s does not match the first certificate in %s; store the pair together, with any intermediates last: %w", keyFile, certFile, err)
	}
	leaf := c.chain[0]
	if err = leaf.VerifyHostname(dnsName); err != nil {
		return nil, fmt.Errorf("the certificate is for the wrong name; issue one with the DNS name %s: %w", dnsName, err)
	}
	if len(bytes.TrimSpace(asPEM(m.ca))) > 0 {
		if c.cas, err = cert.ParseCertsPEM(asPEM(m.ca)); err != nil {
			return nil, fmt.Errorf("%s holds no certificate; it must be PEM: %w", caFile, err)
		}
	}
	c.notBefore, c.notAfter = leaf.NotBefore, leaf.NotAfter
	return c, nil
}

// asPEM drops the byte order marks that some editors write, also in files that were then joined.
func asPEM(text string) []byte { return bytes.ReplaceAll([]byte(text), []byte("\ufeff"), nil) }

// current says why the credential cannot be served at this time, if so.
func (c *credential) current(now time.Time) error {
	switch {
	case now.After(c.notAfter):
		return fmt.Errorf("the certificate expired at %s; renew it", c.notAfter.UTC().Format(time.RFC3339))
	case now.Before(c.notBefore):
		return fmt.Errorf("the certificate is not valid until %s; wait, or check the clocks", c.notBefore.UTC().Format(time.RFC3339))
	}
	return nil
}

// verify checks the credential as an API server with these CAs would, and returns when that will stop working.
func (c *credential) verify(cas bundle, now time.Time) (time.Time, error) {
	chains, err := c.chain[0].Verify(x509.VerifyOptions{Roots: pool(cas), Intermediates: pool(c.chain[1:]), CurrentTime: now})
	var last time.Time
	for _, chain := range chains {
		if end := slices.MinFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter; end.After(last) {
			last = end
		}
	}
	return last, err
}

// load turns a source's material into a credential that can be served now.
func load(m material, dnsName string, now time.Time) (*credential, error) {
	c, err := parse(m, dnsName)
	if err != nil {
		return nil, err
	}
	if err := c.current(now); err != nil {
		return nil, err
	}
	if len(c.cas) > 0 {
		if c.notAfter, err = c.verify(c.cas, now); err != nil {
			return nil, fmt.Errorf("the certificate does not lead to a valid CA in %s; store its issuer there, and any intermediates in %s: %w", caFile, certFile, withoutClock(err))
		}
	}
	return c, nil
}

// withoutClock drops the current time from an error, so that one cause is logged once.
func withoutClock(err error) error {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return fmt.Errorf("%q is valid only from %s to %s", invalid.Cert.Subject,
			invalid.Cert.NotBefore.UTC().Format(time.RFC3339), invalid.Cert.NotAfter.UTC().Format(time.RFC3339))
	}
	return err
}

func pool(certificates []*x509.Certificate) *x509.CertPool {
	p := x509.NewCertPool()
	for _, c := range certificates {
		p.AddCert(c)
	}
	return p
}
