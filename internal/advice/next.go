package advice

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

func say(format string, args ...any) finding.Step {
	return finding.Step{Text: fmt.Sprintf(format, args...)}
}

// nextSteps follows the chain from the owner down to the pods.
func (c *Stored) nextSteps(report *Report, values *chain.Finder, around evidence) []finding.Step {
	steps := c.refusalSteps(report, around)
	var deadlock []finding.Step
	if c.holdings != nil {
		deadlock = c.deadlockSteps(report, around)
	}
	if deadlock != nil {
		steps = append(steps, deadlock...)
	} else if c.holdings != nil {
		steps = slices.Concat(steps, loopSteps(report), ownerSteps(report, values.Ties, around), c.editSteps(report, values, around))
		if around.Owner.Paused() || around.State.State == chain.Paused {
			steps = append(steps, c.unlessPodsAtRisk(around, resumeStep(c.holdings.Owner, around.Owner))...)
		}
	}
	for _, blocker := range report.Rollout.Blockers {
		if deadlock == nil {
			steps = append(steps, blocker.Next)
		}
	}
	steps = append(steps, buildSteps(around.Workload)...)
	if c.workload.Kind.HasOrdinals && c.workload.Status.UpdateRevision == "" && report.Rollout.Blockers == nil {
		steps = append(steps, say("Without a status, nothing is known of the pods. Explain the set in its cluster, or save it from there."))
	}
	switch {
	case !report.HasManagedFields:
		steps = append(steps, finding.Step{Text: "There are no managedFields, so who holds which field is unknown. Save it with them:", Commands: []string{
			object.Kubectl("get", c.workload.Kind.Singular(), c.set.Ref, "-o", "yaml", "--show-managed-fields"),
		}})
	case report.Release.Holds(), report.IsPatchedByHand():
	case c.holdings != nil && (steps == nil || len(steps) == 1 && isMerelyUnproven(around.State)):
		steps = append(steps, c.atRest(report, values.Ties))
	}
	return steps
}

// isMerelyUnproven is true of an owner whose one step names no fault.
func isMerelyUnproven(state *chain.Verdict) bool {
	return state != nil && (state.State == chain.Settling || state.State == chain.Unconfirmed)
}

// atRest answers whoever wonders where an edit went, or where to make one.
func (c *Stored) atRest(report *Report, bindings *owner.Ties) finding.Step {
	of := c.holdings.Owner
	found := "The " + c.workload.Kind.Name + " is as the operator of %s wrote it."
	if len(report.ForeignFields) > 0 || !c.holdings.ShowsOperator() {
		found = "Nothing shows an edit of what the operator of %s decides."
	}
	fought := slices.ContainsFunc(report.Findings, func(event chain.Event) bool { return event.Reason == finding.TugOfWar })
	switch {
	case of.Profile.UndoesEdits.IsTrue(), c.wasReverted, fought:
		found += " The operator rewrites it, so hand edits are undone, and changes belong in the %s."
	case c.set.Generation() > 1 && c.workload.Edits == nil:
		found += " The operator rewrites it, and changes belong in the %s."
	default:
		found += " Changes belong in the %s."
	}
	if bindings.Tree.Owner.Presence == owner.Unread {
		found += " What that asks for was not checked, as it was not read."
	}
	step := say(found, finding.Name(of.String()), finding.Name(of.Ref.Kind))
	if origin := bindings.Tree.Owner.ManagedBy; origin.Tool != "" {
		step.Text += " That comes from " + origin.String() + ", so change it there."
	}
	if fields := ownerFields(bindings); fields != nil {
		step.Text += " Its fields for this " + c.workload.Kind.Name + " are " + text.Fold(fields, 200, finding.Name) + "."
	}
	return step
}

// ownerFields lists the fields that are known to decide a workload's settings, whether the owner has a value there or not.
func ownerFields(bindings *owner.Ties) []string {
	settings := []workload.Setting{{Type: workload.Replicas}}
	for _, container := range bindings.Workload.Containers {
		settings = append(settings, container.Setting(workload.Image, ""), container.Setting(workload.Resources, ""), container.Setting(workload.Env, ""))
	}
	for _, claim := range bindings.Workload.Claims {
		settings = append(settings, workload.Setting{Type: workload.Storage, Key: claim.Name})
	}

	var fields []string
	for _, setting := range settings {
		location := bindings.Location(setting)
		for _, path := range location.Fields() {
			if location.Basis != owner.Guessed && !slices.Contains(fields, path.String()) {
				fields = append(fields, path.String())
			}
		}
	}
	return fields
}
