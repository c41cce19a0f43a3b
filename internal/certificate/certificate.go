// Package certificate reads and checks the webhooks' serving certificate, for the manager and for kubectl hns doctor.
package certificate

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	// SelfSignedSecret holds the self-signed certificate. It differs from HNC's Secret, so that the two managers
	// do not overwrite each other's certificate during a takeover.
	SelfSignedSecret = "hnc-webhook-ca"
	// InjectorAnnotation on a webhook configuration makes cert-manager publish the CA of the Certificate that it names.
	InjectorAnnotation = "cert-manager.io/inject-ca-from"
)

// ServiceHost returns the DNS name under which the API server calls the webhooks of a manager in this namespace.
func ServiceHost(namespace string) string { return "hnc-webhook-service." + namespace + ".svc" }

// The names of the files in a folder, and of the keys in a Secret.
const (
	CertFile = "tls.crt"
	KeyFile  = "tls.key"
	CAFile   = "ca.crt"
)

// Files is the unparsed content of the three files.
type Files struct{ Cert, Key, CA string }

// SecretFiles returns the files in a Secret.
func SecretFiles(secret *corev1.Secret) Files {
	return Files{Cert: string(secret.Data[CertFile]), Key: string(secret.Data[KeyFile]), CA: string(secret.Data[CAFile])}
}

// Certificate is a serving certificate with its key, and the CAs that came with it.
type Certificate struct {
	KeyPair tls.Certificate
	chain   []*x509.Certificate
	CAs     Bundle
	// NotBefore and NotAfter bound its validity. NotAfter is earlier than the certificate's own if its CA expires first.
	NotBefore, NotAfter time.Time
}

// parse makes the checks that do not depend on the time.
func parse(files Files, dnsName string) (*Certificate, error) {
	c := &Certificate{}
	var err error
	if c.chain, err = ParseChain(files.Cert); err != nil {
		return nil, fmt.Errorf("%s holds no certificate; it must be PEM, and not base64-encoded a second time: %w", CertFile, err)
	}
	if _, err = keyutil.ParsePrivateKeyPEM(normalize(files.Key)); err != nil {
		return nil, fmt.Errorf("%s holds no private key; it must be PEM, with no passphrase: %w", KeyFile, err)
	}
	if c.KeyPair, err = tls.X509KeyPair(normalize(files.Cert), normalize(files.Key)); err != nil {
		return nil, fmt.Errorf("%s does not match the first certificate in %s; store the pair together, with any intermediates last: %w", KeyFile, CertFile, err)
	}
	leaf := c.chain[0]
	if err = leaf.VerifyHostname(dnsName); err != nil {
		return nil, fmt.Errorf("the certificate is for the wrong name; issue one with the DNS name %s: %w", dnsName, err)
	}
	if len(normalize(files.CA)) > 0 {
		if c.CAs, err = ParseChain(files.CA); err != nil {
			return nil, fmt.Errorf("%s holds no certificate; it must be PEM: %w", CAFile, err)
		}
	}
	c.NotBefore, c.NotAfter = leaf.NotBefore, leaf.NotAfter
	return c, nil
}

// CheckTime returns an error if the certificate has expired or is not valid yet.
func (c *Certificate) CheckTime(now time.Time) error {
	switch {
	case now.After(c.NotAfter):
		return fmt.Errorf("the certificate expired at %s; renew it", c.NotAfter.UTC().Format(time.RFC3339))
	case now.Before(c.NotBefore):
		return fmt.Errorf("the certificate is not valid until %s; wait, or check the clocks", c.NotBefore.UTC().Format(time.RFC3339))
	}
	return nil
}

// Verify checks the certificate as an API server with these CAs would. It returns when that check will start to fail.
func (c *Certificate) Verify(roots Bundle, now time.Time) (time.Time, error) {
	chains, err := c.chain[0].Verify(x509.VerifyOptions{Roots: pool(roots), Intermediates: pool(c.chain[1:]), CurrentTime: now})
	var last time.Time
	for _, chain := range chains {
		if end := slices.MinFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter; end.After(last) {
			last = end
		}
	}
	return last, err
}

// Load parses the files, and checks that the certificate can be served under dnsName at this time.
func Load(files Files, dnsName string, now time.Time) (*Certificate, error) {
	c, err := parse(files, dnsName)
	if err != nil {
		return nil, err
	}
	if err := c.CheckTime(now); err != nil {
		return nil, err
	}
	if len(c.CAs) > 0 {
		if c.NotAfter, err = c.Verify(c.CAs, now); err != nil {
			return nil, fmt.Errorf("the certificate does not lead to a valid CA in %s; store its issuer there, and any intermediates in %s: %w", CAFile, CertFile, withoutClock(err))
		}
	}
	return c, nil
}

// withoutClock removes the current time from an error, so that the message stays the same and is logged only once.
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

// Bundle is a list of trusted CAs.
type Bundle []*x509.Certificate

// Has reports whether the bundle contains a CA.
func (b Bundle) Has(ca *x509.Certificate) bool { return slices.ContainsFunc(b, ca.Equal) }

// Equal reports whether two bundles have the same CAs in the same order.
func (b Bundle) Equal(other Bundle) bool {
	return slices.EqualFunc(b, other, (*x509.Certificate).Equal)
}

// ParseBundle parses a webhook's caBundle. It repairs nothing, because the API server does not either.
func ParseBundle(pem []byte) (Bundle, error) { return cert.ParseCertsPEM(pem) }

// ParseChain parses the certificates in a file that a user may have saved or edited.
func ParseChain(file string) ([]*x509.Certificate, error) { return cert.ParseCertsPEM(normalize(file)) }

// normalize undoes what editors and shells do to a PEM file: byte order marks, UTF-16, CR line ends, indentation,
// and a missing newline between joined files. PEM is ASCII, so dropping the zero bytes decodes UTF-16.
func normalize(file string) []byte {
	file = strings.NewReplacer("\ufeff", "", "\xff\xfe", "", "\xfe\xff", "", "\x00", "").Replace(file)
	file = strings.NewReplacer("\r", "\n", "-----BEGIN", "\n-----BEGIN").Replace(file)
	var pem []byte
	for line := range strings.Lines(file) {
		if line = strings.TrimSpace(line); line != "" {
			pem = append(pem, line+"\n"...)
		}
	}
	return pem
}
