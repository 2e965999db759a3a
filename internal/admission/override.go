package admission

import (
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
)

// overrideWrite is what a write does to the override on a workload, an owner or a namespace.
type overrideWrite struct {
	given, stored config.Override
	// limits are those for that kind of object, and mayOverride is true if they allow this writer.
	limits      config.OverrideLimits
	mayOverride bool
	now         time.Time
}

func (w writer) writesOverride(given, stored config.Override) overrideWrite {
	limits, now := w.review.config.Overrides, w.review.now
	return overrideWrite{given: given, stored: stored, limits: limits, mayOverride: w.mayOverride(), now: now}
}

// changes is also true where the same annotations begin or cease to hold, as when their field manager changes.
func (o overrideWrite) changes() bool {
	holds, held := o.given.Check(o.now) == nil, o.stored.Check(o.now) == nil
	return !o.given.Same(o.stored) || holds != held
}

// refusal says why the config does not allow the write, or is "". A writer that may be the operator is never refused.
func (o overrideWrite) refusal(by ownership.Class) string {
	if by != ownership.Foreign || !o.given.Exceeds(o.stored, o.now) {
		return ""
	}
	if !o.mayOverride {
		return "only " + advice.Overriders(o.limits) + " may set or extend one"
	}
	if err := o.given.Check(o.now); err != nil && o.limits.MaxDuration != 0 {
		return err.Error()
	}
	return ""
}

// deny refuses the override on the named object. The caller gives all of the message but its headline.
func (o overrideWrite) deny(verdict Verdict, on string, message denial) Verdict {
	refusal := o.refusal(ownership.Foreign)
	message.headline = fmt.Sprintf("the override on %s is not allowed: %s.", on, refusal)
	verdict.Denial = message.String()
	verdict.add(under(finding.New(finding.OverrideDenied, "denied: the override is not allowed: "+refusal), &o.given))
	return verdict
}

// openedBy says what an override opens to edits, by the kind of object that carries it.
var openedBy = map[string]string{
	config.OnWorkload: "this StatefulSet", "deployment": "this Deployment", "daemonset": "this DaemonSet",
	config.OnOwner: "this owner's workloads", config.OnNamespace: "every workload in this namespace",
}

// findings reports each change to an override, and warns of one that does not hold.
// Shortening or removing the override on a workload is silent, as each edit under it was reported.
func (o overrideWrite) findings(refusal string) []finding.Finding {
	var found finding.Finding
	onWorkload := o.given.IsOnWorkload()
	isBareReason := o.given.Reason != "" && o.stored.Until == ""
	switch err := o.given.Check(o.now); {
	case !o.changes(), onWorkload && o.given.Until == "":
		return nil
	case refusal != "":
		found = finding.New(finding.OverrideSet, "override set, which enforce would deny: "+refusal)
		found.WouldDeny = true
	case o.given.Until == "" && !isBareReason:
		return []finding.Finding{under(finding.New(finding.OverrideReduced, "override removed"), &o.stored)}
	case err != nil:
		found = finding.New(finding.OverrideInvalid, "the override does not hold: "+err.Error())
	case o.given.Exceeds(o.stored, o.now):
		const format = "override set: stsguard lets anyone edit %s until %s"
		found = findingf(finding.OverrideSet, format, openedBy[o.given.On], o.given.Until)
	case onWorkload:
		return nil
	default:
		found = finding.New(finding.OverrideReduced, "override shortened to "+o.given.Until)
	}
	return []finding.Finding{under(found, &o.given)}
}

// under names an override, if there is one, in a finding's log line and Event.
func under(found finding.Finding, override *config.Override) finding.Finding {
	if override != nil {
		note := fmt.Sprintf("override on the %s until %s: %s", override.On, override.Until, override.Reason)
		found.Note = text.Clip(note, finding.MaxMessage)
		found.Why = text.Clip(override.Reason, finding.MaxMessage)
	}
	return found
}

// allOverrides adds the owner's and the namespace's overrides to those on the workload.
// The owner is looked up only if no other override holds.
func (w writer) allOverrides(onWorkload []config.Override) ([]config.Override, error) {
	r, limits := w.review, w.review.config.Overrides
	onNamespace := limits.Bound(w.policy.namespace.Override)
	overrides := chain.Overrides(onWorkload, owner.Owner{}, false, onNamespace)
	if active := limits.Active(r.now, overrides...); active != nil && !active.IsCopy() {
		return overrides, nil
	}
	read := w.ownerOrUnread()
	read.Override = limits.Bound(read.Override)
	var isJudged bool
	var err error
	if read.Override.Given() {
		isJudged, err = r.lookups.judgesOverridesOn(w.owner)
	}
	overrides = chain.Overrides(onWorkload, read, isJudged, onNamespace)
	if err != nil && read.Override.Check(r.now) == nil && limits.Active(r.now, overrides...) == nil {
		return nil, fmt.Errorf("reading the webhook configuration: %w", err)
	}
	return overrides, nil
}

// mayCopyOverrides is true of a writer that may be some operator. Operators copy their owner's annotations to the
// namespaces and custom resources that they make, and nothing on those objects shows who their operator is.
func mayCopyOverrides(write *object.Write, catalog *config.Catalog) bool {
	user, manager := write.User.Username, write.Manager().Name
	for _, profile := range catalog.Profiles() {
		if slices.Contains(profile.Users, user) {
			return true
		}
	}
	nameFits := manager == "" || ownership.CanBeOperator(manager)
	return object.IsServiceAccount(user) && nameFits
}

// misplacedOverride warns of an override that is put where it has no effect, or none for long.
func misplacedOverride(write *object.Write, holdings *ownership.Holdings) []finding.Finding {
	kind := write.Old.Ref.Kind
	for _, change := range write.Changes {
		var cause string
		switch path := change.Path; {
		case change.Removed(), path.Name(len(path)-1) != config.OverrideUntil:
		case !path.IsAnnotation(config.OverrideUntil):
			cause = "it belongs among the annotations of the " + kind + " itself, of its owner or of its namespace"
		case holdings == nil:
			cause = "this " + kind + " is not guarded"
		case !holdings.Owner.Profile.ToleratesAnnotations():
			ownerKind := finding.Name(holdings.Owner.Ref.Kind)
			cause = "the operator wipes it from the " + kind + ", so put it on the namespace or the " + ownerKind
		}
		if cause != "" {
			return []finding.Finding{finding.New(finding.OverrideMisplaced, "the override is of no use here: "+cause)}
		}
	}
	return nil
}
