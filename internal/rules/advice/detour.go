package advice

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
)

// Detour is someone who must edit or delete a set by hand all the same.
type Detour struct {
	Owner    *profile.Owner
	Snapshot owner.Snapshot
	Set      object.Ref
	Limits   policy.OverrideLimits
	Now      time.Time
	// Verb is what they want to do, and Reason what the override will say.
	Verb, Reason string
	// MustAsk is true where the config does not let them set an override.
	MustAsk bool
}

// Best is one way round. Only a pause makes a hand edit last, so that comes first where the guard can see it.
// An operator that is sensitive to annotations gets the override, whose right place is hard to guess.
func (d Detour) Best() []finding.Step {
	if steps := d.Pause(); steps != nil && d.Snapshot.Presence == owner.Present && d.Owner.Profile.ToleratesAnnotations() {
		return steps
	}
	return []finding.Step{d.Override()}
}

// Pause is nil for an operator that has no switch, or is paused already.
func (d Detour) Pause() []finding.Step {
	switches := d.Owner.Profile.Pause
	if len(switches) == 0 || d.Snapshot.Paused() {
		return nil
	}
	label := strings.TrimSpace(text.Clip(switches[0].Note, finding.MaxMessage) + " To " + d.Verb + " the StatefulSet by hand, pause the operator:")
	return []finding.Step{
		{Text: label, Commands: []string{pause(d.Owner.Ref, switches[0])}},
		{Text: "Resume it afterwards:", Commands: []string{Resume(d.Owner.Ref, switches[0])}},
	}
}

// Override sets an override where it holds for this set.
func (d Detour) Override() finding.Step {
	lasts, span := min(time.Hour, d.Limits.Longest()), "an hour"
	if lasts < time.Hour {
		span = duration.HumanDuration(lasts)
	}
	label := "To " + d.Verb + " the StatefulSet by hand, set an override. It stops stsguard for " + span + ", but not the operator, which may undo the change"
	annotations := []string{"--overwrite", policy.OverrideUntil + "=" + d.Now.Add(lasts).UTC().Format(time.RFC3339), policy.OverrideReason + "=" + d.Reason}
	command := object.Kubectl("annotate", "statefulset", d.Set, annotations...)
	switch {
	case !d.Owner.Profile.ToleratesAnnotations():
		command = object.Kubectl("annotate", "namespace", object.Ref{Name: d.Set.Namespace}, annotations...)
		label += ". It goes on the namespace; if you may not annotate that, ask an admin to run"
	case d.MustAsk:
		label += ". Ask " + Overriders(d.Limits) + " to run"
	}
	return finding.Step{Text: label + ":", Commands: []string{command}}
}

// Overriders names those who may set an override.
func Overriders(limits policy.OverrideLimits) string {
	names := slices.Clone(limits.Users)
	for _, group := range limits.Groups {
		names = append(names, "group "+group)
	}
	return text.Fold(names, 100, finding.Name)
}
