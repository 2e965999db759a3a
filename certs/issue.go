package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// clockSkew is how far the API server's clock may be behind ours.
const clockSkew = 5 * time.Minute

// pair is a certificate and its key, as PEM.
type pair struct{ cert, key []byte }

// issue makes a CA and one certificate signed by it. The CA's key is thrown
// away, so nothing else can ever be signed in its name.
func issue(dnsName string, now time.Time, validity time.Duration) (serving pair, caPEM []byte, err error) {
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair{}, nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair{}, nil, err
	}
	ca := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "stsguard-ca-" + rand.Text()[:8]},
		NotBefore: now.Add(-clockSkew), NotAfter: now.Add(validity),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "stsguard"}, DNSNames: []string{dnsName},
		NotBefore: ca.NotBefore, NotAfter: ca.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	caDER, err := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	if err != nil {
		return pair{}, nil, err
	}
	leafDER, err := x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), caKey)
	if err != nil {
		return pair{}, nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return pair{certificatePEM(leafDER), keyPEM}, certificatePEM(caDER), err
}

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
}

// load returns the pair if it is whole, current, and trusted by the bundle for dnsName.
func (p pair) load(bundle []byte, dnsName string, now time.Time) (tls.Certificate, bool) {
	certificate, err := tls.X509KeyPair(p.cert, p.key)
	if err != nil {
		return certificate, false
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	_, err = certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: dnsName, CurrentTime: now})
	return certificate, err == nil
}

// mergeBundles joins CA bundles, without the expired and the repeated.
func mergeBundles(now time.Time, bundles ...[]byte) []byte {
	var kept []*x509.Certificate
	var merged []byte
	for _, bundle := range bundles {
		authorities, _ := cert.ParseCertsPEM(bundle) // a broken bundle trusts nothing worth keeping
		for _, ca := range authorities {
			if now.Before(ca.NotAfter) && !slices.ContainsFunc(kept, ca.Equal) {
				kept, merged = append(kept, ca), append(merged, certificatePEM(ca.Raw)...)
			}
		}
	}
	return merged
}
