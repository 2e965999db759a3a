package admission

import (
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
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

// fieldWrite is one write of a field by an operator.
type fieldWrite struct {
	at         time.Time
	generation int64
	user       string
	value      workload.Digest
}

// rivalInstalls reports two installs of one operator that keep putting their own value back, as when one
// writes the image db:1, the other db:2, and the first db:1 again, over and over.
// The installs share a field manager, so only the authenticated user tells them apart.
func (t *tracker) rivalInstalls(write *object.Write, now time.Time) []finding.Finding {
	var contested []field.Change
	var rival string
	for _, change := range write.Changes[:min(len(write.Changes), maxTugFields)] {
		if !change.Path.Under("spec") {
			continue
		}
		this := fieldWrite{now, write.Old.Generation(), write.User.Username, workload.DigestOf(change.New)}
		if other := t.noteFieldWrite(tugKey{uid: write.Old.Ref.UID, path: finding.Path(change.Path)}, this); other != "" {
			contested, rival = append(contested, change), other
		}
	}
	if contested == nil {
		return nil
	}
	users := []string{finding.ShortUser(write.User.Username), finding.ShortUser(rival)}
	slices.Sort(users)
	const format = "%s and %s keep undoing each other, as two installs of one operator would: tug of war over %s"
	found := findingf(finding.TugOfWar, format, users[0], users[1], finding.List(contested[:1]))
	return []finding.Finding{found.About(contested)}
}

// noteFieldWrite returns the other user once this one has put the same value back often enough, or "".
func (t *tracker) noteFieldWrite(key tugKey, this fieldWrite) (rival string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	writes, _ := t.fieldWrites.Get(key)
	// The API server may call several times for one write.
	writes = slices.DeleteFunc(writes, func(earlier fieldWrite) bool {
		return this.at.Sub(earlier.at) > t.settings.Window || earlier.generation == this.generation
	})
	writes = appendRecent(writes, this, 2*t.settings.TugOfWar)
	t.fieldWrites.Add(key, writes)

	takenBack := 0
	for i := 1; i < len(writes); i++ {
		if before := writes[i-1]; writes[i].user == this.user && writes[i].value == this.value && before.user != this.user {
			takenBack, rival = takenBack+1, before.user
		}
	}
	if takenBack < t.settings.TugOfWar {
		return ""
	}
	return rival
}
