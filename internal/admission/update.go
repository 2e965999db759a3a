package admission

import (
	"slices"
	"sync"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Update is a write to a set itself.
type Update struct {
	write    *object.Write
	settings config.Settings
	manager  object.Manager
	// holdings is nil for a set that is not guarded.
	holdings *ownership.Holdings
	writer   writer
	// edits is worked out once, and never for the operator.
	edits    func() ownership.Edits
	sortings sortings
}

// NewUpdate returns the case of a write.
func NewUpdate(write *object.Write, settings config.Settings) *Update {
	u := &Update{write: write, settings: settings, manager: write.Manager(), holdings: ownership.Guarded(write.Old, settings.Catalog)}
	if u.holdings != nil {
		u.writer = newWriter(write.Sender, u.holdings.Name(u.manager.Name), u.holdings.Owner, settings)
	}
	u.edits = sync.OnceValue(func() ownership.Edits {
		return u.holdings.EditsOf(write, u.manager, func(path field.Path) bool {
			return path.IsAnnotation(config.OverrideUntil, config.OverrideReason) || settings.Exemptions.Cover(write.User, u.holdings.Owner.Profile, path)
		})
	})
	return u
}

// Manager returns the request's manager name, or "".
func (u *Update) Manager() string { return u.manager.Name }

// IsOperator reports whether a manager name is the operator's on this set.
func (u *Update) IsOperator(manager string) bool {
	return u.holdings != nil && u.holdings.IsOperator(manager)
}

// Judge gives the verdict of the validating phase.
func (u *Update) Judge(facts Facts) (Verdict, error) {
	if u.changesNothing() || u.holdings == nil && u.consequences("") == nil {
		return Verdict{}, nil
	}
	return inMode(u.settings, u.writer.owner, facts, func(mode config.Mode) (Verdict, error) {
		verdict, err := u.onOwnership(mode, facts)
		if err != nil {
			return Verdict{}, err
		}
		verdict = verdict.foretelling(u.consequences(verdict.Writer.Class))
		if verdict.Writer.Class != ownership.Foreign {
			return verdict, nil
		}
		return u.writer.withReaction(verdict, reaction(u.holdings, u.write.Changes), facts)
	})
}

// consequences applies to every set, guarded or not.
func (u *Update) consequences(by ownership.Class) []finding.Finding {
	byOperator := by == ownership.Operator
	warnings := workload.Warnings(u.write, workload.Audience{Operator: byOperator, Guarded: by != ""})
	if byOperator || u.write.Old.Terminating() {
		return warnings
	}
	if by != ownership.Unverified {
		warnings = append(warnings, misplacedOverride(u.write, u.holdings)...)
	}
	if !u.write.ChangesPodCount() {
		return warnings
	}
	return slices.Concat(warnings, workload.ScaleLoss(workload.PlanOf(u.write.Old), workload.PlanOf(u.write.New)))
}

func (u *Update) changesNothing() bool {
	return len(u.write.Changes) == 0 && field.Equal(u.write.Old.Get("metadata", "managedFields"), u.write.New.Get("metadata", "managedFields"))
}

func (u *Update) onOwnership(mode config.Mode, facts Facts) (Verdict, error) {
	if u.holdings == nil {
		return Verdict{Manager: u.manager.Name}, nil
	}
	verdict, err := u.writer.identify(facts)
	if err != nil || verdict.isFinal() {
		return verdict, err
	}
	edit := u.handEdit(mode)
	override, err := u.overrideWrite(edit, verdict.Writer.Class, facts)
	if err != nil {
		return Verdict{}, err
	}
	refusal := override.refusal(verdict.Writer.Class)
	if refusal != "" && mode == config.Enforce {
		return u.denyOverride(verdict, override, facts)
	}
	if refusal != "" {
		edit.overrides = edit.overrides[1:] // enforce would not have let it be set
	}
	verdict, err = edit.decide(verdict, mode, facts)
	if err != nil || verdict.Denial != "" {
		return verdict, err // the denial itself says the rest
	}
	verdict.Findings = slices.Concat(verdict.Findings, respelling(edit.edits), override.findings(refusal))
	if refusal != "" {
		verdict.Tally = u.writer.tally(mode, false, false)
	}
	return verdict, nil
}

// overrideWrite sees no change in a copy of the owner's override, which some operators make.
func (u *Update) overrideWrite(edit handEdit, by ownership.Class, facts Facts) (overrideWrite, error) {
	override := u.writer.writesOverride(edit.overrides[0], edit.overrides[1], facts.Now)
	switch {
	case by != ownership.Unverified, !override.changes():
	case facts.Owner == nil:
		return override, &Needs{Owner: true, Of: u.writer.owner}
	case override.given.Same(u.writer.snapshot(facts).Override):
		override.stored = override.given
	}
	return override, nil
}

func respelling(edits ownership.Edits) []finding.Finding {
	i := slices.IndexFunc(edits, func(edit ownership.Edit) bool { return respells(edit.Change) })
	if i < 0 {
		return nil
	}
	return []finding.Finding{about(finding.New(finding.QuantityRespelt, describe(edits[i].Change)), edits[i:i+1])}
}

func (u *Update) denyOverride(verdict Verdict, override overrideWrite, facts Facts) (Verdict, error) {
	if err := u.writer.beforeDenial(facts, reliance{}); err != nil {
		return Verdict{}, err
	}
	set := u.write.Old.Ref
	verdict.Tally = u.writer.tally(config.Enforce, false, false)
	return override.deny(verdict, "StatefulSet "+finding.Name(set.Name), u.writer.detour(set, "edit", facts).Override(), u.writer.theRest(set)), nil
}

func (u *Update) handEdit(mode config.Mode) handEdit {
	limits := u.settings.Overrides
	overrides := []config.Override{limits.OnSet(u.write.New, u.IsOperator), limits.OnSet(u.write.Old, u.IsOperator)}
	return handEdit{writer: u.writer, write: u.write, holdings: u.holdings, edits: u.editsIn(mode), overrides: overrides, sortings: &u.sortings}
}

// editsIn leaves out the record in the mode in which the mutating phase puts it right.
func (u *Update) editsIn(mode config.Mode) ownership.Edits {
	if !mode.Records() {
		return u.edits()
	}
	return slices.DeleteFunc(slices.Clone(u.edits()), func(e ownership.Edit) bool { return e.Path.IsAnnotation(ownership.RecordAnnotation) })
}
