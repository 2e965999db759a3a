package chain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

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

// quoting ends the message in a complaint of the owner's. A phase alone seldom says why, so a condition that does follows it.
func (j *judging) quoting(v *Verdict, complaint owner.Condition) *Verdict {
	quoted := []owner.Condition{complaint}
	others := slices.Concat(j.owner.Failing, j.owner.AtWork, j.owner.OtherFalse)
	why := slices.IndexFunc(others, func(other owner.Condition) bool { return other.Message != "" })
	if complaint.Message == "" && why >= 0 {
		quoted = append(quoted, others[why])
	}
	v.brief = v.Message + " " + text.Fold(quoted, math.MaxInt, owner.Condition.Brief)
	v.Message += " " + text.Fold(quoted, math.MaxInt, owner.Condition.String)
	return v.by(ByStatus, object.Ref{})
}

// complaints leaves the owner's health out where that was asked for, and out of the verdict on one workload.
func (j *judging) complaints() []owner.Condition {
	if j.IgnoresHealth || j.isOfOne {
		return nil
	}
	return slices.Concat(j.owner.Failing, j.owner.AtWork)
}

func (j *judging) unreadOwner() *Verdict {
	switch {
	case j.owner.Presence != owner.Unread:
		return nil
	case HasFailed(j.node.Err):
		return j.failedRead()
	}
	return because(Unconfirmed, nil, "it could not be read").by(causeOfUnread(j.Memory.hadWorkloads(j.Reference.Ref)), object.Ref{})
}

// causeOfUnread lets no flag pass an owner that has dropped out of sight while a gate waited, or of which no workload was ever in sight.
func causeOfUnread(isOutOfSight bool) Cause {
	if isOutOfSight {
		return ByFailedRead
	}
	return ByUnread
}

func (j *judging) failedRead() *Verdict { return failedRead(j.node.Unread) }

// accepted clears all that holds the owner itself. It says nothing of the rollouts.
func (j *judging) accepted() *Verdict {
	if !j.isAccepted() || j.failedRead() != nil {
		return nil
	}
	verdict := because(Applied, nil, "%s has accepted generation %d", j.record.acceptedBy(), j.record.stored.Accepted())
	verdict.Caveats = []string{"its latest change was accepted by hand, by " + j.record.acceptedBy() + ", so only its rollouts were checked"}
	verdict.briefCaveats = verdict.Caveats
	return verdict.by(ByAcceptance, object.Ref{})
}

func (j *judging) missing() *Verdict {
	switch {
	case j.owner.Gone():
		return because(Missing, nil, "it is gone")
	case j.owner.Terminating:
		return because(Missing, nil, "it is being deleted")
	case j.isOfOne, j.owner.Stopped:
		return nil
	case j.node.Children == nil:
		return j.missingAll()
	case len(j.workloads) == 0, j.isByTemplates(), j.OneNamespace != "" && j.owner.Ref.Namespace == "":
		return nil
	}
	var unlisted []*workload.Kind
	for _, kind := range j.unlisted {
		unlisted = append(unlisted, kind.Kind)
	}
	if count := j.Lost(unlisted); count != nil {
		return because(Missing, nil, "no workload was found for its %s", finding.Name(count.String()))
	}
	return nil
}

// missingAll tells an owner that lacks its workloads from a KafkaTopic or a ScaledObject, which need none.
func (j *judging) missingAll() *Verdict {
	complaints := j.complaints()
	switch {
	case j.mayHaveUnreadWorkloads(), j.owner.AsksForNoPods():
		return nil
	case j.isSurelyAnOwner() && len(complaints) > 0:
		return j.quoting(because(Missing, nil, "it has no workload yet, and reports"), complaints[0])
	case j.isSurelyAnOwner():
		return because(Missing, nil, "it has no workload yet")
	case j.owner.HasSettings() && !j.owner.SaysDone && len(complaints) == 0 && !j.IgnoresHealth:
		return because(Missing, nil, "it has no workload yet, and no status that says done")
	}
	return nil
}

func (j *judging) isSurelyAnOwner() bool {
	ref := j.Reference.Ref
	hasWorkloads := j.node.Children != nil || len(j.past.workloads) > 0
	return hasWorkloads || j.Catalog.Knows(ref.GroupKind()) || !ref.IsCustom() || j.owner.DescribesPods()
}

// mayHaveUnreadWorkloads takes a file for whole, unless it has none of the owner's workloads.
func (j *judging) mayHaveUnreadWorkloads() bool {
	isUnread := j.unreadKinds() != nil || j.generatedErr != nil || j.node.Children == nil && len(j.unlisted) == len(workload.Kinds)
	mayOwn := j.isSurelyAnOwner() || j.owner.HasSettings() && !j.owner.SaysDone
	return (isUnread || j.lacksItsPods()) && mayOwn && !j.isOfOne
}

