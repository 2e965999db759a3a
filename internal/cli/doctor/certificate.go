package doctor

import (
	"context"
	"crypto/x509"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/stsguard/stsguard/internal/kube/text"
)

// Issuance is the status of a cert-manager Certificate.
type Issuance struct {
	Ready   bool
	Message string
	Renewal time.Time
}

// checkCertificate does what the API server does in a handshake. With
// failurePolicy: Ignore the API server keeps its own error to itself.
func (d *Doctor) checkCertificate(ctx context.Context, installed parts) {
	d.subject = "certificate"
	if name, used := installed.Certificate(); used {
		switch issuance, err := d.ReadIssuance(ctx, name); {
		case err != nil:
			d.skip("cert-manager", err)
		case !issuance.Ready:
			cause := fmt.Sprintf("Certificate %s is not ready: %s", name, text.Mask(issuance.Message))
			d.fail(cause, "check that cert-manager runs, and the Certificate's Issuer")
		default:
			d.pass("Certificate %s is ready, and is renewed at %s", name, stamp(issuance.Renewal))
		}
	}

	name := installed.secret()
	secret, err := d.Client.CoreV1().Secrets(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		d.skip("certificate", err)
		return
	}
	chain, err := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	const renew = "a running guard replaces a self-managed certificate by itself, so read its log; " +
		"otherwise put a valid one in the Secret"
	switch {
	case err != nil:
		d.fail("no certificate in Secret "+name.String(), renew)
	case time.Now().After(chain[0].NotAfter):
		d.fail(fmt.Sprintf("expired certificate: the one in Secret %s ended at %s", name, stamp(chain[0].NotAfter)), renew)
	default:
		d.checkBundles(installed, chain)
	}
}

func (d *Doctor) checkBundles(installed parts, chain []*x509.Certificate) {
	service := installed.Service()
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if err := chain[0].VerifyHostname(service.Name + "." + service.Namespace + ".svc"); err != nil {
		d.fail("wrong certificate: "+err.Error(), "issue it for the Service's name")
		return
	}

	for _, webhook := range installed.entries {
		options.Roots = x509.NewCertPool()
		options.Roots.AppendCertsFromPEM(webhook.ClientConfig.CABundle)
		if _, err := chain[0].Verify(options); err != nil {
			const cause = "wrong caBundle: webhook %s does not trust the certificate in Secret %s: %v"
			const fix = "if an upgrade failed on a conflict, run it again with --force-conflicts; " +
				"set certificate.supplied.caBundle to its CA; " +
				"if stsguard or cert-manager injects the bundle, read that one's log, and stop GitOps from resetting caBundle"
			d.fail(fmt.Sprintf(cause, webhook.Name, installed.secret(), err), fix)
			return
		}
	}
	d.pass("the certificate is trusted, and valid until %s", stamp(chain[0].NotAfter))
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
