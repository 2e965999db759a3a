package advice

import (
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

const orphansPods = "The pods stay. They restart in turn if the new template differs, as when it lacks a restart stamp or a hand edit"

// Orphaning is the step that has an operator make a workload anew. It has a command only where that is known to be safe.
func Orphaning(bindings *owner.Ties) finding.Step {
	w := bindings.Workload
	// A new set gets the owner's count at once, past the care that the operator takes over scaling.
	count := bindings.Of(workload.Setting{Type: workload.Replicas})
	switch {
	case !bindings.Tree.Reference.Profile.RemakesSets.IsTrue():
		return say("Before you delete the %s alone to have it made anew, check in the operator's docs that this is safe: "+
			"some leave it deleted, make it with fewer pods, or restart them all.", w.Kind.Name)
	case count == nil || count.Guess || count.Differs:
		return say("Before you delete the %s alone to have it made anew, have the %s ask for the %s that it has now, "+
			"because a new one gets the owner's count at once.", w.Kind.Name, finding.Name(w.Owner.Ref.Kind), text.Count(w.Plan.Replicas, "pod"))
	}
	return say("To have the operator make it anew, delete the %s alone. %s:", w.Kind.Name, orphansPods).With(orphan(w))
}

func orphan(w *workload.Workload) string {
	return object.Kubectl("delete", w.Kind.Singular(), w.Ref, "--cascade=orphan")
}

// remakeStep is the last of growing a volume.
func (c *Stored) remakeStep(around evidence) finding.Step {
	if c.holdings == nil {
		return say("Then delete the set alone, and apply your manifest again right after. %s:", orphansPods).With(orphan(c.workload))
	}
	step := Orphaning(around.Ties)
	c.hasPrintedOrphaning = step.Commands != nil
	step.Text = "Then the set has to be made anew. " + step.Text
	return step
}

// podsAtRisk lists the sets that the operator may delete with their pods once it runs, over a field that cannot change.
func podsAtRisk(tree *owner.Tree) []*owner.Ties {
	return slices.DeleteFunc(slices.Clone(tree.Workloads), func(b *owner.Ties) bool { return b.FixedDifference() == nil })
}

func doNotResume(set *owner.Ties) finding.Step {
	verb := "may"
	if set.Tree.Owner.OnRefusal == config.DeletesPods {
		verb = "will"
	}
	return say("Do not resume the operator yet. The %s has a new %s, so it %s delete %s with %s. Put that back, or follow:",
		finding.Name(set.Tree.Reference.Ref.Kind), finding.Name(set.FixedDifference().Field), verb, set.Workload.Title(), lostWith(set.Workload.Plan)).
		With(Explain(set.Workload.Ref))
}

// unlessPodsAtRisk returns the steps that resume the operator, if the steps before them leave it no set to delete.
func (c *Stored) unlessPodsAtRisk(around evidence, resume ...finding.Step) []finding.Step {
	for _, set := range podsAtRisk(around.Ties.Tree) {
		if set != around.Ties {
			return []finding.Step{doNotResume(set)}
		}
		if !c.hasPrintedOrphaning {
			const format = "Do not resume the operator until %s is as the set has it, or the set is made anew: it may delete the set with %s."
			return []finding.Step{say(format, finding.Name(set.FixedDifference().Field), lostWith(c.workload.Plan))}
		}
	}
	return resume
}
