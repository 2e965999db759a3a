package chain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// This file has the rows of the table "The owner's state" in docs/owners.md. A row returns nil where it does not fit.

func (f *ownerFacts) unreadOwner() *Verdict {
	switch {
	case f.owner.Presence != owner.Unread:
		return nil
	case HasFailed(f.node.Err):
		return f.failedRead()
	}
	// A right that is lost while wait runs is a failed read. The owner had workloads, and they may not be done.
	if f.options.Memory.hadWorkloads(f.node.Ref) {
		return because(Unconfirmed, "it could not be read").by(ByFailedRead)
	}
	return because(Unconfirmed, "it could not be read").by(ByUnread)
}

func (f *ownerFacts) failedRead() *Verdict { return failedRead(f.node.Unread) }

// accepted clears all that held the owner itself when its change was accepted. It says nothing of the rollouts.
func (f *ownerFacts) accepted() *Verdict {
	if !f.isAccepted() || f.failedRead() != nil {
		return nil
	}
	if fault := f.faultSinceAcceptance(); fault != nil {
		return fault
	}
	user := f.record.acceptedBy()
	verdict := because(Applied, "%s has accepted generation %d", user, f.record.stored.Accepted())
	verdict.Caveats = []string{
		"its latest change was accepted by hand, by " + user + ", so only its rollouts were checked",
	}
	verdict.briefCaveats = verdict.Caveats
	return verdict.by(ByAcceptance)
}

func (f *ownerFacts) missing() *Verdict {
	mayHaveMoreElsewhere := f.options.OneNamespace != "" && f.owner.Ref.Namespace == ""
	switch {
	case f.owner.Gone():
		return because(Missing, "it is gone")
	case f.owner.Terminating:
		return because(Missing, "it is being deleted")
	case f.isForOneWorkload, f.owner.Stopped:
		return nil
	case !f.hasChildren():
		return f.missingAll()
	case len(f.workloads) == 0, f.usesOnlyTemplates(), mayHaveMoreElsewhere:
		return nil
	}
	if count := f.node.Tree.Lost(f.unlistedKinds); count != nil {
		return because(Missing, "no workload was found for its %s", finding.Name(count.String()))
	}
	return nil
}

// missingAll tells an owner that lacks its workloads from a KafkaTopic or a ScaledObject, which need none.
func (f *ownerFacts) missingAll() *Verdict {
	complaints := f.complaints()
	switch {
	case f.mayHaveUnreadWorkloads(), f.owner.AsksForNoPods():
		return nil
	case f.isSurelyAnOwner() && len(complaints) > 0:
		return f.quoting(because(Missing, "it has no workload yet, and reports"), complaints[0])
	case f.isSurelyAnOwner():
		return because(Missing, "it has no workload yet")
	case f.owner.HasSettings() && !f.owner.SaysDone && len(complaints) == 0 && !f.options.IgnoresHealth:
		return because(Missing, "it has no workload yet, and no status that says done")
	}
	return nil
}

// isSurelyAnOwner is true of a resource that runs pods: it has or had workloads, its kind has a profile or is
// built in, or its spec has both a count and an image.
func (f *ownerFacts) isSurelyAnOwner() bool {
	ref := f.node.Ref
	hasWorkloads := f.hasChildren() || len(f.remembered.workloads) > 0
	return hasWorkloads || f.options.Catalog.Knows(ref.GroupKind()) || !ref.IsCustom() || f.owner.DescribesPods()
}

// mayHaveUnreadWorkloads is false of a ready KafkaTopic, whatever could not be listed.
func (f *ownerFacts) mayHaveUnreadWorkloads() bool {
	mayAwaitWorkloads := f.owner.HasSettings() && !f.owner.SaysDone
	mayOwn := f.isSurelyAnOwner() || mayAwaitWorkloads
	return mayOwn && !f.isForOneWorkload && f.whatIsUnread() != ""
}

