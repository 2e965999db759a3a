package advice

import (
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

const afterOrphaning = "The pods stay. " +
	"They restart in turn if the new template differs, as when it lacks a restart stamp or a hand edit"

// Orphaning returns the step that deletes a workload without its pods, so that the operator creates it again.
// The step has a command only where that is known to be safe.
func Orphaning(ties *owner.Ties) finding.Step {
	w := ties.Workload
	// A new workload gets the owner's count at once, without the care that the operator takes over scaling.
	count := ties.Of(workload.Setting{Type: workload.Replicas})
	switch {
	case !ties.Tree.Reference.Profile.RemakesSets.IsTrue():
		return say("Before you delete the %s alone to have it made anew, check in the operator's docs that this is safe: "+
			"some leave it deleted, make it with fewer pods, or restart them all.", w.Kind.Name)
	case count == nil || count.Guess || count.Differs:
		const format = "Before you delete the %s alone to have it made anew, have the %s ask for the %s that it has now, " +
			"because a new one gets the owner's count at once."
		return say(format, w.Kind.Name, finding.Name(w.Owner.Ref.Kind), text.Count(w.Plan.Replicas, "pod"))
	}
	step := say("To have the operator make it anew, delete the %s alone. %s:", w.Kind.Name, afterOrphaning)
	return step.With(kubectl(w.Ref, "delete", "--cascade=orphan"))
}

// remakeStep is the last step of growing a volume: only a new StatefulSet can have the new claim template.
func (e *explainer) remakeStep() finding.Step {
	if e.holdings == nil {
		step := say("Then delete the set alone, and apply your manifest again right after. %s:", afterOrphaning)
		return step.With(kubectl(e.workload.Ref, "delete", "--cascade=orphan"))
	}
	step := Orphaning(e.assessed.Ties)
	e.printsOrphaning = step.Commands != nil
	step.Text = "Then the set has to be made anew. " + step.Text
	return step
}

// podsAtRisk lists the StatefulSets that differ from their owner in a field that cannot change, such as serviceName.
// Once the operator runs, it may delete those with their pods.
func podsAtRisk(tree *owner.Tree) []*owner.Ties {
	isSafe := func(ties *owner.Ties) bool { return ties.FixedDifference() == nil }
	return slices.DeleteFunc(slices.Clone(tree.Workloads), isSafe)
}

func doNotResume(atRisk *owner.Ties) finding.Step {
	w, tree, verb := atRisk.Workload, atRisk.Tree, "may"
	if tree.Owner.OnRefusal == config.DeletesPods {
		verb = "will"
	}
	const format = "Do not resume the operator yet. The %s has a new %s, so it %s delete %s with %s. " +
		"Put that back, or follow:"
	kind, fixed := finding.Name(tree.Reference.Ref.Kind), finding.Name(atRisk.FixedDifference().Field)
	return say(format, kind, fixed, verb, w.Title(), lostWith(w.Plan)).With(Explain(w.Ref))
}

// unlessPodsAtRisk returns the steps that resume the operator, or a warning in their place
// if the earlier steps leave a StatefulSet that the operator may delete.
func (e *explainer) unlessPodsAtRisk(resume ...finding.Step) []finding.Step {
	for _, atRisk := range podsAtRisk(e.assessed.Ties.Tree) {
		if atRisk != e.assessed.Ties {
			return []finding.Step{doNotResume(atRisk)}
		}
		if !e.printsOrphaning {
			const format = "Do not resume the operator until %s is as the set has it, or the set is made anew: " +
				"it may delete the set with %s."
			return []finding.Step{say(format, finding.Name(atRisk.FixedDifference().Field), lostWith(e.workload.Plan))}
		}
	}
	return resume
}
