package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/workload"
)

// checkConfig returns the installed config, or nil. It fails if the config needs calls that the webhook entries do
// not make. The chart writes both from the same values, so someone has then edited the ConfigMap or the entries.
func (d *Doctor) checkConfig(ctx context.Context, installed parts, answer string) *config.Config {
	d.subject = "config"
	settings, err := installed.Config(ctx, d.Client)
	if apierrors.IsForbidden(err) {
		d.skip("config", err)
		return nil
	} else if err != nil {
		d.fail("bad config: "+err.Error(),
			"mend it before a pod restarts, as none will start; stsguard config validate checks a file")
		return nil
	}
	settings.Mode = cmp.Or(config.Mode(installed.flag("mode")), settings.Mode)
	faults := installed.mismatches(settings.Settings)
	for _, fault := range faults {
		d.fail("config mismatch: "+fault,
			"set it in the chart's values, not in the ConfigMap, and apply all that the chart renders")
	}
	_, running, answered := strings.Cut(answer, finding.ProbeMode)
	if answered && config.Mode(running) != settings.Mode {
		const cause = "config mismatch: the ConfigMap says mode %s, and the pod that answered runs with %s"
		d.fail(fmt.Sprintf(cause, settings.Mode, running),
			"pods read the config only when they start: "+d.onDeployment("rollout restart", installed.Service()))
	} else if faults == nil {
		d.pass("the config fits the webhook entries")
	}
	return settings
}

func (p parts) mismatches(settings config.Settings) []string {
	var faults []string
	for _, expected := range expectations {
		for _, registered := range p.named(expected.name) {
			faults = append(faults, expected.namespacesLeftOut(registered, settings)...)
			faults = append(faults, expected.kindsLeftOut(registered, settings.Catalog)...)
		}
	}
	if settings.Deletion == config.DenyDeletion && !p.has(finding.DeletionWebhook) {
		faults = append(faults, "deletion is deny, but there is no webhook "+finding.DeletionWebhook)
	}
	if settings.Overrides.RestrictNamespaces && !p.has(finding.OverridesWebhook) {
		faults = append(faults, "overrides.restrictNamespaces is set, but there is no webhook "+finding.OverridesWebhook)
	}
	for _, operator := range settings.Catalog.Profiles() {
		if operator.Match != nil && !p.testsLabels(operator.Match.Labels) {
			const fault = "the workloads of %s are found by labels, which the matchConditions of webhook %s do not test"
			faults = append(faults, fmt.Sprintf(fault, operator.Owner, finding.SetsWebhook))
		}
	}
	return faults
}

// namespacesLeftOut finds an entry that is not called in namespaces with no mode label, though their mode needs it.
func (e expectation) namespacesLeftOut(registered entry, settings config.Settings) []string {
	needsEntry, loss := config.Mode.Speaks, ""
	if e.name == finding.RecordWebhook {
		needsEntry, loss = config.Mode.Records, ", so other edits are not recorded"
	} else if e.narrow {
		return nil
	}
	modes := settings.Modes(config.Namespace{})
	i := slices.IndexFunc(modes, needsEntry)
	if i < 0 || selectsUnlabelled(parseSelector(registered.NamespaceSelector)) {
		return nil
	}
	const fault = "the default mode or an operator's is %s, but webhook %s selects only namespaces with the label %s"
	return []string{fmt.Sprintf(fault, modes[i], e.name, config.ModeLabel) + loss}
}

// kindsLeftOut finds the guarded kinds that an entry for StatefulSets is not called for.
func (e expectation) kindsLeftOut(registered entry, catalog *config.Catalog) []string {
	subresource, isForWorkloads := strings.CutPrefix(e.resource, workload.StatefulSet.Resource)
	var faults []string
	for _, kind := range workload.Kinds {
		hasSubresource := subresource == "" || kind.Scales
		needsRule := isForWorkloads && hasSubresource && !kind.IsDefault && catalog.Watches(kind.Name)
		if resource := kind.Resource + subresource; needsRule && !hasRule(registered, e.operation, resource) {
			const fault = "workloads has %s, but webhook %s has no rule for %s, so %s"
			faults = append(faults, fmt.Sprintf(fault, kind.Name, e.name, resource, e.loses))
		}
	}
	return faults
}

// selectsUnlabelled goes by the selector's terms on the mode label alone.
func selectsUnlabelled(selector labels.Selector) bool {
	terms, _ := selector.Requirements()
	return !slices.ContainsFunc(terms, func(term labels.Requirement) bool {
		return term.Key() == config.ModeLabel && !term.Matches(labels.Set{})
	})
}

// testsLabels reports whether the guard is called for workloads that have these labels and no ownerReference.
// A matchCondition that asks for ownerReferences must then quote each label's key and value.
func (p parts) testsLabels(workloadLabels map[string]string) bool {
	for _, condition := range p.Main.MatchConditions {
		quotes := func(word string) bool { return strings.Contains(condition.Expression, strconv.Quote(word)) }
		for key, value := range workloadLabels {
			isTested := quotes(key) && quotes(value)
			if !isTested && strings.Contains(condition.Expression, "ownerReferences") {
				return false
			}
		}
	}
	return true
}
