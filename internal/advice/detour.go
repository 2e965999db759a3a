package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
)

// Detour is someone who must edit or delete a set by hand all the same.
type Detour struct {
	Owner    *config.OwnerRef
	Read     owner.Owner
	Workload object.Ref
	// Namespace is zero where it was not read.
	Namespace config.Namespace
	Limits    config.OverrideLimits
	Now       time.Time
	// Verb is what they want to do, and Reason what the override will say.
	Verb, Reason string
	// MustAsk is true where the config's limits leave them out.
	MustAsk bool
	// OwnerCounts is true where the guard honours an override on the owner.
	OwnerCounts bool
}

// Best is one way round. Only a pause makes a hand edit last, so that comes first where the guard can see it.
// An operator that is sensitive to annotations gets the override, whose right place is hard to guess.
func (d Detour) Best() []finding.Step {
	if steps := d.Pause(); steps != nil && d.Read.Presence == owner.Present && d.Owner.Profile.ToleratesAnnotations() {
		return steps
	}
	return []finding.Step{d.Override()}
}

// Pause is nil for an operator that has no switch, or is paused already.
func (d Detour) Pause() []finding.Step {
	switches := d.Owner.Profile.Pause
	if len(switches) == 0 || d.Read.Paused() {
		return nil
	}
	label := strings.TrimSpace(text.Clip(switches[0].Note, finding.MaxMessage) + " To " + d.Verb + " the " + d.Workload.Kind + " by hand, pause the operator")
	origin, command := d.Read.ManagedBy, pause(d.Owner.Ref, switches[0])
	pausing := []string{lasting(command, origin.Tool == owner.FluxKustomization)}
	resuming := []string{Resume(d.Owner.Ref, switches[0])}
	// The source may have the field too, as false, and a sync would put that back.
	if suspend, resume := suspension(origin); suspend != "" && switches[0].Field != "" {
		pausing, resuming = []string{suspend, command}, append(resuming, resume)
	}
	return []finding.Step{{Text: label + d.pauseCaveat() + ":", Commands: pausing}, {Text: "Resume it afterwards:", Commands: resuming}}
}

func (d Detour) pauseCaveat() string {
	if d.Read.ManagedBy.Tool != owner.ArgoCD {
		return ""
	}
	return ". If the source sets that switch, " + stopArgoCD
}

// place is the narrowest where an annotation does no harm.
func (d Detour) place() string {
	switch operator := d.Owner.Profile; {
	case operator.ToleratesAnnotations():
		return config.OnWorkload
	case d.OwnerCounts && operator.ToleratesOwnerAnnotations():
		return config.OnOwner
	}
	return config.OnNamespace
}

func (d Detour) lasts() time.Duration { return min(time.Hour, d.Limits.For(d.place()).Longest()) }

func (d Detour) until() string { return d.Now.Add(d.lasts()).UTC().Format(time.RFC3339) }

// Annotations returns those that make up the override.
func (d Detour) Annotations() map[string]string {
	return map[string]string{config.OverrideUntil: d.until(), config.OverrideReason: d.Reason}
}

// Override sets an override where it holds for this set.
func (d Detour) Override() finding.Step {
	limits := d.Limits.For(d.place())
	span := "an hour"
	if d.lasts() < time.Hour {
		span = duration.HumanDuration(d.lasts())
	}
	annotations := []string{"--overwrite", config.OverrideUntil + "=" + d.until(), config.OverrideReason + "=" + d.Reason}
	var where, ask string
	switch d.place() {
	case config.OnOwner:
		where = " on the " + finding.Name(d.Owner.Ref.Kind)
	case config.OnNamespace:
		where = " on the namespace"
		ask = ". If you may not annotate that, ask an admin to run"
	}
	if d.MustAsk && limits.IsRestricted() {
		ask = ". Ask " + Overriders(limits) + " to run"
	}
	command := lasting(d.annotate(d.place(), annotations...), d.isPlaceKustomized())
	label := fmt.Sprintf("To %s the %s by hand, set an override%s. It stops stsguard for %s, but not the operator, which may undo the change%s:", d.Verb, d.Workload.Kind, where, span, ask)
	return finding.Step{Text: label, Commands: []string{command}}
}

// isPlaceKustomized reports whether a Kustomization deploys the object that takes the override.
// Where the namespace was not read, the owner's origin is the best sign.
func (d Detour) isPlaceKustomized() bool {
	if d.place() == config.OnNamespace && d.Namespace.Labels != nil {
		return d.Namespace.Labels[owner.KustomizationLabel] != ""
	}
	return d.place() != config.OnWorkload && d.Read.ManagedBy.Tool == owner.FluxKustomization
}

// Overriders names those who may set an override.
func Overriders(limits config.OverrideLimits) string {
	names := slices.Clone(limits.Users)
	for _, group := range limits.Groups {
		names = append(names, "group "+group)
	}
	return text.Fold(names, 100, finding.Name)
}

// PauseToKeepPods is the first step of a resize under an operator that would otherwise delete the set.
func (d Detour) PauseToKeepPods() []finding.Step {
	steps := d.Pause()
	if steps == nil {
		return nil
	}
	return []finding.Step{say("Pause the operator now, or it deletes the set with all its pods%s:", d.pauseCaveat()).With(steps[0].Commands...)}
}

// Resumption follows a pause that Pause has printed.
func (d Detour) Resumption() []finding.Step {
	if steps := d.Pause(); steps != nil {
		return steps[1:]
	}
	return nil
}

// Removal takes away an override from one of its places.
func (d Detour) Removal(place string) finding.Step {
	keys := []string{config.OverrideUntil + "-", config.OverrideReason + "-"}
	return say("Then remove the override:").With(d.annotate(place, keys...))
}

func (d Detour) annotate(place string, args ...string) string {
	switch place {
	case config.OnOwner:
		return Command(cmp.Or(d.Read.Ref, d.Owner.Ref), "annotate", args...)
	case config.OnNamespace:
		return object.Kubectl("annotate", "namespace", object.Ref{Name: d.Workload.Namespace}, args...)
	}
	return object.Kubectl("annotate", strings.ToLower(d.Workload.Kind), d.Workload, args...)
}
