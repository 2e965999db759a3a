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

// overrideWrite is what a write does to the override on a set, an owner or a namespace.
type overrideWrite struct {
	given, stored config.Override
	// limits are those of that place, and mayOverride is true if they allow this writer.
	limits      config.OverrideLimits
	mayOverride bool
	now         time.Time
}

func (w writer) writesOverride(given, stored config.Override) overrideWrite {
	return overrideWrite{given: given, stored: stored, limits: w.config.Overrides, mayOverride: w.mayOverride(), now: w.now}
}

func (o overrideWrite) changes() bool {
	return !o.given.Same(o.stored) || (o.given.Check(o.now) == nil) != (o.stored.Check(o.now) == nil)
}

// refusal says why the config does not allow this, or is "". A writer that may be the operator is never refused.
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

func (o overrideWrite) deny(verdict Verdict, holder string, steps ...finding.Step) Verdict {
	refusal := o.refusal(ownership.Foreign)
	verdict.Denial = denial{headline: fmt.Sprintf("the override on %s is not allowed: %s.", holder, refusal), steps: steps}.String()
	verdict.Findings = []finding.Finding{under(finding.New(finding.OverrideDenied, "denied: the override is not allowed: "+refusal), &o.given)}
	return verdict
}

var openedBy = map[string]string{
	config.OnWorkload: "this StatefulSet", "deployment": "this Deployment", "daemonset": "this DaemonSet",
	config.OnOwner: "this owner's workloads", config.OnNamespace: "every workload in this namespace",
}

// findings leaves a trace of each change to an override, and warns of one that does not hold.
// On a set, whose edits leave their own trace, taking one away is silent.
func (o overrideWrite) findings(refusal string) []finding.Finding {
	var found finding.Finding
	onSet := o.given.IsOnWorkload()
	switch err := o.given.Check(o.now); {
	case !o.changes(), onSet && o.given.Until == "":
		return nil
	case refusal != "":
		found = finding.New(finding.OverrideSet, "override set, which enforce would deny: "+refusal)
		found.WouldDeny = true
	case o.given.Until == "" && (o.stored.Until != "" || o.given.Reason == ""):
		return []finding.Finding{under(finding.New(finding.OverrideReduced, "override removed"), &o.stored)}
	case err != nil:
		found = finding.New(finding.OverrideInvalid, "the override does not hold: "+err.Error())
	case o.given.Exceeds(o.stored, o.now):
		found = finding.New(finding.OverrideSet, "override set: stsguard lets anyone edit "+openedBy[o.given.On]+" until "+o.given.Until)
	case onSet:
		return nil
	default:
		found = finding.New(finding.OverrideReduced, "override shortened to "+o.given.Until)
	}
	return []finding.Finding{under(found, &o.given)}
}

// under adds an override to a finding's trail, if there is one.
func under(found finding.Finding, override *config.Override) finding.Finding {
	if override != nil {
		found.Why = text.Clip(override.Reason, finding.MaxMessage)
		found.Note = text.Clip(fmt.Sprintf("override on the %s until %s: %s", override.On, override.Until, override.Reason), finding.MaxMessage)
	}
	return found
}

// overridesAround adds the owner's and the namespace's overrides to the set's own. The owner is looked up only if no other holds.
func (w writer) overridesAround(onSet []config.Override) ([]config.Override, error) {
	overrides := chain.Overrides(onSet, owner.Owner{}, false, w.namespaceOverride())
	if active := w.config.Overrides.Active(w.now, overrides...); active != nil && !active.IsCopy() {
		return overrides, nil
	}
	of := w.ownerOrUnread()
	of.Override = w.config.Overrides.Bound(of.Override)
	var isJudged bool
	var err error
	if of.Override.Given() {
		isJudged, err = w.judgesOverridesOn(w.owner)
	}
	overrides = chain.Overrides(onSet, of, isJudged, w.namespaceOverride())
	if err != nil && of.Override.Check(w.now) == nil && w.config.Overrides.Active(w.now, overrides...) == nil {
		return nil, fmt.Errorf("reading the webhook configuration: %w", err)
	}
	return overrides, nil
}

// mayCopyOverrides is true of a writer that may be some operator. Operators copy their owner's annotations
// to the namespaces and the further owners that they make, and nothing there shows whose operator they are.
func mayCopyOverrides(write *object.Write, catalog *config.Catalog) bool {
	user, manager := write.User.Username, write.Manager().Name
	isListed := slices.ContainsFunc(catalog.Profiles(), func(operator *config.Profile) bool { return slices.Contains(operator.Users, user) })
	return isListed || object.IsServiceAccount(user) && (manager == "" || ownership.CanBeOperator(manager))
}
