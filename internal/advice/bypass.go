package advice

import (
	"cmp"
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

// Bypass prints the two ways to edit or delete a guarded workload by hand: pause the operator, or set an override.
type Bypass struct {
	Owner *config.OwnerRef
	// Read is the owner as it was read from the cluster.
	Read     owner.Owner
	Workload object.Ref
	// Namespace is zero where it was not read.
	Namespace config.Namespace
	Limits    config.OverrideLimits
	Now       time.Time
	// Verb is "edit" or "delete". Reason is the text for the override.
	Verb, Reason string
	// MustAsk is true where the config may not let this user set an override.
	MustAsk bool
	// OwnerCounts is true where the guard honours an override on the owner.
	OwnerCounts bool
}

// Best returns one of the two ways. Only a pause makes a hand edit last, so the pause wins if the guard can see it.
// For an operator that reacts to annotations the override wins, as a user could hardly guess where that goes.
func (d Bypass) Best() []finding.Step {
	if d.canPause() && d.Read.Presence == owner.Present && d.Owner.Profile.ToleratesAnnotations() {
		return []finding.Step{d.pauseToEdit(), d.resume()}
	}
	return []finding.Step{d.Override()}
}

func (d Bypass) canPause() bool { return len(d.Owner.Profile.Pause) > 0 && !d.Read.Paused() }

func (d Bypass) pauseToEdit() finding.Step {
	note := text.Clip(d.Owner.Profile.Pause[0].Note, finding.MaxMessage)
	return d.pause(strings.TrimSpace(note + " To " + d.Verb + " the " + d.Workload.Kind + " by hand, pause the operator"))
}

func (d Bypass) pause(label string) finding.Step {
	if d.Read.ManagedBy.Tool == owner.ArgoCD {
		label += ". If the source sets that switch, " + stopArgoCD
	}
	pausing, _ := d.pauseCommands()
	return finding.Step{Text: label + ":", Commands: pausing}
}

func (d Bypass) resume() finding.Step {
	_, resuming := d.pauseCommands()
	return say("Resume it afterwards:").With(resuming...)
}

func (d Bypass) pauseCommands() (pausing, resuming []string) {
	origin, pauseSwitch := d.Read.ManagedBy, d.Owner.Profile.Pause[0]
	pause, resume := switchCommands(d.Owner.Ref, pauseSwitch)
	// The source may have the same spec field as false, and a sync would put that back.
	if suspend, resumeFlux := suspendFlux(origin); suspend != "" && pauseSwitch.Field != "" {
		return []string{suspend, pause}, []string{resume, resumeFlux}
	}
	if origin.Tool == owner.FluxKustomization {
		pause += fluxFieldManager
	}
	return []string{pause}, []string{resume}
}

// place returns where the override goes: on the narrowest object whose annotations the operator does not react to.
func (d Bypass) place() string {
	switch profile := d.Owner.Profile; {
	case profile.ToleratesAnnotations():
		return config.OnWorkload
	case d.OwnerCounts && profile.ToleratesOwnerAnnotations():
		return config.OnOwner
	}
	return config.OnNamespace
}

func (d Bypass) lasts() time.Duration { return min(time.Hour, d.Limits.For(d.place()).Longest()) }

func (d Bypass) until() string { return d.Now.Add(d.lasts()).UTC().Format(time.RFC3339) }

// Override returns the step that sets an override for the workload.
func (d Bypass) Override() finding.Step {
	span := "an hour"
	if d.lasts() < time.Hour {
		span = duration.HumanDuration(d.lasts())
	}
	var where, ask string
	switch d.place() {
	case config.OnOwner:
		where = " on the " + finding.Name(d.Owner.Ref.Kind)
	case config.OnNamespace:
		where = " on the namespace"
		ask = ". If you may not annotate that, ask an admin to run"
	}
	if limits := d.Limits.For(d.place()); d.MustAsk && limits.IsRestricted() {
		ask = ". Ask " + Overriders(limits) + " to run"
	}
	const format = "To %s the %s by hand, set an override%s. " +
		"It stops stsguard for %s, but not the operator, which may undo the change%s:"
	return say(format, d.Verb, d.Workload.Kind, where, span, ask).With(d.overrideCommand())
}

func (d Bypass) overrideCommand() string {
	until, reason := config.OverrideUntil+"="+d.until(), config.OverrideReason+"="+d.Reason
	command := d.annotate(d.place(), "--overwrite", until, reason)
	if d.isPlaceKustomized() {
		command += fluxFieldManager
	}
	return command
}

// isPlaceKustomized reports whether a Kustomization deploys the object that takes the override.
// A namespace that was not read is taken to be deployed like the owner.
func (d Bypass) isPlaceKustomized() bool {
	if d.place() == config.OnNamespace && d.Namespace.Labels != nil {
		return d.Namespace.Labels[owner.KustomizationLabel] != ""
	}
	return d.place() != config.OnWorkload && d.Read.ManagedBy.Tool == owner.FluxKustomization
}

// Overriders names the users and groups that may set an override.
func Overriders(limits config.OverrideLimits) string {
	names := slices.Clone(limits.Users)
	for _, group := range limits.Groups {
		names = append(names, "group "+group)
	}
	return text.Fold(names, 100, finding.Name)
}

func (d Bypass) removeOverride(place string) finding.Step {
	return say("Then remove the override:").With(d.annotate(place, config.OverrideUntil+"-", config.OverrideReason+"-"))
}

func (d Bypass) annotate(place string, args ...string) string {
	switch place {
	case config.OnOwner:
		return Command(cmp.Or(d.Read.Ref, d.Owner.Ref), "annotate", args...)
	case config.OnNamespace:
		return kubectl(object.Ref{Kind: "Namespace", Name: d.Workload.Namespace}, "annotate", args...)
	}
	return kubectl(d.Workload, "annotate", args...)
}
