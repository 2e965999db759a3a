package verdict

import (
	"slices"
	"sync"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/rules/ownership"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/record"
	"github.com/stsguard/stsguard/internal/rules/rollout"
)

// Update is a write to a set itself.
type Update struct {
	write    *object.Write
	settings policy.Settings
	manager  object.Manager
	// holdings is nil for a set that is not guarded.
	holdings *ownership.Holdings
	writer   writer
	// edits is worked out once, and never for the operator.
	edits func() ownership.Edits
}

// NewUpdate returns the case of a write.
func NewUpdate(write *object.Write, settings policy.Settings) *Update {
	u := &Update{write: write, settings: settings, manager: write.Manager(), holdings: ownership.Guarded(write.Old, settings.Catalog)}
	if u.holdings != nil {
		u.writer = newWriter(write.Sender, u.holdings.Name(u.manager.Name), u.holdings.Owner, settings)
	}
	u.edits = sync.OnceValue(func() ownership.Edits {
		return u.holdings.EditsOf(write, u.manager, func(path field.Path) bool {
			return path.IsAnnotation(policy.OverrideUntil, policy.OverrideReason) || settings.Exemptions.Cover(write.User, u.holdings.Owner.Profile, path)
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

// Decide gives the verdict of the validating phase.
func (u *Update) Decide(facts Facts) Verdict {
	if u.changesNothing() || u.holdings == nil && u.consequences("") == nil {
		return Verdict{}
	}
	return inMode(u.settings, u.writer.owner, facts, func(mode policy.Mode) Verdict {
		verdict := u.onOwnership(mode, facts)
		if verdict.isOpen() {
			return verdict
		}
		verdict = verdict.foretelling(u.consequences(verdict.Writer.Class))
		if verdict.Writer.Class != identity.Foreign {
			return verdict
		}
		return u.writer.withReaction(verdict, reaction(u.holdings, u.write.Changes), facts)
	})
}

// consequences applies to every set, guarded or not.
func (u *Update) consequences(by identity.Class) []finding.Finding {
	byOperator := by == identity.Operator
	warnings := rollout.Warnings(u.write, rollout.Audience{Operator: byOperator, Guarded: by != ""})
	if byOperator || u.write.Old.Terminating() {
		return warnings
	}
	if by != identity.Unverified {
		warnings = append(warnings, misplacedOverride(u.write, u.holdings)...)
	}
	return slices.Concat(warnings, rollout.ScaleLoss(rollout.PlanOf(u.write.Old), rollout.PlanOf(u.write.New)))
}

func (u *Update) changesNothing() bool {
	return len(u.write.Changes) == 0 && field.Equal(u.write.Old.Get("metadata", "managedFields"), u.write.New.Get("metadata", "managedFields"))
}

func (u *Update) onOwnership(mode policy.Mode, facts Facts) Verdict {
	if u.holdings == nil {
		return Verdict{Manager: u.manager.Name}
	}
	verdict := u.writer.identify(facts)
	if verdict.isFinal() {
		return verdict
	}
	edit := u.handEdit(mode)
	override := u.writer.writesOverride(edit.overrides[0], edit.overrides[1], facts.Now)
	if verdict.Writer.Class == identity.Unverified && override.changes() {
		// Some operators copy their owner's annotations.
		if facts.Owner == nil {
			return Verdict{Needs: &Needs{Owner: true, Of: u.writer.owner}}
		}
		if override.given.Same(u.writer.snapshot(facts).Override) {
			override.stored = override.given
		}
	}
	refusal := override.refusal(verdict.Writer.Class)
	if refusal != "" {
		if mode.Action(false, false) == policy.Deny {
			return u.denyOverride(verdict, override, facts)
		}
		edit.overrides = edit.overrides[1:] // enforce would not have let it be set
	}
	if verdict = edit.decide(verdict, mode, facts); verdict.isOpen() || verdict.Denial != "" {
		return verdict // the denial itself says the rest
	}
	if i := slices.IndexFunc(edit.edits, func(e ownership.Edit) bool { return respells(e.Change) }); i >= 0 {
		verdict.Findings = append(verdict.Findings, about(finding.New(finding.QuantityRespelt, describe(edit.edits[i].Change)), edit.edits[i:i+1]))
	}
	if verdict.Findings = append(verdict.Findings, override.findings(refusal)...); refusal != "" {
		verdict.Tally = u.writer.tally(mode, false, false)
	}
	return verdict
}

func (u *Update) denyOverride(verdict Verdict, override overrideWrite, facts Facts) Verdict {
	if open := u.writer.beforeDenial(facts, reliance{}); open != nil {
		return *open
	}
	set := u.write.Old.Ref
	verdict.Tally = u.writer.tally(policy.Enforce, false, false)
	return override.deny(verdict, "StatefulSet "+finding.Name(set.Name), u.writer.detour(set, "edit", facts).Override(), u.writer.theRest(set))
}

func (u *Update) handEdit(mode policy.Mode) handEdit {
	limits := u.settings.Overrides
	overrides := []policy.Override{limits.OnSet(u.write.New, u.IsOperator), limits.OnSet(u.write.Old, u.IsOperator)}
	return handEdit{writer: u.writer, write: u.write, holdings: u.holdings, edits: u.editsIn(mode), overrides: overrides}
}

// editsIn leaves out the record in the mode in which the mutating phase puts it right.
func (u *Update) editsIn(mode policy.Mode) ownership.Edits {
	if !mode.Records() {
		return u.edits()
	}
	return slices.DeleteFunc(slices.Clone(u.edits()), func(e ownership.Edit) bool { return e.Path.IsAnnotation(record.Annotation) })
}
