package chain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

func because(state State, difference *Link, format string, args ...any) *Verdict {
	return &Verdict{State: state, Difference: difference, Message: fmt.Sprintf(format, args...)}
}

func (v *Verdict) by(cause Cause, about object.Ref) *Verdict {
	v.Cause, v.Workload = cause, about
	return v
}

func (j judging) missing() *Verdict {
	switch {
	case j.owner.Gone():
		return because(Missing, nil, "it is gone")
	case j.owner.Terminating:
		return because(Missing, nil, "it is being deleted")
	case j.InGuard, j.isOfOne, j.hasUnreadWorkloads():
		return nil
	case len(j.Workloads) == 0 && len(j.Generated) == 0 && !j.owner.AsksForNoPods():
		return because(Missing, nil, "it has no workload yet")
	case len(j.Workloads) == 0, j.owner.Stopped:
		return nil
	}
	if count := j.Tree.Lost(j.unreadKinds); count != nil {
		return because(Missing, nil, "no workload was found for its %s", finding.Name(count.String()))
	}
	return nil
}

func (j judging) hasUnreadWorkloads() bool {
	return len(j.Workloads) == 0 && slices.Contains(j.unreadKinds, workload.StatefulSet)
}

func (j judging) paused() *Verdict {
	difference := cmp.Or(j.proven, j.guessed)
	switch {
	case !j.owner.Paused():
		return nil
	case difference != nil:
		return because(Paused, difference, "%s", difference)
	case j.owner.Unobserved():
		return because(Paused, nil, "%s", j.unobserved())
	case j.isLatelyUnseen():
		return because(Paused, nil, unseen)
	}
	return nil
}

const unseen = "nothing shows that its operator has seen the latest change"

func (j judging) unobserved() string {
	return fmt.Sprintf("it is at generation %d, and its operator has seen generation %d", j.owner.Generation, j.owner.Observed)
}

func (j judging) isLatelyUnseen() bool {
	return !j.seen && (j.change.at.IsZero() || j.now.Sub(j.change.at) < unseenHoldsFor)
}

func (j judging) failing() *Verdict {
	for _, w := range j.concerned {
		if w.Refusal != nil {
			ref := w.Workload.Ref
			return because(Failing, j.proven, "the API server refused its operator's update of %s", finding.Name(ref.Name)).by(ByRefusal, ref)
		}
	}
	for _, complaint := range j.complaints(j.owner.Failing) {
		if !complaint.MayPass(j.Tree.Reference.Profile) || !j.advances() && !j.isAtRestOnPurpose() {
			return because(Failing, j.proven, "it reports %s", j.quote(complaint)).by(ByStatus, object.Ref{})
		}
	}
	return nil
}

// complaints leaves the owner's health out where that was asked for, and out of the verdict on one workload.
func (j judging) complaints(conditions []owner.Condition) []owner.Condition {
	if j.IgnoresHealth || j.isOfOne {
		return nil
	}
	return conditions
}

func (j judging) quote(condition owner.Condition) string {
	if j.InGuard {
		return condition.Brief()
	}
	return condition.String()
}

func (j judging) isAtRestOnPurpose() bool {
	hasPods := slices.ContainsFunc(j.all(), func(w *Workload) bool { return w.Workload.Plan.Replicas > 0 })
	return !hasPods && j.owner.AsksForNoPods()
}

// advances is true while a rollout is under way, has moved lately, and has no pod that fails.
func (j judging) advances() bool {
	isRolling := false
	for _, w := range j.all() {
		if slices.ContainsFunc(w.Pods, workload.Pod.Fails) {
			return false
		}
		isRolling = isRolling || w.Workload.IsRolling() && !w.Workload.IsHeld()
	}
	return isRolling && j.now.Sub(j.quietSince) < advancesFor
}

func (j judging) pending() *Verdict {
	switch {
	case j.owner.Unobserved():
		return because(Pending, nil, "%s", j.unobserved())
	case j.proven != nil:
		return because(Pending, j.proven, "%s", j.proven)
	case j.isOfOne:
		return nil
	}
	if leftover := j.Tree.Leftover(); leftover != nil {
		ref := leftover.Workload.Ref
		return because(Pending, nil, "%s matches no entry of %s, and still has %s", finding.Name(ref.Name),
			finding.Name(leftover.List.String()), text.Count(leftover.Workload.Plan.Replicas, "pod")).by(ByLeftover, ref)
	}

	// What failing let pass is no more than a rollout under way, but it is not done either.
	atWork := j.complaints(slices.Concat(j.owner.AtWork, j.owner.Failing))
	switch {
	case len(atWork) == 0, j.isAtRestOnPurpose(), j.owner.Paused():
		return nil
	case j.guessed != nil:
		return because(Pending, j.guessed, "%s, and its status says %s", j.guessed, j.quote(atWork[0])).by(ByStatus, object.Ref{})
	}
	return because(Pending, nil, "its status says %s", j.quote(atWork[0])).by(ByStatus, object.Ref{})
}

