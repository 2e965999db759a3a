// Package doctor proves, through the API server, that the guard is being
// called, or else finds out why not. It changes nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stsguard/stsguard/internal/cli/installation"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// Status is how a check came out.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Skipped Status = "skip"
	// Warned deserves attention, and leaves the installation healthy.
	Warned Status = "warn"
	Failed Status = "fail"
)

// Check is one line of the diagnosis.
type Check struct {
	// Subject is what was checked:
	// registration, certificate, config, users, owners, namespace, endpoints, call, rights or checks.
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Text    string `json:"text"`
	Fix     string `json:"fix,omitempty"`
}

// Doctor examines one cluster.
type Doctor struct {
	cluster.Connection
	// ReadIssuance reads a cert-manager Certificate.
	ReadIssuance func(context.Context, types.NamespacedName) (Issuance, error)
	// Namespace is where the dry run is made.
	Namespace string
	// ClusterFlags go on every printed command.
	ClusterFlags []string

	subject string
	checks  []Check
}

func (d *Doctor) add(status Status, text, fix string) {
	d.checks = append(d.checks, Check{Subject: d.subject, Status: status, Text: text, Fix: fix})
}

func (d *Doctor) pass(format string, args ...any) { d.add(OK, fmt.Sprintf(format, args...), "") }
func (d *Doctor) skip(what string, err error)     { d.add(Skipped, what+" not checked: "+err.Error(), "") }
func (d *Doctor) warn(cause, fix string)          { d.add(Warned, cause, fix) }
func (d *Doctor) fail(cause, fix string)          { d.add(Failed, cause, fix) }

// Healthy reports whether no check failed.
func Healthy(checks []Check) bool {
	return !slices.ContainsFunc(checks, func(c Check) bool { return c.Status == Failed })
}

// Examine runs the checks. An error means that the API server could not be asked.
func (d *Doctor) Examine(ctx context.Context) ([]Check, error) {
	warnings, probeErr := d.probe(ctx)
	answer, answered := findWarning(warnings, finding.ProbeAnswer)

	var installed *installation.Installation
	d.subject = "registration"
	switch all, err := installation.Find(ctx, d.Client); {
	case errors.Is(err, installation.ErrNotRegistered) && !answered:
		d.fail("no registration: "+err.Error(), "install the chart, or "+restoreWebhooks)
		return d.checks, nil
	case errors.Is(err, installation.ErrNotRegistered), apierrors.IsForbidden(err):
		d.skip("registration", err)
	case err != nil:
		return nil, err
	default:
		installed = all[0]
		parts := d.checkRegistration(ctx, all)
		d.checkEntries(ctx, parts)
		d.checkCertificate(ctx, parts)
		if settings := d.checkConfig(ctx, parts, answer); settings != nil {
			d.checkUsers(ctx, settings.Settings)
			d.checkOwners(ctx, parts, settings.Catalog)
		}
		if !answered {
			d.checkNamespace(ctx, installed)
			d.checkEndpoints(ctx, installed)
		}
	}

	d.subject = "call"
	switch {
	case answered:
		d.pass("the API server calls the guard in namespace %s: %s", d.Namespace, answer)
		d.checkRights(warnings)
		d.checkRolloutChecks(ctx, installed)
	case apierrors.IsForbidden(probeErr), apierrors.IsNotFound(probeErr):
		d.fail("the dry run was refused: "+probeErr.Error(),
			"choose with -n a namespace in which you may create StatefulSets")
	case Healthy(d.checks): // otherwise a failed check has explained the silence
		d.failUnreachable(installed, probeErr)
	}
	return d.checks, nil
}

// probe makes the dry-run create that the guard answers with warnings.
func (d *Doctor) probe(ctx context.Context) ([]string, error) {
	labels := map[string]string{"app.kubernetes.io/name": finding.ProbeName}
	set := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: finding.ProbeName},
		Spec: appsv1.StatefulSetSpec{
			Replicas: new(int32(0)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe.invalid/never-pulled:1"}}},
			},
		},
	}
	result := d.Client.AppsV1().RESTClient().Post().Namespace(d.Namespace).Resource("statefulsets").
		Param("dryRun", metav1.DryRunAll).Body(set).Do(ctx)
	var warnings []string
	for _, warning := range result.Warnings() {
		warnings = append(warnings, warning.Text)
	}
	return warnings, result.Error()
}

func findWarning(warnings []string, prefix string) (string, bool) {
	for _, warning := range warnings {
		if rest, found := strings.CutPrefix(warning, prefix); found {
			return rest, true
		}
	}
	return "", false
}

func (d *Doctor) checkRights(warnings []string) {
	d.subject = "rights"
	if missing, found := findWarning(warnings, finding.ProbeMissingRights); found {
		d.fail("missing rights: the guard may not "+missing,
			"run helm upgrade to put its ClusterRole and ClusterRoleBinding back")
	} else if cause, failed := findWarning(warnings, finding.FailedOpenPrefix); failed {
		d.fail("the guard cannot ask the API server, and admits every write: "+cause,
			"check its ServiceAccount token, and any NetworkPolicy on its way out")
	} else {
		d.pass("the guard has the rights it needs")
	}
}

func (d *Doctor) checkNamespace(ctx context.Context, installed *installation.Installation) {
	d.subject = "namespace"
	namespace, err := d.Client.CoreV1().Namespaces().Get(ctx, d.Namespace, metav1.GetOptions{})
	if err != nil {
		d.skip("namespace", err)
	} else if !installed.Selects(namespace.Labels) {
		d.fail("namespace "+d.Namespace+" is left out, or its mode is off", "choose a guarded namespace with -n")
	}
}

func (d *Doctor) checkEndpoints(ctx context.Context, installed *installation.Installation) {
	d.subject = "endpoints"
	name := installed.Service()
	service, err := d.Client.CoreV1().Services(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		d.fail("no endpoints: Service "+name.String()+" does not exist", "run helm upgrade to put it back")
		return
	} else if err == nil && service.Spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	ofService := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + name.Name}
	list, err := d.Client.DiscoveryV1().EndpointSlices(name.Namespace).List(ctx, ofService)
	if err != nil {
		d.skip("endpoints", err)
		return
	}
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if ready := endpoint.Conditions.Ready; ready == nil || *ready {
				d.pass("Service %s has a ready endpoint", name)
				return
			}
		}
	}
	d.fail("no endpoints: no pod behind Service "+name.String()+" is ready",
		"see why with "+d.onDeployment("describe", name)+", and in its pods' logs")
}

func (d *Doctor) failUnreachable(installed *installation.Installation, probeErr error) {
	cause := "unreachable: the API server got no answer from the guard"
	if installed != nil {
		cause += " at Service " + installed.Service().String()
	}
	if probeErr != nil {
		cause += ": " + probeErr.Error()
	}
	d.fail(cause, "let the control plane reach the pods' webhook port (firewall, NetworkPolicy), "+
		"or set hostNetwork where it cannot reach pod addresses")
}

// onDeployment returns a command on the guard's Deployment, which has the name of its Service.
func (d *Doctor) onDeployment(verb string, service types.NamespacedName) string {
	command := object.Kubectl(verb, "deployment", object.Ref{Namespace: service.Namespace, Name: service.Name})
	return text.WithFlags(command, d.ClusterFlags)
}
