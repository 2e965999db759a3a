package advice

import (
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// editSteps offers both ways out of a hand edit: take it back, or keep it by making the same change in the owner.
func (e *explainer) editSteps() []finding.Step {
	var steps []finding.Step
	var edits []field.Change
	report, kind := e.report, e.ownerKind()
	for _, foreign := range report.ForeignFields {
		if foreign.Protected {
			edits = append(edits, field.Change{Path: foreign.path, New: e.live.At(foreign.path)})
		} else if foreign.ThroughScale {
			const format = "Check whether the %s asks for no pods. If it asks for more, scale the %s back to that count."
			steps = append(steps, say(format, kind, report.Kind))
		}
	}
	if report.RecreatedBy != "" {
		const format = "%s made this %s anew, so what differs from the operator's cannot be told. Compare it with the %s."
		steps = append(steps, say(format, finding.Name(report.RecreatedBy), report.Kind, kind))
	}
	if edits == nil {
		return append(steps, e.heldOnEditSteps()...)
	}
	return slices.Concat(steps, e.claimLossSteps(), e.takeBackSteps(edits), For(e.values, edits).keepSteps())
}

func (a Advice) keepSteps() []finding.Step {
	var steps []finding.Step
	switch {
	case a.Commands == nil:
	case a.owner.ManagedBy.Tool != "":
		steps = append([]finding.Step{say("To keep it, go to its source. %s.", a.Instead())}, a.Patch()...)
	case a.Fields != nil:
		fields := text.Fold(a.Fields, 120, finding.Name)
		steps = append(steps, say("To keep it, make the change in the %s's %s:", a.kind, fields).With(a.Commands...))
	default:
		steps = append(steps, say("To keep it, make the change in the %s:", a.kind).With(a.Commands...))
	}
	for _, remark := range a.Remarks {
		steps = append(steps, finding.Step{Text: remark})
	}
	return steps
}

// claimLossSteps warns where a StatefulSet was scaled up by hand, and scaling it back would delete volume claims.
func (e *explainer) claimLossSteps() []finding.Step {
	back := e.workload.Plan
	back.Replicas = int(e.values.Of(object.Replicas()).Value.Int(int64(back.Replicas)))
	var steps []finding.Step
	for _, loss := range workload.ScaleLoss(e.workload.Plan, back) {
		pods := text.Count(back.Replicas, "pod")
		steps = append(steps, say("Take care before you or the operator go back to %s, as %s.", pods, loss.Message))
	}
	return steps
}

// takeBackSteps undoes hand edits, down to the pods. The template goes first and the partition last:
// a partition that is put back together with the template keeps every pod on the edit.
func (e *explainer) takeBackSteps(edits []field.Change) []finding.Step {
	var all, inStrategy, others []field.Path
	for _, edit := range edits {
		all = append(all, edit.Path)
		if edit.Path.Under("spec", "updateStrategy") {
			inStrategy = append(inStrategy, edit.Path)
		} else {
			others = append(others, edit.Path)
		}
	}
	plan := e.workload.Plan
	holdsEditedPods := plan.Held() > 0 && e.workload.Status.Updated > plan.Replicas-plan.Held()
	involvesPartition := holdsEditedPods || inStrategy != nil
	if !involvesPartition || !slices.ContainsFunc(others, isInTemplate) {
		return e.thenRemoveOverride(e.takeBackAtOnce(e.values.WayBack(all)))
	}

	template := say("To take the edit back, give the template the values that the %s asks for. "+
		"Nothing shows them for certain.", e.ownerKind())
	if way := e.values.WayBack(others); way != nil {
		template = say("To take the edit back, restore the template alone. " +
			"With the partition too, the pods would stay on the edit:").With(way.Commands()...)
	}
	steps := []finding.Step{template}
	if holdsEditedPods {
		steps = append(steps, say("Then lower the partition, which holds pods that run the edit:").With(e.setPartition(0)))
	}
	steps = append(steps, e.awaitPods(), e.restorePartition(inStrategy))
	return e.withOverride("To take the edit back, first set an override:", "taking a hand edit back", steps...)
}

// restorePartition undoes the edits to updateStrategy, or else restores the partition that an earlier step lowered.
func (e *explainer) restorePartition(edited []field.Path) finding.Step {
	step := say("Then put the partition back:")
	if way := e.values.WayBack(edited); len(edited) > 0 && way != nil {
		return step.With(way.Commands()...)
	}
	if partition := e.workload.Plan.Partition; partition > 0 {
		return step.With(e.setPartition(partition))
	}
	return say("Then put the partition back to what it was. " +
		"Nothing shows that value, and most operators set it anew with their next change.")
}

// takeBackAtOnce says "needs no override" only where the guard, with its own rights, would see the write as an undo.
func (e *explainer) takeBackAtOnce(way *chain.WayBack) finding.Step {
	kind := e.ownerKind()
	if way == nil {
		return say("To take the edit back, give those fields the values that the %s asks for. "+
			"Nothing shows them for certain, so that needs an override.", kind)
	}
	workloadShowsUndo := chain.NewFinder(e.holdings, nil, nil).Admits(way)
	ownerShowsUndo := chain.NewFinder(e.holdings, e.assessed.Ties, nil).Admits(way)
	commands := way.Commands()
	switch {
	case workloadShowsUndo, ownerShowsUndo && e.guard.Owner:
		return say("To take the edit back, which needs no override:").With(commands...)
	case !e.mayDeny(), e.report.Override != nil:
		return say("To take the edit back:").With(commands...)
	case ownerShowsUndo && !e.guard.Known:
		const format = "To take the edit back, which needs an override unless stsguard may read the %s:"
		return say(format, kind).With(commands...)
	}

	cause := "only an earlier revision shows the operator's value"
	if ownerShowsUndo {
		cause = "stsguard may not read the " + kind
	}
	step := say("To take the edit back, with an override, as %s:", cause)
	bypass := e.bypass("taking a hand edit back")
	annotations := map[string]string{config.OverrideUntil: bypass.until(), config.OverrideReason: bypass.Reason}
	if oneWrite := way.Annotating(annotations); oneWrite != nil && bypass.place() == config.OnWorkload {
		return step.With(oneWrite.Commands()...)
	}
	return step.With(append([]string{bypass.overrideCommand()}, commands...)...)
}

// heldOnEditSteps is for a hand edit that was taken out of the template, while a partition keeps the pods on the edit.
func (e *explainer) heldOnEditSteps() []finding.Step {
	changes := e.report.Rollout.Changes
	onlyRestarts := !slices.ContainsFunc(changes, func(change PendingChange) bool { return !change.isRestart })
	if !e.workload.IsHeld() || onlyRestarts || e.describeHandMade(changes) == "" {
		return nil
	}
	return e.withOverride("To bring the held pods to the template, first set an override:", "releasing held pods",
		say("To bring the held pods to the template, lower the partition:").With(e.setPartition(0)),
		e.awaitPods(),
		say("Then put the partition back:").With(e.setPartition(e.workload.Plan.Partition)))
}
