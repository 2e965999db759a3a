package chain

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// datedChange is the time of the owner's last change.
type datedChange struct {
	// at is zero where the time is unknown.
	at time.Time
	// isTimeSure is false where a later removal, which moves no time in managedFields, may be the real last change.
	isTimeSure bool
}

// findLastChange prefers the record to managedFields.
// Those keep one time for each manager, which a new label moves and a removed field does not.
func (f *ownerFacts) findLastChange() datedChange {
	if f.owner.Generation <= 1 {
		return datedChange{at: f.owner.Changed, isTimeSure: true}
	}
	change := datedChange{at: f.owner.Changed}
	if recorded := f.record.lastChange(); recorded != nil {
		change = datedChange{at: recorded.Time.Time, isTimeSure: recorded.User != "" || recorded.Landed}
	}
	return f.options.Memory.correct(f.owner, change, f.now)
}

// withUnseenChange adds the owner's present generation to a record's changes, where the webhook has missed it.
func (f *ownerFacts) withUnseenChange(r *record, all []*workload.Workload) []rolloutcheck.Change {
	of, changes := f.owner, r.changes
	at := cmp.Or(of.Changed, f.now)
	switch {
	case len(changes) == 0:
	case changes[0].Generation == of.Generation, r.stored.Status.Owner.Generation == of.Generation:
		return changes
	case of.Changed.After(changes[0].Time.Time): // managedFields have the time
	case of.OperatorMovesGeneration: // a write of the status has moved the generation
		return changes
	case changes[0].LandedTime.IsZero():
		at = f.now
	default:
		at = firstWriteAfter(changes[0].LandedTime.Time, all, f.now)
	}
	missed := rolloutcheck.Change{Generation: of.Generation, Time: metav1.NewTime(at.Truncate(time.Second))}
	return slices.Insert(changes, 0, missed)
}

// firstWriteAfter dates a removal, which leaves no time. If the change before it landed at 10:00, and the operator
// next wrote a workload at 14:00, that write most likely answered the removal, which so dates from 14:00.
func firstWriteAfter(rest time.Time, workloads []*workload.Workload, now time.Time) time.Time {
	first := now
	for _, w := range workloads {
		if w.Written.After(rest) && w.Written.Before(first) {
			first = w.Written
		}
	}
	return first
}
