package verdict

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/rules/ownership"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/rollout"
)

// Deletion is a delete of a set.
type Deletion struct {
	*object.Deletion
	Settings policy.Settings
}

// Decide gives the verdict. An orphaning delete passes in silence, as operators' docs prescribe it.
func (d Deletion) Decide(facts Facts) Verdict {
	holdings := ownership.Guarded(d.Stored, d.Settings.Catalog)
	if holdings == nil || d.Orphans() || d.Settings.Deletion == policy.IgnoreDeletion {
		return Verdict{}
	}
	return inMode(d.Settings, holdings.Owner, facts, func(mode policy.Mode) Verdict {
		deleter := newWriter(d.Sender, holdings.Name(""), holdings.Owner, d.Settings)
		verdict := deleter.identify(facts)
		switch {
		case verdict.isFinal():
			return verdict
		case d.Settings.Exemptions.Cover(d.User, holdings.Owner.Profile, nil):
		case verdict.Writer.Class == identity.Unverified:
			verdict.Findings = []finding.Finding{deleter.unverified(verdict, facts)}
		default:
			verdict = d.byForeigner(verdict, deleter, d.Settings.Overrides.OnSet(d.Stored, holdings.IsOperator), mode, facts)
		}
		return verdict.foretelling(rollout.DeleteLoss(rollout.PlanOf(d.Stored)))
	})
}

func (d Deletion) byForeigner(verdict Verdict, deleter writer, onSet policy.Override, mode policy.Mode, facts Facts) Verdict {
	overrides := []policy.Override{onSet, d.Settings.Overrides.Bound(facts.Namespace.Value.Override)}
	deniable := d.Settings.Deletion == policy.DenyDeletion
	if deniable {
		var open *Verdict
		if overrides, open = deleter.overridesAround(overrides[:1], facts); open != nil {
			return *open // in any mode, to tell what enforce would do
		}
	}
	override, state := policy.ActiveOverride(facts.Now, overrides...), deleter.snapshot(facts)
	pods := text.Count(rollout.PlanOf(d.Stored).Replicas, "pod")
	if deniable = deniable && !state.Gone() && !state.Terminating; deniable {
		verdict.Tally = deleter.tally(mode, override != nil, state.Paused())
	}
	if !deniable || mode.Action(override != nil, state.Paused()) != policy.Deny {
		warning := finding.New(finding.DeleteWarned, fmt.Sprintf("StatefulSet %s belongs to %s, and deleting it takes its %s along",
			finding.Name(d.Stored.Ref.Name), deleter.ownerName(), pods))
		verdict.Findings = []finding.Finding{under(warning, override)}
		return verdict
	}
	if open := deleter.beforeDenial(facts, reliance{ownerDecides: true}); open != nil {
		return *open
	}
	set := d.Stored.Ref
	orphan := finding.Step{Text: "To have it made anew while the pods keep running:", Commands: []string{object.Kubectl("delete", "statefulset", set, "--cascade=orphan")}}
	verdict.Denial = denial{
		headline: fmt.Sprintf("Change or delete the %s instead: StatefulSet %s belongs to %s, and deleting it would take its %s along.",
			finding.Name(deleter.owner.Ref.Kind), finding.Name(set.Name), deleter.ownerName(), pods),
		steps: slices.Concat([]finding.Step{orphan}, deleter.wayRound(set, "delete", overrides, facts), []finding.Step{deleter.theRest(set)}),
	}.String()
	verdict.Findings = []finding.Finding{finding.New(finding.DeleteDenied, fmt.Sprintf("denied: deleting a StatefulSet of %s, with its %s", deleter.ownerName(), pods))}
	return verdict
}
