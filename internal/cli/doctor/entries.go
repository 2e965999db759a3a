package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/stsguard/stsguard/internal/cli/installation"
	"github.com/stsguard/stsguard/internal/finding"
)

// entry is a webhook entry. Of a mutating one it has only the name, the address, the rules and the selectors.
type entry = admissionregistrationv1.ValidatingWebhook

// expectation is what an entry must look like, and what is lost without the entry.
type expectation struct {
	name      string
	operation admissionregistrationv1.OperationType
	// resource is empty where the chart's values decide it.
	resource, path string
	// narrow marks an entry that selects only some namespaces or objects.
	narrow, mutating bool
	loses            string
}

var expectations = []expectation{
	{name: finding.SetsWebhook, operation: "UPDATE", resource: "statefulsets", path: "/validate",
		loses: "edits pass unchecked"},
	{name: finding.ScaleWebhook, operation: "UPDATE", resource: "statefulsets/scale", path: "/validate",
		mutating: true, loses: "scales pass unchecked"},
	{name: finding.RecordWebhook, operation: "UPDATE", resource: "statefulsets", path: "/mutate",
		narrow: true, mutating: true, loses: "edits are not recorded"},
	{name: finding.ConflictsWebhook, operation: "UPDATE", resource: "statefulsets", path: "/mutate",
		mutating: true, loses: "conflicts and refused updates are not explained"},
	{name: finding.DeletionWebhook, operation: "DELETE", resource: "statefulsets", path: "/validate",
		loses: "deletes pass unchecked"},
	{name: finding.OwnersWebhook, operation: "UPDATE", path: "/validate",
		loses: "changes to owners draw no warning, and leave their checks ready for a moment"},
	{name: finding.OverridesWebhook, operation: "UPDATE", resource: "namespaces", path: "/validate",
		loses: "overrides on owners do not count, and those on namespaces leave no trace"},
	{name: finding.SecretConflictsWebhook, operation: "UPDATE", resource: "secrets", path: "/mutate",
		narrow: true, mutating: true, loses: "conflicts on Secrets are not explained"},
	{name: finding.AccountsWebhook, operation: "CREATE", resource: "statefulsets", path: "/validate",
		loses: "operators' accounts are learnt late"},
	{name: finding.AcceptanceWebhook, operation: "UPDATE", resource: "rolloutchecks", path: "/mutate",
		narrow: true, mutating: true, loses: "the history does not say who accepted a change"},
	{name: finding.ProbeWebhook, operation: "UPDATE", resource: "configmaps",
		narrow: true, loses: "the probe fails"},
}

// isRendered reports whether the chart rendered an entry. An annotation lists them, as in "statefulsets,scale".
func isRendered(installed *installation.Installation, name string) bool {
	rendered := strings.Split(installed.Annotations["stsguard.io/entries"], ",")
	return slices.Contains(rendered, strings.TrimSuffix(name, ".stsguard.io"))
}

// checkEntries checks every entry, as the dry run passes through only one of them.
func (d *Doctor) checkEntries(ctx context.Context, installed parts) {
	var guardedNamespace labels.Set
	namespace, err := d.Client.CoreV1().Namespaces().Get(ctx, d.Namespace, metav1.GetOptions{})
	if err == nil && installed.Selects(namespace.Labels) {
		guardedNamespace = namespace.Labels
	}
	const fix = restoreWebhooks + "; Helm 4 may need --force-conflicts"
	before := len(d.checks)
	for _, expected := range expectations {
		isRead := installed.hasMutating || !expected.mutating
		if isRead && isRendered(installed.Installation, expected.name) && !installed.has(expected.name) {
			d.fail(fmt.Sprintf("missing entry: there is no webhook %s, so %s", expected.name, expected.loses), fix)
		}
		for _, registered := range installed.named(expected.name) {
			if fault := expected.faultIn(registered, installed.Main.ClientConfig.Service, guardedNamespace); fault != "" {
				d.fail(fmt.Sprintf("broken entry: webhook %s %s, so %s", expected.name, fault, expected.loses), fix)
			}
		}
	}
	if len(d.checks) == before {
		d.pass("all %d webhook entries are in order", len(installed.entries))
	}
}

// faultIn says what is wrong with an entry, or is "". namespace has the labels of a guarded namespace, or is nil.
func (e expectation) faultIn(got entry, guard *admissionregistrationv1.ServiceReference, namespace labels.Set) string {
	service := got.ClientConfig.Service
	switch {
	case service == nil, service.Namespace != guard.Namespace, service.Name != guard.Name,
		!ptr.Equal(service.Port, guard.Port):
		return "calls another address than the rest"
	case e.path != "" && ptr.Deref(service.Path, "") != e.path:
		return "does not call " + e.path
	case !hasRule(got, e.operation, e.resource):
		return fmt.Sprintf("has no rule for %s of %s", e.operation, cmp.Or(e.resource, "owners"))
	case e.narrow:
		return ""
	case !parseSelector(got.ObjectSelector).Empty():
		return "has an objectSelector"
	case namespace != nil && !parseSelector(got.NamespaceSelector).Matches(namespace):
		return "leaves out this namespace"
	}
	return ""
}

// hasRule takes the resource "" for any.
func hasRule(in entry, operation admissionregistrationv1.OperationType, resource string) bool {
	return slices.ContainsFunc(in.Rules, func(rule admissionregistrationv1.RuleWithOperations) bool {
		hasResource := resource == "" || slices.Contains(rule.Resources, resource)
		return hasResource && slices.Contains(rule.Operations, operation)
	})
}

func parseSelector(selector *metav1.LabelSelector) labels.Selector {
	parsed, _ := metav1.LabelSelectorAsSelector(cmp.Or(selector, &metav1.LabelSelector{})) // the API server checked it
	return parsed
}
