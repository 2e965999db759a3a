package admission

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// handEdit is what an update and a scale have in common: a writer other than
// the operator, and what it does to a guarded set.
type handEdit struct {
	writer
	// write is nil for a scale.
	write    *object.Write
	holdings *ownership.Holdings
	edits    ownership.Edits
	// overrides are those on the set, in the order in which they count.
	overrides []config.Override
}

// decide completes a verdict that has the writer's class.
func (e handEdit) decide(verdict Verdict) (Verdict, error) {
	if verdict.Writer.Class == ownership.Unverified {
		if edits := e.undeclared(); len(edits) > 0 {
			verdict.Findings = append(verdict.Findings, about(e.unverified(verdict), edits))
		}
		return verdict, nil
	}
	remaining := e.withoutUndos()
	if len(remaining.edits.Protected()) > 0 {
		var err error
		verdict, err = e.onProtected(verdict, remaining)
		if err != nil {
			return Verdict{}, err
		}
	}
	if drift := remaining.edits.Drift(); len(drift) > 0 {
		found := finding.New(finding.SpecDrift, fmt.Sprintf("drift from %s, which its operator may undo: %s", e.ownerName(), finding.List(drift.Changes())))
		found.NoEvent = verdict.Denial != ""
		verdict.Findings = append(verdict.Findings, about(found, drift))
	}
	return verdict, nil
}

// undeclared leaves out the undos that need no lookup. A writer that may be the operator waits for none.
func (e handEdit) undeclared() ownership.Edits {
	if e.holdings == nil {
		return e.edits
	}
	finder := chain.NewFinder(e.holdings, nil, nil)
	return slices.DeleteFunc(slices.Clone(e.edits), func(edit ownership.Edit) bool { return finder.IsUndo(edit.Change) })
}

// onProtected acts on protected edits that are no undos.
func (e handEdit) onProtected(verdict Verdict, remaining remainingEdits) (Verdict, error) {
	overrides, err := e.overridesAround(e.overrides)
	if err != nil {
		return Verdict{}, err
	}
	protected := remaining.edits.Protected()
	override := e.config.Overrides.Active(e.now, overrides...)
	paused := override == nil && e.ownerOrUnread().Paused()
	action := e.mode.Action(override != nil, paused)
	if action == config.Deny {
		if err := cmp.Or(remaining.unsure, e.ownerFailure()); err != nil {
			return Verdict{}, err
		}
		verdict.Denial = e.denial(protected.Changes(), overrides)
	}
	reason, wording := e.wording(action, config.Enforce.Action(override != nil, paused), protected.Changes(), e.now)
	found := about(finding.New(reason, fmt.Sprintf(wording, e.ownerName(), finding.List(protected.Changes()))), protected)
	verdict.Findings = append(verdict.Findings, under(found, override))
	verdict.Tally = e.tally(e.mode, override != nil, paused)
	return verdict, nil
}

// ownerFailure returns why the owner could not be read, if the owner might have admitted
// the edit: denials tell people to pause it, or to put the override there.
func (e handEdit) ownerFailure() error {
	_, err := e.readOwner(e.owner)
	operator := e.owner.Profile
	if len(operator.Pause) > 0 || !operator.ToleratesAnnotations() || e.owner.ByLabelsAlone {
		return err
	}
	return nil
}

// wording returns the reason code, and a format that takes the owner and the fields.
func (e handEdit) wording(action, enforced config.Action, protected []field.Change, now time.Time) (finding.Reason, string) {
	const instead = "change %s instead, whose operator owns %s"
	switch {
	case action == config.Deny:
		return finding.EditDenied, "denied: the operator of %s owns %s"
	case action == config.AdmitOverridden:
		return finding.EditOverridden, "admitted under override; the operator of %s owns %s"
	case action == config.AdmitPaused:
		return finding.EditWhilePaused, "admitted while %s is paused; its operator owns %s"
	case action == config.WarnOnly && enforced == config.Deny:
		return finding.EditWarned, "change %s instead: enforce would deny this edit, as its operator owns %s"
	case action == config.WarnOnly:
		return finding.EditWarned, instead
	case e.write != nil && ownership.RecordLists(e.write, protected, now):
		return finding.EditRecorded, "edit recorded; " + instead
	case e.write == nil || !ownership.RecordCanList(e.write, e.holdings, e.name.Manager, protected, now):
		return finding.EditRecorded, "edit recorded in an Event only; " + instead
	}
	return finding.EditWarned, "admitted, but missing from the record (run stsguard doctor); " + instead
}

func about(found finding.Finding, edits ownership.Edits) finding.Finding {
	found.Rules = edits.Rules()
	return found.About(edits.Changes())
}
