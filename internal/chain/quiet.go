package chain

import (
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/owner"
)

// settling holds an owner whose operator may still write something, until all has been quiet for the settle time.
// It is given the verdict that follows after that time, and returns nil if there is no need to wait.
func (f *ownerFacts) settling(then Verdict) *Verdict {
	verdict := because(Settling, "its operator may still write a workload for the latest change")
	quietSince := latest(f.quietSince, f.remembered.lastUnfinished)
	switch {
	case f.record.hasLanded() && f.options.Settle <= f.record.stored.Status.LastDone.Settle.Duration:
		return nil // the guard has already waited that long
	case f.owner.IsPodSet && f.usesOnlyTemplates():
		return nil // a custom set does no more than roll its pods
	case !f.hasChildren():
		verdict.Message, verdict.onTimeout = "it may still make a workload", &then
	case !f.hasOperatorFinished(f.lastChange.at): // at a timeout, nothing confirms the change
	case !f.hasOperatorFinished(f.possibleRemovalTime()):
		verdict.onTimeout = &then
		quietSince = latest(quietSince, f.options.Memory.started())
	default:
		return nil
	}
	// A time that lies far ahead comes from a node with a wrong clock, and must not hold the owner.
	if f.now.Sub(quietSince).Abs() >= f.options.Settle {
		return nil
	}
	verdict.SettlesAt = quietSince.Add(f.options.Settle)
	return verdict
}

// hasOperatorFinished reports whether the operator has shown that it is through with a change made at that time.
// One workload that was written and is complete does not show that, as many operators take their workloads in turn.
func (f *ownerFacts) hasOperatorFinished(changed time.Time) bool {
	written := f.countWritten(changed)
	hasGoneFromWorkToDone := f.remembered.wasAtWork && len(f.owner.AtWork)+len(f.owner.Failing) == 0
	switch {
	case written == 0, f.remembered.hasLostAWorkload, !f.mayPodsHaveMoved():
		return false
	case hasGoneFromWorkToDone, f.areChangedFieldsMet():
		return true
	case f.isForOneWorkload:
		return f.isWrittenFor(f.judged[0], changed)
	}
	// A count with no workload, such as spec.proxy.replicas, may be for one that the operator has yet to make.
	mayMakeMore := !f.usesOnlyTemplates() && f.node.Tree.HasUntiedCount()
	return written == len(f.workloads)+len(f.generated) && !mayMakeMore
}

// countWritten counts the workloads and the generated owners that were written for a change made at that time.
func (f *ownerFacts) countWritten(changed time.Time) int {
	count := 0
	for _, w := range f.workloads {
		if f.isWrittenFor(w, changed) {
			count++
		}
	}
	for _, generated := range f.generated {
		if !generated.Tree.Owner.Changed.Before(changed) {
			count++
		}
	}
	return count
}

// isWrittenFor takes the time of the last change, or the later one of a possible removal.
func (f *ownerFacts) isWrittenFor(w *Workload, changed time.Time) bool {
	// managedFields count in whole seconds. Only the generation tells a write just before the change from the answer.
	hasNewSpec := w.Status.Generation > w.recorded.GenerationBefore
	isLateEnough := changed.Equal(f.lastChange.at) || !w.Written.Before(changed)
	return f.isWrittenSinceChange(w) && hasNewSpec && isLateEnough
}

// possibleRemovalTime is when a field may have been removed without the guard seeing it. A removal moves no time in
// managedFields, so it may be as new as wait itself. If wait has found a rollout under way, it may be a little older.
func (f *ownerFacts) possibleRemovalTime() time.Time {
	started := f.options.Memory.started()
	switch {
	case f.lastChange.isTimeSure:
		return f.lastChange.at
	case !f.remembered.lastUnfinished.IsZero():
		return latest(f.lastChange.at, started.Add(-DefaultSettle))
	}
	return latest(f.lastChange.at, started)
}

// mayPodsHaveMoved is false where every pod is older than the change, and no rollout was seen.
// The operator may then have written only an annotation, which moves its time just as a new template does.
func (f *ownerFacts) mayPodsHaveMoved() bool {
	mayHaveMoved := func(w *Workload) bool {
		return len(w.Evidence.Pods) == 0 || slices.ContainsFunc(w.Evidence.Pods, f.isPodNew)
	}
	return !f.remembered.lastUnfinished.IsZero() || slices.ContainsFunc(f.allWorkloads(), mayHaveMoved)
}

// areChangedFieldsMet reports whether every field that has changed since the owner was last done is tied and met.
// After a change to spec.image alone, which every workload tied to it has, the operator has nothing left to write.
func (f *ownerFacts) areChangedFieldsMet() bool {
	if f.record == nil || f.record.hasLanded() {
		return false
	}
	for i, change := range f.record.changes {
		if change.Generation != f.owner.Generation-int64(i) {
			return false // the record has missed a change
		}
		if change.Landed {
			return true
		}
		hasOnlySetFields := change.Set != nil && change.Removed == nil && change.MorePaths == 0
		if !hasOnlySetFields || slices.ContainsFunc(change.Set, f.isFieldUnmet) {
			return false
		}
	}
	return false
}

func (f *ownerFacts) isFieldUnmet(path string) bool {
	ties := f.tiesOf(path)
	return ties == nil || slices.ContainsFunc(ties, func(tie *owner.Tie) bool { return !isSureAndMet(tie) })
}
