package admission

import (
	"cmp"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// isStale reports whether a write is bound to fail with a 409. A higher
// resourceVersion is no conflict: the API server tries its cached copy first.
func isStale(stored, submitted *object.Object) bool {
	return submitted.Version() != 0 && submitted.Version() < stored.Version()
}

// onConflict explains a write that is bound to fail with a 409. The write is never denied or altered.
func (g *Guard) onConflict(r *review) (Verdict, error) {
	if !isStale(r.old, r.updated) {
		return Verdict{}, nil
	}
	var of *config.OwnerRef
	if r.request.isWorkload() {
		of = ownership.OwnerOf(r.old, r.config.Catalog)
	}
	p, err := r.readPolicy(of)
	if !p.mode.Speaks() {
		return Verdict{}, err
	}
	write := r.write()
	return Verdict{Owner: of, Mode: p.mode, Manager: write.Manager().Name, Findings: g.history.explain(write, r.now)}, nil
}

// conflict is a stale write. Its Old is the stored object, and its New is the writer's outdated copy.
type conflict struct {
	write   *object.Write
	manager string
}

// diagnose goes by the writes that this replica admitted, which name a user and a pod, before managedFields.
func (c conflict) diagnose(past []pastWrite) finding.Finding {
	stored, copyVersion, pod := c.write.Old, c.write.New.Version(), c.write.Pod()
	if slices.ContainsFunc(past, func(w pastWrite) bool { return w.showsUnchanged(stored, copyVersion) }) {
		return statusOnly()
	}
	wroteItself := false
	for _, earlier := range slices.Backward(past) {
		if earlier.baseVersion < copyVersion || !earlier.landedIn(stored) {
			continue
		}
		switch manager := earlier.managerIn(stored); {
		case earlier.user != c.write.User.Username:
			return otherWriter(cmp.Or(earlier.manager, finding.ShortUser(earlier.user)), earlier.fields)
		case bothKnownAndDiffer(earlier.pod, pod):
			return otherPod(earlier.pod, pod)
		case bothKnownAndDiffer(manager, c.manager):
			return otherWriter(manager, earlier.fields)
		}
		wroteItself = true
	}
	found := c.byManagedFields()
	if wroteItself && found.Reason != finding.ConflictOtherWriter {
		return ownWrite()
	}
	return found
}

func bothKnownAndDiffer(a, b string) bool { return a != "" && b != "" && a != b }

// byManagedFields goes by the two objects alone. For example, kubectl-label has a later time in the stored
// object than in the copy, and holds a label in which the two differ: then kubectl-label caused the conflict.
func (c conflict) byManagedFields() finding.Finding {
	stored, stale := c.write.Old, c.write.New
	var writers []*object.Entry
	var lastWrite, lastStatus, readAfter time.Time
	for _, entry := range stored.Managed {
		inCopy := stale.Counterpart(entry)
		wroteSince := inCopy != nil && inCopy.Time.Before(entry.Time)
		switch {
		case entry.IsStatus():
			lastStatus = later(lastStatus, entry.Time)
			if wroteSince {
				readAfter = later(readAfter, inCopy.Time)
			}
		case wroteSince && entry.Manager != c.manager && len(c.differencesHeldBy(entry)) > 0:
			return c.blame(entry)
		default:
			writers, lastWrite = append(writers, entry), later(lastWrite, entry.Time)
		}
	}

	// An object built from scratch has no generation, and then neither is known.
	specMoved := stale.Generation() > 0 && stale.Generation() < stored.Generation()
	specStayed := stale.Generation() > 0 && stale.Generation() == stored.Generation()
	mayHaveChangedMetadata := func(entry *object.Entry) bool {
		return !entry.Time.Before(readAfter) && slices.ContainsFunc(c.differencesHeldBy(entry), isMetadata)
	}
	statusMoved := !field.Equal(stored.Get("status"), stale.Get("status"))
	if specStayed && statusMoved && !slices.ContainsFunc(writers, mayHaveChangedMetadata) {
		return statusOnly()
	}

	// Only the last write to an object is sure to have come after the stale read.
	if !specMoved && !lastWrite.After(lastStatus) {
		return unsettled()
	}
	suspects := slices.DeleteFunc(writers, func(entry *object.Entry) bool {
		// An entry made through /scale has no time, so it may be the last.
		isEarlier := !entry.Time.IsZero() && entry.Time.Before(lastWrite)
		return isEarlier || len(c.differencesHeldBy(entry)) == 0
	})
	// A removal leaves no trace in managedFields, and looks like an addition by the copy.
	mayBeRemoval := func(change field.Change) bool {
		mayHaveMoved := !specStayed || isMetadata(change)
		return change.Added() && mayHaveMoved
	}
	if len(suspects) != 1 || slices.ContainsFunc(c.write.Changes, mayBeRemoval) {
		return unsettled()
	}
	if suspects[0].Time.IsZero() && !specMoved {
		return unsettled() // a scale would have moved the generation
	}
	return c.blame(suspects[0])
}

func (c conflict) blame(entry *object.Entry) finding.Finding {
	if entry.Manager == c.manager {
		return ownWrite()
	}
	differences := c.differencesHeldBy(entry)
	return otherWriter(entry.Manager, finding.List(differences)).About(differences)
}

func (c conflict) differencesHeldBy(entry *object.Entry) []field.Change {
	return slices.DeleteFunc(slices.Clone(c.write.Changes), func(change field.Change) bool {
		return change.Reordered || !entry.Fields().Holds(change.Path)
	})
}

func isMetadata(change field.Change) bool { return change.Path.Under("metadata") }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func statusOnly() finding.Finding {
	return finding.New(finding.ConflictStatusOnly,
		"conflict: only status changed since your read, which is harmless; retry, or patch instead of update")
}

func otherWriter(name, fields string) finding.Finding {
	return findingf(finding.ConflictOtherWriter,
		"conflict: %s changed %s since your read; read again and retry", finding.Name(name), fields)
}

func ownWrite() finding.Finding {
	return finding.New(finding.ConflictOwnWrite, "conflict with your own earlier write: "+
		"a stale cache, or several reconcile keys for one object; patch, or use one key")
}

func otherPod(one, another string) finding.Finding {
	return findingf(finding.ConflictOtherPod,
		"conflict: leader election is probably off: pods %s and %s of one ServiceAccount both write this object",
		finding.Name(min(one, another)), finding.Name(max(one, another)))
}

func unsettled() finding.Finding {
	return finding.New(finding.ConflictUnsettled,
		"conflict: the object changed since your read, and the evidence does not settle who changed it; read again and retry")
}