// lacksItsPods is true where the pods were not read, and no built-in workload can speak for them.
func (j *judging) lacksItsPods() bool {
	return j.podsErr != nil && (j.Reference.Profile.RunsPods.IsTrue() || j.owner.IsPodSet && j.node.Children == nil)
}

func isPaused(of owner.Owner) bool { return of.Paused() || of.SeemsPausedBy != "" }

func (j *judging) isPaused() bool {
	return j.owner.Paused() || isPaused(j.owner) && !j.IgnoresHealth
}

func (j *judging) paused() *Verdict {
	difference := cmp.Or(j.proven, j.unverifiedSize(), j.guessed)
	switch {
	case !j.isPaused():
		return nil
	case difference != nil:
		return because(Paused, difference, "%s", difference)
	case j.isUnobserved():
		return because(Paused, nil, "%s", j.unobserved())
	case !j.seen && j.node.Children != nil:
		return because(Paused, nil, unseen)
	}
	return nil
}

const unseen = "nothing shows that its operator has seen the latest change"

// reportsGeneration leaves out a generation that lies ahead, if the owner's health is to be left out.
func (j *judging) reportsGeneration() bool {
	return j.owner.ReportsGeneration && (j.owner.Observed <= j.owner.Generation || !j.IgnoresHealth)
}

func (j *judging) isUnobserved() bool { return j.reportsGeneration() && j.owner.Unobserved() }

func (j *judging) unobserved() string {
	return fmt.Sprintf("it is at generation %d, and its operator has seen generation %d", j.owner.Generation, j.owner.Observed)
}

func (j *judging) failing() *Verdict {
	for _, w := range j.concerned {
		if w.Refusal != nil {
			return because(Failing, j.proven, "the API server refused its operator's update of %s", finding.Name(w.Ref.Name)).by(ByRefusal, w.Ref)
		}
	}
	if j.complaints() == nil {
		return nil
	}
	for _, complaint := range j.owner.Failing {
		isExcused := complaint.MayPass(j.Reference.Profile) && (j.advances() || j.isAtRestOnPurpose())
		if !isExcused {
			return j.quoting(because(Failing, j.proven, "it reports"), complaint)
		}
	}
	return nil
}

func (j *judging) isAtRestOnPurpose() bool {
	hasPods := slices.ContainsFunc(j.all(), func(w *Workload) bool { return w.Plan.Replicas > 0 })
	return !hasPods && j.owner.AsksForNoPods() && j.isSurelyAnOwner()
}

// advances is true while a rollout is under way, has moved lately, and has no pod that fails.
func (j *judging) advances() bool {
	isRolling := false
	for _, w := range j.all() {
		if slices.ContainsFunc(w.Evidence.Pods, workload.Pod.Fails) {
			return false
		}
		isRolling = isRolling || w.IsRolling() && !w.IsHeld()
	}
	return isRolling && j.now.Sub(j.quietSince) < advancesFor
}

func (j *judging) pending() *Verdict {
	switch {
	case j.isUnobserved():
		return because(Pending, nil, "%s", j.unobserved())
	case j.proven != nil:
		return because(Pending, j.proven, "%s", j.proven)
	}
	return firstOf(j.leftover, j.atWork, j.unverified)
}

func (j *judging) leftover() *Verdict {
	if j.isOfOne {
		return nil
	}
	if leftover := j.Leftover(); leftover != nil {
		w := leftover.Workload
		return because(Pending, nil, "%s matches no entry of %s, and still has %s", finding.Name(w.Ref.Name),
			finding.Name(leftover.List.String()), text.Count(w.Plan.Replicas, "pod")).by(ByLeftover, w.Ref)
	}
	if j.deleted != nil {
		return because(Pending, nil, "%s was deleted, and its pods are still terminating", finding.Name(j.deleted.Name)).
			by(ByTerminatingPods, object.Ref{})
	}
	return nil
}

// atWork also takes the failures that a rollout under way has excused. They are no fault, but the owner is not done either.
func (j *judging) atWork() *Verdict {
	complaints := j.complaints()
	switch {
	case len(complaints) == 0, j.isAtRestOnPurpose(), j.owner.Paused():
		return nil
	case j.guessed != nil:
		return j.quoting(because(Pending, j.guessed, "%s, and its status says", j.guessed), complaints[0])
	}
	return j.quoting(because(Pending, nil, "its status says"), complaints[0])
}

func (j *judging) unverifiedSize() *Link {
	return firstDifference(j.concerned, func(link Link) bool { return link.needsClaims && !link.Guess })
}

func (j *judging) unverified() *Verdict {
	size := j.unverifiedSize()
	if size == nil {
		return nil
	}
	return because(Pending, size, "%s, and the claims may not be read", size).by(ByUnread, size.Workload)
}

