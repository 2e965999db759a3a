package admission

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// IsStale reports whether a write is bound to fail with a 409. A higher
// version is no conflict: the API server tries its cached copy first.
func IsStale(stored, submitted *object.Object) bool {
	return submitted.Version() != 0 && submitted.Version() < stored.Version()
}

// DiagnoseConflict explains a stale write, in which Old is the stored object and New
// the writer's copy. Writes that were seen are better evidence than managedFields.
func DiagnoseConflict(write *object.Write, seen []Seen) finding.Finding {
	copyVersion, manager, own := write.New.Version(), write.Manager().Name, false
	if slices.ContainsFunc(seen, func(w Seen) bool { return w.showsUnchanged(write.Old, copyVersion) }) {
		return statusOnly()
	}
	for _, earlier := range slices.Backward(seen) {
		switch {
		case earlier.baseVersion < copyVersion || !earlier.landedIn(write.Old):
		case earlier.User != write.User.Username:
			return otherWriter(cmp.Or(earlier.Manager, finding.ShortUser(earlier.User)), earlier.fields)
		case earlier.pod != write.Pod() && earlier.pod != "" && write.Pod() != "":
			return OtherPod(earlier.pod, write.Pod())
		case manager != "" && earlier.managerIn(write.Old) != "" && earlier.managerIn(write.Old) != manager:
			return otherWriter(earlier.managerIn(write.Old), earlier.fields)
		default:
			own = true
		}
	}
	found := bothCopies{write: write, manager: manager}.diagnose()
	if own && found.Reason != finding.ConflictOtherWriter {
		return ownWrite()
	}
	return found
}

// bothCopies is what the two objects alone can show.
type bothCopies struct {
	write   *object.Write
	manager string
}

func (e bothCopies) diagnose() finding.Finding {
	stored, stale := e.write.Old, e.write.New
	var writers []*object.Entry
	var statusAt, readAfter, latest time.Time
	for _, entry := range stored.Managed {
		inCopy := stale.Counterpart(entry)
		wroteSince := inCopy != nil && inCopy.Time.Before(entry.Time)
		switch {
		case entry.IsStatus():
			statusAt = later(statusAt, entry.Time)
			if wroteSince {
				readAfter = later(readAfter, inCopy.Time)
			}
		case wroteSince && entry.Manager != e.manager && len(e.differencesHeldBy(entry)) > 0:
			return e.accuse(entry)
		default:
			writers, latest = append(writers, entry), later(latest, entry.Time)
		}
	}

	// An object built from scratch has no generation, and then neither is known.
	specMoved := stale.Generation() > 0 && stale.Generation() < stored.Generation()
	specStayed := stale.Generation() > 0 && stale.Generation() == stored.Generation()
	if specStayed && !field.Equal(stored.Get("status"), stale.Get("status")) &&
		!slices.ContainsFunc(writers, func(entry *object.Entry) bool {
			return !entry.Time.Before(readAfter) && slices.ContainsFunc(e.differencesHeldBy(entry), isMetadata)
		}) {
		return statusOnly()
	}

	// The last write to an object came after any stale read of it.
	if !specMoved && !latest.After(statusAt) {
		return unsettled()
	}
	suspects := slices.DeleteFunc(writers, func(entry *object.Entry) bool {
		// An entry made through /scale has no time, so it may be the last.
		return !entry.Time.IsZero() && entry.Time.Before(latest) || len(e.differencesHeldBy(entry)) == 0
	})
	// A removal leaves no trace in managedFields, and looks like an addition by the copy.
	mayBeRemoval := func(c field.Change) bool { return c.Added() && (!specStayed || isMetadata(c)) }
	if len(suspects) != 1 || suspects[0].Time.IsZero() && !specMoved || slices.ContainsFunc(e.write.Changes, mayBeRemoval) {
		return unsettled()
	}
	return e.accuse(suspects[0])
}

func (e bothCopies) accuse(entry *object.Entry) finding.Finding {
	if entry.Manager == e.manager {
		return ownWrite()
	}
	differences := e.differencesHeldBy(entry)
	return otherWriter(entry.Manager, finding.List(differences)).About(differences)
}

func (e bothCopies) differencesHeldBy(entry *object.Entry) []field.Change {
	return slices.DeleteFunc(slices.Clone(e.write.Changes), func(c field.Change) bool {
		return c.Reordered || !entry.Fields().Holds(c.Path)
	})
}

func isMetadata(c field.Change) bool { return c.Path.Under("metadata") }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func statusOnly() finding.Finding {
	return finding.New(finding.ConflictStatusOnly, "conflict: only status changed since your read, which is harmless; retry, or patch instead of update")
}

func otherWriter(name, fields string) finding.Finding {
	return finding.New(finding.ConflictOtherWriter, fmt.Sprintf("conflict: %s changed %s since your read; read again and retry", finding.Name(name), fields))
}

func ownWrite() finding.Finding {
	return finding.New(finding.ConflictOwnWrite, "conflict with your own earlier write: a stale cache, or several reconcile keys for one object; patch, or use one key")
}

// OtherPod is the diagnosis that two pods of one ServiceAccount write an object.
func OtherPod(one, another string) finding.Finding {
	return finding.New(finding.ConflictOtherPod, fmt.Sprintf("conflict: leader election is probably off: pods %s and %s of one ServiceAccount both write this object",
		finding.Name(min(one, another)), finding.Name(max(one, another))))
}

func unsettled() finding.Finding {
	return finding.New(finding.ConflictUnsettled, "conflict: the object changed since your read, and the evidence does not settle who changed it; read again and retry")
}
