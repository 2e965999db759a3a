package verdict

import (
	"fmt"
	"time"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/rules/advice"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/rules/policy"
)

// overrideWrite is what a writer other than the operator does to the override on a set.
type overrideWrite struct {
	writer
	set           object.Ref
	given, stored policy.Override
	now           time.Time
}

// refusal says why the config does not allow this, or is "". A writer that may be the operator is never refused.
func (o overrideWrite) refusal(by identity.Class) string {
	if by != identity.Foreign || !o.given.Exceeds(o.stored, o.now) {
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

func (o overrideWrite) deny(verdict Verdict, refusal string, facts Facts) Verdict {
	if open := o.beforeDenial(facts, reliance{}); open != nil {
		return *open
	}
	message := denial{
		headline: fmt.Sprintf("the override on StatefulSet %s is not allowed: %s.", finding.Name(o.set.Name), refusal),
		steps:    []finding.Step{o.detour(o.set, "edit", facts).Override(), o.theRest(o.set)},
	}
	denied := finding.New(finding.OverrideDenied, "denied: the override is not allowed: "+refusal)
	denied.Note = overrideNote(&o.given)
	verdict.Denial, verdict.Findings, verdict.Tally = message.String(), []finding.Finding{denied}, o.tally(policy.Enforce, false, false)
	return verdict
}

// findings leaves a trace of each override that is set, and warns of one that does not hold.
func (o overrideWrite) findings(refusal string) []finding.Finding {
	var found finding.Finding
	switch err := o.given.Check(o.now); {
	case o.given == o.stored, o.given.Until == "":
		return nil
	case refusal != "":
		found = finding.New(finding.OverrideSet, "override set, which enforce would deny: "+refusal)
	case err != nil:
		found = finding.New(finding.OverrideInvalid, "the override does not hold: "+err.Error())
	case o.given.Exceeds(o.stored, o.now):
		found = finding.New(finding.OverrideSet, "override set: stsguard lets anyone edit this StatefulSet until "+o.given.Until)
	default:
		return nil
	}
	found.Note = overrideNote(&o.given)
	return []finding.Finding{found}
}

func overrideNote(override *policy.Override) string {
	return text.Clip(fmt.Sprintf("override on the %s until %s: %s", override.On, override.Until, override.Reason), finding.MaxMessage)
}
