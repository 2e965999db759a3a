package chain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// State is where an owner stands. docs/owners.md describes each.
type State string

// The states, in the order in which they are tried.
const (
	Missing     State = "Missing"
	Paused      State = "Paused"
	Failing     State = "Failing"
	Pending     State = "Pending"
	Settling    State = "Settling"
	Unconfirmed State = "Unconfirmed"
	Applied     State = "Applied"
)

const (
	// DefaultSettle is how long things must be quiet before an operator counts as finished.
	DefaultSettle = 30 * time.Second
	// maxStepTime is how long one step of a rollout may take before the rollout no longer counts as advancing.
	maxStepTime = 10 * time.Minute
)

// Verdict is a release's or an owner's state, and the evidence for it.
type Verdict struct {
	State State
	// Message says why, with the owner as "it".
	Message string
	// Cause tells apart the ways into the state. It is zero where the state says enough.
	Cause Cause
	// Difference is the link that decided the state, or nil.
	Difference *Link
	// Workload is the one that the message is about, if any. For a release it is the source or object that holds it up.
	Workload object.Ref
	// Caveats say what could not be checked for an Applied owner.
	Caveats []string
	// Written counts the workloads and generated owners that the operator has written since the change.
	Written int
	// SettlesAt is when Settling ends, if nothing else happens.
	SettlesAt time.Time
	// QuietSince is the latest of the owner's change, the operator's last write, and the last pod turning ready.
	QuietSince time.Time

	// LastChange is the newest change in the owner's record, or nil.
	LastChange *rolloutcheck.Change
	// Record is the RolloutCheck on which a person can accept that change.
	// It is set only for a verdict that has lasted, and may be a false alarm.
	Record object.Ref

	// brief and briefCaveats are Message and Caveats without the free text of the owner's status.
	brief        string
	briefCaveats []string
	// onTimeout is what a Settling owner becomes when the caller's time runs out. With nil it becomes Unconfirmed.
	onTimeout *Verdict
}

// Cause tells apart the ways into one state that call for different advice.
type Cause int

// The causes.
const (
	ByStatus          Cause = iota + 1 // the object's own status says so
	ByRefusal                          // the API server refused the operator's update
	ByLeftover                         // something that is no longer asked for still exists
	ByTerminatingPods                  // a deleted workload still has pods
	ByRemoval                          // the operator may have ignored a removed field
	ByAcceptance                       // a person has accepted the generation
	ByTimeout                          // there was no time to settle
	ByUnread                           // something may not be read, which --strict=false lets pass
	ByFailedRead                       // a read failed, which no flag lets pass
	ByRollback                         // Flux has rolled the release back
	ByRequest                          // a requested reconcile or refresh has not finished
	ByRoutine                          // Flux runs its reconcile of each interval
	ByDrift                            // Argo CD calls the Application OutOfSync
	ByRevision                         // the release is not at the wanted revision
	BySource                           // the release's source is missing, suspended or failing
	ByValues                           // the release's values have changed since its last reconcile
)

func because(state State, format string, args ...any) *Verdict {
	return &Verdict{State: state, Message: fmt.Sprintf(format, args...)}
}

func (v *Verdict) by(cause Cause) *Verdict {
	v.Cause = cause
	return v
}

func (v *Verdict) about(ref object.Ref) *Verdict {
	v.Workload = ref
	return v
}

// over names the difference that decided the state. It accepts nil.
func (v *Verdict) over(difference *Link) *Verdict {
	if difference != nil {
		v.Difference, v.Workload = difference, difference.Workload
	}
	return v
}

// Brief is the message for the guard to store and to show widely.
// It quotes no free text of the owner's status, which may hold a password.
func (v Verdict) Brief() string { return cmp.Or(v.brief, v.Message) }

func (v Verdict) atTimeout() Verdict {
	switch {
	case v.onTimeout != nil:
		return *v.onTimeout
	case v.State == Settling:
		v.State, v.Cause = Unconfirmed, ByTimeout
		v.Message = "there was no time to see whether its operator writes anything more"
	}
	return v
}

func (v Verdict) reason() workload.Reason {
	switch {
	case v.Cause == ByFailedRead:
		return NotRead
	case v.State == Paused:
		return OwnerPaused
	case v.State == Failing:
		return OwnerFailing
	case v.State == Unconfirmed:
		return OwnerUnconfirmed
	}
	return OwnerNotApplied
}

