package chain

import (
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/workload"
)

// settling holds an owner whose operator may still write something, until all has been quiet for the settle time.
// It is given the verdict that follows once that has passed, and returns nil if there is no need to wait.
func (j *judging) settling(then Verdict) *Verdict {
	const mayWrite = "its operator may still write a workload for the latest change"
	quietSince := latest(j.quietSince, j.past.lastUnfinished)
	switch {
	case j.record.hasLanded() && j.Settle <= j.record.stored.Status.LastDone.Settle.Duration:
	case j.owner.IsPodSet && j.isByTemplates(): // a set does no more than roll its pods
	case j.node.Children == nil && !j.isOfOne:
		return j.unlessSettled(quietSince, because(Settling, nil, "it may still make a workload"), &then)
	case !j.hasFinished(j.change.at) && j.guessed != nil:
		return j.unlessSettled(quietSince, because(Settling, j.guessed, "%s", j.guessed), nil)
	case !j.hasFinished(j.change.at):
		return j.unlessSettled(quietSince, because(Settling, nil, mayWrite), nil)
	case !j.hasFinished(j.earliestRemoval()):
		return j.unlessSettled(latest(quietSince, j.Memory.started()), because(Settling, nil, mayWrite), &then)
	}
	return nil
}

// unlessSettled takes the verdict for a caller that has no time left, or nil where that is Unconfirmed.
func (j *judging) unlessSettled(quietSince time.Time, settling, atTimeout *Verdict) *Verdict {
	// A time that lies ahead by more than the settle time is that of a wrong clock, and must not hold a gate.
	if j.now.Sub(quietSince).Abs() >= j.Settle {
		return nil
	}
	settling.SettlesAt, settling.withNoTime = quietSince.Add(j.Settle), atTimeout
	return settling
}

// hasFinished reports whether the operator has given a sign that it is through with a change made at that time.
// One workload that was written and is complete is no such sign, as many operators take their workloads in turn.
func (j *judging) hasFinished(changed time.Time) bool {
	answered := j.answered(changed)
	switch {
	case answered == 0, j.past.hasLostAWorkload, !j.havePodsMoved():
		return false
	case j.hasGoneFromWorkToDone(), j.areChangedFieldsMet():
		return true
	case j.isOfOne:
		return j.isAnswered(j.concerned[0], changed)
	}
	return answered == len(j.workloads)+len(j.generated) && (j.isByTemplates() || !j.HasUntiedCount())
}

// hasGoneFromWorkToDone is asked only while the status does not complain.
func (j *judging) hasGoneFromWorkToDone() bool {
	return j.past.wasAtWork && len(j.owner.AtWork)+len(j.owner.Failing) == 0
}

// answered counts the workloads and the generated owners that were written for a change made at that time.
func (j *judging) answered(changed time.Time) int {
	count := 0
	for _, w := range j.workloads {
		if j.isAnswered(w, changed) {
			count++
		}
	}
	for _, generated := range j.generated {
		if j.isChangedSinceChange(generated) && !generated.Tree.Owner.Changed.Before(changed) {
			count++
		}
	}
	return count
}

func (j *judging) isAnswered(w *Workload, changed time.Time) bool {
	return j.isWrittenForChange(w) && (changed.Equal(j.change.at) || !w.Written.Before(changed))
}

// earliestRemoval is for a gate, and a change that the guard did not see. A removal moves no time in managedFields,
// so it may be as new as the gate itself. Where the gate has found a rollout under way, it may be a little older.
func (j *judging) earliestRemoval() time.Time {
	started := j.Memory.started()
	switch {
	case j.change.isWitnessed, started.IsZero():
		return j.change.at
	case !j.past.lastUnfinished.IsZero():
		return latest(j.change.at, started.Add(-DefaultSettle))
	}
	return latest(j.change.at, started)
}

// havePodsMoved is false where the pods show that the operator's writes have left them alone. It may have
// written only an annotation, which moves its time just as a new template does.
func (j *judging) havePodsMoved() bool {
	isNew := func(pod workload.Pod) bool { return j.change.precedes(pod.Created) }
	mayHaveMoved := func(w *Workload) bool {
		return len(w.Evidence.Pods) == 0 || slices.ContainsFunc(w.Evidence.Pods, isNew)
	}
	return !j.past.lastUnfinished.IsZero() || slices.ContainsFunc(j.all(), mayHaveMoved)
}
