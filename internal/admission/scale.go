package admission

import (
	"cmp"
	"fmt"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Summary is what the monitor and a scale need of a set, unless the writer is
// foreign. It is small enough to keep for every set, so that the operator's scale never waits.
type Summary struct {
	Ref object.Ref
	// Owner is nil for a set that is not guarded.
	Owner    *config.OwnerRef
	Managers ownership.Managers
	Plan     workload.Plan
	Status   workload.Status
	Outline  owner.Outline
	Override config.Override
}

// Summarise returns a set's summary.
func Summarise(set *object.Object, catalog *config.Catalog) Summary {
	holdings := ownership.Guarded(set, catalog)
	summary := summarise(set, holdings)
	if holdings != nil {
		summary.Outline = owner.OutlineOf(holdings, holdings.Traces(ownership.RemovalsOn(set)))
		summary.Override = config.OverrideOn(config.OnSet, set)
	}
	return summary
}

func summarise(set *object.Object, holdings *ownership.Holdings) Summary {
	summary := Summary{Ref: set.Ref.AsSet(), Plan: workload.PlanOf(set), Status: workload.StatusOf(set)}
	if holdings != nil {
		summary.Owner, summary.Managers = holdings.Owner, holdings.Managers()
	}
	return summary
}

// Scale is a write through a set's /scale.
type Scale struct {
	*object.Scale
	Settings config.Settings
}

// Judge gives the verdict.
func (s Scale) Judge(facts Facts) (Verdict, error) {
	set := cmp.Or(facts.FreshSet, facts.Set, &Lookup[*object.Object]{})
	switch {
	case s.From == s.To:
		return Verdict{}, nil
	case facts.Summary == nil:
		return Verdict{}, &Needs{Summary: true}
	case facts.Summary.Err != nil, set.Err != nil:
		return Verdict{}, fmt.Errorf("reading the StatefulSet: %w", cmp.Or(facts.Summary.Err, set.Err))
	}
	var holdings *ownership.Holdings
	summary := facts.Summary.Value
	if set.Value != nil {
		holdings = ownership.Guarded(set.Value, s.Settings.Catalog)
		summary = summarise(set.Value, holdings)
	}
	loss := s.loss(summary)
	if summary.Owner == nil && loss == nil {
		return Verdict{}, nil
	}
	return inMode(s.Settings, summary.Owner, facts, func(mode config.Mode) (Verdict, error) {
		verdict, err := s.onOwnership(summary, holdings, mode, facts)
		if err != nil || verdict.Writer.Class == ownership.Operator {
			return verdict, err
		}
		if holdings != nil && verdict.Writer.Class == ownership.Foreign {
			verdict, err = writer{owner: holdings.Owner}.withReaction(verdict, reaction(holdings, []field.Change{s.Change()}), facts)
		}
		return verdict.foretelling(loss), err
	})
}

func (s Scale) loss(summary Summary) []finding.Finding {
	if summary.Status.Terminating {
		return nil
	}
	before, after := summary.Plan, summary.Plan
	before.Replicas, after.Replicas = int(s.From), int(s.To)
	return workload.ScaleLoss(before, after)
}

// onOwnership has the whole set read for a foreign writer alone. Until then holdings is nil.
func (s Scale) onOwnership(summary Summary, holdings *ownership.Holdings, mode config.Mode, facts Facts) (Verdict, error) {
	if summary.Owner == nil {
		return Verdict{Manager: s.Manager}, nil
	}
	edit := handEdit{writer: newWriter(s.Sender, summary.Managers.Name(s.Manager), summary.Owner, s.Settings), mayBeOld: facts.FreshSet == nil, sortings: &sortings{}}
	verdict, err := edit.identify(facts)
	if err != nil || verdict.isFinal() || s.Settings.Exemptions.Cover(s.User, summary.Owner.Profile, object.Replicas()) {
		return verdict, err
	}
	if verdict.Writer.Class == ownership.Unverified && s.loss(summary) != nil {
		edit.DeletesWantedClaims, err = s.deletesWantedClaims(edit.writer, holdings, facts)
		if err != nil {
			return Verdict{}, err
		}
		verdict, err = edit.identify(facts)
	}
	switch {
	case err != nil:
		return Verdict{}, err
	case verdict.Writer.Class == ownership.Unverified:
		edit.edits = ownership.Edits{{Change: s.Change()}}
	case holdings == nil:
		return Verdict{}, &Needs{Set: true}
	default:
		edit.holdings, edit.edits = holdings, holdings.EditsOfScale(s.Scale)
		edit.overrides = []config.Override{s.Settings.Overrides.OnSet(holdings.Set, holdings.IsOperator)}
	}
	return edit.decide(verdict, mode, facts)
}

// deletesWantedClaims looks nothing up unless a yes would make the writer foreign.
func (s Scale) deletesWantedClaims(scaler writer, holdings *ownership.Holdings, facts Facts) (bool, error) {
	scaler.DeletesWantedClaims = true
	if verdict, err := scaler.identify(facts); err != nil || verdict.Writer.Class != ownership.Foreign {
		return false, err
	}
	if holdings == nil || facts.Owner == nil || facts.Siblings == nil {
		return false, &Needs{Set: holdings == nil, Owner: facts.Owner == nil, Siblings: facts.Siblings == nil, Of: scaler.owner}
	}
	state := scaler.snapshot(facts)
	if state.Presence != owner.Present || state.Stopped || state.Terminating || facts.Siblings.Err != nil {
		return false, nil
	}
	reads := chain.Reads{Owner: state, Family: owner.NewFamily(scaler.owner, state, facts.Siblings.Value)}
	count := chain.NewFinder(holdings, reads).Owner.Ask(object.Replicas())
	if count == nil || count.Guess || count.CountsSets || count.Value.Int(0) <= int64(s.To) {
		return false, nil
	}
	// An operator may act on a change to the owner that our watch has yet to see.
	if !facts.OwnerIsFresh {
		return false, &Needs{Owner: true, FreshOwner: true, Since: facts.Now, Of: scaler.owner}
	}
	return true, nil
}
