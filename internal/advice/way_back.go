package advice

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

func (c *Stored) setPartition(partition int64) string {
	return object.Kubectl("patch", "statefulset", c.workload.Ref, "-p", fmt.Sprintf(`{"spec":{"updateStrategy":{"rollingUpdate":{"partition":%d}}}}`, partition))
}

func (c *Stored) awaitPods() finding.Step {
	return say("Then wait for the pods:").With(object.Kubectl("rollout status", c.workload.Kind.Singular(), c.workload.Ref))
}

// wayBack takes hand edits back, down to the pods. The template goes first and the partition last:
// a partition that is put back with the template keeps every pod on the edit.
func (c *Stored) wayBack(report *Report, values *chain.Finder, paths []field.Path, around evidence) []finding.Step {
	isStrategy := func(path field.Path) bool { return path.Under("spec", "updateStrategy") }
	inTemplate := slices.ContainsFunc(paths, func(path field.Path) bool { return path.Under("spec", "template") })
	plan, status := c.workload.Plan, c.workload.Status
	heldOnEdit := inTemplate && plan.Held() > 0 && status.Updated > plan.Replicas-plan.Held()
	if !inTemplate || !heldOnEdit && !slices.ContainsFunc(paths, isStrategy) {
		return slices.Concat([]finding.Step{c.backStep(report, values.WayBack(paths), values.Ties, around)}, c.leavingSteps(report, around, false))
	}

	// Each of these steps may need the override, so it is set once, and ahead of them.
	var steps []finding.Step
	setsOverride := c.mayDeny(report) && report.Override == nil && !around.Owner.Paused()
	if setsOverride {
		steps = append(steps, say("To take the edit back, first set an override:").With(c.detour("taking a hand edit back", around).Override().Commands...))
	}
	template := say("To take the edit back, give the template the values that the %s asks for. Nothing shows them for certain.", finding.Name(c.holdings.Owner.Ref.Kind))
	if way := values.WayBack(slices.DeleteFunc(slices.Clone(paths), isStrategy)); way != nil {
		template = say("To take the edit back, restore the template alone. With the partition too, the pods would stay on the edit:").With(way.Commands()...)
	}
	steps = append(steps, template)
	if heldOnEdit {
		steps = append(steps, say("Then lower the partition, which holds pods that run the edit:").With(c.setPartition(0)))
	}
	inStrategy := slices.DeleteFunc(slices.Clone(paths), func(path field.Path) bool { return !isStrategy(path) })
	steps = append(steps, c.awaitPods(), c.strategyBack(values, inStrategy))
	return append(steps, c.leavingSteps(report, around, setsOverride)...)
}

// strategyBack restores a strategy that was edited, or else the partition that the way back itself has lowered.
func (c *Stored) strategyBack(values *chain.Finder, edited []field.Path) finding.Step {
	const label = "Then put the partition back:"
	if way := values.WayBack(edited); len(edited) > 0 && way != nil {
		return say(label).With(way.Commands()...)
	}
	if partition := c.workload.Plan.Partition; partition > 0 {
		return say(label).With(c.setPartition(int64(partition)))
	}
	return say("Then put the partition back to what it was. Nothing shows that value, and most operators set it anew with their next change.")
}

// strandedSteps is for a template that was put back under a partition, while its pods stayed on the edit.
func (c *Stored) strandedSteps(report *Report, around evidence) []finding.Step {
	w := c.workload
	onlyRestart := !slices.ContainsFunc(report.Rollout.Changes, func(change PendingChange) bool { return !change.restart })
	if !w.IsHeld() || onlyRestart || c.handMade(report.Rollout.Changes) == "" {
		return nil
	}
	var steps []finding.Step
	setsOverride := c.mayDeny(report) && report.Override == nil && !around.Owner.Paused()
	if setsOverride {
		steps = append(steps, say("To bring the held pods to the template, first set an override:").With(c.detour("releasing held pods", around).Override().Commands...))
	}
	steps = append(steps,
		say("To bring the held pods to the template, lower the partition:").With(c.setPartition(0)),
		c.awaitPods(),
		say("Then put the partition back:").With(c.setPartition(int64(w.Plan.Partition))))
	return append(steps, c.leavingSteps(report, around, setsOverride)...)
}

// leavingSteps removes the override that holds, or that the steps before it have set. ownerSteps resumes the operator.
func (c *Stored) leavingSteps(report *Report, around evidence, hasSetOverride bool) []finding.Step {
	detour := c.detour("", around)
	switch {
	case hasSetOverride:
		return []finding.Step{detour.Removal(detour.place())}
	case report.Override != nil:
		return []finding.Step{detour.Removal(report.Override.On)}
	}
	return nil
}

// backStep says "needs no override" only where the guard, with its own rights, would agree.
func (c *Stored) backStep(report *Report, way *chain.WayBack, bindings *owner.Ties, around evidence) finding.Step {
	kind := finding.Name(c.holdings.Owner.Ref.Kind)
	if way == nil {
		return say("To take the edit back, give those fields the values that the %s asks for. Nothing shows them for certain, so that needs an override.", kind)
	}
	isUndoByTheSet := chain.NewFinder(c.holdings, nil, nil).Admits(way)
	isUndoByTheOwner := chain.NewFinder(c.holdings, bindings, nil).Admits(way)
	switch {
	case isUndoByTheSet, isUndoByTheOwner && around.Guard.Owner:
		return say("To take the edit back, which needs no override:").With(way.Commands()...)
	case !report.Guarded, report.Override != nil, report.Mode != "" && report.Mode != config.Enforce:
		return say("To take the edit back:").With(way.Commands()...)
	case isUndoByTheOwner && !around.Guard.Known:
		return say("To take the edit back, which needs an override unless stsguard may read the %s:", kind).With(way.Commands()...)
	}
	cause := "only an earlier revision shows the operator's value"
	if isUndoByTheOwner {
		cause = "stsguard may not read the " + kind
	}
	return say("To take the edit back, with an override, as %s:", cause).With(underOverride(way, c.detour("taking a hand edit back", around))...)
}

// underOverride is one write where the override may go on the set.
func underOverride(way *chain.WayBack, detour Detour) []string {
	if annotating := way.Annotating(detour.Annotations()); annotating != nil && detour.Owner.Profile.ToleratesAnnotations() {
		return annotating.Commands()
	}
	return slices.Concat(detour.Override().Commands, way.Commands())
}
