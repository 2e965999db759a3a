package advice

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
)

// maxWarnings is as many as anyone reads.
const maxWarnings = 3

// OwnerUpdate is a change to an owner's spec that the webhook is about to admit.
type OwnerUpdate struct {
	// Before is the owner with its workloads before the write, and Updated is the owner after it.
	Before  *chain.Node
	Updated *object.Object
	// Effects say what the write means for each workload.
	Effects []owner.Effect
	Changes []owner.SpecChange
	Now     time.Time
	// LongAfter is how long an earlier change may be Pending before that draws a warning.
	LongAfter time.Duration
}

// check returns one kind of warning, once for each workload that it concerns.
type check func(OwnerUpdate) []finding.Finding

// warnings has the gravest first.
var warnings = []check{
	eachWorkload(deletesClaims),
	eachWorkload(mayDeleteClaims),
	eachWorkload(risksPods),
	eachWorkload(waitsBehindHeldChange),
	eachWorkload(meetsFullPartition),
	eachWorkload(meetsPause),
	OwnerUpdate.paused,
	OwnerUpdate.notApplied,
	eachWorkload(meetsUnreadyPod),
	OwnerUpdate.handEdits,
	eachWorkload(leavesFixedField),
	eachWorkload(asksTheImpossible),
	OwnerUpdate.generated,
}

// Forecast returns the gravest warnings on an update. A change to a healthy owner draws none.
func Forecast(ctx context.Context, update OwnerUpdate) []finding.Finding {
	var found []finding.Finding
	for _, warn := range warnings {
		found = append(found, merged(warn(update))...)
		if len(found) == maxWarnings || ctx.Err() != nil {
			break
		}
	}
	return found
}

// ForecastScale is Forecast for a write through the owner's /scale, which shows only the old and the new count.
func ForecastScale(tree *owner.Tree, from, to int64) []finding.Finding {
	update := OwnerUpdate{Before: &chain.Node{Tree: tree}, Effects: tree.EffectsOfScale(from, to)}
	return slices.Concat(
		merged(eachWorkload(deletesClaims)(update)),
		merged(eachWorkload(asksTheImpossible)(update)),
		update.generated(),
		pauseWarning(tree.Owner.PausedBy),
	)
}

func eachWorkload(warn func(owner.Effect) []finding.Finding) check {
	return func(u OwnerUpdate) []finding.Finding {
		var found []finding.Finding
		for _, effect := range u.Effects {
			for _, one := range warn(effect) {
				one.Workload = effect.Ref
				found = append(found, one)
			}
		}
		return found
	}
}

// merged makes one warning of the same warning on several workloads: "in 3 StatefulSets: ...".
// The count goes in front, as a message may end in a command.
func merged(found []finding.Finding) []finding.Finding {
	if len(found) < 2 {
		return found
	}
	first := found[0]
	kind := first.Workload.Kind
	if slices.ContainsFunc(found, func(one finding.Finding) bool { return one.Workload.Kind != kind }) {
		kind = "workload"
	}
	first.Message = text.Clip(fmt.Sprintf("in %d %ss: %s", len(found), kind, first.Message), finding.MaxMessage)
	return []finding.Finding{first}
}

func warning(reason finding.Reason, format string, args ...any) []finding.Finding {
	return []finding.Finding{finding.New(reason, fmt.Sprintf(format, args...))}
}

// paused gives no warning for an update that only pauses the operator.
func (u OwnerUpdate) paused() []finding.Finding {
	profile := u.Before.Tree.Reference.Profile
	if !slices.ContainsFunc(u.Changes, func(change owner.SpecChange) bool { return !change.IsPauseOf(profile) }) {
		return nil
	}
	return pauseWarning(profile.PausedBy(u.Updated))
}

func pauseWarning(switches []config.Switch) []finding.Finding {
	if len(switches) == 0 {
		return nil
	}
	return warning(finding.OwnerPaused, "nothing will be applied while the operator is paused by %s", switches[0])
}

// notApplied warns of an owner that is Failing, or has long been Pending for another cause than a hand edit.
func (u OwnerUpdate) notApplied() []finding.Finding {
	if !u.Before.IsAlarming() {
		return nil
	}
	ref, verdict := u.Before.Tree.Owner.Ref, u.Before.Verdict
	byHand := verdict.Difference != nil && verdict.Difference.Edit != nil
	isOverdue := verdict.State == chain.Pending && !byHand && u.Now.Sub(verdict.QuietSince) >= u.LongAfter
	if verdict.State != chain.Failing && !isOverdue {
		return nil
	}
	const format = "an earlier change to the %s is not applied yet, and this one may not be either: %s"
	found := finding.New(finding.OwnerNotApplied, fmt.Sprintf(format, finding.Name(ref.Kind), verdict.Brief()))
	found.Workload = verdict.Workload
	if verdict.State == chain.Failing {
		found = found.See(Command(ref, "describe"))
	}
	return []finding.Finding{found}
}

// handEdits leaves out an edit whose value the update asks for, and an edit that may be the operator's own.
func (u OwnerUpdate) handEdits() []finding.Finding {
	editsOf := map[object.Ref][]chain.HandEdit{}
	for _, child := range u.Before.Children {
		editsOf[child.Ref] = child.Workload.HandEdits
	}
	return eachWorkload(func(effect owner.Effect) []finding.Finding {
		edits := slices.DeleteFunc(slices.Clone(editsOf[effect.Ref]), func(edit chain.HandEdit) bool {
			tie := effect.After().At(edit.Path)
			isAskedFor := tie != nil && tie.IsMetBy(edit.Edit)
			return isAskedFor || edit.MayBeOperator || edit.ThroughScale
		})
		if len(edits) == 0 {
			return nil
		}
		var changes []field.Change
		for _, edit := range edits {
			changes = append(changes, field.Change{Path: edit.Path})
		}
		const format = "this change may overwrite a hand edit by %s to %s: %s"
		writer := finding.Name(cmp.Or(edits[0].Manager, "an unknown writer"))
		message := fmt.Sprintf(format, writer, effect.Title(), finding.Path(edits[0].Path))
		return []finding.Finding{finding.New(finding.OwnerHandEdit, message).About(changes)}
	})(u)
}

func (u OwnerUpdate) generated() []finding.Finding {
	tree := u.Before.Tree
	if tree.Owner.GeneratedBy.Kind == "" {
		return nil
	}
	return warning(finding.OwnerGenerated, "change %s instead: it generates this %s, and may undo this change",
		kindAndName(tree.Owner.GeneratedBy), finding.Name(tree.Reference.Ref.Kind))
}
