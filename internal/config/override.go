package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// The override annotations, on a workload, its owner or its namespace.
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

// OverrideLimits restricts the overrides on workloads and owners.
type OverrideLimits struct {
	// Users and Groups say who may set an override. With neither, anyone may.
	Users       []string      `yaml:"users"`
	Groups      []string      `yaml:"groups"`
	MaxDuration time.Duration `yaml:"maxDuration"`
	// RestrictNamespaces applies the limits to namespaces too, which are otherwise left to RBAC.
	RestrictNamespaces bool `yaml:"restrictNamespaces"`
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

// Bound returns the override with the limits of its place applied, which its Check then enforces.
func (l OverrideLimits) Bound(override Override) Override {
	override.longest = l.For(override.On).MaxDuration
	if override.isCopy && l.IsRestricted() {
		override.void = cmp.Or(override.void, "the operator copied it, so only the owner's own counts")
	}
	return override
}

// OverrideOn reads the annotations of a workload, an owner or a namespace.
func OverrideOn(place string, holder *object.Object) Override {
	return Override{On: place, Until: holder.Annotation(OverrideUntil), Reason: holder.Annotation(OverrideReason)}
}

// OverrideOnWorkload reads the override on a workload. isOperator tells the manager names of the workload's operator.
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
	// void says why the override does not count, such as "it was set through /status".
	// Nobody has checked who set an override that reached the object without passing the guard.
	void string
	// isCopy is true if the operator wrote the override on the workload.
	isCopy bool
}

// MarshalJSON masks the reason, which is free text.
func (o Override) MarshalJSON() ([]byte, error) {
	type plain Override
	o.Reason = text.Mask(o.Reason)
	return json.Marshal(plain(o))
}

// JudgesOverridesOn reports whether the API server calls the guard for the overrides on an owner's resource.
// Only then can such overrides count, as anyone could otherwise set one unchecked.
func JudgesOverridesOn(registered *admissionregistrationv1.ValidatingWebhookConfiguration,
	owner schema.GroupResource) bool {
	coversOwner := func(rule admissionregistrationv1.RuleWithOperations) bool {
		return slices.Contains(rule.APIGroups, owner.Group) && slices.Contains(rule.Resources, owner.Resource)
	}
	return slices.ContainsFunc(registered.Webhooks, func(entry admissionregistrationv1.ValidatingWebhook) bool {
		return entry.Name == finding.OverridesWebhook && slices.ContainsFunc(entry.Rules, coversOwner)
	})
}

// Unseen voids the override of an owner for which JudgesOverridesOn is false.
func (o Override) Unseen() Override {
	o.void = "the webhook entry " + finding.OverridesWebhook + " does not cover that kind"
	return o
}

// IsOnWorkload is false of an override on an owner or a namespace.
func (o Override) IsOnWorkload() bool { return o.On != OnOwner && o.On != OnNamespace }

// IsCopy reports whether the operator wrote the override on the workload. Some copy all of the owner's annotations.
func (o Override) IsCopy() bool { return o.isCopy }

// Beside voids a workload's override that was copied from the owner, once the owner no longer has the same one.
// Operators never remove a copied annotation.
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

// Exceeds reports whether the override grants something that the stored one does not. An end that is too far away
// counts, because the override would start to hold later. Removing or shortening an override never counts.
func (o Override) Exceeds(stored Override, now time.Time) bool {
	isUsable := o.End().After(now) && strings.TrimSpace(o.Reason) != ""
	isChanged := !o.Same(stored) || o.void != stored.void
	shortens := stored.Check(now) == nil && o.Reason == stored.Reason && !o.End().After(stored.End())
	return isUsable && isChanged && !shortens
}

// Active returns the first of the overrides that holds within the limits of its place, or nil.
func (l OverrideLimits) Active(now time.Time, overrides ...Override) *Override {
	for _, override := range overrides {
		if override = l.Bound(override); override.Given() && override.Check(now) == nil {
			return &override
		}
	}
	return nil
}
