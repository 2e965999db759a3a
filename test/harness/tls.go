package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// ServiceName is the name that the API server expects on the guard's certificate.
const ServiceName = Release + "." + ReleaseNamespace + ".svc"

// Authority is a CA of the user's own.
type Authority struct {
	PEM         []byte
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// NewAuthority makes a CA.
func NewAuthority() *Authority {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	certificate := must(cert.NewSelfSignedCACert(cert.Config{CommonName: "test-ca", NotBefore: time.Now().Add(-48 * time.Hour)}, key))
	return &Authority{PEM: must(cert.EncodeCertificates(certificate)), certificate: certificate, key: key}
}

// Issue returns tls.crt and tls.key for the guard's Service.
func (a *Authority) Issue(notAfter time.Time) map[string][]byte {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: Release}, DNSNames: []string{ServiceName}, NotBefore: a.certificate.NotBefore, NotAfter: notAfter,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der := must(x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key))
	return map[string][]byte{
		"tls.crt": pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der}),
		"tls.key": must(keyutil.MarshalPrivateKeyToPEM(key)),
	}
}

// Values returns the chart values for a certificate of this CA in a Secret.
func (a *Authority) Values(secret string) string {
	return fmt.Sprintf("certificate: {source: supplied, supplied: {secretName: %s, caBundle: %q}}\n", secret, a.PEM)
}

// WebhookClient calls a webhook as the API server does: HTTP/1.1, kept alive, trusting the bundle.
func WebhookClient(bundle []byte) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	return &http.Client{Timeout: Patience, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: ServiceName}, MaxIdleConnsPerHost: 128,
	}}
}

// must is for calls that fail only when the system has no randomness.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
