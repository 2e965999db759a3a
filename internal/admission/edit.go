package admission

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// handEdit is what an update and a scale have in common: a writer other than
// the operator, and what it does to a guarded workload.
type handEdit struct {
	writer writer
	// write is nil for a scale.
	write    *object.Write
	holdings *ownership.Holdings
	edits    ownership.Edits
	// claimLoss warns of the volume claims that the write deletes.
	claimLoss []finding.Finding
	// overrides are those on the workload, in the order in which they count.
	overrides []config.Override
}

// decide completes a verdict that has the writer's class.
func (e handEdit) decide(verdict Verdict) (Verdict, error) {
	if verdict.Writer.Class == ownership.Unverified {
		// A writer that may be the operator waits for no lookup, so only the workload itself can show an undo.
		finder := chain.NewFinder(e.holdings, nil, nil)
		isUndo := func(edit ownership.Edit) bool { return finder.IsUndo(edit.Change) }
		if edits := slices.DeleteFunc(slices.Clone(e.edits), isUndo); len(edits) > 0 {
			verdict.add(about(e.writer.unverified(verdict), edits))
		}
		return verdict, nil
	}
	edits, undoErr := e.withoutUndos()
	if protected := edits.Protected(); len(protected) > 0 {
		var err error
		verdict, err = e.onProtected(verdict, protected, undoErr)
		if err != nil {
			return Verdict{}, err
		}
	}
	if drift := edits.Drift(); len(drift) > 0 {
		const format = "drift from %s, which its operator may undo: %s"
		found := findingf(finding.SpecDrift, format, e.writer.ownerName(), finding.List(drift.Changes()))
		found.NoEvent = verdict.Denial != ""
		verdict.add(about(found, drift))
	}
	return verdict, nil
}

// onProtected acts on edits of the operator's fields. With an undoErr they may all be undos, and so are not denied.
func (e handEdit) onProtected(verdict Verdict, protected ownership.Edits, undoErr error) (Verdict, error) {
	w, r := e.writer, e.writer.review
	overrides, err := w.allOverrides(e.overrides)
	if err != nil {
		return Verdict{}, err
	}
	override := r.config.Overrides.Active(r.now, overrides...)
	overridden := override != nil
	paused := !overridden && w.ownerOrUnread().Paused()
	action, changes := w.policy.mode.Action(overridden, paused), protected.Changes()
	if action == config.Deny {
		if err := cmp.Or(undoErr, e.ownerFailure()); err != nil {
			return Verdict{}, err
		}
		verdict.Denial = e.denial(changes, overrides).String()
	}
	reason, format := e.wording(action, config.Enforce.Action(overridden, paused), changes)
	found := findingf(reason, format, w.ownerName(), finding.List(changes))
	verdict.add(under(about(found, protected), override))
	verdict.Tally = w.tally(overridden, paused)
	return verdict, nil
}

// ownerFailure returns why the owner could not be read, if the owner might have admitted
// the edit: denials tell people to pause the owner, or to put the override on it.
func (e handEdit) ownerFailure() error {
	of := e.writer.owner
	_, err := e.writer.review.lookups.owner(of)
	if len(of.Profile.Pause) > 0 || !of.Profile.ToleratesAnnotations() || of.ByLabelsAlone {
		return err
	}
	return nil
}

// wording returns the reason code, and a format that takes the owner and the fields.
func (e handEdit) wording(action, enforced config.Action, protected []field.Change) (finding.Reason, string) {
	const instead = "change %s instead, whose operator owns %s"
	now := e.writer.review.now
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
	case e.write == nil || !ownership.RecordCanList(e.write, e.holdings, e.writer.name.Manager, protected, now):
		return finding.EditRecorded, "edit recorded in an Event only; " + instead
	}
	return finding.EditWarned, "admitted, but missing from the record (run stsguard doctor); " + instead
}

// about attaches the edited fields to a finding, with the rules that protect them.
func about(found finding.Finding, edits ownership.Edits) finding.Finding {
	found.Rules = edits.Rules()
	return found.About(edits.Changes())
}
