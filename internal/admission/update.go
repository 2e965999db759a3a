package admission

import (
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// update is a write to a workload itself.
type update struct {
	writer
	write   *object.Write
	manager object.Manager
	// holdings is nil for a workload that is not guarded.
	holdings *ownership.Holdings
}

func newUpdate(r *review) *update {
	u := &update{writer: writer{review: r}, write: r.write(), holdings: ownership.Guarded(r.old, r.config.Catalog)}
	u.manager = u.write.Manager()
	if u.holdings != nil {
		u.name, u.owner = u.holdings.Name(u.manager.Name), u.holdings.Owner
	}
	return u
}

// isOperator reports whether a manager name is the operator's on this workload.
func (u *update) isOperator(manager string) bool {
	return u.holdings != nil && u.holdings.IsOperator(manager)
}

// verdict is that of the validating phase.
func (u *update) verdict() (Verdict, error) {
	if u.changesNothing() || u.holdings == nil && u.consequences("") == nil {
		return Verdict{}, nil
	}
	if isOn, err := u.readMode(u.owner); !isOn {
		return Verdict{}, err
	}
	verdict, err := u.onOwnership()
	if err != nil {
		return Verdict{}, err
	}
	verdict = verdict.withConsequences(u.consequences(verdict.Writer.Class))
	if verdict.Writer.Class == ownership.Foreign {
		verdict = verdict.withConsequences(u.reaction(u.holdings, u.write.Changes))
	}
	return verdict, nil
}

// consequences applies to every set, guarded or not.
func (u *update) consequences(by ownership.Class) []finding.Finding {
	byOperator := by == ownership.Operator
	warnings := workload.Warnings(u.write, workload.Audience{Operator: byOperator, Guarded: by != ""})
	if byOperator || u.write.Old.Terminating() {
		return warnings
	}
	if by != ownership.Unverified {
		warnings = append(warnings, misplacedOverride(u.write, u.holdings)...)
	}
	return slices.Concat(warnings, u.scaleLoss())
}

func (u *update) scaleLoss() []finding.Finding {
	if !u.write.ChangesPodCount() {
		return nil
	}
	return workload.ScaleLoss(workload.PlanOf(u.write.Old), workload.PlanOf(u.write.New))
}

func (u *update) changesNothing() bool {
	return len(u.write.Changes) == 0 && field.Equal(u.write.Old.Get("metadata", "managedFields"), u.write.New.Get("metadata", "managedFields"))
}

func (u *update) onOwnership() (Verdict, error) {
	if u.holdings == nil {
		return Verdict{Manager: u.manager.Name}, nil
	}
	verdict := u.identify()
	if verdict.Writer.Class == ownership.Unverified && u.scaleLoss() != nil {
		verdict = u.identifyOverClaims(func() *ownership.Holdings { return u.holdings }, int64(workload.PlanOf(u.updated).Replicas))
	}
	if verdict.isFinal() {
		return verdict, nil
	}
	edit := u.handEdit()
	override := u.overrideWrite(edit, verdict.Writer.Class)
	refusal := override.refusal(verdict.Writer.Class)
	if refusal != "" && u.mode == config.Enforce {
		return u.denyOverride(verdict, override)
	}
	if refusal != "" {
		edit.overrides = edit.overrides[1:] // enforce would not have let it be set
	}
	verdict, err := edit.decide(verdict)
	if err != nil || verdict.Denial != "" {
		return verdict, err // the denial itself says the rest
	}
	verdict.Findings = slices.Concat(verdict.Findings, respelling(edit.edits), override.findings(refusal))
	if refusal != "" {
		verdict.Tally = u.tally(u.mode, false, false)
	}
	return verdict, nil
}

// overrideWrite sees no change in a copy of the owner's override, which some operators make.
func (u *update) overrideWrite(edit handEdit, by ownership.Class) overrideWrite {
	override := u.writesOverride(edit.overrides[0], edit.overrides[1])
	if by == ownership.Unverified && override.changes() && override.given.Same(u.ownerOrUnread().Override) {
		override.stored = override.given
	}
	return override
}

func respelling(edits ownership.Edits) []finding.Finding {
	i := slices.IndexFunc(edits, func(edit ownership.Edit) bool { return respells(edit.Change) })
	if i < 0 {
		return nil
	}
	return []finding.Finding{about(finding.New(finding.QuantityRespelt, describe(edits[i].Change)), edits[i:i+1])}
}

func (u *update) denyOverride(verdict Verdict, override overrideWrite) (Verdict, error) {
	if _, err := u.readOwner(u.owner); err != nil && u.owner.ByLabelsAlone {
		return Verdict{}, err // the workload may not be guarded at all
	}
	set := u.Subject()
	verdict.Tally = u.tally(config.Enforce, false, false)
	return override.deny(verdict, u.title(), u.detour(set, "edit").Override(), u.theRest(set)), nil
}

func (u *update) handEdit() handEdit {
	limits := u.config.Overrides
	return handEdit{
		writer:    u.writer,
		write:     u.write,
		holdings:  u.holdings,
		edits:     u.holdings.EditsOf(u.write, u.manager, u.isFree),
		overrides: []config.Override{limits.OnWorkload(u.updated, u.isOperator), limits.OnWorkload(u.old, u.isOperator)},
	}
}

// isFree is true of the fields that are no edits. The override has a rule of its
// own, and in annotate mode the mutating phase has put the record right.
func (u *update) isFree(path field.Path) bool {
	isRecord := u.mode.Records() && path.IsAnnotation(ownership.RecordAnnotation)
	return isRecord || path.IsAnnotation(config.OverrideUntil, config.OverrideReason) || u.isExempt(path)
}
