package certs

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

const (
	syncInterval = 5 * time.Second
	retryDelay   = 500 * time.Millisecond
	syncTimeout  = 10 * time.Second
)

// SelfManaged keeps a certificate in a Secret and its CA in the webhook
// configurations. Every replica runs it; resourceVersions settle their races.
type SelfManaged struct {
	Client kubernetes.Interface
	// Secret must exist. It may be empty.
	Secret types.NamespacedName
	// Configuration names both the validating and the mutating configuration.
	Configuration string
	DNSName       string
	Validity      time.Duration
	Serving       *Serving
	Log           *zap.Logger

	served keyring
}

// Run keeps the certificate current until ctx ends.
func (s *SelfManaged) Run(ctx context.Context) {
	for failures := 0; ; {
		delay := min(syncInterval, s.Validity/30)
		if err := s.sync(ctx); err != nil {
			delay = min(delay, retryDelay<<min(failures, 4))
			failures++
			if !apierrors.IsConflict(err) && ctx.Err() == nil {
				s.Log.Warn("certificate upkeep failed; retrying", zap.Error(err))
			}
		} else {
			failures = 0
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

func (s *SelfManaged) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	// Read before the Secret, so that an older bundle can never overwrite a newer one.
	registrations, err := s.registrations(ctx)
	if err != nil {
		return err
	}
	secrets := s.Client.CoreV1().Secrets(s.Secret.Namespace)
	secret, err := secrets.Get(ctx, s.Secret.Name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading Secret %s: %w", s.Secret, err)
	}
	stored, now := keyringOf(secret.Data), time.Now()
	published := len(registrations) > 0
	for _, registered := range registrations {
		published = published && registered.trusts(stored.bundle)
	}
	ring, err := rotation{s.DNSName, s.Validity}.advance(stored, s.served, published, now)
	if err != nil {
		return err
	}
	if data := ring.data(); !maps.EqualFunc(data, stored.data(), bytes.Equal) {
		secret.Data = data
		if _, err := secrets.Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
			return fmt.Errorf("writing Secret %s: %w", s.Secret, err)
		}
	}
	for _, registered := range registrations {
		if err := s.publish(ctx, registered, ring.bundle); err != nil {
			return fmt.Errorf("writing the caBundle of %s: %w", s.Configuration, err)
		}
	}
	certificate, good := ring.current.load(ring.bundle, s.DNSName, now)
	if good && !bytes.Equal(ring.current.cert, s.served.current.cert) {
		s.Serving.set(certificate)
		s.Log.Info("serving a new certificate", zap.Time("expires", certificate.Leaf.NotAfter))
	}
	s.served = ring
	return nil
}