func (j *judging) unconfirmed() *Verdict {
	open := slices.IndexFunc(j.concerned, func(w *Workload) bool { return w.openTie() != nil })
	switch {
	case j.mayHaveUnreadWorkloads():
		isOutOfSight := j.past.hasLostAWorkload || j.node.Children == nil && j.unreadKinds() != nil
		return because(Unconfirmed, nil, "%s", j.whatIsUnread()).by(causeOfUnread(isOutOfSight), object.Ref{})
	case j.node.Children == nil:
		return nil
	case open >= 0:
		w, tie := j.concerned[open], j.concerned[open].openTie()
		return because(Unconfirmed, nil, "something was changed or removed in %s, and %s has not followed: its %s is as before",
			finding.Name(strings.Join(tie.Fields, " or ")), finding.Name(w.Ref.Name), finding.Name(settingOf(*tie).Title())).by(ByRemoval, w.Ref)
	case j.hasNeverBeenFollowed():
		w := j.concerned[0]
		message := fmt.Sprintf("it is at generation %d, and its operator has not written %s since it made it", j.owner.Generation, finding.Name(w.Ref.Name))
		if unasked := w.unaskedScheduling(); unasked != nil {
			message += "; that has " + strings.Join(unasked, " and ") + ", which the owner does not ask for"
		}
		return because(Unconfirmed, nil, "%s", message).by(ByRemoval, w.Ref)
	case !j.seen && j.guessed != nil:
		return because(Unconfirmed, j.guessed, "%s, and %s", unseen, j.guessed)
	case !j.seen:
		return because(Unconfirmed, nil, unseen)
	}
	return nil
}

func (j *judging) whatIsUnread() string {
	switch kinds := j.unreadKinds(); {
	case kinds != nil:
		return "its " + text.Fold(kinds, 60, func(kind *workload.Kind) string { return kind.Name + "s" }) + " may not be read"
	case j.generatedErr != nil:
		return text.Clip(j.generatedErr.Error(), finding.MaxMessage)
	case j.lacksItsPods():
		return "its pods were not read"
	}
	return "its workloads were not read"
}

// hasNeverBeenFollowed is true of an owner whose last change left no time, as a removal does, and whose workloads
// are as they were made. The writes that seem to answer that change are then those that made them.
func (j *judging) hasNeverBeenFollowed() bool {
	if j.owner.Generation <= 1 || j.owner.ReportsGeneration || j.owner.OperatorMovesGeneration || len(j.concerned) == 0 {
		return false
	}
	if slices.ContainsFunc(j.concerned, func(w *Workload) bool { return w.Status.Generation > 1 }) {
		return false
	}
	return !j.change.isWitnessed && !j.change.at.After(j.owner.Created)
}

func (w *Workload) unaskedScheduling() []string {
	var unasked []string
	for _, key := range w.Scheduling {
		if w.Ties.Of(workload.Setting{Type: workload.PodField, Key: key}) == nil {
			unasked = append(unasked, key)
		}
	}
	return unasked
}

func (j *judging) applied() *Verdict {
	verdict := because(Applied, nil, "its workloads have what it asks for, as far as that can be compared")
	if j.node.Children == nil {
		verdict.Message = "its status does not complain"
		verdict.Caveats = append(verdict.Caveats, "it owns no workload that was found")
	}
	if j.guessed != nil {
		note := cmp.Or(j.guessed.Note, "that field may be about something else, or the operator may adjust it")
		verdict.Caveats = append(verdict.Caveats, fmt.Sprintf("%s; %s", j.guessed, note))
	}
	if path := j.changedInVain(); path != "" {
		verdict.Caveats = append(verdict.Caveats, finding.Name(path)+" was changed, and no workload takes that from it; another field may win over it")
	}
	if j.mayHideARemoval() {
		verdict.Caveats = append(verdict.Caveats, "the guard has no record of its last change, so a removal that the operator has ignored would not show")
	}
	if j.record != nil && j.record.isTruncated {
		verdict.Caveats = append(verdict.Caveats, "its record has no room for all its workloads, so a removal that the operator has ignored may not show")
	}
	verdict.briefCaveats = slices.Clone(verdict.Caveats)
	for _, failure := range j.owner.Outweighed {
		verdict.Caveats = append(verdict.Caveats, fmt.Sprintf("beside a success, it also reports %s", failure))
		verdict.briefCaveats = append(verdict.briefCaveats, "beside a success, it also reports "+failure.Brief())
	}
	verdict.Written = j.answered(j.change.at)
	return verdict
}

// mayHideARemoval is true where a gate has no record of the change. Nothing then shows what the owner asked for before.
func (j *judging) mayHideARemoval() bool {
	return j.node.Children != nil && !j.change.isWitnessed && !j.hasEarlierTies() && !j.Memory.started().IsZero()
}

// hasEarlierTies is true if the record is older than the latest change.
func (j *judging) hasEarlierTies() bool { return j.record != nil && len(j.record.changes) > 1 }
