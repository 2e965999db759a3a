package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// The override annotations, on a set, its owner or its namespace.
const (
	OverrideUntil  = "stsguard.io/override-until"
	OverrideReason = "stsguard.io/override-reason"
)

// Where an override can be.
const (
	OnWorkload  = "statefulset"
	OnOwner     = "owner"
	OnNamespace = "namespace"
)

// MaxOverride is how far away the end of any override may be.
const MaxOverride = 24 * time.Hour

// OverrideLimits restricts the overrides on sets and owners.
type OverrideLimits struct {
	// Users and Groups say who may set one. With neither, anyone may.
	Users, Groups []string
	MaxDuration   time.Duration
	// RestrictNamespaces applies the limits to namespaces too, which are otherwise left to RBAC.
	RestrictNamespaces bool
}

// Longest returns how far away the end of an override may be.
func (l OverrideLimits) Longest() time.Duration { return cmp.Or(l.MaxDuration, MaxOverride) }

// IsRestricted reports whether only some may set an override.
func (l OverrideLimits) IsRestricted() bool { return l.Users != nil || l.Groups != nil }

// Allow reports whether a user may set or extend an override.
func (l OverrideLimits) Allow(user authenticationv1.UserInfo) bool {
	return !l.IsRestricted() || slices.Contains(l.Users, user.Username) || hasAny(l.Groups, user.Groups)
}

// For returns the limits that apply in one place.
func (l OverrideLimits) For(place string) OverrideLimits {
	if place == OnNamespace && !l.RestrictNamespaces {
		return OverrideLimits{}
	}
	return l
}

// Bound holds an override to the limits of its place.
func (l OverrideLimits) Bound(override Override) Override {
	override.longest = l.For(override.On).MaxDuration
	if override.isCopy && l.IsRestricted() {
		override.void = cmp.Or(override.void, "the operator copied it, so only the owner's own counts")
	}
	return override
}

// OverrideOn reads the annotations of a set, an owner or a namespace.
func OverrideOn(place string, holder *object.Object) Override {
	return Override{On: place, Until: holder.Annotation(OverrideUntil), Reason: holder.Annotation(OverrideReason)}
}

// OverrideOnWorkload reads the override on a workload, whose operator has the managers that isOperator accepts.
func OverrideOnWorkload(live *object.Object, isOperator func(manager string) bool) Override {
	override := OverrideOn(cmp.Or(strings.ToLower(live.Ref.Kind), OnWorkload), live)
	if !override.Given() {
		return override
	}
	annotations := field.NewPath("metadata", "annotations")
	until, reason := annotations.Below(OverrideUntil), annotations.Below(OverrideReason)
	if live.SetThroughStatus(until) || live.SetThroughStatus(reason) {
		override.void = "it was set through /status"
	}
	if live.SetByRollback(until) {
		override.void = "a rollback brought it back, so set it anew with another end"
	}
	override.isCopy = live.HeldBy(until, isOperator)
	return override
}

// OnWorkload is OverrideOnWorkload within the limits.
func (l OverrideLimits) OnWorkload(live *object.Object, isOperator func(manager string) bool) Override {
	return l.Bound(OverrideOnWorkload(live, isOperator))
}

// Override is a request to let hand edits through for a while.
type Override struct {
	// On is OnOwner, OnNamespace, or the kind of the workload in lower case.
	On     string `json:"on"`
	Until  string `json:"until"`
	Reason string `json:"reason"`

	longest time.Duration
	// void is why one cannot count that the guard never saw being set.
	void string
	// isCopy is true of one that the operator wrote on the workload.
	isCopy bool
}

// Unseen returns an owner's override as it stands where no webhook entry judges such overrides.
func (o Override) Unseen() Override {
	o.void = "the webhook entry " + finding.OverridesWebhook + " does not cover that kind"
	return o
}

// IsOnWorkload is false of an override on an owner or a namespace.
func (o Override) IsOnWorkload() bool { return o.On != OnOwner && o.On != OnNamespace }

// IsCopy reports whether the operator wrote the override on the workload, as some do with all of their owner's annotations.
func (o Override) IsCopy() bool { return o.isCopy }

// Beside returns a workload's override as it stands beside its owner's. Operators never take a copy away, so it ends with its original.
func (o Override) Beside(onOwner Override) Override {
	if o.isCopy && !o.Same(onOwner) {
		o.void = cmp.Or(o.void, "the operator copied it from the owner, which no longer has it")
	}
	return o
}

// Same reports whether two overrides say the same, wherever they are.
func (o Override) Same(other Override) bool {
	return o.Until == other.Until && o.Reason == other.Reason
}

// Given reports whether either annotation is set.
func (o Override) Given() bool { return o.Until != "" || o.Reason != "" }

// End is zero for a time that cannot be read.
func (o Override) End() time.Time {
	until, _ := time.Parse(time.RFC3339, o.Until)
	return until
}

// Check returns why the override does not hold at the given time, or nil.
func (o Override) Check(now time.Time) error {
	switch until, longest := o.End(), cmp.Or(o.longest, MaxOverride); {
	case o.void != "":
		return errors.New(o.void)
	case o.Until == "":
		return errors.New(OverrideUntil + " is missing")
	case until.IsZero():
		return errors.New(OverrideUntil + " is not an RFC 3339 time such as 2030-01-02T15:04:05Z")
	case !until.After(now):
		return fmt.Errorf("it ended at %s", until.UTC().Format(time.RFC3339))
	case until.Sub(now) > longest:
		return fmt.Errorf("%s is more than %s away", OverrideUntil, duration.HumanDuration(longest))
	case strings.TrimSpace(o.Reason) == "":
		return errors.New(OverrideReason + " is missing")
	}
	return nil
}

// Exceeds reports whether the override grants something that the stored one does not. One that
// ends too far away counts, as it comes to hold later. Removing or shortening one never does.
func (o Override) Exceeds(stored Override, now time.Time) bool {
	usable := o.End().After(now) && strings.TrimSpace(o.Reason) != ""
	shortens := stored.Check(now) == nil && o.Reason == stored.Reason && !o.End().After(stored.End())
	return usable && (!o.Same(stored) || o.void != stored.void) && !shortens
}

// Active is the one rule for which override holds: the first that is within the limits of its place, or nil.
func (l OverrideLimits) Active(now time.Time, overrides ...Override) *Override {
	for _, override := range overrides {
		if override = l.Bound(override); override.Given() && override.Check(now) == nil {
			return &override
		}
	}
	return nil
}
