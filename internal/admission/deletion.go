package admission

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// deletion is a delete of a workload.
type deletion struct{ *review }

// verdict lets an orphaning delete pass in silence, as operators' docs prescribe it.
func (d deletion) verdict() (Verdict, error) {
	holdings := ownership.Guarded(d.old, d.config.Catalog)
	asked := object.Deletion{Sender: d.Sender, Stored: d.old, Propagation: d.Propagation}
	if asked.Orphans() || d.config.Deletion == config.IgnoreDeletion {
		return Verdict{}, nil
	}
	loss := workload.DeleteLoss(workload.PlanOf(d.old))
	if holdings == nil {
		return d.unguarded(loss)
	}
	if isOn, err := d.readMode(holdings.Owner); !isOn {
		return Verdict{}, err
	}
	deleter := writer{review: d.review, name: holdings.Name(""), owner: holdings.Owner}
	verdict := deleter.identify()
	if loss != nil && !deleter.isExempt(nil) {
		verdict = deleter.identifyOverClaims(func() *ownership.Holdings { return holdings }, 0)
	}
	var err error
	switch {
	case verdict.isFinal():
		return verdict, nil
	case deleter.isExempt(nil):
	case verdict.Writer.Class == ownership.Unverified:
		verdict.Findings = []finding.Finding{deleter.unverified(verdict)}
	default:
		verdict, err = d.byForeigner(verdict, deleter, holdings)
	}
	return verdict.withConsequences(loss), err
}

// unguarded only warns of the claims that go with a workload.
func (d deletion) unguarded(loss []finding.Finding) (Verdict, error) {
	if loss == nil || d.old.Terminating() {
		return Verdict{}, nil
	}
	if isOn, err := d.readMode(nil); !isOn {
		return Verdict{}, err
	}
	return Verdict{Findings: loss}, nil
}

func (d deletion) byForeigner(verdict Verdict, deleter writer, holdings *ownership.Holdings) (Verdict, error) {
	onSet := d.config.Overrides.OnWorkload(d.old, holdings.IsOperator)
	if d.config.Deletion != config.DenyDeletion {
		return d.warn(verdict, deleter, d.config.Overrides.Active(d.now, onSet, d.namespaceOverride())), nil
	}
	// These are looked up in any mode, to tell what enforce would do.
	overrides, err := deleter.overridesAround([]config.Override{onSet})
	if err != nil {
		return Verdict{}, err
	}
	override := d.config.Overrides.Active(d.now, overrides...)
	var state owner.Owner
	if override == nil {
		state, err = d.readOwner(deleter.owner)
	}
	// An owner that may not be read could be on its way out.
	isUnreadable := override == nil && err == nil && state.Presence == owner.Unread
	if state.Gone() || state.Terminating || isUnreadable {
		return d.warn(verdict, deleter, override), nil
	}
	verdict.Tally = deleter.tally(d.mode, override != nil, state.Paused())
	if d.mode.Action(override != nil, state.Paused()) != config.Deny {
		return d.warn(verdict, deleter, override), nil
	}
	if err != nil {
		return Verdict{}, err // the owner may be gone
	}
	return d.deny(verdict, deleter, holdings, overrides), nil
}

func (d deletion) pods() string { return text.Count(workload.ReadRollout(d.old).Plan.Replicas, "pod") }

func (d deletion) warn(verdict Verdict, deleter writer, override *config.Override) Verdict {
	message := fmt.Sprintf("%s belongs to %s, and deleting it takes its %s along", d.title(), deleter.ownerName(), d.pods())
	verdict.Findings = []finding.Finding{under(finding.New(finding.DeleteWarned, message), override)}
	return verdict
}

func (d deletion) deny(verdict Verdict, deleter writer, holdings *ownership.Holdings, overrides []config.Override) Verdict {
	set := d.Subject()
	count := field.Change{Path: object.Replicas()}
	bindings, _ := deleter.bindings(holdings, []field.Change{count}) // without the count, no command is printed
	orphan := advice.Orphaning(bindings)
	verdict.Denial = denial{
		headline: fmt.Sprintf("Leave it in place: %s belongs to %s, and deleting it would take its %s along.", d.title(), deleter.ownerName(), d.pods()),
		steps:    slices.Concat([]finding.Step{orphan}, deleter.wayRound(set, "delete", overrides), []finding.Step{deleter.theRest(set)}),
	}.String()
	verdict.Findings = []finding.Finding{finding.New(finding.DeleteDenied, fmt.Sprintf("denied: deleting a %s of %s, with its %s", d.kind().Name, deleter.ownerName(), d.pods()))}
	return verdict
}