func (v Verdict) releaseReason() workload.Reason {
	switch {
	case v.Cause == ByFailedRead:
		return NotRead
	case v.State == Paused:
		return ReleaseSuspended
	case v.Cause == ByRollback:
		return ReleaseRolledBack
	case v.Cause == ByDrift, v.Cause == ByLeftover:
		return ReleaseOutOfSync
	case v.State == Failing:
		return ReleaseFailing
	}
	return ReleaseNotApplied
}

// ownerFacts is all that is known of one owner. assessOwner gathers the facts, and verdict derives the state from them.
type ownerFacts struct {
	options Options
	now     time.Time
	owner   owner.Owner
	// node is the owner's. Its children are the workloads, the groups of pods and the generated owners.
	node *Node

	// workloads leaves out those that a newer workload has superseded.
	workloads []*Workload
	// unlistedKinds are those that the source could not list. unreadKinds leaves out those that a saved file lacks,
	// as a file with no Deployment in it is taken to mean that the owner has none.
	unlistedKinds, unreadKinds []*workload.Kind
	// generated has the owners that this one generates, and generatedErr says why they could not be listed.
	generated    []*Node
	generatedErr error
	// podsErr says why the pods that the owner may control directly could not be listed.
	podsErr error

	// record is nil for an owner that has none.
	record     *record
	lastChange datedChange
	remembered ownerMemory
	// isChangeSeen is true if something shows that the operator has seen the last change, or if no workload needs it.
	isChangeSeen bool
	// quietSince is Verdict.QuietSince.
	quietSince time.Time
	// deletedWorkload is one that is gone while its pods still terminate, or nil.
	deletedWorkload *object.Ref

	// judged has the workloads that the verdict is for: all of them, or with isForOneWorkload the one that was named.
	judged           []*Workload
	isForOneWorkload bool
	// sureDifference and guessedDifference are the first of each sort among the judged workloads, or nil.
	sureDifference, guessedDifference *Link
}

func (f *ownerFacts) hasChildren() bool { return f.node.Children != nil }

// allWorkloads also has the workloads of the generated owners.
func (f *ownerFacts) allWorkloads() []*Workload {
	all := slices.Clip(f.workloads)
	for _, generated := range f.generated {
		for node := range generated.All {
			if node.Workload != nil {
				all = append(all, node.Workload)
			}
		}
	}
	return all
}

// usesOnlyTemplates is true of an owner such as a RayCluster or a CloneSet.
// All its pods are compared with its own pod templates, so none of its fields needs a tie.
func (f *ownerFacts) usesOnlyTemplates() bool {
	needsTies := func(w *Workload) bool { return w.group == nil || w.group.isTied }
	return f.workloads != nil && !slices.ContainsFunc(f.workloads, needsTies)
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// verdict is the one rule for an owner's state: the first row that fits decides. It works on a copy of the facts.
func (f ownerFacts) verdict() Verdict {
	f.sureDifference = firstDifference(f.judged, func(link Link) bool { return !link.Guess && !link.needsClaims })
	f.guessedDifference = firstDifference(f.judged, func(link Link) bool { return link.Guess })
	found := firstOf(f.unreadOwner, f.accepted, f.missing, f.paused, f.failing, f.pending, f.failedRead)
	if found != nil {
		return f.withHistory(*found)
	}
	settled := f.withHistory(*firstOf(f.unconfirmed, f.applied))
	if settling := f.settling(settled); settling != nil {
		return f.withHistory(*settling)
	}
	return settled
}

func firstOf(rows ...func() *Verdict) *Verdict {
	for _, row := range rows {
		if found := row(); found != nil {
			return found
		}
	}
	return nil
}

func (f *ownerFacts) withHistory(verdict Verdict) Verdict {
	verdict.QuietSince, verdict.LastChange = f.quietSince, f.record.lastChange()
	if verdict.LastChange != nil && f.mayBeFalseAlarm(verdict) {
		verdict.Record = f.record.stored.Ref()
	}
	return verdict
}

// mayBeFalseAlarm decides whether a person is offered to accept the change. The offer would mislead while
// the operator is visibly at work, where a missing right or a pause holds the owner, and once it has been taken.
func (f *ownerFacts) mayBeFalseAlarm(verdict Verdict) bool {
	isHeld := slices.Contains([]State{Missing, Failing, Pending, Unconfirmed}, verdict.State)
	isUnread := verdict.Cause == ByUnread || verdict.Cause == ByFailedRead
	isQuiet := !f.isRolloutAdvancing() && f.now.Sub(f.quietSince) >= f.options.Settle
	return isHeld && isQuiet && !isUnread && !f.owner.Terminating && !f.isAccepted()
}
