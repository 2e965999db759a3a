package admission

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Deletion is a delete of a set.
type Deletion struct {
	*object.Deletion
	Settings config.Settings
}

// Judge gives the verdict. An orphaning delete passes in silence, as operators' docs prescribe it.
func (d Deletion) Judge(facts Facts) (Verdict, error) {
	holdings := ownership.Guarded(d.Stored, d.Settings.Catalog)
	if holdings == nil || d.Orphans() || d.Settings.Deletion == config.IgnoreDeletion {
		return Verdict{}, nil
	}
	return inMode(d.Settings, holdings.Owner, facts, func(mode config.Mode) (Verdict, error) {
		deleter := newWriter(d.Sender, holdings.Name(""), holdings.Owner, d.Settings)
		verdict, err := deleter.identify(facts)
		switch {
		case err != nil, verdict.isFinal():
			return verdict, err
		case d.Settings.Exemptions.Cover(d.User, holdings.Owner.Profile, nil):
		case verdict.Writer.Class == ownership.Unverified:
			verdict.Findings = []finding.Finding{deleter.unverified(verdict, facts)}
		default:
			verdict, err = d.byForeigner(verdict, deleter, d.Settings.Overrides.OnSet(d.Stored, holdings.IsOperator), mode, facts)
		}
		return verdict.foretelling(workload.DeleteLoss(workload.PlanOf(d.Stored))), err
	})
}

func (d Deletion) byForeigner(verdict Verdict, deleter writer, onSet config.Override, mode config.Mode, facts Facts) (Verdict, error) {
	if d.Settings.Deletion != config.DenyDeletion {
		return d.warn(verdict, deleter, config.ActiveOverride(facts.Now, onSet, deleter.limits.Bound(facts.Namespace.Value.Override))), nil
	}
	// These are looked up in any mode, to tell what enforce would do.
	overrides, err := deleter.overridesAround([]config.Override{onSet}, facts)
	if err != nil {
		return Verdict{}, err
	}
	override, state := config.ActiveOverride(facts.Now, overrides...), deleter.snapshot(facts)
	if state.Gone() || state.Terminating {
		return d.warn(verdict, deleter, override), nil
	}
	verdict.Tally = deleter.tally(mode, override != nil, state.Paused())
	if mode.Action(override != nil, state.Paused()) != config.Deny {
		return d.warn(verdict, deleter, override), nil
	}
	if err := deleter.beforeDenial(facts, reliance{ownerDecides: true}); err != nil {
		return Verdict{}, err
	}
	return d.deny(verdict, deleter, overrides, facts), nil
}

func (d Deletion) pods() string { return text.Count(workload.PlanOf(d.Stored).Replicas, "pod") }

func (d Deletion) warn(verdict Verdict, deleter writer, override *config.Override) Verdict {
	message := fmt.Sprintf("StatefulSet %s belongs to %s, and deleting it takes its %s along", finding.Name(d.Stored.Ref.Name), deleter.ownerName(), d.pods())
	verdict.Findings = []finding.Finding{under(finding.New(finding.DeleteWarned, message), override)}
	return verdict
}

func (d Deletion) deny(verdict Verdict, deleter writer, overrides []config.Override, facts Facts) Verdict {
	set := d.Stored.Ref
	orphan := finding.Step{Text: "To have it made anew while the pods keep running:", Commands: []string{object.Kubectl("delete", "statefulset", set, "--cascade=orphan")}}
	verdict.Denial = denial{
		headline: fmt.Sprintf("Change or delete the %s instead: StatefulSet %s belongs to %s, and deleting it would take its %s along.",
			finding.Name(deleter.owner.Ref.Kind), finding.Name(set.Name), deleter.ownerName(), d.pods()),
		steps: slices.Concat([]finding.Step{orphan}, deleter.wayRound(set, "delete", overrides, facts), []finding.Step{deleter.theRest(set)}),
	}.String()
	verdict.Findings = []finding.Finding{finding.New(finding.DeleteDenied, fmt.Sprintf("denied: deleting a StatefulSet of %s, with its %s", deleter.ownerName(), d.pods()))}
	return verdict
}
