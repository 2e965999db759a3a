package chain

import (
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// mayLoop is false if the spec has seldom changed, or if the rollout is done and no pod is younger than an hour.
// The revisions are then not read, and so a loop that has ended is not reported.
func (w *Workload) mayLoop(now time.Time) bool {
	isYoung := func(pod workload.Pod) bool { return now.Sub(pod.Created) < workload.LoopWindow }
	isAtRest := !w.IsRolling() && len(w.Evidence.Pods) > 0 && !slices.ContainsFunc(w.Evidence.Pods, isYoung)
	return w.Status.Generation >= workload.LoopRevisions && !isAtRest
}

// RestartLoopOf returns nil unless the operator keeps rewriting a workload's template with no change to its owner.
// An owner that was not read counts as unchanged.
func RestartLoopOf(w *workload.Workload, of owner.Owner,
	revisions []workload.Revision, now time.Time) *workload.RestartLoop {
	causes := workload.LoopCauses{Now: now}
	if of.Generation > 1 {
		causes.OwnerChanged = of.Changed
	}
	if !of.OperatorMovesGeneration {
		causes.OwnerChanges = max(of.Generation-1, 0)
	}
	return workload.RestartLoopIn(w, revisions, causes)
}