// whatIsUnread says which of the owner's workloads may be unknown, or returns "".
func (f *ownerFacts) whatIsUnread() string {
	// The Deployments beside a Kafka say nothing of its brokers, and a CloneSet has nothing but its pods.
	hasOnlyPods := f.owner.IsPodSet && !f.hasChildren()
	needsPods := f.node.Tree.Reference.Profile.RunsPods.IsTrue() || hasOnlyPods
	switch {
	case f.unreadKinds != nil:
		plural := func(kind *workload.Kind) string { return kind.Name + "s" }
		return "its " + text.Fold(f.unreadKinds, 60, plural) + " may not be read"
	case f.generatedErr != nil:
		return text.Clip(f.generatedErr.Error(), finding.MaxMessage)
	case f.podsErr != nil && needsPods:
		return "its pods were not read"
	case !f.hasChildren() && len(f.unlistedKinds) == len(workload.Kinds):
		return "its workloads were not read" // the owner was saved to a file alone
	}
	return ""
}

// isPaused counts a field such as spec.paused that no profile names, except under --ignore-owner-conditions.
func (f *ownerFacts) isPaused() bool {
	seemsPaused := f.owner.SeemsPausedBy != "" && !f.options.IgnoresHealth
	return f.owner.Paused() || seemsPaused
}

// paused does not fit a paused owner whose workloads are up to date.
func (f *ownerFacts) paused() *Verdict {
	difference := cmp.Or(f.sureDifference, firstDifference(f.judged, func(Link) bool { return true }))
	switch {
	case !f.isPaused():
		return nil
	case difference != nil:
		return because(Paused, "%s", difference).over(difference)
	case f.isUnobserved():
		return f.unobserved(Paused)
	case !f.isChangeSeen:
		return because(Paused, unseen)
	}
	return nil
}

const unseen = "nothing shows that its operator has seen the latest change"

// reportsGeneration is true of an owner with an observedGeneration. After a restore from a backup that number may
// lie ahead of the generation for good, so --ignore-owner-conditions leaves such a one out.
func (f *ownerFacts) reportsGeneration() bool {
	isIgnored := f.options.IgnoresHealth && f.owner.Observed > f.owner.Generation
	return f.owner.ReportsGeneration && !isIgnored
}

func (f *ownerFacts) isUnobserved() bool { return f.reportsGeneration() && f.owner.Unobserved() }

func (f *ownerFacts) unobserved(state State) *Verdict {
	const message = "it is at generation %d, and its operator has seen generation %d"
	return because(state, message, f.owner.Generation, f.owner.Observed)
}

// failing excuses a complaint such as Ready=False while the pods roll, or while none is asked for.
func (f *ownerFacts) failing() *Verdict {
	for _, w := range f.judged {
		if w.Refusal != nil {
			return because(Failing, "the API server refused its operator's update of %s", finding.Name(w.Ref.Name)).
				by(ByRefusal).about(w.Ref).over(f.sureDifference)
		}
	}
	if f.complaints() == nil {
		return nil
	}
	mayBeUnready := f.isRolloutAdvancing() || f.isScaledToZero()
	for _, complaint := range f.owner.Failing {
		if !mayBeUnready || !complaint.MayPass(f.node.Tree.Reference.Profile) {
			return f.quoting(because(Failing, "it reports"), complaint).over(f.sureDifference)
		}
	}
	return nil
}

func (f *ownerFacts) pending() *Verdict {
	switch {
	case f.isUnobserved():
		return f.unobserved(Pending)
	case f.sureDifference != nil:
		return because(Pending, "%s", f.sureDifference).over(f.sureDifference)
	}
	return firstOf(f.leftover, f.atWork, f.unverified)
}

// leftover holds an owner that still has pods of a workload which it no longer asks for.
func (f *ownerFacts) leftover() *Verdict {
	if f.isForOneWorkload {
		return nil
	}
	if leftover := f.node.Tree.Leftover(); leftover != nil {
		w := leftover.Workload
		return because(Pending, "%s matches no entry of %s, and still has %s", finding.Name(w.Ref.Name),
			finding.Name(leftover.List.String()), text.Count(w.Plan.Replicas, "pod")).by(ByLeftover).about(w.Ref)
	}
	if f.deletedWorkload != nil {
		name := finding.Name(f.deletedWorkload.Name)
		return because(Pending, "%s was deleted, and its pods are still terminating", name).by(ByTerminatingPods)
	}
	return nil
}

