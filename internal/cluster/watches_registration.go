package cluster

import (
	"context"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
)

type validatingConfiguration = admissionregistrationv1.ValidatingWebhookConfiguration

// registration returns the guard's validating configuration. It is empty where there is none.
func (l *Watches) registration(ctx context.Context) (*validatingConfiguration, error) {
	none := &validatingConfiguration{}
	if l.configuration == "" {
		return none, nil
	}
	return l.registered.get(ctx, question{}, func(ctx context.Context) (*validatingConfiguration, error) {
		configurations := l.client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
		registered, err := configurations.Get(ctx, l.configuration, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return none, nil
		}
		return registered, err
	})
}

// Covered returns the selector of the namespaces in which the API server calls
// the guard. Where the configuration cannot be read, that is all but kube-system.
func (l *Watches) Covered(ctx context.Context) labels.Selector {
	fallback, _ := labels.Parse(corev1.LabelMetadataName + "!=" + metav1.NamespaceSystem) // a constant
	registered, err := l.registration(ctx)
	if err != nil {
		return fallback
	}
	for _, webhook := range registered.Webhooks {
		if webhook.Name == finding.SetsWebhook {
			selector, _ := metav1.LabelSelectorAsSelector(webhook.NamespaceSelector) // the API server has checked it
			return selector
		}
	}
	return fallback
}

// JudgesOverridesOn reports whether a webhook entry sends the guard the overrides on an owner's kind.
func (l *Watches) JudgesOverridesOn(ctx context.Context, of *config.OwnerRef) (bool, error) {
	resource, err := l.resourceOf(ctx, of.Ref, time.Time{})
	if err != nil {
		return false, err
	}
	registered, err := l.registration(ctx)
	return err == nil && config.JudgesOverridesOn(registered, resource.GroupResource()), err
}
