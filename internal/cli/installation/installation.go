// Package installation finds stsguard's installation in a cluster.
package installation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
)

// What the chart puts on its webhook configurations. The annotations name
// objects in the Service's namespace.
const (
	selector              = "app.kubernetes.io/name=stsguard"
	configAnnotation      = "stsguard.io/config-map"
	secretAnnotation      = "stsguard.io/certificate-secret"
	certificateAnnotation = "cert-manager.io/inject-ca-from"
	configKey             = "config.yaml"
)

// ErrNotRegistered means that no webhook configuration is stsguard's.
var ErrNotRegistered = errors.New(
	"no ValidatingWebhookConfiguration with the label " + selector + " has the webhook " + finding.SetsWebhook)

// Installation is stsguard's validating webhook configuration.
type Installation struct {
	*admissionregistrationv1.ValidatingWebhookConfiguration
	// Main is the entry that judges the updates of workloads.
	Main *admissionregistrationv1.ValidatingWebhook
}

// Find returns the installations. There is at least one, and should be no more.
func Find(ctx context.Context, client kubernetes.Interface) ([]*Installation, error) {
	configurations := client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	list, err := configurations.List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	var found []*Installation
	for _, configuration := range list.Items {
		for _, entry := range configuration.Webhooks {
			if entry.Name == finding.SetsWebhook && entry.ClientConfig.Service != nil {
				found = append(found, &Installation{&configuration, &entry})
			}
		}
	}
	if found == nil {
		return nil, ErrNotRegistered
	}
	return found, nil
}

// Service names the Service that the API server calls.
func (i *Installation) Service() types.NamespacedName {
	return types.NamespacedName{Namespace: i.Main.ClientConfig.Service.Namespace, Name: i.Main.ClientConfig.Service.Name}
}

// Secret names the Secret with the serving certificate.
func (i *Installation) Secret() types.NamespacedName {
	return types.NamespacedName{Namespace: i.Service().Namespace, Name: i.Annotations[secretAnnotation]}
}

// Certificate names the cert-manager Certificate, if one is used.
func (i *Installation) Certificate() (types.NamespacedName, bool) {
	namespace, name, found := strings.Cut(i.Annotations[certificateAnnotation], "/")
	return types.NamespacedName{Namespace: namespace, Name: name}, found
}

// Selects reports whether the API server calls the guard in a namespace with these labels.
func (i *Installation) Selects(namespaceLabels map[string]string) bool {
	selected, err := metav1.LabelSelectorAsSelector(i.Main.NamespaceSelector)
	return err == nil && selected.Matches(labels.Set(namespaceLabels))
}

// Config reads the installed configuration.
func (i *Installation) Config(ctx context.Context, client kubernetes.Interface) (*config.Config, error) {
	configMaps := client.CoreV1().ConfigMaps(i.Service().Namespace)
	configMap, err := configMaps.Get(ctx, i.Annotations[configAnnotation], metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	installed, err := config.Read(strings.NewReader(configMap.Data[configKey]))
	if err != nil {
		return nil, fmt.Errorf("ConfigMap %s: %w", configMap.Name, err)
	}
	return installed, nil
}

// Pods lists the guard's pods.
func Pods(ctx context.Context, client kubernetes.Interface) ([]corev1.Pod, error) {
	all, err := Find(ctx, client)
	if err != nil {
		return nil, err
	}
	list, err := client.CoreV1().Pods(all[0].Service().Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}
