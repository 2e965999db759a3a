package certs

import (
	"context"
	"fmt"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	certmanagermetav1 "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
)

// Issuance is how a cert-manager Certificate stands.
type Issuance struct {
	Ready bool
	// Message is cert-manager's explanation.
	Message string
	// Renewal is zero until cert-manager has planned one.
	Renewal time.Time
}

// ReadIssuance reads a Certificate's status.
func ReadIssuance(ctx context.Context, client dynamic.Interface, name types.NamespacedName) (Issuance, error) {
	certificates := client.Resource(certmanagerv1.SchemeGroupVersion.WithResource("certificates"))
	live, err := certificates.Namespace(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return Issuance{}, fmt.Errorf("reading Certificate %s: %w", name, err)
	}
	var certificate certmanagerv1.Certificate
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &certificate); err != nil {
		return Issuance{}, fmt.Errorf("decoding Certificate %s: %w", name, err)
	}
	issuance := Issuance{Message: "cert-manager has not processed it"}
	for _, condition := range certificate.Status.Conditions {
		if condition.Type == certmanagerv1.CertificateConditionReady {
			issuance.Ready, issuance.Message = condition.Status == certmanagermetav1.ConditionTrue, condition.Message
		}
	}
	if renewal := certificate.Status.RenewalTime; renewal != nil {
		issuance.Renewal = renewal.Time
	}
	return issuance, nil
}

// ReportIssuance exports a Certificate's readiness and renewal time until ctx ends.
func ReportIssuance(
	ctx context.Context, client dynamic.Interface, name types.NamespacedName,
	registry prometheus.Registerer, log *zap.Logger,
) {
	ready := promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "stsguard_certmanager_ready", Help: "1 while cert-manager reports the Certificate as ready.",
	})
	renewal := promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "stsguard_certmanager_renewal_timestamp_seconds", Help: "When cert-manager will renew the Certificate, or 0.",
	})
	var lastProblem string
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, syncTimeout)
		defer cancel()
		issuance, err := ReadIssuance(ctx, client, name)
		if err != nil {
			issuance.Message = err.Error()
		}
		renewal.Set(float64(max(issuance.Renewal.Unix(), 0)))
		if issuance.Ready {
			ready.Set(1)
			lastProblem = ""
			return
		}
		ready.Set(0)
		if issuance.Message != lastProblem {
			lastProblem = issuance.Message
			log.Warn("the Certificate is not ready", zap.Stringer("certificate", name), zap.String("cause", issuance.Message))
		}
	}, syncInterval)
}