func (j judging) settling() *Verdict {
	isUnwritten := func(w *Workload) bool { return !j.change.isFollowedBy(w.Workload) }
	isUnchanged := func(generated *Chain) bool { return !j.change.precedes(generated.Tree.Owner.Changed) }
	quietSince := latest(j.quietSince, j.LastUnfinished)
	switch {
	case j.guessed != nil:
		return j.unlessSettled(quietSince, because(Settling, j.guessed, "%s", j.guessed))
	case slices.ContainsFunc(j.concerned, isUnwritten), slices.ContainsFunc(j.Generated, isUnchanged):
		return j.unlessSettled(quietSince, because(Settling, nil, "its operator may still write a workload for the latest change"))
	}
	return nil
}

func (j judging) unlessSettled(quietSince time.Time, settling *Verdict) *Verdict {
	// A time that lies ahead by more than the settle time is that of a wrong clock, and must not hold a gate.
	if j.now.Sub(quietSince).Abs() >= j.Settle {
		return nil
	}
	settling.SettlesAt = quietSince.Add(j.Settle)
	return settling
}

// settlingForRemoval is for a change that the guard did not see. A removal moves no time, so it may be as new as wait itself.
func (j judging) settlingForRemoval(applied Verdict) Verdict {
	start := j.WaitingSince.Truncate(time.Second)
	isUnwritten := func(w *Workload) bool { return w.Workload.Written.Before(start) }
	if j.change.isWitnessed || j.WaitingSince.IsZero() || !slices.ContainsFunc(j.concerned, isUnwritten) {
		return applied
	}
	settling := j.unlessSettled(latest(j.quietSince, j.LastUnfinished, start), because(Settling, nil, "its operator may still write a workload for the latest change"))
	if settling == nil {
		return applied
	}
	settling.QuietSince, settling.afterSettling = j.quietSince, &applied
	return *settling
}

func (j judging) unconfirmed() *Verdict {
	switch {
	case j.hasUnreadWorkloads():
		return because(Unconfirmed, nil, "its workloads were not read").by(ByUnread, object.Ref{})
	case j.isLatelyUnseen() && j.guessed != nil:
		return because(Unconfirmed, j.guessed, "%s, and %s", unseen, j.guessed)
	case j.isLatelyUnseen():
		return because(Unconfirmed, nil, unseen)
	case j.hasNeverBeenFollowed():
		w := j.concerned[0]
		message := fmt.Sprintf("it is at generation %d, and its operator has not written %s since it made it", j.owner.Generation, finding.Name(w.Workload.Ref.Name))
		if unasked := w.unaskedScheduling(); unasked != nil {
			message += "; that has " + strings.Join(unasked, " and ") + ", which the owner does not ask for"
		}
		return because(Unconfirmed, nil, "%s", message).by(ByRemoval, w.Workload.Ref)
	}
	for _, removed := range j.change.removed {
		if w := j.unwrittenSinceRemoval(removed); w != nil {
			return because(Unconfirmed, nil, "something was removed from %s, and %s has not been written since",
				finding.Name(removed), finding.Name(w.Workload.Ref.Name)).by(ByRemoval, w.Workload.Ref)
		}
	}
	return nil
}

// hasNeverBeenFollowed is true of an owner that has surely been changed, and whose workloads are as they were made.
func (j judging) hasNeverBeenFollowed() bool {
	if j.owner.Generation <= 1 || j.owner.Observed > 0 || j.owner.OperatorMovesGeneration || len(j.concerned) == 0 {
		return false
	}
	if slices.ContainsFunc(j.concerned, func(w *Workload) bool { return w.Workload.Status.Generation > 1 }) {
		return false
	}
	// A change that seems as old as the workloads was a removal, and what seems an answer to it may be older.
	mayHide := !j.change.isWitnessed && j.change.precedes(j.lastWrite) && !j.change.at.After(j.owner.Created)
	return !j.seen || mayHide
}

func (w *Workload) unaskedScheduling() []string {
	var unasked []string
	for _, key := range w.Workload.Scheduling {
		if w.Of(workload.Setting{Type: workload.PodField, Key: key}) == nil {
			unasked = append(unasked, key)
		}
	}
	return unasked
}

// unwrittenSinceRemoval wants a write of each workload in whose part the field lay. For any other field, one write will do.
func (j judging) unwrittenSinceRemoval(removed string) *Workload {
	isInPart := func(w *Workload) bool {
		count := w.Location(workload.Setting{Type: workload.Replicas}).Path
		return len(count) > 2 && strings.HasPrefix(removed+".", count[:len(count)-1].String()+".")
	}
	for _, w := range j.concerned {
		if isInPart(w) && !j.change.isFollowedBy(w.Workload) {
			return w
		}
	}
	if len(j.concerned) == 0 || j.hasWrittenAWorkload() || slices.ContainsFunc(j.Workloads, isInPart) {
		return nil
	}
	return j.concerned[0]
}

func (j judging) applied() Verdict {
	verdict := Verdict{State: Applied, Message: "its workloads have what it asks for, as far as that can be compared"}
	if !j.seen {
		verdict.Caveats = append(verdict.Caveats, unseen+", which is over an hour old")
	}
	if j.guessed != nil {
		note := cmp.Or(j.guessed.Note, "that field may be about something else, or the operator may adjust it")
		verdict.Caveats = append(verdict.Caveats, fmt.Sprintf("%s; %s", j.guessed, note))
	}
	for _, w := range j.concerned {
		if j.change.isFollowedBy(w.Workload) {
			verdict.Written++
		}
	}
	return verdict
}
