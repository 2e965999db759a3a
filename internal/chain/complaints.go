package chain

import (
	"math"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// complaints returns the conditions and phases by which the owner says that it fails or is at work.
// They do not count under --ignore-owner-conditions, or where they may be about another workload than the one named.
func (f *ownerFacts) complaints() []owner.Condition {
	if f.options.IgnoresHealth || f.complaintsOfSiblings() != nil {
		return nil
	}
	return slices.Concat(f.owner.Failing, f.owner.AtWork)
}

// complaintsOfSiblings lets wait db-meta pass while the owner says phase=Upgrading, if db-storage is still rolling.
func (f *ownerFacts) complaintsOfSiblings() []owner.Condition {
	isUnfinishedSibling := func(child *Node) bool { return !child.Done && child.Workload != f.judged[0] }
	if f.isForOneWorkload && slices.ContainsFunc(f.node.Children, isUnfinishedSibling) {
		return slices.Concat(f.owner.Failing, f.owner.AtWork)
	}
	return nil
}

// isScaledToZero is true of an owner that asks for no pods and has none.
func (f *ownerFacts) isScaledToZero() bool {
	hasPods := slices.ContainsFunc(f.allWorkloads(), func(w *Workload) bool { return w.Plan.Replicas > 0 })
	return !hasPods && f.owner.AsksForNoPods() && f.isSurelyAnOwner()
}

// isRolloutAdvancing is true while a rollout is under way, has moved lately, and has no pod that fails.
func (f *ownerFacts) isRolloutAdvancing() bool {
	isRolling := false
	for _, w := range f.allWorkloads() {
		if slices.ContainsFunc(w.Evidence.Pods, workload.Pod.Fails) {
			return false
		}
		if w.IsRolling() && !w.IsHeld() {
			isRolling = true
		}
	}
	return isRolling && f.now.Sub(f.quietSince) < maxStepTime
}

// quoting ends the message with a complaint from the owner's status.
// A bare phase=Upgrading does not say why, so the first condition that has a message follows it.
func (f *ownerFacts) quoting(v *Verdict, complaint owner.Condition) *Verdict {
	quoted := []owner.Condition{complaint}
	others := slices.Concat(f.owner.Failing, f.owner.AtWork, f.owner.OtherFalse)
	why := slices.IndexFunc(others, func(other owner.Condition) bool { return other.Message != "" })
	if complaint.Message == "" && why >= 0 {
		quoted = append(quoted, others[why])
	}
	v.brief = v.Message + " " + text.Fold(quoted, math.MaxInt, owner.Condition.Brief)
	v.Message += " " + text.Fold(quoted, math.MaxInt, owner.Condition.String)
	return v.by(ByStatus)
}
