package admission

import (
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// update is a write to a workload itself.
type update struct {
	review  *review
	write   *object.Write
	manager object.Manager
	// holdings and owner are nil for a workload that is not guarded.
	holdings *ownership.Holdings
	owner    *config.OwnerRef
}

func newUpdate(r *review) *update {
	u := &update{review: r, write: r.write(), holdings: ownership.Guarded(r.old, r.config.Catalog)}
	u.manager = u.write.Manager()
	if u.holdings != nil {
		u.owner = u.holdings.Owner
	}
	return u
}

func (g *Guard) onUpdate(r *review) (Verdict, error) {
	u := newUpdate(r)
	if u.changesNothing() {
		return Verdict{}, nil
	}
	verdict, err := r.judge(u.verdict)
	if r.request.DryRun || verdict.Denial != "" || len(u.write.Changes) == 0 {
		return verdict, err
	}
	if verdict.Writer.Class == ownership.Operator {
		r.noteOperatorAccount(verdict.Owner)
		verdict.add(g.history.tookBack(u.write, u.manager.Name, u.holdings.IsOperator, r.now)...)
		verdict.add(g.history.rivalInstalls(u.write, r.now)...)
	}
	g.history.remember(r.old.Ref, pastUpdate(u.write, u.manager.Name))
	return verdict, err
}

func (u *update) changesNothing() bool {
	before, after := u.write.Old.Get("metadata", "managedFields"), u.write.New.Get("metadata", "managedFields")
	return len(u.write.Changes) == 0 && field.Equal(before, after)
}

func (u *update) verdict() (Verdict, error) {
	if u.holdings == nil && u.consequences("") == nil {
		return Verdict{}, nil
	}
	return u.review.unlessOff(u.owner, func(p policy) (Verdict, error) {
		if u.holdings == nil {
			return Verdict{Manager: u.manager.Name, Findings: u.consequences("")}, nil
		}
		w := u.review.workloadWriter(p, u.holdings, u.manager.Name)
		verdict, err := u.onGuarded(w)
		if err != nil {
			return Verdict{}, err
		}
		verdict = verdict.withConsequences(u.consequences(verdict.Writer.Class))
		if verdict.Writer.Class == ownership.Foreign {
			verdict = verdict.withConsequences(w.reaction(u.holdings, u.write.Changes))
		}
		return verdict, nil
	})
}

// consequences warns of what the update will lead to. The writer's class is "" if the workload is not guarded.
func (u *update) consequences(by ownership.Class) []finding.Finding {
	byOperator := by == ownership.Operator
	warnings := workload.Warnings(u.write, workload.Audience{Operator: byOperator, Guarded: by != ""})
	if byOperator || u.write.Old.Terminating() {
		return warnings
	}
	if by != ownership.Unverified {
		warnings = append(warnings, misplacedOverride(u.write, u.holdings)...)
	}
	return slices.Concat(warnings, u.claimLoss())
}

func (u *update) claimLoss() []finding.Finding {
	if !u.write.ChangesPodCount() {
		return nil
	}
	return workload.ScaleLoss(workload.PlanOf(u.write.Old), workload.PlanOf(u.write.New))
}

func (u *update) onGuarded(w writer) (Verdict, error) {
	verdict := w.identify()
	if verdict.Writer.Class == ownership.Unverified && u.claimLoss() != nil {
		stored := func() *ownership.Holdings { return u.holdings }
		verdict = w.reconsiderOverClaims(verdict, stored, int64(workload.PlanOf(u.write.New).Replicas))
	}
	if verdict.isFinal() {
		return verdict, nil
	}

	edit := u.handEdit(w)
	limits := u.review.config.Overrides
	given := limits.OnWorkload(u.write.New, u.holdings.IsOperator)
	stored := limits.OnWorkload(u.write.Old, u.holdings.IsOperator)
	override := w.writesOverride(given, stored)
	if verdict.Writer.Class == ownership.Unverified && override.changes() && given.Same(w.ownerOrUnread().Override) {
		override.stored = given // some operators copy the owner's annotations, which is no new override
	}
	refusal := override.refusal(verdict.Writer.Class)
	switch {
	case refusal == "":
		edit.overrides = []config.Override{given, stored}
	case w.policy.mode == config.Enforce:
		return u.denyOverride(verdict, w, override)
	default:
		edit.overrides = []config.Override{stored} // enforce would not have let the given one be set
	}

	verdict, err := edit.decide(verdict)
	if err != nil || verdict.Denial != "" {
		return verdict, err // the denial itself says the rest
	}
	verdict.add(respelling(edit.edits)...)
	verdict.add(override.findings(refusal)...)
	if refusal != "" {
		verdict.Tally = w.tally(false, false)
	}
	return verdict, nil
}

func (u *update) handEdit(w writer) handEdit {
	// The override has a rule of its own, and in annotate mode the mutating phase has put the list of edits right.
	isNoEdit := func(path field.Path) bool {
		isRecord := w.policy.mode.Records() && path.IsAnnotation(ownership.RecordAnnotation)
		return isRecord || path.IsAnnotation(config.OverrideUntil, config.OverrideReason) || w.isExempt(path)
	}
	edits := u.holdings.EditsOf(u.write, u.manager, isNoEdit)
	return handEdit{writer: w, write: u.write, holdings: u.holdings, edits: edits, claimLoss: u.claimLoss()}
}

func (u *update) denyOverride(verdict Verdict, w writer, override overrideWrite) (Verdict, error) {
	if _, err := u.review.lookups.owner(u.owner); err != nil && u.owner.ByLabelsAlone {
		return Verdict{}, err // the workload may not be guarded at all
	}
	target := u.review.request.Subject()
	steps := []finding.Step{w.bypass(target, "edit").Override(), w.explainStep(target)}
	verdict.Tally = w.tally(false, false)
	return override.deny(verdict, u.review.title(), denial{claimLoss: u.claimLoss(), steps: steps}), nil
}

func respelling(edits ownership.Edits) []finding.Finding {
	i := slices.IndexFunc(edits, func(edit ownership.Edit) bool { return respells(edit.Change) })
	if i < 0 {
		return nil
	}
	return []finding.Finding{about(finding.New(finding.QuantityRespelt, describe(edits[i].Change)), edits[i:i+1])}
}

// retrySpan is how old a fresh answer on rights may be in annotate mode. The API server starts a write over if the
// workload changed during admission, so a lookup on every attempt could keep the write from ever landing.
const retrySpan = 2 * time.Second

// annotate lists a hand edit on the workload in annotate mode. The warnings are left to the validating phase.
func (u *update) annotate() (Verdict, error) {
	if u.holdings == nil || u.changesNothing() {
		return Verdict{}, nil
	}
	r := u.review
	return r.unlessOff(u.owner, func(p policy) (Verdict, error) {
		if !p.mode.Records() {
			return Verdict{}, nil
		}
		w := r.workloadWriter(p, u.holdings, u.manager.Name)
		verdict := w.identify()
		if verdict.Writer.Class != ownership.Foreign {
			return verdict, nil
		}
		edits, _ := u.handEdit(w).withoutUndos() // after a failed lookup, an undo is listed like any edit
		value := ownership.RecordAfter(u.write, u.holdings, u.manager.Name, edits.Protected().Changes(), r.now)
		if value == r.updated.Annotation(ownership.RecordAnnotation) {
			return verdict, nil
		}
		// An operator's write must not be altered, even if its rights have only just arrived.
		if r.lookups.refreshRights(r.now.Add(-retrySpan)) {
			verdict = w.identify()
		}
		if verdict.Writer.Class == ownership.Foreign {
			isFirst := r.updated.Get("metadata", "annotations") == nil
			verdict.Annotate = &Annotation{Key: ownership.RecordAnnotation, Value: value, First: isFirst}
		}
		return verdict, nil
	})
}
