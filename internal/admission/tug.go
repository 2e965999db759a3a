package admission

import (
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// maxTugFields bounds the work and memory that one write can cause.
const maxTugFields = 16

type tugKey struct{ uid, rival, path string }

// takeBack is the operator overwriting a field that a rival manager held.
type takeBack struct {
	at time.Time
	// The API server may call several times for one write. Those calls have the same generation and rivalAt.
	generation int64
	rivalAt    time.Time
}

// tookBack notes which of a rival's fields an operator's write overwrites, and reports a tug of war once that
// repeats. For example, an autoscaler sets 5 replicas and the operator sets 3 again, three times over.
// The rival shows in managedFields, so its own writes need not have reached this replica.
func (t *tracker) tookBack(
	write *object.Write, manager string, isOperator func(manager string) bool, now time.Time,
) []finding.Finding {
	for _, rival := range write.Old.Managed {
		if rival.IsStatus() || rival.Manager == manager || isOperator(rival.Manager) {
			continue
		}
		var contested []field.Change
		for _, change := range write.Changes[:min(len(write.Changes), maxTugFields)] {
			if !change.Reordered && rival.Fields().Holds(change.Path) && t.countTakeBack(write, rival, change.Path, now) {
				contested = append(contested, change)
			}
		}
		if contested != nil {
			found := findingf(finding.TugOfWar, "tug of war over %s: %s and %s keep undoing each other",
				finding.List(contested[:1]), finding.ShortUser(write.User.Username), t.rivalName(write, rival, contested[0].Path))
			return []finding.Finding{found.About(contested)}
		}
	}
	return nil
}

// countTakeBack reports whether this is a new round over the field, and there have been enough for a tug of war.
func (t *tracker) countTakeBack(write *object.Write, rival *object.Entry, path field.Path, now time.Time) bool {
	key := tugKey{write.Old.Ref.UID, finding.Name(rival.Manager), finding.Path(path)}
	this := takeBack{now, write.Old.Generation(), rival.Time}
	t.mu.Lock()
	defer t.mu.Unlock()
	rounds, _ := t.tugs.Get(key)
	rounds = slices.DeleteFunc(rounds, func(round takeBack) bool { return now.Sub(round.at) > t.settings.Window })
	counted := slices.ContainsFunc(rounds, func(round takeBack) bool {
		return round.generation == this.generation && round.rivalAt.Equal(this.rivalAt)
	})
	if !counted {
		rounds = appendRecent(rounds, this, t.settings.TugOfWar)
	}
	t.tugs.Add(key, rounds)
	return !counted && len(rounds) >= t.settings.TugOfWar
}

// rivalName adds the authenticated user where this replica saw the rival's write.
func (t *tracker) rivalName(write *object.Write, rival *object.Entry, path field.Path) string {
	for _, earlier := range slices.Backward(t.writesTo(write.Old.Ref)) {
		if earlier.user != write.User.Username && earlier.mayHaveSet(rival.Manager, path) {
			return fmt.Sprintf("%s (manager %s)", finding.ShortUser(earlier.user), finding.Name(rival.Manager))
		}
	}
	return "manager " + finding.Name(rival.Manager)
}
