// Package certs provides the webhook's serving certificate: from files, which
// cert-manager or the user supplies, or self-managed in a Secret.
package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

// Serving holds the last good certificate.
type Serving struct {
	current           atomic.Pointer[tls.Certificate]
	notBefore, expiry prometheus.Gauge
}

// NewServing returns a holder that has no certificate yet.
func NewServing(registry prometheus.Registerer) *Serving {
	return &Serving{
		notBefore: promauto.With(registry).NewGauge(prometheus.GaugeOpts{
			Name: "stsguard_certificate_start_timestamp_seconds", Help: "When the serving certificate became valid.",
		}),
		expiry: promauto.With(registry).NewGauge(prometheus.GaugeOpts{
			Name: "stsguard_certificate_expiry_timestamp_seconds", Help: "When the serving certificate expires.",
		}),
	}
}

// GetCertificate fits tls.Config.
func (s *Serving) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := s.current.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errors.New("no serving certificate yet")
}

func (s *Serving) set(certificate tls.Certificate) {
	s.current.Store(&certificate)
	s.notBefore.Set(float64(certificate.Leaf.NotBefore.Unix()))
	s.expiry.Set(float64(certificate.Leaf.NotAfter.Unix()))
}

// FromFiles serves tls.crt and tls.key from a directory. The function it
// returns reloads them as they change; a pair that does not match is ignored.
func (s *Serving) FromFiles(dir string) (func(context.Context) error, error) {
	watcher, err := certwatcher.New(filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey))
	if err != nil {
		return nil, fmt.Errorf("serving certificate in %s: %w", dir, err)
	}
	watcher.RegisterCallback(s.set)
	return watcher.Start, nil
}
