package chain

import (
	"cmp"
	"errors"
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
	// advancesFor is how long after its last step a rollout still counts as advancing.
	advancesFor = 10 * time.Minute
)

// Verdict is a release's or an owner's state, and the evidence for it.
type Verdict struct {
	State State
	// Message says why, with the owner as "it".
	Message string
	// Cause is the row's clause that fitted.
	Cause Cause
	// Difference is the link that decided the state, or nil.
	Difference *Link
	// Workload is the one that the message is about, if any. For a release it is the source or the object that holds it.
	Workload object.Ref
	// Caveats are what an Applied owner is not vouched for in.
	Caveats []string
	// Written counts the workloads and generated owners that the operator has written since the change.
	Written int
	// SettlesAt is when Settling ends, if nothing else happens.
	SettlesAt time.Time
	// QuietSince is the latest of the owner's change, the operator's last write, and the last pod turning ready.
	QuietSince time.Time

	// LastChange is the newest in the owner's record, or nil.
	LastChange *rolloutcheck.Change
	// Record is where a person can accept that change. It is set only for a verdict that has lasted, and may be a false alarm.
	Record object.Ref

	// brief is Message without the owner's free text, where that quotes any.
	brief        string
	briefCaveats []string
	// withNoTime is the verdict of an owner that settles only in case of a change that has left no trace.
	withNoTime *Verdict
}

// Cause tells apart the ways into one state that call for different advice.
type Cause int

// The causes. ByUnread is for what may not be read, and ByFailedRead for what no flag lets pass.
const (
	ByStatus Cause = iota + 1
	ByRefusal
	ByLeftover
	ByTerminatingPods
	ByRemoval
	ByAcceptance
	ByTimeout
	ByUnread
	ByFailedRead
	// The rest are a release's. ByRoutine is Flux's reconcile at each interval, and ByDrift is Argo CD's OutOfSync.
	ByRollback
	ByRequest
	ByRoutine
	ByDrift
	ByRevision
	BySource
	ByValues
)

// Brief is the message for what the guard stores and shows widely. It quotes no free text, which may hold a password.
func (v Verdict) Brief() string { return cmp.Or(v.brief, v.Message) }

func (v Verdict) atTimeout() Verdict {
	switch {
	case v.withNoTime != nil:
		return *v.withNoTime
	case v.State == Settling:
		v.State, v.Cause, v.Message = Unconfirmed, ByTimeout, "there was no time to see whether its operator writes anything more"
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

// judging is an owner with the facts that the rows rest on.
type judging struct {
	Options
	*owner.Tree
	node  *Node
	owner owner.Owner
	now   time.Time

	// workloads leaves out those that a newer one has superseded.
	workloads    []*Workload
	unlisted     []unlistedKind
	generated    []*Node
	generatedErr error
	// podsErr is why the pods that it may control itself were not read.
	podsErr error

	// record is nil for an owner that has none.
	record     *record
	change     lastChange
	past       recollection
	seen       bool
	quietSince time.Time
	// deleted is a workload that is gone while its pods are not, or nil.
	deleted *object.Ref

	// concerned is all of the workloads, or the one that a verdict is asked for.
	concerned []*Workload
	isOfOne   bool
	// proven and guessed are the first differences of each kind, or nil.
	proven, guessed *Link
}

// unlistedKind is a kind of workload that the source did not give.
type unlistedKind struct {
	*workload.Kind
	err error
}

// unreadKinds takes a file's word that the owner has no workload of a kind which is not in it.
func (j *judging) unreadKinds() []*workload.Kind {
	var kinds []*workload.Kind
	for _, kind := range j.unlisted {
		if !errors.Is(kind.err, ErrNotSaved) {
			kinds = append(kinds, kind.Kind)
		}
	}
	return kinds
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// verdict is the one rule for an owner's state: the first row that fits decides.
func (j judging) verdict(concerned []*Workload) Verdict {
	j.concerned = concerned
	j.proven = firstDifference(concerned, func(link Link) bool { return !link.Guess && !link.needsClaims })
	j.guessed = firstDifference(concerned, func(link Link) bool { return link.Guess })
	if found := firstOf(j.unreadOwner, j.accepted, j.missing, j.paused, j.failing, j.pending, j.failedRead); found != nil {
		return j.complete(*found)
	}
	settled := j.complete(*firstOf(j.unconfirmed, j.applied))
	if settling := j.settling(settled); settling != nil {
		return j.complete(*settling)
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

func (j *judging) complete(verdict Verdict) Verdict {
	verdict.QuietSince, verdict.LastChange = j.quietSince, j.record.lastChange()
	if verdict.LastChange != nil && j.mayBeFalseAlarm(verdict) {
		verdict.Record = j.record.stored.Ref()
	}
	if verdict.Difference != nil {
		verdict.Workload = verdict.Difference.Workload
	}
	return verdict
}

// all returns the owner's workloads, and those of the owners that it generates.
func (j *judging) all() []*Workload {
	all := slices.Clip(j.workloads)
	for _, generated := range j.generated {
		for node := range generated.All {
			if node.Workload != nil {
				all = append(all, node.Workload)
			}
		}
	}
	return all
}

// isByTemplates is true if all of the owner's pods are compared with its own templates, so that no field needs a tie.
func (j *judging) isByTemplates() bool {
	return j.workloads != nil && !slices.ContainsFunc(j.workloads, func(w *Workload) bool { return w.group == nil || w.group.isTied })
}

// mayBeFalseAlarm is false while the operator is visibly at work, and of what a right or a resume would mend.
func (j *judging) mayBeFalseAlarm(verdict Verdict) bool {
	isDoubt := slices.Contains([]State{Missing, Failing, Pending, Unconfirmed}, verdict.State)
	isUnread := verdict.Cause == ByUnread || verdict.Cause == ByFailedRead
	return isDoubt && !isUnread && !j.owner.Terminating && !j.advances() && j.now.Sub(j.quietSince) >= j.Settle
}
