package advice

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// maxWarnings is as many as anyone reads.
const maxWarnings = 3

// OwnerUpdate is a change to an owner's spec, and what the watches know of its sets.
type OwnerUpdate struct {
	// Before is the owner's chain as it was, and Updated is the owner as the write leaves it.
	Before  *chain.Node
	Updated *object.Object
	Effects []owner.Effect
	Changes []owner.SpecChange
	Now     time.Time
	// LongAfter is how long an owner may be Pending before that is worth a word.
	LongAfter time.Duration
}

type outlook struct {
	OwnerUpdate
	// Tree has the owner as it was.
	Tree *owner.Tree
}

// warnings is in the order of gravity. Each returns one finding for each set that it concerns.
var warnings = []func(outlook) []finding.Finding{
	eachSet(deletesClaims),
	eachSet(mayDeleteClaims),
	eachSet(risksPods),
	eachSet(waitsBehindHeldChange),
	eachSet(meetsFullPartition),
	eachSet(meetsPause),
	outlook.paused,
	outlook.notApplied,
	eachSet(meetsUnreadyPod),
	outlook.handEdits,
	eachSet(leavesFixedField),
	eachSet(asksTheImpossible),
	outlook.generated,
}

// Forecast returns the gravest few, and none for a change to a healthy owner.
func Forecast(ctx context.Context, update OwnerUpdate) []finding.Finding {
	o := outlook{update, update.Before.Tree}
	var found []finding.Finding
	for _, warn := range warnings {
		if ofOneKind := warn(o); ofOneKind != nil {
			found = append(found, merged(ofOneKind))
		}
		if len(found) == maxWarnings || ctx.Err() != nil {
			break
		}
	}
	return found
}

func eachSet(warn func(owner.Effect) []finding.Finding) func(outlook) []finding.Finding {
	return func(o outlook) []finding.Finding {
		var found []finding.Finding
		for _, set := range o.Effects {
			for _, one := range warn(set) {
				one.Workload = set.Ref
				found = append(found, one)
			}
		}
		return found
	}
}

// merged counts the further sets in front, as a message may end in a command.
func merged(found []finding.Finding) finding.Finding {
	first := found[0]
	if len(found) > 1 {
		first.Message = finding.New(first.Reason, fmt.Sprintf("in %d %s: %s", len(found), pluralOf(found), first.Message)).Message
	}
	return first
}

func pluralOf(found []finding.Finding) string {
	if slices.ContainsFunc(found, func(one finding.Finding) bool { return one.Workload.Kind != found[0].Workload.Kind }) {
		return "workloads"
	}
	return found[0].Workload.Kind + "s"
}

func warning(reason finding.Reason, format string, args ...any) []finding.Finding {
	return []finding.Finding{finding.New(reason, fmt.Sprintf(format, args...))}
}

// ForecastScale is Forecast for a write through the owner's /scale, which shows only two counts.
func ForecastScale(tree *owner.Tree, from, to int64) []finding.Finding {
	o := outlook{OwnerUpdate{Effects: tree.EffectsOfScale(from, to)}, tree}
	var found []finding.Finding
	for _, warn := range []func(outlook) []finding.Finding{eachSet(deletesClaims), eachSet(asksTheImpossible), outlook.generated} {
		if ofOneKind := warn(o); ofOneKind != nil {
			found = append(found, merged(ofOneKind))
		}
	}
	if tree.Owner.Paused() {
		found = append(found, warning(finding.OwnerPaused, "nothing will be applied while the operator is paused by %s", tree.Owner.PausedBy[0])...)
	}
	return found
}

// paused leaves alone whoever only turns the switch.
func (o outlook) paused() []finding.Finding {
	changesMore := slices.ContainsFunc(o.Changes, func(change owner.SpecChange) bool { return !change.IsPauseOf(o.Tree.Reference.Profile) })
	switches := o.Tree.Reference.Profile.PausedBy(o.Updated)
	if len(switches) == 0 || !changesMore {
		return nil
	}
	return warning(finding.OwnerPaused, "nothing will be applied while the operator is paused by %s", switches[0])
}

func (o outlook) notApplied() []finding.Finding {
	before, state := o.Tree.Owner, o.Before.Verdict
	if !o.Before.IsAlarming() {
		return nil
	}
	byHand := state.Difference != nil && state.Difference.Edit != nil
	overdue := state.State == chain.Pending && !byHand && o.Now.Sub(state.QuietSince) >= o.LongAfter
	if state.State != chain.Failing && !overdue {
		return nil
	}
	found := finding.New(finding.OwnerNotApplied, fmt.Sprintf("an earlier change to the %s is not applied yet, and this one may not be either: %s", finding.Name(before.Ref.Kind), state.Brief()))
	found.Workload = state.Workload
	if state.State == chain.Failing {
		found = found.See(Command(before.Ref, "describe"))
	}
	return []finding.Finding{found}
}

func (o outlook) handEdits() []finding.Finding {
	inPlace := map[object.Ref][]chain.HandEdit{}
	for _, child := range o.Before.Children {
		inPlace[child.Ref] = child.Workload.HandEdits
	}
	var found []finding.Finding
	for _, set := range o.Effects {
		edits := editsAtRisk(set, inPlace[set.Ref])
		if len(edits) == 0 {
			continue
		}
		var changes []field.Change
		for _, edit := range edits {
			changes = append(changes, field.Change{Path: edit.Path})
		}
		message := fmt.Sprintf("this change may overwrite a hand edit by %s to %s: %s",
			finding.Name(cmp.Or(edits[0].Manager, "an unknown writer")), set.Title(), finding.List(changes[:1]))
		one := finding.New(finding.OwnerHandEdit, message).About(changes)
		one.Workload = set.Ref
		found = append(found, one)
	}
	return found
}

// editsAtRisk leaves out an edit whose value the update asks for, and one that may not be by hand.
func editsAtRisk(set owner.Effect, edits []chain.HandEdit) []chain.HandEdit {
	return slices.DeleteFunc(slices.Clone(edits), func(edit chain.HandEdit) bool {
		asked := set.After().At(edit.Path)
		return edit.MayBeOperator || edit.ThroughScale || asked != nil && asked.IsMetBy(edit.Edit)
	})
}

func (o outlook) generated() []finding.Finding {
	parent := o.Tree.Owner.GeneratedBy
	if parent.Kind == "" {
		return nil
	}
	return warning(finding.OwnerGenerated, "change %s/%s instead: it generates this %s, and may undo this change",
		finding.Name(parent.Kind), finding.Name(parent.Name), finding.Name(o.Tree.Reference.Ref.Kind))
}
