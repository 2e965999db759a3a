package chain

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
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
	// unseenHoldsFor is how long a change that nothing has answered holds a gate. Some changes need no answer.
	unseenHoldsFor = time.Hour
)

// Verdict is an owner's state, and the evidence for it.
type Verdict struct {
	State State
	// Message says why, with the owner as "it".
	Message string
	// Cause is the row's clause that fitted.
	Cause Cause
	// Difference is the link that decided the state, or nil.
	Difference *Link
	// Workload is the one that the message is about, if any.
	Workload object.Ref
	// Caveats are what an Applied owner is not vouched for in.
	Caveats []string
	// IsSeen is true if something shows that the operator has seen the change.
	IsSeen bool
	// Written counts the workloads that the operator has written since the change.
	Written int
	// SettlesAt is when Settling ends, if nothing else happens.
	SettlesAt time.Time
	// QuietSince is the latest of the owner's change, the operator's last write, and the last pod turning ready.
	QuietSince time.Time

	// afterSettling is the verdict of an owner that settles only in case a removal has left no trace.
	afterSettling *Verdict
}

// Cause tells apart the ways into one state that call for different advice.
type Cause int

// The causes.
const (
	ByStatus Cause = iota + 1
	ByRefusal
	ByLeftover
	ByRemoval
	ByUnread
)

// AtTimeout is the verdict when there is no time left to settle.
func (v Verdict) AtTimeout() Verdict {
	switch {
	case v.afterSettling != nil:
		return *v.afterSettling
	case v.State == Settling:
		v.State, v.Message = Unconfirmed, "there was no time to see whether its operator writes anything more"
	}
	return v
}

// judging is a chain with the facts that the rows rest on.
type judging struct {
	*Chain
	Options
	owner       owner.Owner
	now         time.Time
	unreadKinds []*workload.Kind

	change lastChange
	seen   bool
	// lastWrite is the operator's latest to a workload, or to an owner that this one generates.
	lastWrite, quietSince time.Time

	// concerned is all of the workloads, or the one that a verdict is asked for.
	concerned []*Workload
	isOfOne   bool
	// proven and guessed are the first differences of each kind, or nil.
	proven, guessed *Link
}

func newJudging(ctx context.Context, source Source, c *Chain, unreadKinds []*workload.Kind, options Options) *judging {
	j := &judging{Chain: c, Options: options, owner: c.Tree.Owner, now: source.Now(), unreadKinds: unreadKinds}
	if j.owner.Presence != owner.Present {
		return j
	}
	var events []Event
	if j.owner.Generation > 1 || len(c.Workloads) == 0 {
		events, _ = source.Events(ctx, j.owner.Ref) // without them, managedFields give the time
	}
	j.change = lastChangeOf(j.owner, events)

	for _, w := range c.Workloads {
		j.lastWrite = latest(j.lastWrite, w.Workload.Written)
		// An autoscaler moves the generation too, so there it shows nothing of the operator.
		if ref := w.Workload.Ref; j.change.generations != nil && source.IsAutoscaled(ctx, ref) {
			delete(j.change.generations, ref.UID)
		}
		if j.owner.Generation > 1 {
			onWorkload, _ := source.Events(ctx, w.Workload.Ref)
			w.Refusal = j.refusalOf(w.Workload, onWorkload)
		}
	}
	for _, generated := range options.Generated {
		j.lastWrite = latest(j.lastWrite, generated.Tree.Owner.Changed)
	}
	j.quietSince = latest(cmp.Or(j.change.at, j.owner.Created), j.lastWrite)
	for _, w := range j.all() {
		for _, pod := range w.Pods {
			j.quietSince = latest(j.quietSince, pod.ReadySince)
		}
	}
	j.seen = j.isSeen(ctx, source, events)
	return j
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// verdict is the one rule for an owner's state: the first row that fits decides.
func (j judging) verdict(concerned []*Workload) Verdict {
	j.concerned = concerned
	j.proven, j.guessed = firstDifference(concerned, false), firstDifference(concerned, true)
	verdict := j.firstOf(j.missing, j.paused, j.failing, j.pending, j.settling, j.unconfirmed)
	if verdict.State == Applied {
		verdict = j.settlingForRemoval(verdict)
	}
	return verdict
}

func (j judging) firstOf(rows ...func() *Verdict) Verdict {
	verdict := j.applied()
	for _, row := range rows {
		if found := row(); found != nil {
			verdict = *found
			break
		}
	}
	verdict.QuietSince, verdict.IsSeen = j.quietSince, j.seen
	if verdict.Difference != nil {
		verdict.Workload = verdict.Difference.Workload
	}
	return verdict
}

// all returns the owner's workloads, and those of the owners that it generates.
func (j judging) all() []*Workload {
	all := slices.Clip(j.Workloads)
	for _, generated := range j.Generated {
		all = append(all, generated.Workloads...)
	}
	return all
}
