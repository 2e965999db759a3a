package rolloutcheck

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/kube/text"
)

const (
	maxChanges = 20
	// With these limits a change takes under 1.5 KiB.
	maxPaths, maxPathLength = 8, 120
	// maxBytes leaves room below 64 KiB for the conditions, and for the ten admitted changes that the schema allows.
	maxBytes = 44 << 10
	// StoredWithin is how long an admitted change is waited for.
	StoredWithin = 10 * time.Second
)

// WithPaths returns the change with the first few of the paths that it removes and sets.
func (c Change) WithPaths(set, removed []string) Change {
	keep := func(paths []string, room int) (kept []string) {
		for _, path := range paths[:min(len(paths), room)] {
			kept = append(kept, text.Clip(path, maxPathLength))
		}
		return kept
	}
	c.Removed = keep(removed, max(maxPaths/2, maxPaths-len(set)))
	c.Set = keep(set, maxPaths-len(c.Removed))
	c.MorePaths = len(set) + len(removed) - len(c.Set) - len(c.Removed)
	return c
}

// Paths says what the change did, as in "sets spec.image, and removes spec.env".
func (c Change) Paths() string {
	var clauses []string
	if c.Set != nil {
		clauses = append(clauses, "sets "+strings.Join(c.Set, ", "))
	}
	if c.Removed != nil {
		clauses = append(clauses, "removes "+strings.Join(c.Removed, ", "))
	}
	if c.MorePaths > 0 {
		clauses = append(clauses, "changes "+text.Count(c.MorePaths, "more field"))
	}
	return strings.Join(clauses, ", and ")
}

// Overlaps reports whether two changes name the same field, or one names a part of the other's.
func (c Change) Overlaps(other Change) bool {
	isAtOrBelow := func(path, parent string) bool {
		return path == parent || strings.HasPrefix(path, parent+".") || strings.HasPrefix(path, parent+"[")
	}
	for _, own := range slices.Concat(c.Set, c.Removed) {
		for _, others := range slices.Concat(other.Set, other.Removed) {
			if isAtOrBelow(own, others) || isAtOrBelow(others, own) {
				return true
			}
		}
	}
	return false
}

// AdmittedKey tells apart two writers who were both admitted for one generation.
func AdmittedKey(generation int64, specDigest string) string {
	return fmt.Sprint(generation, "-", specDigest)
}

// IsAwaited reports whether the change may still come to be stored.
func (a Admitted) IsAwaited(stored Version, now time.Time) bool {
	isAhead := a.OwnerUID != stored.UID || a.Generation > stored.Generation
	return isAhead && now.Sub(a.Time.Time).Abs() < StoredWithin
}

// ChangesUpTo returns the recorded changes, with the admitted ones that the owner has since reached.
// If two changes were admitted for one generation, the one that gave the present spec wins, or else the later.
func (s Status) ChangesUpTo(stored Version, specDigest string) []Change {
	changes := slices.Clone(s.Changes)
	byLikelihood := func(a, b string) int {
		switch AdmittedKey(stored.Generation, specDigest) {
		case a:
			return -1
		case b:
			return 1
		}
		return cmp.Or(s.Admitted[b].Time.Compare(s.Admitted[a].Time.Time), cmp.Compare(a, b))
	}
	for _, key := range slices.SortedFunc(maps.Keys(s.Admitted), byLikelihood) {
		admitted := s.Admitted[key]
		i := slices.IndexFunc(changes, func(change Change) bool { return change.Generation == admitted.Generation })
		switch {
		case admitted.OwnerUID != stored.UID, admitted.Generation > stored.Generation:
		case i < 0:
			changes = append(changes, admitted.Change)
		case changes[i].User == "":
			admitted.Landed, admitted.LandedTime = changes[i].Landed, changes[i].LandedTime
			changes[i] = admitted.Change
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(b.Generation, a.Generation) })
	return changes
}

// Trim keeps the record within its limits. The workloads with no open tie are the first to lose their ties.
func (r *Record) Trim() {
	r.Changes = r.Changes[:min(len(r.Changes), maxChanges)]
	all := r.Workloads
	r.Workloads, r.Truncated = nil, false
	room := maxBytes - sizeOf(r)
	for _, isOpen := range []bool{true, false} {
		for _, w := range all {
			if slices.ContainsFunc(w.Ties, Tie.IsOpen) != isOpen {
				continue
			}
			if size := sizeOf(w) + 1; size <= room {
				r.Workloads, room = append(r.Workloads, w), room-size
			} else {
				r.Truncated = true
			}
		}
	}
}

// IsOpen reports whether the workload has yet to follow a change to the tie's fields.
func (t Tie) IsOpen() bool { return t.OpenAt != 0 }

func sizeOf(value any) int {
	encoded, _ := json.Marshal(value) // these types always encode
	return len(encoded)
}
