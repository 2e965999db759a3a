package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// The override annotations, on a set or its namespace.
const (
	OverrideUntil  = "stsguard.io/override-until"
	OverrideReason = "stsguard.io/override-reason"
)

// MaxOverride is how far away the end of any override may be.
const MaxOverride = 24 * time.Hour

// OverrideLimits restricts the overrides on sets. Those on namespaces are left to RBAC.
type OverrideLimits struct {
	// Users and Groups say who may set one. With neither, anyone may.
	Users, Groups []string
	MaxDuration   time.Duration
}

// Longest returns how far away the end of an override on a set may be.
func (l OverrideLimits) Longest() time.Duration { return cmp.Or(l.MaxDuration, MaxOverride) }

// IsRestricted reports whether only some may set an override.
func (l OverrideLimits) IsRestricted() bool { return l.Users != nil || l.Groups != nil }

// Allow reports whether a user may set or extend an override on a set.
func (l OverrideLimits) Allow(user authenticationv1.UserInfo) bool {
	return !l.IsRestricted() || slices.Contains(l.Users, user.Username) || hasAny(l.Groups, user.Groups)
}

// On reads the override on a set.
func (l OverrideLimits) On(set *object.Object) Override {
	override := Override{On: "statefulset", Until: set.Annotation(OverrideUntil), Reason: set.Annotation(OverrideReason), longest: l.Longest()}
	annotations := field.NewPath("metadata", "annotations")
	override.unjudged = override.Given() && (set.SetThroughStatus(annotations.Below(OverrideUntil)) || set.SetThroughStatus(annotations.Below(OverrideReason)))
	return override
}

// Override is a request to let hand edits through for a while.
type Override struct {
	// On is "statefulset" or "namespace".
	On     string `json:"on"`
	Until  string `json:"until"`
	Reason string `json:"reason"`

	longest time.Duration
	// unjudged marks one that came in through /status, whose writes the guard never sees.
	unjudged bool
}

// Given reports whether either annotation is set.
func (o Override) Given() bool { return o.Until != "" || o.Reason != "" }

// end is zero for a time that cannot be read.
func (o Override) end() time.Time {
	until, _ := time.Parse(time.RFC3339, o.Until)
	return until
}

// Check returns why the override does not hold at the given time, or nil.
func (o Override) Check(now time.Time) error {
	switch until := o.end(); {
	case o.unjudged:
		return errors.New("it was set through /status")
	case o.Until == "":
		return errors.New(OverrideUntil + " is missing")
	case until.IsZero():
		return errors.New(OverrideUntil + " is not an RFC 3339 time such as 2030-01-02T15:04:05Z")
	case !until.After(now):
		return fmt.Errorf("it ended at %s", until.UTC().Format(time.RFC3339))
	case until.Sub(now) > o.longest:
		return fmt.Errorf("%s is more than %s away", OverrideUntil, duration.HumanDuration(o.longest))
	case strings.TrimSpace(o.Reason) == "":
		return errors.New(OverrideReason + " is missing")
	}
	return nil
}

// Exceeds reports whether the override grants something that the stored one does not. One that
// ends too far away counts, as it comes to hold later. Removing or shortening one never does.
func (o Override) Exceeds(stored Override, now time.Time) bool {
	usable := o.end().After(now) && strings.TrimSpace(o.Reason) != ""
	shortens := stored.Check(now) == nil && o.Reason == stored.Reason && !o.end().After(stored.end())
	return usable && o != stored && !shortens
}

// ActiveOverride returns the first override that holds, or nil.
func ActiveOverride(now time.Time, overrides ...Override) *Override {
	for _, override := range overrides {
		if override.Given() && override.Check(now) == nil {
			return &override
		}
	}
	return nil
}
