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

// checkConfig finds a config that asks for calls which the webhook entries do not make. The
// chart writes both from the same values, so that takes an edit of the ConfigMap or of the entries.
// It returns the config, or nil.
func (d *Doctor) checkConfig(ctx context.Context, installed parts, answer string) *config.Config {
	d.subject = "config"
	settings, err := installed.Config(ctx, d.Client)
	if apierrors.IsForbidden(err) {
		d.skip("config", err)
		return nil
	} else if err != nil {
		d.fail("bad config: "+err.Error(), "mend it before a pod restarts, as none will start; stsguard config validate checks a file")
		return nil
	}
	settings.Mode = cmp.Or(config.Mode(installed.flag("mode")), settings.Mode)
	faults := installed.mismatches(settings.Settings)
	for _, fault := range faults {
		d.fail("config mismatch: "+fault, "set it in the chart's values, not in the ConfigMap, and apply all that the chart renders")
	}
	if _, running, answered := strings.Cut(answer, finding.ProbeMode); answered && config.Mode(running) != settings.Mode {
		service := installed.Service()
		d.fail(fmt.Sprintf("config mismatch: the ConfigMap says mode %s, and the pod that answered runs with %s", settings.Mode, running),
			"pods read the config only when they start: "+d.onDeployment("rollout restart", service))
	} else if faults == nil {
		d.pass("the config fits the webhook entries")
	}
	return settings
}

func (p parts) mismatches(settings config.Settings) []string {
	var faults []string
	unlabelled := settings.Modes(config.Namespace{})
	for _, registered := range p.entries() {
		expected := expectedEntry(registered.name)
		i := slices.IndexFunc(unlabelled, expected.serves)
		if i < 0 || selectsUnlabelled(registered.namespaces) {
			continue
		}
		fault := fmt.Sprintf("the default mode or an operator's is %s, but webhook %s selects only namespaces with the label %s", unlabelled[i], registered.name, config.ModeLabel)
		if registered.name == finding.RecordWebhook {
			fault += ", so other edits are not recorded"
		}
		faults = append(faults, fault)
	}
	faults = append(faults, p.kindsLeftOut(settings.Catalog)...)
	if settings.Deletion == config.DenyDeletion && !p.has(finding.DeletionWebhook) {
		faults = append(faults, "deletion is deny, but there is no webhook "+finding.DeletionWebhook)
	}
	if settings.Overrides.RestrictNamespaces && !p.has(finding.OverridesWebhook) {
		faults = append(faults, "overrides.restrictNamespaces is set, but there is no webhook "+finding.OverridesWebhook)
	}
	for _, operator := range settings.Catalog.Profiles() {
		if operator.Match != nil && !p.looksFor(operator.Match.Labels) {
			faults = append(faults, fmt.Sprintf("the sets of %s are found by labels, which the matchConditions of webhook %s do not test", operator.Owner, finding.SetsWebhook))
		}
	}
	return faults
}

// kindsLeftOut wants each entry that is called for StatefulSets to be called for the other guarded kinds too.
func (p parts) kindsLeftOut(catalog *config.Catalog) []string {
	var faults []string
	for _, kind := range workload.Kinds {
		if kind.IsDefault || !catalog.Watches(kind.Name) {
			continue
		}
		for _, registered := range p.entries() {
			expected := expectedEntry(registered.name)
			subresource, isForWorkloads := strings.CutPrefix(expected.resource, workload.StatefulSet.Resource)
			expected.resource = kind.Resource + subresource
			if isForWorkloads && (subresource == "" || kind.Scales) && !slices.ContainsFunc(registered.rules, expected.isMetBy) {
				faults = append(faults, fmt.Sprintf("workloads has %s, but webhook %s has no rule for %s, so %s", kind.Name, registered.name, expected.resource, expected.loses))
			}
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

// looksFor reports whether the entry sends the sets that have these labels and no ownerReference.
func (p parts) looksFor(setLabels map[string]string) bool {
	for _, condition := range p.Sets.MatchConditions {
		for key, value := range setLabels {
			tested := strings.Contains(condition.Expression, strconv.Quote(key)) && strings.Contains(condition.Expression, strconv.Quote(value))
			if !tested && strings.Contains(condition.Expression, "ownerReferences") {
				return false
			}
		}
	}
	return true
}