// atWork also takes the complaints that failing has excused. Ready=False in a rollout is no fault, but is not done.
// A paused owner may say phase=Paused for good, and the row paused has already judged it.
func (f *ownerFacts) atWork() *Verdict {
	complaints, guess := f.complaints(), f.guessedDifference
	switch {
	case len(complaints) == 0, f.isScaledToZero(), f.owner.Paused():
		return nil
	case guess != nil:
		return f.quoting(because(Pending, "%s, and its status says", guess), complaints[0]).over(guess)
	}
	return f.quoting(because(Pending, "its status says"), complaints[0])
}

// unverified fits the one difference that is neither sure nor a guess: a claim template whose claims may not be read.
func (f *ownerFacts) unverified() *Verdict {
	size := firstDifference(f.judged, func(link Link) bool { return !link.Guess })
	if size == nil {
		return nil
	}
	return because(Pending, "%s, and the claims may not be read", size).by(ByUnread).over(size)
}

func (f *ownerFacts) unconfirmed() *Verdict {
	if f.mayHaveUnreadWorkloads() {
		// --strict=false may not pass an owner of which no workload could be listed, or of which one has vanished.
		isNoneListed := !f.hasChildren() && f.unreadKinds != nil
		if isNoneListed || f.remembered.hasLostAWorkload {
			return because(Unconfirmed, "%s", f.whatIsUnread()).by(ByFailedRead)
		}
		return because(Unconfirmed, "%s", f.whatIsUnread()).by(ByUnread)
	}
	return firstOf(f.notFollowed, f.neverFollowed, f.notSeen)
}

// notFollowed fits where the record shows that a field has changed, and its setting has not.
func (f *ownerFacts) notFollowed() *Verdict {
	const message = "something was changed or removed in %s, and %s has not followed: its %s is as before"
	for _, w := range f.judged {
		if tie := w.openTie(); tie != nil {
			fields, setting := finding.Name(strings.Join(tie.Fields, " or ")), finding.Name(settingOf(*tie).Title())
			return because(Unconfirmed, message, fields, finding.Name(w.Ref.Name), setting).by(ByRemoval).about(w.Ref)
		}
	}
	return nil
}

// neverFollowed catches an ignored removal without a record. The owner is at generation 2, its managedFields still
// have the time of its creation, and every workload is at generation 1. So no write has answered the change.
func (f *ownerFacts) neverFollowed() *Verdict {
	of := f.owner
	isRewritten := func(w *Workload) bool { return w.Status.Generation > 1 }
	switch {
	case of.ReportsGeneration, of.OperatorMovesGeneration:
		return nil
	case f.lastChange.isTimeSure, f.lastChange.at.After(of.Created):
		return nil
	case len(f.judged) == 0, slices.ContainsFunc(f.judged, isRewritten):
		return nil
	}
	w := f.judged[0]
	verdict := because(Unconfirmed, "it is at generation %d, and its operator has not written %s since it made it",
		of.Generation, finding.Name(w.Ref.Name))
	if unasked := w.unaskedScheduling(); unasked != nil {
		verdict.Message += "; that has " + strings.Join(unasked, " and ") + ", which the owner does not ask for"
	}
	return verdict.by(ByRemoval).about(w.Ref)
}

// unaskedScheduling returns the pod fields, such as tolerations, that the workload has and the owner does not.
func (w *Workload) unaskedScheduling() []string {
	var unasked []string
	for _, key := range w.Scheduling {
		if w.Ties.Of(workload.Setting{Type: workload.PodField, Key: key}) == nil {
			unasked = append(unasked, key)
		}
	}
	return unasked
}

func (f *ownerFacts) notSeen() *Verdict {
	switch {
	case f.isChangeSeen:
		return nil
	case f.guessedDifference != nil:
		return because(Unconfirmed, "%s, and %s", unseen, f.guessedDifference).over(f.guessedDifference)
	}
	return because(Unconfirmed, unseen)
}

func (f *ownerFacts) applied() *Verdict {
	verdict := because(Applied, "its workloads have what it asks for, as far as that can be compared")
	if !f.hasChildren() {
		verdict.Message = "its status does not complain"
	}
	verdict.Written = f.countWritten(f.lastChange.at)
	return f.withCaveats(verdict)
}
