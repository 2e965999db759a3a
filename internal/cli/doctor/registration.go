package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stsguard/stsguard/internal/cli/installation"
)

const restoreWebhooks = "run helm upgrade to put the webhook configurations back"

// parts is an installation, with whatever else of it could be read.
type parts struct {
	*installation.Installation
	// entries are those of both webhook configurations.
	entries []entry
	// hasMutating is false where the mutating configuration is missing or may not be read.
	hasMutating bool
	// pod is empty where the Deployment could not be read.
	pod corev1.PodSpec
}

func (d *Doctor) checkRegistration(ctx context.Context, all []*installation.Installation) parts {
	found := parts{Installation: all[0], entries: slices.Clone(all[0].Webhooks)}
	service := found.Service()
	d.pass("registered as ValidatingWebhookConfiguration %s", found.Name)
	for _, other := range all[1:] {
		const cause = "a second installation: %s calls Service %s, beside %s, which calls %s"
		d.fail(fmt.Sprintf(cause, other.Name, other.Service(), found.Name, service),
			"uninstall one of them; each judges every write by its own config, and either can deny it")
	}
	configurations := d.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	switch mutating, err := configurations.Get(ctx, found.Name, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		d.fail("no registration for scales, annotate mode and conflicts: "+err.Error(), restoreWebhooks)
	case err != nil:
		d.skip("the mutating webhooks", err)
	default:
		found.hasMutating = true
		for _, w := range mutating.Webhooks {
			found.entries = append(found.entries, entry{
				Name: w.Name, ClientConfig: w.ClientConfig, Rules: w.Rules,
				NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector,
			})
		}
	}
	deployment, err := d.Client.AppsV1().Deployments(service.Namespace).Get(ctx, service.Name, metav1.GetOptions{})
	if err == nil {
		found.pod = deployment.Spec.Template.Spec
	}
	return found
}

// named returns the entries of one name. The probe has one in each configuration.
func (p parts) named(name string) []entry {
	return slices.DeleteFunc(slices.Clone(p.entries), func(e entry) bool { return e.Name != name })
}

func (p parts) has(name string) bool { return len(p.named(name)) > 0 }

// flag returns the value that the Deployment gives a flag of serve, or "".
func (p parts) flag(name string) (value string) {
	for _, container := range p.pod.Containers {
		for _, arg := range container.Args {
			if given, found := strings.CutPrefix(arg, "--"+name+"="); found {
				value = given
			}
		}
	}
	return value
}

// secret names the Secret that the pods serve from. After an upgrade that
// failed half-way, that is not the one that the registration names.
func (p parts) secret() types.NamespacedName {
	secret := p.Secret()
	if _, name, selfManaged := strings.Cut(p.flag("cert-secret"), "/"); selfManaged {
		secret.Name = name
	}
	for _, volume := range p.pod.Volumes {
		if volume.Name == "tls" && volume.Secret != nil {
			secret.Name = volume.Secret.SecretName
		}
	}
	return secret
}
